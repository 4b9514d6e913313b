package plan

import (
	"slices"
	"strconv"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
)

// An item is one entry of GROUP BY or ORDER BY.
type item struct {
	sqltext.Span
	descending bool
}

func (q *query) items(b *block, clause syntax.Clause) (items []item) {
	body := b.Body[clause]
	if q.Is(body.To-1, "ROLLUP") && q.Is(body.To-2, "WITH") {
		body.To -= 2
	}
	for _, span := range q.Split(body) {
		it := item{span, q.IsKeyword(span.To-1, "DESC")}
		if q.IsKeyword(span.To-1, "ASC", "DESC") {
			it.To--
		}
		items = append(items, it)
	}
	return items
}

// A term is an expression of a block in a form that stands on its own: what a position, an alias or
// a part of * means.
type term struct {
	// span is empty for a column of *. column is nil unless the term is one.
	span   sqltext.Span
	column *reference
	sql    sqltext.Template
	// field is its place among the result's columns, or -1 if it has none or a * comes before it.
	field int
	// name is what ORDER BY can call it, and aliased whether AS gave that.
	name    string
	aliased bool
}

func (q *query) sameTerm(a, b term) bool {
	// Same ignores case, which tells the aliases of tables apart.
	return a.column.sameColumn(b.column) || !a.span.Empty() && !b.span.Empty() && q.Same(q.unwrap(a.span), q.unwrap(b.span)) &&
		slices.EqualFunc(q.referencesIn(a.span), q.referencesIn(b.span), func(x, y *reference) bool {
			return !x.qualified() || q.sameTableName(q.Name(x.To-3), q.Name(y.To-3))
		})
}

// outputs lists a block's columns. It fails where the hub cannot spell out a *.
func (r rendering) outputs(b *block) (terms []term, ok bool) {
	starred := false
	for i, f := range b.fields {
		if f.node.WildCard != nil {
			columns, ok := r.expand(b, f)
			if !ok {
				return nil, false
			}
			terms, starred = append(terms, columns...), true
			continue
		}
		t := term{span: f.expression, column: r.referenceAt(f.expression), sql: r.of(f.expression), field: i, aliased: f.alias >= 0}
		if t.aliased {
			t.name = r.aliasOf(f)
		} else if t.column != nil {
			t.name = r.Name(t.column.To - 1)
		}
		if starred {
			t.field = -1
		}
		terms = append(terms, t)
	}
	return terms, true
}

func (q *query) expand(b *block, star field) (terms []term, ok bool) {
	sources := q.starred(b, star)
	if len(sources) == 0 || b.shared && star.node.WildCard.Table.O == "" {
		return nil, false
	}
	for _, s := range sources {
		if s.table < 0 {
			return nil, false
		}
		for i, column := range s.definition.Columns {
			sql, err := q.column(s, i)
			if err != nil {
				return nil, false
			}
			if !column.Invisible {
				terms = append(terms, term{column: &reference{source: s, column: i}, sql: sql, field: -1, name: column.Name})
			}
		}
	}
	return terms, true
}

// terms resolves the items of GROUP BY or ORDER BY. It fails where servers' rules for choosing
// between an alias and a column would have to be applied.
func (r rendering) terms(b *block, clause syntax.Clause) (terms []term, ok bool) {
	if !b.Has(clause) {
		return nil, true
	}
	outputs, ok := r.outputs(b)
	ok = ok && (clause != syntax.OrderBy || !slices.ContainsFunc(outputs, func(o term) bool { return r.hidesColumn(o, b.Body[clause]) }))
	for _, it := range r.items(b, clause) {
		var t term
		if ok {
			t, ok = r.term(it.Span, outputs, clause)
		}
		terms = append(terms, t)
	}
	return terms, ok
}

// hidesColumn reports whether an output is a string, which is its own name, and a span uses that name.
func (q *query) hidesColumn(o term, span sqltext.Span) bool {
	strand := q.unwrap(o.span)
	if q.Is(strand.From, "NAME_CONST") {
		strand = one(strand.From + 2)
	} else if !q.constant(o) || q.mentions(strand, "(") {
		return false
	}
	var name string
	for i := strand.From; !o.aliased && i < strand.To; i++ {
		if q.HoleKind(i) != sqltext.StringHole {
			continue
		}
		name += strings.TrimLeft(q.pinned(i), " ")
		if slices.ContainsFunc(q.referencesIn(span), func(r *reference) bool { return !r.qualified() && strings.EqualFold(q.Name(r.From), name) }) {
			return true
		}
	}
	return false
}

func (r rendering) term(span sqltext.Span, outputs []term, clause syntax.Clause) (term, bool) {
	if inner := r.unwrap(span); inner.To-inner.From == 1 && r.Kind(inner.From) == sqltext.Literal {
		if r.HoleKind(inner.From) != sqltext.IntegerHole || inner != span {
			return term{}, false
		}
		position, err := strconv.Atoi(r.pinned(span.From))
		if err != nil || position < 1 || position > len(outputs) {
			return term{}, false
		}
		return outputs[position-1], true
	}
	t := term{span: span, column: r.referenceAt(span), sql: r.of(span), field: -1}
	if r.Is(r.unwrap(span).From, "+", "-", "{", "TRUE", "FALSE") && r.constant(t) { // a server may take it for a position
		return term{}, false
	}
	for _, ref := range r.referencesIn(span) {
		named := slices.DeleteFunc(slices.Clone(outputs), func(o term) bool { return ref.qualified() || !strings.EqualFold(o.name, r.Name(ref.From)) })
		if ref == t.column && len(named) > 0 && (clause == syntax.OrderBy || ref.source == nil) {
			return named[0], !slices.ContainsFunc(named, func(o term) bool { return !r.sameTerm(o, named[0]) })
		}
		if ref.source == nil || slices.ContainsFunc(named, func(o term) bool { return !ref.sameColumn(o.column) }) {
			return term{}, false
		}
	}
	if i := slices.IndexFunc(outputs, func(o term) bool { return r.sameTerm(o, t) }); i >= 0 {
		t.field = outputs[i].field
	}
	return t, true
}

// constant reports whether a term is the same for all rows.
func (q *query) constant(t term) bool {
	return t.column == nil && len(q.referencesIn(t.span)) == 0 && !anyIn(t.span, q.volatile) &&
		len(within(q.aggregates, t.span, func(a *aggregate) int { return a.From })) == 0
}

// hidesDigits reports whether a span divides. A quotient has more digits inside a server than it
// shows, so partial sums of quotients would not add up to the server's sum.
func (q *query) hidesDigits(span sqltext.Span) bool {
	derived := slices.ContainsFunc(q.referencesIn(span), func(r *reference) bool { return r.source == nil })
	return q.mentions(span, "/", "AVG") || derived && q.mentions(q.blockAt(span.From).tables, "/", "AVG")
}

func (q *query) hasHole(span sqltext.Span, kind sqltext.HoleKind) bool {
	for i := span.From; i < span.To; i++ {
		if q.HoleKind(i) == kind {
			return true
		}
	}
	return false
}

func (q *query) mentions(span sqltext.Span, words ...string) bool {
	for i := span.From; i < span.To; i++ {
		if q.Is(i, words...) {
			return true
		}
	}
	return false
}
