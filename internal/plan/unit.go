package plan

import (
	"slices"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// unitOf finds tables with which a block can run part by part, its subqueries included. Each row
// must come from one row of an anchor, and every other sharded table must be tied to that by its
// rule key. The anchor is the first of the candidates that will do.
func (q *query) unitOf(b *block, candidates []*source) (exec.Unit, *source) {
	return q.unitIn(b.All, candidates)
}

func (q *query) unitIn(span sqltext.Span, candidates []*source) (exec.Unit, *source) {
	members := q.sourcesIn(span)
	if q.irregular || anyIn(span, q.stored, q.wholeRows, q.assignments) || slices.ContainsFunc(members, func(s *source) bool { return s.cte != nil }) {
		return exec.Unit{}, nil
	}
	members = slices.DeleteFunc(slices.Clone(members), func(s *source) bool { return s.table < 0 })
	for _, anchor := range candidates {
		if anchor.table < 0 || anchor.nullable && q.sharded(anchor) {
			continue
		}
		tied := q.tiedTo(anchor, span)
		unit := exec.Unit{Tables: []int{anchor.table}}
		for _, s := range members {
			if s != anchor && (slices.Contains(tied, s) || !q.sharded(s) && q.beside(s, anchor)) {
				unit.Tables = append(unit.Tables, s.table)
			}
		}
		if len(unit.Tables) == len(members) {
			return unit, anchor
		}
	}
	return exec.Unit{}, nil
}

// tiedTo lists the sources in the span whose rows matter only where they lie in the anchor's part.
func (q *query) tiedTo(anchor *source, span sqltext.Span) []*source {
	tied := []*source{anchor}
	for i := 0; i < len(tied) && q.sharded(anchor); i++ {
		for _, e := range q.equalities {
			if e.from.source == tied[i] && span.Holds(e.to.source.aliasToken) && q.isKey(e.from) && q.isKey(e.to) &&
				e.from.source.definition.Placement.Colocated(e.to.source.definition.Placement) && !slices.Contains(tied, e.to.source) {
				tied = append(tied, e.to.source)
			}
		}
	}
	return tied
}

func (q *query) isKey(r *reference) bool {
	return r != nil && r.source != nil && q.sharded(r.source) && r.column == r.source.definition.Key
}

// beside reports whether a table that is not sharded is whole on each server that the anchor uses.
func (q *query) beside(s, anchor *source) bool {
	parts := q.tableOf(anchor).Parts
	if !q.sharded(anchor) {
		parts = parts[:1]
	}
	return !slices.ContainsFunc(parts, func(part schema.Part) bool {
		return !slices.ContainsFunc(q.tableOf(s).Parts, func(own schema.Part) bool { return own.Node.Server == part.Node.Server })
	})
}

// keyLists has each part sent only its own values of "key IN (...)".
func (q *query) keyLists() (edits []sqltext.Edit) {
	const worthDividing = 8
	for _, b := range q.blocks {
		for _, f := range b.filters {
			left, list, ok := q.inList(f.expression)
			if key := q.referenceAt(left); !ok || !q.isKey(key) || !f.reaches(key.source) {
				continue
			}
			condition := q.test(exec.In, q.Split(list)...)
			if condition == nil || len(condition.Operands) < worthDividing ||
				slices.ContainsFunc(condition.Operands, func(o exec.Operand) bool { return o.Kind != exec.Hole && o.Kind != exec.NegatedHole }) {
				continue
			}
			edits = append(edits, sqltext.Edit{Span: list, With: slot(exec.KeyListSlot, len(q.scope.KeyLists))})
			q.scope.KeyLists = append(q.scope.KeyLists, exec.KeyList{Table: q.referenceAt(left).source.table, Operands: condition.Operands, Whole: q.Template(list)})
		}
	}
	return edits
}

// lock is a block's locking clause without the tables of OF, after a space, or nil.
func (q *query) lock(b *block) sqltext.Template {
	span := b.Body[syntax.Lock]
	if span.Empty() && q.plan.Writes { // what a write reads must be current, and stay so
		return sqltext.Text(" LOCK IN SHARE MODE")
	} else if span.Empty() {
		return nil
	}
	return sqltext.Join(sqltext.Text(" "), q.Template(span, q.lockAll(b)...))
}

// lockAll is the edit that drops OF and its tables from a locking clause.
func (q *query) lockAll(b *block) []sqltext.Edit {
	span := b.Body[syntax.Lock]
	if of := q.FindKeyword(span, "OF"); of < span.To {
		return []sqltext.Edit{{Span: sqltext.Span{From: of, To: q.FindKeyword(span, "NOWAIT", "SKIP", "WAIT")}}}
	}
	return nil
}

// limit reads a block's LIMIT. It is nil if there is none, or if it is not made of plain numbers.
func (q *query) limit(b *block) *exec.Limit { return q.limitAt(b.Body[syntax.Limit]) }

// offset is that of the whole statement's LIMIT, or nil.
func (q *query) offset() *exec.Operand {
	body := sqltext.Span{From: q.FindKeyword(q.span, "LIMIT") + 1, To: q.span.To}
	body.To = q.FindKeyword(body, "FOR", "LOCK", "INTO")
	if limit := q.limitAt(body); limit != nil {
		return limit.Offset
	}
	return nil
}

func (p *planner) limitAt(span sqltext.Span) *exec.Limit {
	number := func(token int) *exec.Operand {
		if kind := p.HoleKind(token); kind != sqltext.IntegerHole && kind != sqltext.ParamHole {
			return nil
		}
		return &exec.Operand{Kind: exec.Hole, Hole: p.Tokens[token].Hole}
	}
	first, second := number(span.From), number(span.From+2)
	switch size := span.To - span.From; {
	case first == nil:
	case size == 1:
		return &exec.Limit{Count: *first}
	case size == 3 && second != nil && p.Is(span.From+1, ","):
		return &exec.Limit{Count: *second, Offset: first}
	case size == 3 && second != nil && p.Is(span.From+1, "OFFSET"):
		return &exec.Limit{Count: *first, Offset: second}
	}
	return nil
}
