package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/schema"
)

// copySource copies the rows and columns of one table that the statement can use. The statement
// keeps its filters, so those that are sent ahead only have to keep enough.
func (f *finisher) copySource(s *source) error {
	whole := s.span()
	alias := f.Template(one(s.aliasToken))
	cp := &exec.Copy{Unit: exec.Unit{Tables: []int{s.table}}, Alias: f.Name(s.aliasToken), Lock: f.lock(s.block)}
	use := copyUse{Span: whole, format: "%s AS %s", alias: alias}
	if cp.From = sqltext.Format("FROM %s", f.of(whole)); s.bare {
		cp.From, use.format, use.alias = sqltext.Format("%s AS %s", cp.From, alias), "%s", nil
	}
	filters := f.filtersAbove(s)
	for _, filter := range s.block.filters {
		if f.filtersAlone(filter, s) {
			filters = append(filters, sqltext.Format("(%s)", f.of(filter.Span)))
		}
	}
	cp.Where, cp.Retested = sqltext.List(" AND ", filters), true

	// With its primary key, a copy yields its rows in the order that one server would.
	used := slices.Clone(s.used)
	if indexes := s.definition.Indexes; len(indexes) > 0 && indexes[0].Primary && f.holds(s, indexes[0]) {
		for _, part := range indexes[0].Parts {
			used[part.Column] = true
		}
	}
	if err := f.addColumns(cp, s, used, nil); err != nil {
		return err
	}
	f.addKeys(cp, s)
	f.copyOf[s] = f.addCopy(withVisibleColumn(cp), use)
	return nil
}

// addColumns adds the used columns of a source, under their own names unless rename is given.
func (f *finisher) addColumns(cp *exec.Copy, s *source, used []bool, rename func(*source, int) string) error {
	for i := range s.definition.Columns {
		if !used[i] {
			continue
		}
		sql, err := f.column(s, i)
		if err != nil {
			return err
		}
		column := exec.CopyColumn{Name: s.definition.Columns[i].Name, SQL: sql, Definition: &s.definition.Columns[i], Table: s.table, TableAlias: f.Name(s.aliasToken)}
		if rename != nil {
			definition := *column.Definition
			definition.Nullable, definition.Invisible = definition.Nullable || s.nullable, false
			column.Name, column.Definition = rename(s, i), &definition
		}
		cp.Columns = append(cp.Columns, column)
	}
	return nil
}

// withVisibleColumn makes sure of one, which every table needs.
func withVisibleColumn(cp *exec.Copy) *exec.Copy {
	if !slices.ContainsFunc(cp.Columns, func(c exec.CopyColumn) bool { return c.Definition == nil || !c.Definition.Invisible }) {
		cp.Columns = append(cp.Columns, exec.CopyColumn{Name: "_myhub_row", SQL: sqltext.Text("0"), Definition: &countType})
	}
	return cp
}

// filtersAlone reports whether a filter can be applied to the source's rows by themselves, or
// joined with those of others that an outer join cannot part from them.
func (f *finisher) filtersAlone(filter *filter, s *source, others ...*source) bool {
	reach := reachOf(filter.reach, s)
	if reach == nil || len(f.blocksIn(filter.Span)) > 0 || len(f.sourcesIn(filter.Span)) > 0 || anyIn(filter.Span, f.volatile, f.stored) ||
		slices.ContainsFunc(f.referencesIn(filter.Span), func(r *reference) bool { return r.source != s && !slices.Contains(others, r.source) }) ||
		len(within(f.aggregates, filter.Span, func(a *aggregate) int { return a.From })) > 0 {
		return false
	}
	for i := filter.From; len(f.assignments) > 0 && i < filter.To; i++ {
		if f.Kind(i) == sqltext.Variable || f.Is(i, "LAST_INSERT_ID") {
			return false
		}
	}
	return !reach.nullable || f.rejectsNull(filter.expression)
}

// rejectsNull is true for a test of a bare column that fails when the column is NULL.
func (q *query) rejectsNull(e expression) bool {
	switch n := e.node.(type) {
	case *ast.BinaryOperationExpr:
		_, compares := comparisons[n.Op]
		return (compares && n.Op != opcode.NullEQ || n.Op == opcode.NE) && (isColumn(n.L) || isColumn(n.R))
	case *ast.PatternInExpr:
		return isColumn(n.Expr)
	case *ast.BetweenExpr:
		return isColumn(n.Expr)
	case *ast.PatternLikeOrIlikeExpr:
		return isColumn(n.Expr)
	case *ast.IsNullExpr:
		return n.Not && isColumn(n.Expr)
	}
	return false
}

