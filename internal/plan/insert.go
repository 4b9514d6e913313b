package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/conf"
	"myhub/idgen"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// insertRows is where the parts of an INSERT with VALUES or SET are.
type insertRows struct {
	// head ends before the column list or, if there is none, before VALUES or SET.
	head, tail sqltext.Span
	// columns are those that the rows give values for, by their place in the definition, or -1.
	columns []int
	names   []sqltext.Span
	rows    [][]sqltext.Span
	set     bool
	// updates is the assignments of ON DUPLICATE KEY UPDATE.
	updates sqltext.Span
}

func (q *query) insertRows(n *ast.InsertStmt, target *source) insertRows {
	in := insertRows{head: sqltext.Span{From: q.span.From, To: target.aliasAfter}, set: n.Setlist}
	at := target.aliasAfter
	if q.Is(at, "(") {
		in.names, at = q.Split(sqltext.Span{From: at + 1, To: q.Closing(at)}), q.Closing(at)+1
	}
	body := sqltext.Span{From: at + 1, To: q.span.To}
	body.To = q.FindKeyword(body, "AS", "ON")
	in.tail = sqltext.Span{From: body.To, To: q.span.To}
	in.updates = q.updatesIn(in.tail)
	if in.set {
		in.rows = make([][]sqltext.Span, 1)
		for _, a := range q.assignmentsIn(body) {
			in.names, in.rows[0] = append(in.names, a.column.Span), append(in.rows[0], a.value)
		}
	} else {
		for _, row := range q.Split(body) {
			in.rows = append(in.rows, q.Split(sqltext.Span{From: q.FindKeyword(row, "(") + 1, To: row.To - 1}))
		}
	}
	for _, name := range in.names {
		in.columns = append(in.columns, target.definition.Column(q.Name(name.To-1)))
	}
	for i, column := range target.definition.Columns {
		if in.names == nil && len(in.rows[0]) > 0 && !column.Invisible {
			in.columns = append(in.columns, i)
		}
	}
	return in
}

// valueOf is a row's expression for a column, which is empty if the row gives none.
func (in *insertRows) valueOf(row, column int) sqltext.Span {
	if place := slices.Index(in.columns, column); place >= 0 && place < len(in.rows[row]) {
		return in.rows[row][place]
	}
	return sqltext.Span{}
}

func (q *query) insertOperand(span sqltext.Span) exec.Operand {
	if span.Empty() {
		return exec.Operand{Kind: exec.DefaultKeyword}
	}
	return q.operand(span)
}

// insertIDs follows LAST_INSERT_ID() for an unsharded table.
func (q *query) insertIDs(n *ast.InsertStmt) *exec.InsertIDs {
	target := q.blocks[0].sources[0]
	if target.definition == nil && q.loadDefinition(target) != nil || target.definition.View {
		return &exec.InsertIDs{}
	}
	if target.definition.AutoIncrement < 0 {
		return nil
	}
	ids := &exec.InsertIDs{Upsert: n.OnDuplicate != nil}
	if n.Select == nil {
		in := q.insertRows(n, target)
		for row := range in.rows {
			ids.Rows = append(ids.Rows, q.insertOperand(in.valueOf(row, target.definition.AutoIncrement)))
		}
	}
	return ids
}

// insert plans INSERT and REPLACE for a sharded or global table.
func (q *query) insert(n *ast.InsertStmt) (exec.Statement, error) {
	target := q.blocks[0].sources[0]
	d := target.definition
	q.scope.UsesClock = q.scope.UsesClock || usesClock(d)
	if n.Select != nil {
		return q.stagedRoute(n)
	}
	in := q.insertRows(n, target)
	for row, values := range in.rows {
		if len(values) != len(in.columns) {
			return nil, wire.Errorf(mysql.ER_WRONG_VALUE_COUNT_ON_ROW, "Column count doesn't match value count at row %d", row+1)
		}
	}
	if !q.routable(&in, target) {
		return q.stagedRoute(n)
	}
	ins, err := q.newInsert(target)
	if err == nil {
		err = q.checkUpdates(ins, in.updates)
	}
	if err != nil {
		return nil, err
	}
	ins.Scope, ins.Ignore, ins.SetsInsertID, ins.OnDuplicate = q.scope, n.IgnoreErr, q.setsInsertID, onDuplicate(n)
	for table := 1; table < len(q.scope.Tables); table++ {
		ins.Unit.Tables = append(ins.Unit.Tables, table)
	}
	if ins.Keys != nil {
		ins.Staged = orRefusal(q.stageInsert(n))
	}
	r := q.physical()
	// The id and the key are always given, since the hub may have to supply either.
	var added []int
	for _, column := range []int{d.AutoIncrement, d.Key} {
		if column >= 0 && !slices.Contains(in.columns, column) && !slices.Contains(added, column) {
			added = append(added, column)
		}
	}
	names, err := r.insertColumns(&in, d, added)
	if err != nil {
		return nil, err
	}
	ins.Head = sqltext.Format("%s (%s) VALUES ", r.of(in.head), sqltext.List(", ", names))
	if !in.tail.Empty() {
		ins.Tail = sqltext.Format(" %s", r.of(in.tail))
	}
	for row := range in.rows {
		ins.Rows = append(ins.Rows, r.insertRow(&in, d, row, added))
		ins.Rows[row].Unique = q.keyOperands(&in, row, ins.Keys)
	}
	return ins, nil
}

