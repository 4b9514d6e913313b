package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/rules"
	"myhub/schema"
)

// Routing rests on one argument: if deleting some rows of a table would not change the answer, the
// sub-tables that hold only such rows can be left out. A test that fails for NULL is such a proof for
// every source in its filter's reach, and an equality carries it from one column to another.

// deriveConditions gives each sharded table the condition on its rule key.
func (q *query) deriveConditions() {
	for _, b := range q.blocks {
		q.addEqualities(b)
	}
	q.crossDerived()
	for _, s := range q.sources {
		if !q.sharded(s) {
			continue
		}
		var parts []*exec.Condition
		for _, column := range q.equalTo(&reference{source: s, column: s.definition.Key}) {
			for _, f := range column.source.block.filters {
				if f.reaches(column.source) {
					parts = append(parts, q.condition(f.expression, column))
				}
			}
		}
		q.tableOf(s).Condition = allOf(parts)
	}
}

func (f *filter) reaches(s *source) bool { return reachOf(f.reach, s) != nil }

func reachOf(reach []reached, s *source) *reached {
	if i := slices.IndexFunc(reach, func(r reached) bool { return r.source == s }); i >= 0 {
		return &reach[i]
	}
	return nil
}

// equalTo is a column and all those whose tests hold for it too.
func (q *query) equalTo(column *reference) []*reference {
	columns := []*reference{column}
	for i := 0; i < len(columns); i++ {
		for _, e := range q.equalities {
			if e.to.sameColumn(columns[i]) && compareAlike(e.from.definition(), e.to.definition()) && !slices.ContainsFunc(columns, e.from.sameColumn) {
				columns = append(columns, e.from)
			}
		}
	}
	for _, stored := range columns {
		columns = append(columns, q.exposures(stored)...)
	}
	return columns
}

func compareAlike(a, b *schema.Column) bool {
	return a.Class() == schema.Integer && b.Class() == schema.Integer && a.Unsigned() == b.Unsigned() || a.Type == b.Type && a.Collation == b.Collation
}

func allOf(parts []*exec.Condition) *exec.Condition {
	switch parts = slices.DeleteFunc(parts, func(c *exec.Condition) bool { return c == nil }); len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &exec.Condition{Test: exec.AllOf, Parts: parts}
}

// comparisons has each operator as it reads with the column on its left, and on its right.
var comparisons = map[opcode.Op][2]rules.Op{
	opcode.EQ: {rules.Equal, rules.Equal}, opcode.NullEQ: {rules.Equal, rules.Equal},
	opcode.LT: {rules.Less, rules.Greater}, opcode.LE: {rules.LessOrEqual, rules.GreaterOrEqual},
	opcode.GT: {rules.Greater, rules.Less}, opcode.GE: {rules.GreaterOrEqual, rules.LessOrEqual},
}

// condition is what an expression's truth implies for a column, or nil if nothing is certain.
func (q *query) condition(e expression, column *reference) *exec.Condition {
	switch n := e.node.(type) {
	case *ast.BinaryOperationExpr:
		if n.Op != opcode.LogicAnd && n.Op != opcode.LogicOr {
			return q.comparison(e, n, column)
		}
		operands := q.operandsOf(e, n.Op)
		if len(operands) == 1 {
			return nil
		}
		parts := make([]*exec.Condition, len(operands))
		for i, operand := range operands {
			if parts[i] = q.condition(operand, column); parts[i] == nil && n.Op == opcode.LogicOr {
				return nil
			}
		}
		if n.Op == opcode.LogicAnd {
			return allOf(parts)
		}
		return &exec.Condition{Test: exec.AnyOf, Parts: parts}
	case *ast.BetweenExpr:
		low, high := q.tree.Start(n.Left), q.tree.Start(n.Right)
		if !n.Not && q.Is(low-1, "BETWEEN") && q.Is(high-1, "AND") && column.sameColumn(q.referenceAt(sqltext.Span{From: e.From, To: low - 1})) {
			return q.test(exec.Between, sqltext.Span{From: low, To: high - 1}, sqltext.Span{From: high, To: e.To})
		}
	case *ast.PatternInExpr:
		if left, list, ok := q.inList(e); ok {
			return q.test(exec.In, q.listed(left, list, column)...)
		}
	}
	return nil
}

func (q *query) comparison(e expression, n *ast.BinaryOperationExpr, column *reference) *exec.Condition {
	ops, known := comparisons[n.Op]
	left, right, ok := q.sides(e, n)
	// x <=> NULL holds for the NULLs of an outer join, which leaving rows out would add to.
	if !known || !ok || n.Op == opcode.NullEQ && (column.source.nullable || column.definition().Nullable) {
		return nil
	}
	for i, side := range [2][2]expression{{left, right}, {right, left}} {
		if column.sameColumn(q.referenceAt(side[0].Span)) {
			condition := q.test(exec.Compare, side[1].Span)
			if condition != nil {
				condition.Op = ops[i]
			}
			return condition
		}
	}
	return nil
}

// inList divides "left IN (list)".
func (q *query) inList(e expression) (left, list sqltext.Span, ok bool) {
	n, ok := e.node.(*ast.PatternInExpr)
	if !ok || n.Not || n.Sel != nil {
		return left, list, false
	}
	in := q.FindKeyword(e.Span, "IN")
	return sqltext.Span{From: e.From, To: in}, sqltext.Span{From: in + 2, To: e.To - 1}, q.Is(in+1, "(") && q.Closing(in+1) == e.To-1
}

