package exec

import (
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

// StagingTable names Finish.Staging.
const StagingTable = "_myhub_staging"

// Finish copies the rows that a statement needs into temporary tables on one server, which then
// runs the statement over them.
type Finish struct {
	Node   *backend.Node
	Copies []*Copy
	// SQL has a CopySlot for each use of a copy. Uses maps those to Copies. MySQL opens a
	// temporary table once in a statement, so any use after a copy's first gets a clone.
	SQL  sqltext.Template
	Uses []int
	// Staging, if any, is a table that starts empty, for SQL to insert into.
	Staging *Copy
	// Strict is true for a write that a strict sql_mode fails for a bad value in its conditions.
	Strict bool
	// Buffers is true for an INSERT that reads its own table. One server then puts the rows aside
	// first, and judges their values by other rules.
	Buffers bool
	// CallsStored is true if SQL calls a stored function.
	CallsStored bool
	// Groups is true if ONLY_FULL_GROUP_BY has a say in SQL.
	Groups bool
	// Fallback, if any, copies each table by itself where this copies joins or partial results. It
	// takes over if those are too wide for a table, or lack the keys that ONLY_FULL_GROUP_BY reasons from.
	Fallback *Finish
}

// Run implements Operator.
func (f *Finish) Run(c *Call, out Sink) error {
	if f.CallsStored && c.Tx != nil {
		return wire.Unsupported("a stored function in a query across servers inside a transaction", "call it in a statement of its own")
	}
	return f.staged(c, true, func(f *Finish, w *workspace) error {
		if f.CallsStored {
			w.MayWrite()
		}
		return f.relay(c, w, out)
	})
}

// relay runs f.SQL, and leaves out the warnings that its conditions gave while the rows were copied.
func (f *Finish) relay(c *Call, w *workspace, out Sink) error {
	before := len(c.Warnings)
	err := c.relayOn(w.Conn, c.request(f.SQL), c.scope.Assigns, out)
	c.dropWarnings(before, countWarnings(w.retested))
	return err
}

func (f *Finish) describe(c *Call) (columns []wire.Column, err error) {
	if f.Fallback != nil {
		f = f.Fallback
	}
	err = f.staged(c, false, func(f *Finish, w *workspace) error {
		columns, err = c.describeOn(w.Conn, f.SQL)
		return err
	})
	return columns, err
}

// staged calls use with the copies in place, under the client's settings.
func (f *Finish) staged(c *Call, withRows bool, use func(*Finish, *workspace) error) error {
	w, err := f.stage(c, withRows, true)
	if wire.Code(err) == mysql.ER_DUP_ENTRY { // rows from before the hub kept a key unique
		if err = c.enter(c.scope); err == nil {
			w, err = f.stage(c, withRows, false)
		}
	}
	if w == nil && err == nil {
		return f.Fallback.staged(c, withRows, use)
	}
	if err != nil {
		return err
	}
	defer w.close()
	return c.with(c.finishSettings(), func() error {
		if err := w.use(c.settings); err != nil {
			return err
		}
		f.bindFinal(c)
		return use(f, w)
	})
}

func (c *Call) finishSettings() *backend.Settings {
	return c.settings.With("sql_select_limit", c.Settings.Get("sql_select_limit"))
}

// stage returns no workspace and no error if the fallback has to take over.
func (f *Finish) stage(c *Call, withRows, keepUnique bool) (*workspace, error) {
	types := make([][]*schema.Column, len(f.Copies))
	c.copies = c.copies[:0]
	for i, cp := range f.Copies {
		var err error
		if types[i], err = cp.columnTypes(c); err != nil {
			return nil, f.unlessFallback(err)
		}
	}
	w, err := c.openWorkspace(f.Node, schema.LoadSettings)
	if err != nil {
		return nil, err
	}
	if err = f.create(c, w, types, keepUnique); err == nil && f.Groups {
		err = f.check(c, w)
	}
	if err != nil {
		w.close()
		return nil, f.unlessFallback(err)
	}
	if withRows {
		err = f.fill(c, w, types)
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (f *Finish) unlessFallback(err error) error {
	if f.Fallback != nil && isStatementError(err) {
		return nil
	}
	return err
}

func (f *Finish) create(c *Call, w *workspace, types [][]*schema.Column, keepUnique bool) error {
	if c.scope.Access != xa.Write && f.Staging == nil && !f.CallsStored {
		w.kept = w.Scratch()
	}
	var statements []string
	for use, index := range f.Uses {
		keys := f.Copies[index].Keys
		if c.Settings.Get("sql_safe_updates") == "1" {
			keys = slices.Concat(keys, f.Copies[index].SafeKeys)
		}
		name, definition := f.table(use), f.Copies[index].definition(types[index], keys, keepUnique)
		if w.kept != nil {
			name = keptName(name, definition)
		}
		c.copies, statements = append(c.copies, copyName{name, f.Copies[index]}), w.provide(statements, name, definition)
	}
	if f.Staging != nil {
		types, _ := f.Staging.columnTypes(c) // all are known
		c.copies = append(c.copies, copyName{StagingTable, f.Staging})
		statements = append(statements, w.create(StagingTable)+f.Staging.definition(types, nil, true))
	}
	err := w.Exec(statements...)
	w.ready = err == nil
	return err
}

// check has the server look at the statement before any row is moved.
func (f *Finish) check(c *Call, w *workspace) error {
	if !c.Dialect.Mode.Has(sqltext.OnlyFullGroupBy) {
		return nil
	}
	if err := w.use(c.Settings); err != nil {
		return err
	}
	f.bindFinal(c)
	if _, err := c.describeOn(w.Conn, f.SQL); err != nil {
		return err
	}
	return w.use(schema.LoadSettings)
}

func (f *Finish) fill(c *Call, w *workspace, types [][]*schema.Column) error {
	rows := filling{Call: c, workspace: w, copies: f.Copies, types: types, tables: make([]string, len(f.Copies))}
	for use, index := range slices.Backward(f.Uses) {
		rows.tables[index] = c.copies[use].name
	}
	var err error
	if len(f.Copies) == 1 {
		err = rows.run()
	} else {
		err = c.consistently(min(c.scope.Access, xa.Lock), rows.run)
	}
	for use, index := range f.Uses {
		if name := c.copies[use].name; err == nil && name != rows.tables[index] {
			columns := f.Copies[index].columnList()
			clone := "INSERT INTO " + w.node.Table(name) + " (" + columns + ") SELECT " + columns + " FROM " + w.node.Table(rows.tables[index])
			err = w.run(backend.Request{SQL: []byte(clone)})
		}
	}
	return err
}

// table names the temporary table of one use.
func (f *Finish) table(use int) string {
	name := CopyTable(f.Uses[use])
	if slices.Index(f.Uses, f.Uses[use]) != use {
		name += "_" + strconv.Itoa(use)
	}
	return name
}

// bindFinal readies the call to render f.SQL.
func (f *Finish) bindFinal(c *Call) {
	c.local = finalNames{f, c}
	for i := range c.scope.Tables {
		if c.bound[i] = nil; c.scope.Tables[i].Name == "" {
			c.bind(i, f.Node.Server, 0)
		}
	}
}

type finalNames struct {
	finish *Finish
	call   *Call
}

func (n finalNames) Fill(out *sqltext.Output, slot sqltext.Slot) {
	if n.call.explaining {
		out.SQL = append(out.SQL, n.finish.table(int(slot.Index))[len("_myhub_"):]...)
	} else {
		out.SQL = append(out.SQL, n.finish.Node.Table(n.call.copies[slot.Index].name)...)
	}
}

// Explain implements Operator.
func (f *Finish) Explain(c *Call) Step {
	f.bindFinal(c)
	step := Step{Operator: "Finish", Where: c.explainPlace(0, []*backend.Node{f.Node}), SQL: c.text(f.SQL)}
	for i, cp := range f.Copies {
		fields := make([]sqltext.Template, len(cp.Columns))
		for j, column := range cp.Columns {
			fields[j] = column.SQL
		}
		rows, _ := c.window(cp.Limit)
		sql := sqltext.Format("SELECT %s %s%s%s%s", sqltext.List(", ", fields), cp.source(nil), cp.Tail, rows.clause(), cp.Lock)
		input := c.explainFragment("Copy "+strconv.Itoa(i), cp.Unit, c.targets(cp.Unit), sql)
		for _, link := range cp.Links {
			other := f.Copies[link.Other].Columns[link.OtherColumn]
			input.Inputs = append(input.Inputs, Step{
				Operator: "Match", SQL: cp.Columns[link.Column].Name + " with " + other.Name + " of copy" + strconv.Itoa(link.Other) + ", if that is read first",
			})
		}
		step.Inputs = append(step.Inputs, input)
	}
	return step
}
