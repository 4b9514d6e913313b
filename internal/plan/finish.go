package plan

import (
	"cmp"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxCopyUses bounds the temporary tables of one statement.
const maxCopyUses = 128

// A finisher plans the copies that a statement needs, and the statement over them.
type finisher struct {
	// rendering is for the fragments that read the copies' rows.
	rendering
	finish *exec.Finish
	// final has the finishing statement's edits, apart from the uses of copies.
	final []sqltext.Edit
	uses  []copyUse
	// copyOf has the copy that holds each source's columns.
	copyOf map[*source]int
	// pushed has the blocks and branches whose tables one copy stands for.
	pushed []sqltext.Span
}

// A copyUse is the place of a copy in the finishing statement.
type copyUse struct {
	sqltext.Span
	copy int
	// format has a %s for the copy's table, and one for the alias if that is not nil.
	format string
	alias  sqltext.Template
}

func (q *query) finish(r rendering) (*exec.Finish, error) {
	switch {
	case len(q.matches) > 0:
		return nil, wire.Unsupported("MATCH ... AGAINST in this query across sub-tables", "use IN BOOLEAN MODE on one table, or name one rule key")
	case len(q.defaults) > 0:
		return nil, wire.Unsupported("DEFAULT(column) and sequences in a query across sub-tables", "write the value")
	}
	f, err := q.finisher(r, true)
	if err == nil && f.pushed != nil {
		f.finish.Groups = slices.ContainsFunc(q.blocks, func(b *block) bool { return b.node != nil && (q.grouped(b) || b.node.Distinct) })
		var plain *finisher
		if plain, err = q.finisher(r, false); err == nil {
			f.finish.Fallback = plain.finish
		}
	}
	if err != nil {
		return nil, err
	}
	return f.finish, nil
}

func (q *query) finisher(r rendering, copiesBlocks bool) (*finisher, error) {
	if q.undivided != nil {
		return nil, q.undivided
	}
	f := &finisher{rendering: r, final: slices.Clone(q.edits), copyOf: map[*source]int{}}
	f.finish = &exec.Finish{CallsStored: len(q.stored) > 0}
	var err error
	if f.finish.Node, err = q.finishingNode(); err != nil {
		return nil, err
	}
	for _, b := range q.blocks {
		switch {
		case !copiesBlocks || f.isPushed(b.All.From) || q.rollsUpJoin(b):
		case f.copyBlock(b):
			f.pushed = append(f.pushed, b.All)
		default:
			f.copyBranch(b)
		}
	}
	for _, s := range q.sources {
		if s.table >= 0 && !f.isPushed(s.aliasToken) {
			if err := f.copySource(s); err != nil {
				return nil, err
			}
		}
	}
	f.link()
	for _, target := range q.targets {
		f.final = append(f.final, sqltext.Edit{Span: target.span(), With: q.Template(one(target.table))})
	}
	for _, name := range q.qualifiedNames() {
		if index, copied := f.copyOf[q.qualifiedSource(name)]; copied && q.qualifiedSource(name).bare {
			f.final = append(f.final, sqltext.Edit{Span: name, With: sqltext.Text(exec.CopyTable(index))})
		} else if name.To-name.From > 1 {
			f.final = append(f.final, sqltext.Edit{Span: name, With: q.Template(one(name.To - 1))})
		}
	}
	inline := !q.Dialect.MariaDB && q.reusesCTE()
	if inline && slices.ContainsFunc(q.ctes, func(t *cte) bool { return anyIn(t.definition, q.volatile, q.assignments) }) {
		return nil, wire.Unsupported("RAND(), UUID() or := in a CTE that is used twice across sub-tables", "use it once")
	}
	if f.finish.SQL = f.renderFinal(q.span, inline); len(f.finish.Uses) > maxCopyUses {
		return nil, wire.Unsupported("so many uses of tables in a query across sub-tables", "divide the query")
	}
	return f, nil
}

// rollsUpJoin is true where MySQL's ROLLUP gives other types or digits over a join than over its copy.
func (q *query) rollsUpJoin(b *block) bool {
	if q.Dialect.MariaDB || b.node == nil || !b.rollsUp() || len(b.sources) < 2 {
		return false
	}
	return q.mentions(b.All, "AVG") || slices.ContainsFunc(q.referencesIn(b.Body[syntax.Fields]), func(r *reference) bool {
		return r.source != nil && (isZeroFilled(r.definition()) || r.definition().Class() == schema.Float || r.definition().Class() == schema.Year)
	})
}

func (f *finisher) isPushed(token int) bool {
	return slices.ContainsFunc(f.pushed, func(s sqltext.Span) bool { return s.Holds(token) })
}

// finishingNode is where the statement's stored functions are, or else the first schema's home.
func (q *query) finishingNode() (node *backend.Node, err error) {
	for _, table := range q.scope.Tables {
		if table.Name != "" {
			continue
		}
		if node != nil && node.Server != table.Schema.Home.Server {
			return nil, wire.Unsupported("stored functions of two servers in one statement", "call them separately")
		}
		node = table.Schema.Home
	}
	first := q.scope.Tables[0].Schema
	return cmp.Or(node, first.Home, first.Nodes[0]), nil
}

func (f *finisher) addCopy(cp *exec.Copy, use copyUse) int {
	use.copy = len(f.finish.Copies)
	f.finish.Copies, f.uses = append(f.finish.Copies, cp), append(f.uses, use)
	return use.copy
}

// renderFinal gives each use of a copy in the span a slot of its own. With inline, each use of a
// CTE becomes a derived table with the whole definition, because MySQL would otherwise open the
// copies inside it once for each.
func (f *finisher) renderFinal(span sqltext.Span, inline bool) sqltext.Template {
	var edits []sqltext.Edit
	for _, use := range f.uses {
		if span.Holds(use.From) {
			table := []sqltext.Template{slot(exec.CopySlot, len(f.finish.Uses)), use.alias}
			edits = append(edits, sqltext.Edit{Span: use.Span, With: sqltext.Format(use.format, table[:1+min(len(use.alias), 1)]...)})
			f.finish.Uses = append(f.finish.Uses, use.copy)
		}
	}
	for _, s := range f.sourcesIn(span) {
		unused := func(t *cte) bool {
			return t.definition != span && span.Holds(t.definition.From) && t.definition.Holds(s.aliasToken)
		}
		if !inline || s.cte == nil || s.cte.definition.Holds(s.aliasToken) || slices.ContainsFunc(f.ctes, unused) || len(f.finish.Uses) > maxCopyUses {
			continue
		}
		with := "(WITH %s SELECT * FROM %s)"
		if s.cte.recursive {
			with = "(WITH RECURSIVE %s SELECT * FROM %s)"
		}
		derived := sqltext.Format(with, f.renderFinal(s.cte.definition, true), f.Template(one(s.cte.definition.From)))
		edits = append(edits, f.replaceTable(s, derived)...)
	}
	return rendering{f.query, f.final}.with(edits...).of(span)
}

func (q *query) reusesCTE() bool {
	used := map[*cte]bool{}
	for _, s := range q.sources {
		if s.cte != nil && !s.cte.definition.Holds(s.aliasToken) {
			if used[s.cte] {
				return true
			}
			used[s.cte] = true
		}
	}
	return false
}