func onDuplicate(n *ast.InsertStmt) exec.OnDuplicate {
	switch {
	case n.IsReplace:
		return exec.Replace
	case n.OnDuplicate != nil:
		return exec.Update
	case n.IgnoreErr:
		return exec.Skip
	}
	return exec.Fail
}

func (r rendering) insertColumns(in *insertRows, d *schema.Definition, added []int) (names []sqltext.Template, err error) {
	for _, name := range in.names {
		names = append(names, r.of(name))
	}
	if in.names == nil {
		added = slices.Concat(in.columns, added)
	}
	for _, column := range added {
		if err := r.portable(d.Columns[column].Name); err != nil {
			return nil, err
		}
		names = append(names, sqltext.Text(sqltext.QuoteName(d.Columns[column].Name)))
	}
	return names, nil
}

func (r rendering) insertRow(in *insertRows, d *schema.Definition, row int, added []int) exec.InsertRow {
	value := func(column int) exec.InsertValue {
		span := in.valueOf(row, column)
		if span.Empty() {
			return exec.InsertValue{Operand: r.insertOperand(span), SQL: defaultValue}
		}
		return exec.InsertValue{Operand: r.operand(span), SQL: r.of(span)}
	}
	slotOf := func(column int) sqltext.Template {
		if column == d.AutoIncrement {
			return slot(exec.IDSlot, row)
		}
		return slot(exec.KeySlot, row)
	}
	sql := sqltext.Template{}
	for i, column := range slices.Concat(in.columns, added) {
		if i > 0 {
			sql = append(sql, comma...)
		}
		if column >= 0 && (column == d.AutoIncrement || column == d.Key) {
			sql = append(sql, slotOf(column)...)
		} else {
			sql = append(sql, r.of(in.rows[row][i])...)
		}
	}
	return exec.InsertRow{SQL: sqltext.Format("(%s)", sql), ID: value(d.AutoIncrement), Key: value(d.Key)}
}

var defaultValue, comma = sqltext.Text("DEFAULT"), sqltext.Text(",")

func (q *query) keyOperands(in *insertRows, row int, keys []*unique.Key) (operands map[int]exec.Operand) {
	for _, key := range keys {
		for _, column := range key.Columns {
			if operands == nil {
				operands = map[int]exec.Operand{}
			}
			operands[column] = q.insertOperand(in.valueOf(row, column))
		}
	}
	return operands
}

// routable reports whether each row can be sent, as it is written, to where it belongs.
func (q *query) routable(in *insertRows, target *source) bool {
	d := target.definition
	for row := range in.rows {
		for _, column := range []int{d.AutoIncrement, d.Key} {
			if span := in.valueOf(row, column); len(q.referencesIn(span)) > 0 || len(q.sourcesIn(span)) > 0 || anyIn(span, q.assignments) {
				return false
			}
		}
	}
	for _, s := range q.sources {
		if s != target && s.table >= 0 && (q.sharded(s) || !q.sharded(target) || !q.beside(s, target)) {
			return false
		}
	}
	if !q.sharded(target) { // every copy must get the same values
		return len(q.stored)+len(q.volatile) == 0 && !slices.ContainsFunc(d.Columns, func(c schema.Column) bool { return c.DefaultKind == schema.Expression })
	}
	return len(q.stored) == 0 && !d.Columns[d.Key].Generated
}

func (q *query) addGenerator(ins *exec.Insert, target *source) (err error) {
	d, table := target.definition, q.tableOf(target).Logical
	if d.AutoIncrement < 0 || table == nil {
		return nil
	}
	column := &d.Columns[d.AutoIncrement]
	rangeKey := d.Key == d.AutoIncrement && table.Rule.Type == conf.RuleRange
	if ins.IDKind, err = idgen.KindFor(table.Config.IDType, strings.HasPrefix(column.Type, "bigint"), rangeKey); err != nil {
		return err
	}
	parts := make([]idgen.Part, len(table.Parts))
	for i, part := range table.Parts {
		parts[i] = idgen.Part{Node: part.Node, Quoted: part.Quoted}
	}
	ins.IDs = q.Engine.IDs.Generator(idgen.Column{
		Schema: table.Schema.Name, Table: table.Name, Name: column.Name, Kind: ins.IDKind, Max: column.MaxInteger(), Parts: parts,
	})
	return nil
}
