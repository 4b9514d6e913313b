package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/conf"
	"myhub/idgen"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/schema"
)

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
	if n.Select != nil {
		return ids
	}
	in, err := q.insertRows(n, target)
	if err != nil { // the server is asked for the id
		return ids
	}
	ids.Rows = make([]exec.Operand, len(in.order))
	operands := make([]exec.Operand, len(in.rows))
	for i, row := range in.rows {
		operands[i] = q.insertOperand(in.valueOf(row, target.definition.AutoIncrement))
	}
	for i, use := range in.order {
		ids.Rows[i] = operands[use.Row].Shifted(use.Shift)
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
	in, err := q.insertRows(n, target)
	if err = cmp.Or(err, in.checkCounts()); err != nil {
		return nil, err
	}
	if !q.routable(&in, target) {
		return q.stagedRoute(n)
	}
	ins, err := q.newInsert(target)
	if err == nil {
		err = q.checkUpdates(ins, q.updatesIn(in.tail))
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
	ins.Rows = make([]exec.InsertRow, len(in.rows))
	for i, row := range in.rows {
		ins.Rows[i] = r.insertRow(&in, row, d, added)
		ins.Rows[i].Unique = q.keyOperands(&in, row, ins.Keys)
	}
	if len(in.order) > len(in.rows) {
		ins.Order = in.order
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

// routable reports whether each row can be sent, as it is written, to where it belongs.
func (q *query) routable(in *insertRows, target *source) bool {
	d := target.definition
	for _, row := range in.rows {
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