func isColumn(node ast.ExprNode) bool {
	_, column := node.(*ast.ColumnNameExpr)
	return column
}

// holds reports whether a unique index is one over all of a table's rows, and fit for a copy.
func (q *query) holds(s *source, index schema.Index) bool {
	if !index.Unique || !index.Plain || slices.ContainsFunc(index.Parts, func(p schema.IndexPart) bool { return p.Column < 0 || p.Prefix > 0 }) {
		return false
	}
	return !q.sharded(s) || !q.tableOf(s).Logical.Config.LocalUniqueKeys ||
		slices.ContainsFunc(index.Parts, func(p schema.IndexPart) bool { return p.Column == s.definition.Key })
}

// addKeys keeps the unique keys, from which a server knows what GROUP BY determines, and indexes
// the columns that are compared with other tables'.
func (f *finisher) addKeys(cp *exec.Copy, s *source) {
	for _, index := range s.definition.Indexes {
		key := exec.CopyKey{Unique: true, Primary: index.Primary}
		for _, part := range index.Parts {
			key.Columns = append(key.Columns, placeIn(cp, s, part.Column))
		}
		if f.holds(s, index) && !slices.Contains(key.Columns, -1) {
			cp.Keys = append(cp.Keys, key)
		}
	}
	f.addJoinKeys(cp, s)
}

func (f *finisher) addJoinKeys(cp *exec.Copy, s *source) {
	cp.Keys = append(cp.Keys, missingKeys(cp, s, f.joinedColumns(s))...)
}

// missingKeys has a key for each of a source's columns with which none of its copy's keys starts.
func missingKeys(cp *exec.Copy, s *source, columns []int) (keys []exec.CopyKey) {
	for _, column := range columns {
		class := s.definition.Columns[column].Class()
		place := placeIn(cp, s, column)
		indexed := slices.ContainsFunc(slices.Concat(cp.Keys, keys), func(key exec.CopyKey) bool { return key.Columns[0] == place })
		if place >= 0 && !indexed && class != schema.JSON && class != schema.Geometry && class != schema.Other {
			keys = append(keys, exec.CopyKey{Columns: []int{place}})
		}
	}
	return keys
}

// joinedColumns lists the columns of a source that stand alone on one side of a comparison with
// another table, or in USING, or as the result of a subquery.
func (q *query) joinedColumns(s *source) (columns []int) {
	add := func(span sqltext.Span) {
		if r := q.referenceAt(span); r != nil && r.source == s {
			columns = append(columns, r.column)
		}
	}
	for _, filter := range s.block.filters {
		n, binary := filter.node.(*ast.BinaryOperationExpr)
		if !binary || !slices.ContainsFunc(q.referencesIn(filter.Span), func(r *reference) bool { return r.source != s }) {
			continue
		}
		if left, right, ok := q.sides(filter.expression, n); ok {
			add(left.Span)
			add(right.Span)
		}
	}
	for _, j := range s.block.joins {
		for _, name := range j.using {
			if column := s.definition.Column(name); column >= 0 {
				columns = append(columns, column)
			}
		}
	}
	if len(s.block.fields) == 1 && q.IsKeyword(s.block.All.From-2, "IN") {
		add(s.block.fields[0].expression)
	}
	return columns
}

// placeIn is where a source's column is in its copy, or -1.
func placeIn(cp *exec.Copy, s *source, column int) int {
	return slices.IndexFunc(cp.Columns, func(c exec.CopyColumn) bool {
		return column >= 0 && c.TableAlias != "" && c.Table == s.table && c.Definition.Name == s.definition.Columns[column].Name
	})
}

// link lets the values of one copy narrow another.
func (f *finisher) link() {
	for _, e := range f.equalities {
		from, hasFrom := f.copyOf[e.from.source]
		to, hasTo := f.copyOf[e.to.source]
		if !hasFrom || !hasTo || from == to || !exec.Linkable(e.from.definition(), e.to.definition()) {
			continue
		}
		copies := f.finish.Copies
		link := exec.Link{
			Column: placeIn(copies[to], e.to.source, e.to.column), RuleKey: f.isKey(e.to) && copies[to].Unit.Tables[0] == e.to.source.table,
			Other: from, OtherColumn: placeIn(copies[from], e.from.source, e.from.column),
		}
		if link.Column >= 0 && link.OtherColumn >= 0 && !slices.Contains(copies[to].Links, link) {
			copies[to].Links = append(copies[to].Links, link)
		}
	}
}
