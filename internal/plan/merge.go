package plan

import (
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

var combinable = map[string]exec.Function{"count": exec.Count, "sum": exec.Sum, "avg": exec.Avg, "min": exec.Min, "max": exec.Max}

var countType = schema.Column{Type: "bigint", Nullable: true}

// A merger plans a query whose parts' answers the hub can put together by itself.
type merger struct {
	rendering
	*block
	merge *exec.Merge
	terms []term // those of merge.Terms
	group []term
}

// merge returns nil for a query that has to finish on a server.
func (q *query) merge(r rendering) *exec.Merge {
	if len(q.blocks) == 0 || q.undivided != nil {
		return nil
	}
	b := q.blocks[0]
	if b.node == nil || b.All != q.span || len(q.scope.Assigns) > 0 || anyIn(b.All, q.windows) || b.Has(syntax.Window) ||
		b.rollsUp() || b.Has(syntax.Limit) && q.limit(b) == nil {
		return nil
	}
	unit, anchor := q.unitOf(b, q.anchors(b))
	if anchor == nil {
		return nil
	}
	m := merger{rendering: r, block: b, merge: &exec.Merge{
		Unit: unit, Select: sqltext.Join(sqltext.Text(b.verb(b.node.Distinct)), r.fields(b)), From: r.of(b.With(syntax.From)),
		Clauses: sqltext.Join(r.clause(b, syntax.Where), r.clause(b, syntax.GroupBy), r.clause(b, syntax.Having)),
		Order:   r.clause(b, syntax.OrderBy), Lock: q.lock(b), Limit: q.limit(b),
		Apart:    !q.Dialect.MariaDB && q.hasHole(b.Body[syntax.Fields], sqltext.ParamHole) || q.computesFrom(b, isZeroFilled) || q.sendsMistyped(b),
		CutApart: !q.Dialect.MariaDB && q.grouped(b),
		Loose:    r.looseOutputs(b),
	}}
	if !m.addGrouping(anchor) || !m.addOrder() {
		return nil
	}
	return m.merge
}

func (b *block) verb(distinct bool) string {
	verb := "SELECT "
	if distinct {
		verb += "DISTINCT "
	}
	if b.node.StraightJoin {
		verb += "STRAIGHT_JOIN "
	}
	return verb
}

// computesFrom reports whether the select list has an expression over such a column.
func (q *query) computesFrom(b *block, such func(*schema.Column) bool) bool {
	return slices.ContainsFunc(b.fields, func(f field) bool {
		return f.node.WildCard == nil && q.referenceAt(f.expression) == nil &&
			slices.ContainsFunc(q.referencesIn(f.expression), func(r *reference) bool { return r.source != nil && such(r.definition()) })
	})
}

func isZeroFilled(c *schema.Column) bool { return strings.HasSuffix(c.Type, " zerofill") }

func (m *merger) addGrouping(anchor *source) (ok bool) {
	b := m.block
	if m.group, ok = m.rendering.terms(b, syntax.GroupBy); !ok || slices.ContainsFunc(m.items(b, syntax.GroupBy), func(it item) bool { return it.descending }) {
		return false
	}
	tied := m.tiedTo(anchor, b.All)
	local := slices.ContainsFunc(m.group, func(t term) bool {
		return m.isKey(t.column) && slices.Contains(tied, t.column.source) && !t.column.source.nullable &&
			t.column.source.definition.Placement.GroupsEqualValues()
	})
	switch combines := m.grouped(b) && !local; {
	case combines && (b.node.Distinct || b.Has(syntax.Having)):
		return false
	case combines:
		return m.combineGroups()
	case b.node.Distinct:
		return m.combineDistinct()
	}
	return true
}

func (m *merger) combineGroups() bool {
	m.merge.Combines = true
	outputs, ok := m.outputs(m.block)
	for _, t := range outputs {
		switch aggregates := m.aggregatesOf(m.block, t.span); {
		case t.field < 0:
			return false
		case len(aggregates) > 0:
			ok = ok && m.add(t) >= 0
		case len(m.group) == 0: // a part without rows would offer NULL for a column
			ok = ok && m.constant(t)
		}
	}
	return ok && m.groupBy(m.group)
}

func (m *merger) combineDistinct() bool {
	outputs, ok := m.outputs(m.block)
	order, resolved := m.rendering.terms(m.block, syntax.OrderBy)
	for _, t := range order {
		ok = ok && slices.ContainsFunc(outputs, func(o term) bool { return m.sameTerm(o, t) })
	}
	// An expression's value may change on its way through the server's table, and a LIMIT would lock other rows.
	if m.merge.Combines = true; m.merge.Lock == nil && !m.Has(syntax.Having) && !slices.ContainsFunc(outputs, func(o term) bool { return o.column == nil }) {
		m.merge.Undistinct = sqltext.Join(sqltext.Text(m.verb(false)), m.rendering.fields(m.block))
	}
	return ok && resolved && !m.grouped(m.block) && m.groupBy(outputs)
}

func (m *merger) groupBy(terms []term) bool {
	for _, t := range terms {
		index := m.add(t)
		if index < 0 {
			return false
		}
		m.merge.Group = append(m.merge.Group, index)
	}
	return true
}

func (m *merger) addOrder() bool {
	order, ok := m.rendering.terms(m.block, syntax.OrderBy)
	items := m.items(m.block, syntax.OrderBy)
	if len(items) == 0 && m.Dialect.MariaDB && !m.merge.Combines { // its GROUP BY sorts
		order, items = m.group, m.items(m.block, syntax.GroupBy)
	}
	if m.merge.Combines && len(m.merge.Group) == 0 { // there is one row
		return ok
	}
	if len(items) == 1 && !m.merge.Combines && m.shuffles(items[0].Span) {
		m.merge.Terms = []exec.Term{{SQL: m.of(items[0].Span), Field: -1, Type: &schema.Column{Type: "double"}}}
		m.merge.Sort, m.merge.Order = []exec.SortTerm{{}}, sqltext.Text(" ORDER BY "+exec.HiddenName(0))
		return true
	}
	for i := 0; ok && i < len(order); i++ {
		if m.constant(order[i]) {
			continue
		}
		index := m.add(order[i])
		ok, m.merge.Sort = index >= 0, append(m.merge.Sort, exec.SortTerm{Term: index, Descending: items[i].descending})
	}
	return ok
}

// shuffles is true of RAND(). A fair sample needs the parts to sort by the very values that they send.
func (m *merger) shuffles(span sqltext.Span) bool {
	return span.To-span.From == 3 && m.Is(span.From, "RAND") && m.Is(span.From+1, "(")
}

// add returns the term's index in merge.Terms, or -1 if the hub cannot work with it.
func (m *merger) add(t term) int {
	// Two fields are two columns to combine, however alike they are.
	if i := slices.IndexFunc(m.terms, func(o term) bool { return m.sameTerm(o, t) && (t.field < 0 || t.field == o.field) }); i >= 0 {
		return i
	}
	added := exec.Term{SQL: t.sql, Argument: t.sql, Field: t.field}
	column := t.column
	if aggregates := m.aggregatesOf(m.block, t.span); m.merge.Combines && len(aggregates) > 0 {
		a := aggregates[0]
		added.Function, added.Argument, column = combinable[strings.ToLower(a.node.F)], m.of(a.arguments), m.referenceAt(a.arguments)
		if added.Function == exec.NoFunction || a.node.Distinct || a.Span != m.unwrap(t.span) ||
			(added.Function == exec.Sum || added.Function == exec.Avg) && m.hidesDigits(a.arguments) {
			return -1
		}
	} else {
		// MariaDB lets ORDER BY name columns that it would not allow in the select list.
		unlisted := t.field < 0 && m.Dialect.MariaDB && m.Dialect.Mode.Has(sqltext.OnlyFullGroupBy)
		added.Grouped = len(m.group) > 0 && len(aggregates) == 0 && (column == nil || unlisted)
	}
	if added.Function == exec.Count {
		added.Type = &countType
	} else if column != nil && column.source != nil {
		added.Type = column.definition()
	}
	if anyIn(t.span, m.volatile) { // it would be evaluated again for its key
		return -1
	}
	if added.Function == exec.NoFunction && m.mistyped(t.span) { // its key might arrive changed
		return -1
	}
	m.terms, m.merge.Terms = append(m.terms, t), append(m.merge.Terms, added)
	return len(m.terms) - 1
}
