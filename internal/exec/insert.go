package exec

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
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
// global table.
type Insert struct {
	Scope Scope
	// Unit starts with the table that is written. Any others are whole on each of its servers.
	Unit       Unit
	Definition *schema.Definition
	// A statement is Head, rows with commas between them, and Tail.
	Head, Tail sqltext.Template
	// Rows has the first row of each shape, and Order all the rows. Order is nil if no shape repeats.
	Rows        []InsertRow
	Order       []RowUse
	OnDuplicate OnDuplicate
	Ignore      bool
	// Returns is true if Tail ends with RETURNING.
	Returns bool

	// IDs is nil for a table without an AUTO_INCREMENT column.
	IDs    *idgen.Generator
	IDKind idgen.Kind
	// SetsInsertID is true if the statement calls LAST_INSERT_ID with an argument.
	SetsInsertID bool

	// Keys are the unique keys, if any of them lacks the rule key.
	Keys []*unique.Key
	// Staged takes over when only a server can tell what a row's values for those are.
	Staged Operator
	// UpdatesRuleKey and UpdatesKeys say what ON DUPLICATE KEY UPDATE takes from the new row.
	UpdatesRuleKey, UpdatesKeys bool
}

// An InsertRow has an IDSlot and a KeySlot where those two values go. If one column is both, it has
// only the IDSlot.
type InsertRow struct {
	SQL     sqltext.Template
	ID, Key InsertValue
	// Unique has the values of the columns of Insert.Keys, by their place in the definition.
	Unique map[int]Operand
}

// A RowUse is a row that is like one of Insert.Rows, but for holes that come Shift later.
type RowUse struct{ Row, Shift int32 }

// Shifted is what stands in the operand's place in a row whose holes come that much later.
func (o Operand) Shifted(shift int32) Operand { return Operand{o.Kind, o.Hole + shift} }

// An InsertValue is an expression in a row.
type InsertValue struct {
	Operand
	SQL sqltext.Template
}

// An insertion is one execution of an Insert.
type insertion struct {
	*Call
	plan *Insert
	// rows are the plan's, from its row number first on.
	rows  []placedRow
	first int
	// keys, unless nil, replace the rows' own expressions for the rule key.
	keys []string
	// rendering is the row whose slots are being filled.
	rendering int
	// byPart lists each part's rows. It is nil if all go to one.
	byPart  map[int][]int
	targets []target
	total   *insertTotal
	// before counts the statement's rows that come before these.
	before int
}

// An insertTotal is the outcome of a statement, whose rows may be written in several goes.
type insertTotal struct {
	records, duplicates uint64
	// firstID is the first generated id whose row was inserted.
	firstID uint64
	// returned is nil without RETURNING.
	returned *returnedRows
}

type placedRow struct {
	part int
	// id replaces the row's own expression, unless it is empty.
	id        string
	generated bool
	// values has the row's value for each of Insert.Keys.
	values []unique.Value
}

// Run implements Operator.
func (ins *Insert) Run(c *Call, out Sink) error {
	if err := c.enter(&ins.Scope); err != nil {
		return err
	}
	run := ins.start(c, &insertTotal{})
	if !run.readKeysPlainly() {
		return c.with(c.spreadSettings(), func() error { return c.logicalError(ins.Staged.Run(c, out)) })
	}
	if err := run.assignIDs(); err != nil {
		return c.logicalError(err)
	}
	if err := run.place(); err != nil {
		return c.logicalError(err)
	}
	c.SubTables = partsIn(run.targets)
	if run.completeKeys(); ins.Returns {
		return run.writeReturning(out)
	}
	onePart := len(run.targets) == 1 && len(run.targets[0].parts) == 1
	if onePart && !run.mayLoseFirstID() && !run.needsClaims() {
		return run.toOnePart(out)
	}
	if (ins.SetsInsertID || len(ins.Scope.Assigns) > 0) && (len(run.rows) > 1 || !onePart) {
		return wire.Unsupported("setting a variable or LAST_INSERT_ID() in an INSERT that takes several statements", "insert the rows one by one")
	}
	err := c.with(c.spreadSettings(), func() error { return c.atomically(run.write) })
	if err == nil {
		run.total.report(c, len(run.rows) > 1)
	}
	return c.logicalError(err)
}