// listed is the values that an IN list has for the column, which may be one of a row.
func (q *query) listed(left, list sqltext.Span, column *reference) []sqltext.Span {
	row := q.Split(q.unwrap(left))
	place := slices.IndexFunc(row, func(s sqltext.Span) bool { return column.sameColumn(q.referenceAt(s)) })
	if place < 0 {
		return nil
	}
	items := q.Split(list)
	for i := 0; len(row) > 1 && i < len(items); i++ {
		values := q.Split(q.unwrap(items[i]))
		if len(values) != len(row) {
			return nil
		}
		items[i] = values[place]
	}
	return items
}

func (q *query) test(kind exec.Test, values ...sqltext.Span) *exec.Condition {
	condition := &exec.Condition{Test: kind, Operands: make([]exec.Operand, 0, len(values))}
	for _, span := range values {
		operand := q.operand(span)
		if operand.Kind == exec.Computed || operand.Kind == exec.DefaultKeyword {
			return nil
		}
		condition.Operands = append(condition.Operands, operand)
	}
	if len(values) == 0 {
		return nil
	}
	return condition
}

func (q *query) operand(span sqltext.Span) exec.Operand {
	span = q.unwrap(span)
	first, last := span.From, span.To-1
	kind := exec.Computed
	switch size := span.To - span.From; {
	case size == 1 && q.Is(first, "NULL"):
		kind = exec.NullKeyword
	case size == 1 && q.Is(first, "DEFAULT"):
		kind = exec.DefaultKeyword
	case size == 3 && q.Is(first, "LAST_INSERT_ID") && q.Is(last, ")") && !q.setsInsertID:
		kind = exec.LastInsertID
	case q.Kind(last) != sqltext.Literal:
	case size == 1:
		kind = exec.Hole
	case size == 2 && q.Is(first, "-"):
		kind = exec.NegatedHole
	case size == 2 && q.Is(first, "DATE", "TIMESTAMP"):
		kind = exec.DateHole
	}
	if q.Kind(last) != sqltext.Literal {
		return exec.Operand{Kind: kind}
	}
	return exec.Operand{Kind: kind, Hole: q.Tokens[last].Hole}
}

func (q *query) addEqualities(b *block) {
	for _, f := range b.filters {
		if x, y := q.equated(f.expression); x != nil {
			q.equate(x, y, f.reach)
			q.equate(y, x, f.reach)
		}
		q.addSemiJoin(f)
	}
	for _, j := range b.joins {
		for _, name := range j.using {
			if x, y := soleColumn(j.left, name), soleColumn(j.right, name); x != nil && y != nil {
				q.equate(x, y, j.reach)
				q.equate(y, x, j.reach)
			}
		}
	}
}

// equated is the two columns of "x = y", if they are of different sources.
func (q *query) equated(e expression) (x, y *reference) {
	if n, binary := e.node.(*ast.BinaryOperationExpr); binary && n.Op == opcode.EQ {
		if left, right, ok := q.sides(e, n); ok {
			x, y = q.referenceAt(left.Span), q.referenceAt(right.Span)
		}
	}
	if x == nil || y == nil || x.source == nil || y.source == nil || x.source == y.source {
		return nil, nil
	}
	return x, y
}

func (q *query) equate(from, to *reference, reach []reached) {
	if reachOf(reach, to.source) != nil {
		q.equalities = append(q.equalities, equality{from, to})
	}
}

func soleColumn(sources []*source, name string) (sole *reference) {
	for _, s := range sources {
		column := s.use(name)
		if s.table < 0 || column >= 0 && sole != nil {
			return nil
		}
		if column >= 0 {
			sole = &reference{source: s, column: column}
		}
	}
	return sole
}

// addSemiJoin adds what "x IN (SELECT y ...)" and "EXISTS (SELECT ... WHERE y = x)" imply.
func (q *query) addSemiJoin(f *filter) {
	open := q.FindKeyword(f.Span, "IN", "EXISTS") + 1
	inner := q.blockAt(open + 1)
	if !q.Is(open, "(") || inner == nil || inner.All != (sqltext.Span{From: open + 1, To: f.To - 1}) || !q.plainRows(inner) {
		return
	}
	switch n := f.node.(type) {
	case *ast.ExistsSubqueryExpr:
		for _, condition := range inner.filters {
			if x, y := q.equated(condition.expression); x != nil && !n.Not && inner.Body[syntax.Where].Holds(condition.From) {
				q.equateOutward(x, y, inner, f)
				q.equateOutward(y, x, inner, f)
			}
		}
	case *ast.PatternInExpr:
		left := sqltext.Span{From: f.From, To: open - 1}
		if n.Not {
			left.To--
		}
		x, y := q.referenceAt(left), q.referenceAt(inner.fields[0].expression)
		if x == nil || y == nil || x.source == nil || !q.ownedBy(inner, y) {
			return
		}
		if !n.Not {
			q.equateOutward(y, x, inner, f)
		}
		if !n.Not || neverNull(x) && neverNull(y) {
			q.equalities = append(q.equalities, equality{x, y})
		}
	}
}

func (q *query) equateOutward(from, to *reference, inner *block, outer *filter) {
	if q.ownedBy(inner, from) {
		q.equate(from, to, outer.reach)
	}
}

func neverNull(r *reference) bool { return !r.source.nullable && !r.definition().Nullable }

// plainRows reports whether each of a block's rows comes from its own rows of the tables alone.
func (q *query) plainRows(b *block) bool {
	return !q.grouped(b) && !b.Has(syntax.Having) && !q.irregular && !q.spansRows(b)
}

// spansRows reports whether something other than grouping makes a block's rows depend on each
// other. A stored function may be an aggregate.
func (q *query) spansRows(b *block) bool {
	return b.Has(syntax.Limit) || anyIn(b.All, q.windows, q.wholeRows, q.assignments, q.stored)
}

func (q *query) grouped(b *block) bool {
	return b.Has(syntax.GroupBy) || len(q.aggregatesOf(b, b.All)) > 0
}
