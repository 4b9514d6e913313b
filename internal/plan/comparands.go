package plan

import (
	"slices"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// comparands is exec.Scope.Comparands. It has holes only for a read of one table's columns and
// their aggregates, whose WHERE does nothing with integers but test integer columns against them.
func (q *query) comparands() (holes sqltext.Span) {
	if len(q.Tokens) > maxLookupTokens || len(q.blocks) != 1 || len(q.sources) != 1 || !q.spread || q.Hinted || len(q.edits) > 0 {
		return holes
	}
	b := q.blocks[0]
	if b.node == nil || b.All != q.span || q.sources[0].table < 0 || q.tableOf(q.sources[0]).Logical == nil || b.rollsUp() || !b.Has(syntax.Where) ||
		slices.ContainsFunc([]syntax.Clause{syntax.Having, syntax.Window, syntax.Lock, syntax.Into}, b.Has) {
		return holes
	}
	computed := func(it item) bool { return !q.columnOrAggregate(b, it.Span) }
	if slices.ContainsFunc(b.fields, func(f field) bool { return f.node.WildCard == nil && !q.columnOrAggregate(b, f.expression) }) ||
		slices.ContainsFunc(q.items(b, syntax.GroupBy), computed) || slices.ContainsFunc(q.items(b, syntax.OrderBy), computed) ||
		slices.ContainsFunc(b.filters, func(f *filter) bool { return !q.takesParameters(f.expression) }) {
		return holes
	}
	where := b.Body[syntax.Where]
	holes = sqltext.Span{From: int(q.Tokens[where.From].Hole), To: int(q.Tokens[where.To-1].Hole)}
	if q.Kind(where.To-1) == sqltext.Literal {
		holes.To++
	}
	return holes
}

func (q *query) columnOrAggregate(b *block, span sqltext.Span) bool {
	if aggregates := q.aggregatesOf(b, span); len(aggregates) == 1 && aggregates[0].Span == span && q.Is(span.From, "COUNT", "SUM", "AVG", "MIN", "MAX") {
		if span = aggregates[0].arguments; span.To == span.From+1 && q.Is(span.From, "*") {
			return true
		}
	}
	return q.referenceAt(span) != nil
}

// takesParameters is true for a test of a column against values, in which a parameter would mean
// what each integer does. A sign, a string beside it, or a column of another type changes how it is typed.
func (q *query) takesParameters(e expression) bool {
	tested := q.referencesIn(e.Span)
	if len(tested) != 1 || !q.plainTest(e) && !q.plainRange(e, tested[0]) {
		return false
	}
	if !q.hasHole(e.Span, sqltext.IntegerHole) {
		return true
	}
	for i := e.From; i < e.To; i++ {
		if q.HoleKind(i) != sqltext.IntegerHole && !tested[0].Holds(i) && !q.Is(i, "=", "<", ">", "!", "(", ")", ",", "NOT", "BETWEEN", "AND", "IN") {
			return false
		}
	}
	return tested[0].source != nil && tested[0].definition().Class() == schema.Integer
}

// plainRange is true for "column BETWEEN literal AND literal".
func (q *query) plainRange(e expression, column *reference) bool {
	at := column.To
	return column.From == e.From && e.To == at+4 && q.Is(at, "BETWEEN") && q.Kind(at+1) == sqltext.Literal && q.Is(at+2, "AND") && q.Kind(at+3) == sqltext.Literal
}
