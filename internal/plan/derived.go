package plan

import (
	"slices"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// An origin is the column that a derived table or a CTE passes on as one of its own.
type origin struct {
	*reference
	// open is true if a test of the derived column may be made of this one instead: rows that fail it
	// have no effect on the rows that pass.
	open bool
}

// describeDerived gives each derived table and use of a CTE a definition with those of its columns
// that are plain columns of other sources. Conditions can then cross its boundary.
func (q *query) describeDerived() {
	for _, b := range slices.SortedFunc(slices.Values(q.blocks), func(a, b *block) int { return a.All.To - b.All.To }) {
		users := slices.DeleteFunc(slices.Clone(q.sources), func(s *source) bool { return q.bodyOf(s) != b.All })
		if len(users) == 0 || b.node == nil || b.rollsUp() { // ROLLUP may change a column's type
			continue
		}
		columns, origins := q.passedOn(b)
		for i := range origins {
			origins[i].open = len(users) == 1 && q.opensOn(b, origins[i].reference)
		}
		for _, s := range users {
			s.definition, s.origins, s.used = &schema.Definition{Columns: columns}, origins, make([]bool, len(columns))
		}
	}
}

// bodyOf is the query of a derived table or a CTE. It is empty where a list renames the columns.
func (q *query) bodyOf(s *source) sqltext.Span {
	if t := s.cte; t != nil && !t.recursive && q.Is(t.definition.From+1, "AS") {
		return sqltext.Span{From: t.definition.From + 3, To: t.definition.To - 1}
	}
	end := s.aliasToken - 1
	if q.Is(end, "AS") {
		end--
	}
	if s.table >= 0 || s.cte != nil || !q.Is(end, ")") || q.Is(s.aliasToken+1, "(") {
		return sqltext.Span{}
	}
	if b := q.blockAt(end - 1); b != nil && b.node != nil && b.All.To == end && q.Is(b.All.From-1, "(") {
		return b.All
	}
	return sqltext.Span{}
}

func (q *query) passedOn(b *block) (columns []schema.Column, origins []origin) {
	add := func(name string, r *reference) {
		inner := r.definition()
		columns = append(columns, schema.Column{Name: name, Type: inner.Type, Collation: inner.Collation, Nullable: true})
		origins = append(origins, origin{reference: r})
	}
	for _, f := range b.fields {
		for _, s := range q.starred(b, f) {
			for i := 0; !b.shared && s.block == b && i < len(s.used); i++ {
				if column := &s.definition.Columns[i]; !column.Invisible {
					add(column.Name, &reference{source: s, column: i})
				}
			}
		}
		r := q.referenceAt(f.expression)
		if r == nil {
			continue
		}
		switch q.resolve(r); {
		case r.source == nil || r.source.block != b:
		case f.alias >= 0:
			add(q.aliasOf(f), r)
		default:
			add(r.definition().Name, r)
		}
	}
	return columns, origins
}

// groupWise reports whether each of a block's rows comes from one row or one group alone. An
// aggregate in a subquery might make all its rows one group.
func (q *query) groupWise(b *block) bool {
	return !q.spansRows(b) && !anyIn(b.All, q.volatile) && !b.rollsUp() &&
		len(within(q.aggregates, b.All, func(a *aggregate) int { return a.From })) == len(q.aggregatesOf(b, b.All))
}

// anchors lists a block's sources, and then the sharded tables in its derived tables of which each
// part yields its own share of the derived rows.
func (q *query) anchors(b *block) []*source {
	anchors := slices.Clone(b.sources)
	for _, s := range b.sources {
		body := q.bodyOf(s)
		if s.cte != nil || s.nullable || body.Empty() {
			continue
		}
		inner := q.blockAt(body.From)
		if !q.groupWise(inner) || inner.Has(syntax.OrderBy) { // a server may keep that order
			continue
		}
		for _, anchor := range q.anchors(inner) {
			if q.sharded(anchor) && (!q.grouped(inner) && !inner.node.Distinct || q.passesKey(s, anchor)) {
				anchors = append(anchors, anchor)
			}
		}
	}
	return anchors
}

func (q *query) passesKey(derived, table *source) bool {
	return slices.ContainsFunc(q.exposures(&reference{source: table, column: table.definition.Key}), func(r *reference) bool { return r.source == derived })
}

func (q *query) opensOn(b *block, column *reference) bool {
	if !q.groupWise(b) {
		return false
	}
	if !q.grouped(b) && !b.node.Distinct {
		return true
	}
	// A test could tell apart other values that fall into one group.
	if class := column.definition().Class(); class != schema.Integer && class != schema.Decimal && class != schema.Date && class != schema.DateTime {
		return false
	}
	return !q.grouped(b) || slices.ContainsFunc(q.items(b, syntax.GroupBy), func(it item) bool {
		key := q.referenceAt(it.Span)
		if key == nil {
			return false
		}
		q.resolve(key)
		return key.sameColumn(column)
	})
}

// stored follows a column through derived tables to a table's own. With open, it is nil unless a
// test can follow it.
func (r *reference) stored(open bool) *reference {
	for r.source != nil && r.source.table < 0 {
		from := r.source.origins[r.column]
		if open && !from.open {
			return nil
		}
		r = from.reference
	}
	if r.source == nil {
		return nil
	}
	return r
}

// crossDerived restates, between stored columns, the equalities that involve derived ones.
func (q *query) crossDerived() {
	var stored []equality
	for _, e := range q.equalities {
		if from, to := e.from.stored(false), e.to.stored(true); to != nil && from.source != to.source {
			stored = append(stored, equality{from, to})
		}
	}
	q.equalities = stored
}

// exposures lists the derived columns whose tests may be made of a stored one.
func (q *query) exposures(column *reference) (columns []*reference) {
	for _, s := range q.sources {
		for i := range s.origins {
			if exposed := (&reference{source: s, column: i}); column.sameColumn(exposed.stored(true)) {
				columns = append(columns, exposed)
			}
		}
	}
	return columns
}

// filtersAbove renders the filters of enclosing queries that test only this source's columns, as
// derived tables pass them on.
func (f *finisher) filtersAbove(s *source) (filters []sqltext.Template) {
	for _, derived := range f.sources {
		for i := 0; derived.origins != nil && i < len(derived.block.filters); i++ {
			filter := derived.block.filters[i]
			references := f.referencesIn(filter.Span)
			// An outer join on the way may put NULLs in place of the rows that are left out.
			if len(references) == 0 || !f.filtersAlone(filter, derived) || !f.rejectsNull(filter.expression) {
				continue
			}
			var edits []sqltext.Edit
			for _, r := range references {
				if column := r.stored(true); column != nil && column.source == s {
					if sql, err := f.column(s, column.column); err == nil {
						edits = append(edits, sqltext.Edit{Span: r.Span, With: sql})
					}
				}
			}
			if len(edits) == len(references) {
				filters = append(filters, sqltext.Format("(%s)", f.with(edits...).of(filter.Span)))
			}
		}
	}
	return filters
}
