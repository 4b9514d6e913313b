package exec

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// OnDuplicate is what an INSERT does with a row whose key is taken.
type OnDuplicate uint8

const (
	Fail OnDuplicate = iota
	Skip
	Replace
	Update
)

// Insert sends each row of INSERT or REPLACE ... VALUES to its sub-table, or to every copy of a
// global table. That table is the first of the scope, and any others are global.
type Insert struct {
	Scope      Scope
	Definition *schema.Definition
	// A statement is Head, rows with commas between them, and Tail.
	Head, Tail  sqltext.Template
	Rows        []InsertRow
	OnDuplicate OnDuplicate
	Ignore      bool

	// IDs is nil for a table without an AUTO_INCREMENT column.
	IDs    *idgen.Generator
	IDKind idgen.Kind
	// SetsInsertID is true if the statement calls LAST_INSERT_ID with an argument.
	SetsInsertID bool
}

// An InsertRow has an IDSlot and a KeySlot, numbered as the row, where those two values go. If one
// column is both, it has only the IDSlot.
type InsertRow struct {
	SQL     sqltext.Template
	ID, Key InsertValue
}

// An InsertValue is an expression in a row.
type InsertValue struct {
	Operand
	SQL sqltext.Template
}

// An insertion is one execution of an Insert.
type insertion struct {
	*Call
	plan *Insert
	rows []placedRow
	// byPart lists each part's rows. It is nil if all go to one.
	byPart  map[int][]int
	targets []target
}

type placedRow struct {
	part int
	// id and key replace the row's own expressions, unless they are empty.
	id, key   string
	generated bool
}

// Run implements Operator.
func (ins *Insert) Run(c *Call, out Sink) error {
	if err := c.enter(&ins.Scope); err != nil {
		return err
	}
	run := &insertion{Call: c, plan: ins, rows: make([]placedRow, len(ins.Rows))}
	c.local = run
	if err := run.assignIDs(); err != nil {
		return c.logicalError(err)
	}
	if err := run.place(); err != nil {
		return c.logicalError(err)
	}
	if len(run.targets) == 1 && len(run.targets[0].parts) == 1 && !run.mayLoseFirstID() {
		return run.toOnePart(out)
	}
	if ins.SetsInsertID || len(ins.Scope.Assigns) > 0 {
		return wire.Unsupported("setting a variable or LAST_INSERT_ID() in an INSERT into several sub-tables", "insert the rows one by one")
	}
	return c.with(c.spreadSettings(), func() error { return c.logicalError(c.atomically(run.toManyParts)) })
}

func (run *insertion) unit() Unit {
	tables := make([]int, len(run.scope.Tables))
	for i := range tables {
		tables[i] = i
	}
	return Unit{tables}
}

func (run *insertion) render(out *sqltext.Output, server *backend.Server, part int) error {
	if err := run.renderPart(out, run.unit(), run.plan.Head, server, part); err != nil {
		return err
	}
	for n := range run.count(part) {
		if n > 0 {
			out.SQL = append(out.SQL, ',')
		}
		run.plan.Rows[run.rowOf(part, n)].SQL.Render(out, run.Statement, run.Call)
	}
	run.plan.Tail.Render(out, run.Statement, run.Call)
	return nil
}

func (run *insertion) count(part int) int {
	if run.byPart == nil {
		return len(run.rows)
	}
	return len(run.byPart[part])
}

func (run *insertion) rowOf(part, n int) int {
	if run.byPart == nil {
		return n
	}
	return run.byPart[part][n]
}

// Fill implements sqltext.Filler.
func (run *insertion) Fill(out *sqltext.Output, slot sqltext.Slot) {
	row, value, literal := &run.rows[slot.Index], &run.plan.Rows[slot.Index].Key, run.rows[slot.Index].key
	if slot.Kind == IDSlot {
		value, literal = &run.plan.Rows[slot.Index].ID, row.id
	}
	switch {
	case literal == "":
		value.SQL.Render(out, run.Statement, run.Call)
	case slot.Kind == IDSlot && row.generated && run.Format == wire.Binary && len(run.Params) < math.MaxUint16:
		// As a parameter, so that the statement is prepared once and not for each id.
		id, _ := strconv.ParseUint(literal, 10, 64)
		out.SQL, out.Params = append(out.SQL, '?'), append(out.Params, uint16(len(run.Params)))
		if len(run.Params) == run.Statement.Params {
			run.Params = slices.Clip(run.Params)
		}
		run.Params = append(run.Params, wire.Param{Type: mysql.MYSQL_TYPE_LONGLONG, Unsigned: true, Value: binary.LittleEndian.AppendUint64(nil, id)})
	default:
		out.SQL = append(out.SQL, literal...)
	}
}

