package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// An assignment is one "column = value" of SET or ON DUPLICATE KEY UPDATE.
type assignment struct {
	column *reference
	value  sqltext.Span
}

func (q *query) assignmentsIn(span sqltext.Span) (list []assignment) {
	for _, item := range q.Split(span) {
		list = append(list, assignment{q.referencesIn(item)[0], sqltext.Span{From: q.FindKeyword(item, "=") + 1, To: item.To}})
	}
	return list
}

// write plans an UPDATE or DELETE.
func (q *query) write(route *exec.Route, r rendering) {
	if !q.spread {
		return
	}
	b := q.blocks[0]
	targets, known := q.written(b)
	if !known { // the server will name the column that it does not know, or finds twice
		targets = slices.DeleteFunc(slices.Clone(b.sources), func(s *source) bool { return s.table < 0 })
	}
	moves := false
	for _, s := range targets {
		if logical := q.tableOf(s).Logical; logical != nil && logical.Rule == nil {
			route.Direct = nil
		}
		if key, changes := q.newKey(b, s); changes {
			moves = true
			if route.NewKey, route.NewKeyTable = key, s.table; key == nil || len(targets) > 1 {
				route.Direct = nil
			}
		}
	}
	q.scope.UsesClock = q.scope.UsesClock || slices.ContainsFunc(targets, func(s *source) bool { return usesClock(s.definition) })
	if moves {
		route.Spread = exec.Refusal{Err: wire.Unsupported("an UPDATE that moves rows to another sub-table", "delete them and insert them again")}
	} else if scatter := q.scatter(b, targets, r); scatter != nil {
		route.Spread = scatter
	} else {
		route.Spread = exec.Refusal{Err: errWriteAcrossServers}
	}
}

func usesClock(d *schema.Definition) bool {
	return slices.ContainsFunc(d.Columns, func(c schema.Column) bool { return c.OnUpdate || c.DefaultKind == schema.Expression })
}

// written lists the sources that the statement changes.
func (q *query) written(b *block) (targets []*source, known bool) {
	if _, deletes := q.tree.Root.(*ast.DeleteStmt); deletes && q.targets == nil {
		return b.sources, b.sources[0].table >= 0
	}
	for _, target := range q.targets {
		targets = append(targets, q.qualifiedSource(target.span()))
	}
	for _, a := range q.assignmentsIn(b.Body[syntax.Set]) {
		if !slices.Contains(targets, a.column.source) {
			targets = append(targets, a.column.source)
		}
	}
	return targets, !slices.ContainsFunc(targets, func(s *source) bool { return s == nil || s.table < 0 })
}

// newKey reports whether an UPDATE may change a source's rule key, and to which value if it is a
// plain one.
func (q *query) newKey(b *block, s *source) (key *exec.Operand, changes bool) {
	if !q.sharded(s) || !b.Has(syntax.Set) {
		return nil, false
	}
	column := &s.definition.Columns[s.definition.Key]
	changes = column.OnUpdate || column.Generated
	for _, a := range q.assignmentsIn(b.Body[syntax.Set]) {
		if a.column.source == nil && s.definition.Column(q.Name(a.column.To-1)) == s.definition.Key {
			return nil, true
		}
		if a.column.source != s || !q.isKey(a.column) {
			continue
		}
		if operand := q.operand(a.value); operand.Kind != exec.Computed {
			key, changes = &operand, true
		} else if !a.column.sameColumn(q.referenceAt(a.value)) {
			key, changes = nil, true
		}
	}
	return key, changes
}

// scatter runs the statement on each part, if no part's outcome depends on another's rows.
func (q *query) scatter(b *block, targets []*source, r rendering) *exec.Scatter {
	if b.Has(syntax.Limit) || b.All != q.span {
		return nil
	}
	unit, anchor := q.unitOf(b, targets)
	switch {
	case anchor == nil:
		return nil
	case q.sharded(anchor):
		if slices.ContainsFunc(targets, func(s *source) bool { return !q.sharded(s) }) {
			return nil
		}
	case len(q.sources) > 1 || len(q.volatile) > 0: // every copy of a global table must end up alike
		return nil
	}
	return &exec.Scatter{Unit: unit, SQL: r.with(q.keyLists()...).of(q.span)}
}