func (ins *Insert) start(c *Call, total *insertTotal) *insertion {
	run := &insertion{Call: c, plan: ins, rows: make([]placedRow, max(len(ins.Rows), len(ins.Order))), total: total}
	c.local = run
	return run
}

func (run *insertion) table() *Table { return &run.scope.Tables[run.plan.Unit.Tables[0]] }

// written is a row as the statement has it.
func (run *insertion) written(row int) (like *InsertRow, shift int32) {
	if run.plan.Order == nil {
		return &run.plan.Rows[run.first+row], 0
	}
	use := run.plan.Order[run.first+row]
	return &run.plan.Rows[use.Row], use.Shift
}

func (run *insertion) idOperand(row int) Operand {
	like, shift := run.written(row)
	return like.ID.Shifted(shift)
}

func (run *insertion) render(out *sqltext.Output, server *backend.Server, part int) error {
	if err := run.renderPart(out, run.plan.Unit, run.plan.Head, server, part); err != nil {
		return err
	}
	count := run.count(part)
	if run.plan.Order != nil { // room for the part's share of the text
		out.SQL = slices.Grow(out.SQL, (len(run.Statement.Text)/len(run.plan.Order)+1)*count)
	}
	for n := range count {
		if n > 0 {
			out.SQL = append(out.SQL, ',')
		}
		run.rendering = run.rowOf(part, n)
		like, shift := run.written(run.rendering)
		like.SQL.RenderShifted(out, run.Statement, shift, run)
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
	switch row := &run.rows[run.rendering]; {
	case slot.Kind == KeySlot:
		run.renderKey(out, run.rendering)
	case slot.Kind != IDSlot:
		run.Call.Fill(out, slot)
	case row.generated && run.Format == wire.Binary && len(run.Params) < math.MaxUint16:
		// As a parameter, so that the statement is prepared once and not for each id.
		id, _ := strconv.ParseUint(row.id, 10, 64)
		out.SQL, out.Params = append(out.SQL, '?'), append(out.Params, uint16(len(run.Params)))
		if len(run.Params) == run.Statement.Params {
			run.Params = slices.Clip(run.Params)
		}
		run.Params = append(run.Params, wire.Param{Type: mysql.MYSQL_TYPE_LONGLONG, Unsigned: true, Value: binary.LittleEndian.AppendUint64(nil, id)})
	default:
		run.renderID(out, run.rendering)
	}
}

func (run *insertion) renderID(out *sqltext.Output, row int) {
	if id := run.rows[row].id; id != "" {
		out.SQL = append(out.SQL, id...)
		return
	}
	like, shift := run.written(row)
	like.ID.SQL.RenderShifted(out, run.Statement, shift, run.Call)
}

func (run *insertion) renderKey(out *sqltext.Output, row int) {
	switch like, shift := run.written(row); {
	case run.keyIsID():
		run.renderID(out, row)
	case run.keys != nil:
		out.SQL = append(out.SQL, run.keys[run.first+row]...)
	default:
		like.Key.SQL.RenderShifted(out, run.Statement, shift, run.Call)
	}
}

// sample binds the statement to any sub-table, with its rows as written.
func (ins *Insert) sample(c *Call) (*backend.Node, sqltext.Template, error) {
	if err := c.enter(&ins.Scope); err != nil {
		return nil, nil, err
	}
	ins.start(c, nil)
	return c.bindSample(), sqltext.Join(ins.Head, ins.Rows[0].SQL, ins.Tail), nil
}

// Describe implements Statement.
func (ins *Insert) Describe(c *Call) ([]wire.Column, error) {
	node, sql, err := ins.sample(c)
	if err != nil {
		return nil, err
	}
	columns, err := c.describe(node, sql)
	return ins.underLogicalName(columns), err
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
	return c.explainFragment("Insert", run.plan.Unit, run.targets, sql)
}
