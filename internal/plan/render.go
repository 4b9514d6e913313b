package plan

import (
	"slices"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
)

// A rendering is the statement's text under one set of edits.
type rendering struct {
	*query
	edits []sqltext.Edit
}

// physical is the rendering in which each table is the physical one that it is bound to.
func (q *query) physical() rendering {
	edits := slices.Clone(q.edits)
	for _, s := range q.sources {
		switch {
		case s.table < 0:
		case q.spread:
			edits = append(edits, q.replaceTable(s, slot(exec.TableSlot, s.table))...)
		case s.name.database >= 0:
			edits = append(edits, sqltext.Edit{Span: one(s.name.database), With: slot(exec.DatabaseSlot, s.table)})
		}
	}
	for _, name := range q.qualifiedNames() {
		switch s := q.qualifiedSource(name); {
		case s == nil || s.table < 0:
		case s.bare && q.spread:
			edits = append(edits, sqltext.Edit{Span: name, With: slot(exec.TableSlot, s.table)})
		case name.To-name.From > 1:
			edits = append(edits, sqltext.Edit{Span: one(name.From), With: slot(exec.DatabaseSlot, s.table)})
		}
	}
	for _, target := range q.targets {
		if s := q.qualifiedSource(target.span()); target.database >= 0 && (q.spread || s.aliased()) {
			edits = append(edits, sqltext.Edit{Span: target.span(), With: q.Template(one(target.table))})
		} else if target.database >= 0 {
			edits = append(edits, sqltext.Edit{Span: one(target.database), With: slot(exec.DatabaseSlot, s.table)})
		}
	}
	return rendering{q, edits}
}

// replaceTable puts another table in a source's place, under the name by which columns know it.
func (q *query) replaceTable(s *source, with sqltext.Template) []sqltext.Edit {
	if s.bare || s.aliased() {
		return []sqltext.Edit{{Span: s.name.span(), With: with}}
	}
	partitions := q.Template(sqltext.Span{From: s.name.table + 1, To: s.aliasAfter})
	if partitions != nil {
		with = sqltext.Format("%s %s", with, partitions)
	}
	whole := sqltext.Span{From: s.name.span().From, To: s.aliasAfter}
	return []sqltext.Edit{{Span: whole, With: sqltext.Format("%s AS %s", with, q.Template(one(s.name.table)))}}
}

// with adds edits, which win over others of the same span.
func (r rendering) with(edits ...sqltext.Edit) rendering {
	return rendering{r.query, slices.Concat(edits, r.edits)}
}

// of renders a span. A select list in it keeps the column names that the client's text gives.
func (r rendering) of(span sqltext.Span) sqltext.Template {
	edits := r.edits
	for _, b := range r.blocksIn(span) {
		edits = append(slices.Clip(edits), r.keepNames(b)...)
	}
	return r.Template(span, edits...)
}

// fields renders a block's select list.
func (r rendering) fields(b *block) sqltext.Template {
	return r.with(r.keepNames(b)...).of(b.Body[syntax.Fields])
}

func (r rendering) keepNames(b *block) (aliases []sqltext.Edit) {
	if p := b.parent; p != nil && p.node != nil && !p.tables.Holds(b.All.From) {
		return nil // nothing shows the names of a subquery's columns
	}
	for _, f := range b.fields {
		changes := func(e sqltext.Edit) bool { return f.expression.Holds(e.From) && e.To <= f.expression.To }
		if f.alias >= 0 || f.node.WildCard != nil || !slices.ContainsFunc(r.edits, changes) {
			continue
		}
		name := r.Template(f.expression).AsName()
		if column := r.referenceAt(f.expression); column != nil {
			name = r.Template(one(column.To - 1))
		}
		end := sqltext.Span{From: f.expression.To, To: f.expression.To}
		aliases = append(aliases, sqltext.Edit{Span: end, With: sqltext.Format(" AS %s", name)})
	}
	return aliases
}

// clause renders a clause with its keywords, after a space, or nothing if it is absent.
func (r rendering) clause(b *block, clause syntax.Clause) sqltext.Template {
	if !b.Has(clause) {
		return nil
	}
	return sqltext.Join(sqltext.Text(" "), r.of(b.With(clause)))
}

// column is a source's column by its name in the definition.
func (q *query) column(s *source, column int) (sqltext.Template, error) {
	name := s.definition.Columns[column].Name
	return sqltext.Format("%s.%s", q.Template(one(s.aliasToken)), sqltext.Text(sqltext.QuoteName(name))), q.portable(name)
}