func (run *insertion) toOnePart(out Sink) error {
	t, assigns := run.targets[0], run.scope.Assigns
	if run.plan.SetsInsertID {
		run.settings, assigns = run.trackingInsertID(), append(slices.Clip(assigns), LastInsertIDVariable)
	}
	run.output.SQL, run.output.Params = run.output.SQL[:0], run.output.Params[:0]
	if err := run.render(&run.output, t.node.Server, t.parts[0]); err != nil {
		return err
	}
	conn, err := run.connectOne(t.node, run.scope.Access)
	if err != nil {
		return err
	}
	defer run.releaseOne(conn)
	if err := run.relayOn(conn, run.ownRequest(run.output), assigns, out); err != nil {
		return err
	}
	// The server takes the id for an explicit one, and reports it only if the row was inserted.
	if first := run.firstGenerated(); first != 0 && (len(run.rows) > 1 || run.OK.InsertID == first) {
		run.reportID(first)
	}
	return nil
}

func (run *insertion) toManyParts() error {
	var duplicates uint64
	w := writing{targets: run.targets, render: run.render, renumber: run.renumber, copies: run.scope.Tables[0].Placement == nil}
	w.parallel = run.plan.OnDuplicate == Fail && !w.copies
	w.done = func(part int, ok *wire.OK) {
		duplicates += run.duplicates(ok)
		if run.rowOf(part, run.count(part)-1) == len(run.rows)-1 {
			run.OK.InsertID = ok.InsertID
		}
	}
	if err := w.run(run.Call); err != nil {
		return err
	}
	if len(run.rows) > 1 {
		run.OK.Info = fmt.Appendf(nil, "Records: %d  Duplicates: %d  Warnings: %d", len(run.rows), duplicates, run.OK.Warnings)
	}
	first := run.firstGenerated()
	if first != 0 && (run.plan.OnDuplicate == Update || run.plan.OnDuplicate == Skip && duplicates > 0) {
		var err error
		if first, err = run.firstInserted(); err != nil {
			return err
		}
	}
	if first != 0 {
		run.reportID(first)
	}
	return nil
}

// duplicates works them out for a statement of one row, which has no info text.
func (run *insertion) duplicates(ok *wire.OK) uint64 {
	if numbers := infoNumbers(ok.Info); len(numbers) == 3 {
		return numbers[1]
	}
	if run.plan.OnDuplicate == Skip {
		return 1 - ok.AffectedRows
	}
	return max(ok.AffectedRows, 1) - 1
}

var rowNumber = regexp.MustCompile(` at row ([0-9]+)$`)

func (run *insertion) renumber(part int, message string) string {
	if match := rowNumber.FindStringSubmatch(message); match != nil {
		if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= run.count(part) {
			return message[:len(message)-len(match[1])] + strconv.Itoa(run.rowOf(part, n-1)+1)
		}
	}
	return message
}

// sample binds the statement to any sub-table, with its rows as written.
func (ins *Insert) sample(c *Call) (*backend.Node, sqltext.Template, error) {
	if err := c.enter(&ins.Scope); err != nil {
		return nil, nil, err
	}
	c.local = &insertion{Call: c, plan: ins, rows: make([]placedRow, len(ins.Rows))}
	return c.bindSample(), sqltext.Join(ins.Head, ins.Rows[0].SQL, ins.Tail), nil
}

// Describe implements Statement.
func (ins *Insert) Describe(c *Call) ([]wire.Column, error) {
	node, sql, err := ins.sample(c)
	if err != nil {
		return nil, err
	}
	return c.describe(node, sql)
}

// Explain implements Operator. It shows the first row, and draws no ids.
func (ins *Insert) Explain(c *Call) Step {
	_, sql, err := ins.sample(c)
	if err != nil {
		return Refusal{err}.Explain(c)
	}
	run := c.local.(*insertion)
	if !run.placePlainly() {
		return Step{Operator: "Insert", Where: "the parts of keys that are generated or computed first", SQL: c.text(sql)}
	}
	return c.explainFragment("Insert", run.unit(), run.targets, sql)
}
