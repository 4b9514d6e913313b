package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// maxLookupTokens keeps the work for each filter and literal from adding up.
const maxLookupTokens = 2048

// maxLookupKeys is the longest list of keys that gains from travelling with others.
const maxLookupKeys = 32

// lookup recognises a read of plain columns by an integer key or a short list of them, with at most one row for each.
func (q *query) lookup() *exec.Lookup {
	if len(q.Tokens) > maxLookupTokens || len(q.blocks) != 1 || len(q.sources) != 1 || q.sources[0].table < 0 || !q.plainSelect(q.blocks[0]) {
		return nil
	}
	b, s := q.blocks[0], q.sources[0]
	if !q.spread {
		if q.loadDefinition(s) != nil {
			return nil
		}
		q.resolveColumns()
	}
	fields, fixed := q.Template(b.Body[syntax.Fields]).Fixed()
	key := q.lookupKey(b, s)
	if !fixed || key == nil || slices.ContainsFunc(q.references, func(r *reference) bool { return r.To-r.From > 3 }) {
		return nil
	}
	if len(key.values) > 1 && !q.inOrderOf(b, key.column) {
		return nil
	}
	column, _ := q.Template(key.column.Span).Fixed()
	alias, _ := q.Template(one(s.aliasToken)).Fixed()
	l := &exec.Lookup{Select: "SELECT " + fields + ", " + column + " FROM ", Where: " AS " + alias + " WHERE " + column + " IN (", Keys: key.values}
	l.ByRuleKey = q.spread && q.isKey(key.column)
	for _, f := range b.filters {
		if f == key.filter {
			continue
		}
		var values []sqltext.Edit
		for i := f.From; i < f.To; i++ {
			if q.Kind(i) == sqltext.Literal {
				l.RestHoles = append(l.RestHoles, exec.RestHole{Number: q.Tokens[i].Hole, Own: ownKind(q.referencesIn(f.Span))})
				values = append(values, sqltext.Edit{Span: one(i), With: slot(exec.KeySlot, int(q.Tokens[i].Hole))})
			}
		}
		l.Rest = sqltext.Format("%s AND %s", l.Rest, q.Template(f.Span, values...))
	}
	if limit := q.limit(b); limit != nil {
		l.Limit = &limit.Count
	}
	return l
}

// inOrderOf reports whether a block's ORDER BY, if it has one, is the column ascending.
func (q *query) inOrderOf(b *block, column *reference) bool {
	order, resolved := q.physical().terms(b, syntax.OrderBy)
	return resolved && !slices.ContainsFunc(order, func(t term) bool { return !column.sameColumn(t.column) }) &&
		!slices.ContainsFunc(q.items(b, syntax.OrderBy), func(it item) bool { return it.descending })
}

// ownKind is exec.RestHole.Own for a test of one column.
func ownKind(tested []*reference) sqltext.ValueKind {
	if len(tested) != 1 || tested[0].source == nil {
		return sqltext.Unknown
	}
	switch tested[0].source.definition.Columns[tested[0].column].Class() {
	case schema.Integer, schema.Decimal:
		return sqltext.Integer
	case schema.Text, schema.Bytes:
		return sqltext.String
	}
	return sqltext.Unknown
}

// plainSelect is true for SELECT columns FROM table WHERE tests, ordered by columns, and with
// a LIMIT that has no offset.
func (q *query) plainSelect(b *block) bool {
	s := q.sources[0]
	if b.node == nil || b.All != q.span || b.Body[syntax.Fields].From != b.All.From+1 || q.Hinted || len(q.edits) > 0 || s.table < 0 ||
		b.tables.To != s.aliasToken+1 || s.aliasAfter != s.name.table+1 || b.Body[syntax.Limit].To-b.Body[syntax.Limit].From > 1 ||
		slices.ContainsFunc([]syntax.Clause{syntax.GroupBy, syntax.Having, syntax.Window, syntax.Lock, syntax.Into}, b.Has) {
		return false
	}
	for _, f := range b.fields {
		if star := f.node.WildCard; star == nil && q.referenceAt(f.expression) == nil || star != nil && star.Schema.O != "" {
			return false
		}
	}
	for _, item := range q.items(b, syntax.OrderBy) {
		if q.referenceAt(item.Span) == nil {
			return false
		}
	}
	return !slices.ContainsFunc(b.filters, func(f *filter) bool { return !q.plainTest(f.expression) })
}

// plainTest is true for a column against values, or against NULL.
func (q *query) plainTest(e expression) bool {
	switch n := e.node.(type) {
	case *ast.BinaryOperationExpr:
		_, compares := comparisons[n.Op]
		left, right, ok := q.sides(e, n)
		if q.referenceAt(left.Span) == nil {
			left, right = right, left
		}
		return ok && (compares || n.Op == opcode.NE) && q.referenceAt(left.Span) != nil && syntax.PlainValues(q.Source, right.Span)
	case *ast.IsNullExpr:
		return q.referenceAt(sqltext.Span{From: e.From, To: q.FindKeyword(e.Span, "IS")}) != nil
	}
	left, list, ok := q.inList(e)
	return ok && q.referenceAt(left) != nil && syntax.PlainValues(q.Source, list)
}

type keyTest struct {
	filter *filter
	column *reference
	values []exec.Operand
}

// keyTests finds the filters "column = value" and "column IN (values)" of a block with one source, by column.
func (q *query) keyTests(b *block, mostValues int) map[int]*keyTest {
	tests := map[int]*keyTest{}
	for _, f := range b.filters {
		columns := q.referencesIn(f.Span)
		if len(columns) == 0 || columns[0].source == nil {
			continue
		}
		var condition *exec.Condition
		if n, binary := f.node.(*ast.BinaryOperationExpr); binary && n.Op == opcode.EQ {
			condition = q.comparison(f.expression, n, columns[0])
		} else if left, list, in := q.inList(f.expression); in && q.referenceAt(left) == columns[0] {
			condition = q.test(exec.In, q.Split(list)...)
		}
		if condition != nil && len(condition.Operands) <= mostValues {
			tests[columns[0].column] = &keyTest{f, columns[0], condition.Operands}
		}
	}
	return tests
}

// lookupKey finds a unique key that the filters give values in full, and returns the test of its
// last integer column. Only that one may have a list.
func (q *query) lookupKey(b *block, s *source) *keyTest {
	for _, mostValues := range []int{1, maxLookupKeys} {
		tests := q.keyTests(b, mostValues)
		for _, index := range s.definition.Indexes {
			if !index.Unique || slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return tests[part.Column] == nil }) {
				continue
			}
			for _, part := range slices.Backward(index.Parts) {
				listed := func(other schema.IndexPart) bool {
					return other.Column != part.Column && len(tests[other.Column].values) > 1
				}
				if s.definition.Columns[part.Column].Class() == schema.Integer && !slices.ContainsFunc(index.Parts, listed) {
					return tests[part.Column]
				}
			}
		}
	}
	return nil
}
