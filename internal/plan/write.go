package plan

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/unique"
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
func (q *query) write(route *exec.Route, r rendering) error {
	if !q.spread {
		return nil
	}
	b := q.blocks[0]
	targets, err := q.written(b)
	if err != nil {
		return err
	}
	inPlace := true
	for _, s := range targets {
		changesUnique, err := q.changesUnique(b, s)
		if err != nil {
			return err
		}
		key, moves := q.newKey(b, s)
		logical := q.tableOf(s).Logical
		if changesUnique || moves && (key == nil || len(targets) > 1) || logical != nil && logical.Rule == nil {
			route.Direct = nil
		}
		if moves {
			route.NewKey, route.NewKeyTable = key, s.table
		}
		inPlace = inPlace && !moves && !changesUnique
		q.scope.UsesClock = q.scope.UsesClock || b.Has(syntax.Set) && usesClock(s.definition)
	}
	r = r.with(q.keyLists()...)
	if scatter := q.scatter(b, targets, r); inPlace && scatter != nil {
		route.Spread = scatter
	} else {
		route.Spread = orRefusal(q.rewrite(b, targets, r))
	}
	if inPlace {
		route.Hint = q.hint()
	}
	return nil
}

// changesUnique reports whether an UPDATE may change a value that has a claim.
func (q *query) changesUnique(b *block, s *source) (bool, error) {
	if !b.Has(syntax.Set) {
		return false, nil
	}
	keys, err := q.uniqueKeys(s)
	for column := range s.definition.Columns {
		if claimed(keys, column) && (s.definition.Columns[column].OnUpdate || slices.ContainsFunc(q.assignmentsIn(b.Body[syntax.Set]), func(a assignment) bool {
			return a.column.source == s && a.column.column == column && !a.column.sameColumn(q.referenceAt(a.value))
		})) {
			return true, err
		}
	}
	return false, err
}

func claimed(keys []*unique.Key, column int) bool {
	return slices.ContainsFunc(keys, func(key *unique.Key) bool { return !key.Local && key.Has(column) })
}

func usesClock(d *schema.Definition) bool {
	return slices.ContainsFunc(d.Columns, func(c schema.Column) bool { return c.OnUpdate || c.DefaultKind == schema.Expression })
}

// written lists the sources that the statement changes.
func (q *query) written(b *block) (targets []*source, err error) {
	if _, deletes := q.tree.Root.(*ast.DeleteStmt); deletes && q.targets == nil {
		targets = b.sources
	}
	for _, target := range q.targets {
		targets = append(targets, q.qualifiedSource(target.span()))
	}
	for _, a := range q.assignmentsIn(b.Body[syntax.Set]) {
		if a.column.source == nil {
			return nil, q.unassignable(b, a.column)
		}
		if !slices.Contains(targets, a.column.source) {
			targets = append(targets, a.column.source)
		}
	}
	if i := slices.IndexFunc(targets, func(s *source) bool { return s.table < 0 }); i >= 0 {
		return nil, wire.Errorf(mysql.ER_NON_UPDATABLE_TABLE, "The target table %s of the DELETE is not updatable", q.Name(targets[i].aliasToken))
	}
	return targets, nil
}

func (q *query) unassignable(b *block, column *reference) error {
	name, having := q.Name(column.To-1), 0
	for _, s := range b.sources {
		if s.table < 0 && !column.qualified() {
			return wire.Unsupported("assigning to a column without its table's name, beside a derived table", "qualify it")
		}
		if s.use(name) >= 0 && !column.qualified() {
			having++
		}
	}
	if having > 1 {
		return wire.Errorf(mysql.ER_NON_UNIQ_ERROR, "Column '%s' in field list is ambiguous", name)
	}
	return wire.Errorf(mysql.ER_BAD_FIELD_ERROR, "Unknown column '%s' in 'field list'", name)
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
	return &exec.Scatter{Unit: unit, SQL: r.of(q.span)}
}
