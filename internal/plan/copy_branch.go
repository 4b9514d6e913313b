package plan

import (
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// A branch is some of a block's tables: one, or those of its first joins.
type branch struct {
	sqltext.Span
	sources []*source
	unit    exec.Unit
	anchor  *source
}

// copyBranch gives one copy to a branch of a block that cannot move whole. That pays where its
// tables lie together, and where its rows can be grouped before they meet the other tables.
func (f *finisher) copyBranch(b *block) {
	if b.node == nil || len(b.sources) < 2 || b.shared || f.irregular || len(f.assignments) > 0 ||
		anyIn(b.All, f.volatile, f.wholeRows, f.stored) || (b.node.OrderBy != nil) != b.Has(syntax.OrderBy) || f.sortedOutside(b) {
		return
	}
	for _, br := range f.branches(b) {
		if f.separable(b, br) && (f.grouped(b) && f.tryBranch(b, br, true) || len(br.sources) > 1 && f.tryBranch(b, br, false)) {
			f.pushed = append(f.pushed, br.Span)
			return
		}
	}
}

// branches lists the longer ones first.
func (q *query) branches(b *block) (all []branch) {
	for _, j := range slices.Backward(b.joins) {
		br := branch{Span: sqltext.Span{From: b.tables.From, To: j.on.To}, sources: slices.Concat(j.left, j.right)}
		if j.on.Empty() || len(br.sources) == len(b.sources) || len(q.sourcesIn(br.Span)) != len(br.sources) || len(q.blocksIn(br.Span)) > 0 ||
			q.Is(br.From, "(", "{") || q.Find(b.tables, func(i int) bool { return i == br.To }) != br.To || q.Is(br.To, "ON", "USING") ||
			slices.ContainsFunc(br.sources, func(s *source) bool { return s.table < 0 }) {
			continue
		}
		if br.unit, br.anchor = q.unitIn(br.Span, br.sources); br.anchor != nil && !br.anchor.nullable {
			all = append(all, br)
		}
	}
	for _, s := range b.sources {
		if q.sharded(s) {
			all = append(all, branch{s.span(), []*source{s}, exec.Unit{Tables: []int{s.table}}, s})
		}
	}
	return all
}

// separable reports whether the branch needs only its own columns, and every use of them is known.
func (q *query) separable(b *block, br branch) bool {
	return !slices.ContainsFunc(q.referencesIn(b.All), func(r *reference) bool {
		inner := q.blockAt(r.From) != b
		switch own := slices.Contains(br.sources, r.source); {
		case br.Holds(r.From):
			return !own
		case r.source != nil:
			return own && inner && len(br.sources) > 1
		case !inner && !r.qualified() && b.Of(r.From) > syntax.Where && q.namesOutput(b, q.Name(r.From)):
			return false
		}
		return slices.ContainsFunc(br.sources, func(s *source) bool { return s.definition.Column(q.Name(r.To-1)) >= 0 })
	})
}

func (f *finisher) tryBranch(b *block, br branch, groups bool) bool {
	c := blockCopier{finisher: f, b: b, sources: br.sources, replaced: []sqltext.Span{br.Span}}
	c.copy = &exec.Copy{Unit: br.unit, From: sqltext.Format("FROM %s", f.of(br.Span)), Lock: f.lock(b)}
	for _, filter := range b.filters {
		if br.Holds(filter.From) || !f.filtersAlone(filter, br.anchor, br.sources...) {
			continue
		}
		if c.copy.Narrow(sqltext.Format("(%s)", f.of(filter.Span))); !reachOf(filter.reach, br.anchor).nullable {
			c.replace(filter.Span, sqltext.Text("(1)"))
		}
	}
	if groups && !c.combineOwn(br.anchor.nullable) || !c.addColumns() || groups && !c.groupByColumns(br.anchor) {
		return false
	}
	for _, s := range br.sources {
		f.addJoinKeys(c.copy, s)
	}
	c.commit(br.Span, "%s AS %s", br.anchor)
	return true
}

// combineOwn makes partial aggregates of those over the branch's columns. The other tables' rows
// will meet fewer rows of it, so the other aggregates must not count repeats.
func (c *blockCopier) combineOwn(nullable bool) bool {
	if c.b.hasStar() {
		return false
	}
	for _, a := range c.aggregatesOf(c.b, c.b.All) {
		function := strings.ToLower(a.node.F)
		own := !a.node.Distinct && !c.indivisible(a) && len(c.blocksIn(a.Span)) == 0 &&
			!slices.ContainsFunc(c.referencesIn(a.Span), func(r *reference) bool { return !slices.Contains(c.sources, r.source) })
		countsRows := function == "count" && a.arguments.To == a.arguments.From+1 && (c.Is(a.arguments.From, "*") || c.HoleKind(a.arguments.From) == sqltext.IntegerHole)
		switch {
		case own && (!nullable || c.referenceAt(a.arguments) != nil):
			c.combine(a, combined[function])
		case own && countsRows: // a row that an outer join makes up counts too
			c.combine(a, "CAST(COALESCE(SUM(COALESCE(%s,1)),0) AS SIGNED)")
		case !a.node.Distinct && function != "min" && function != "max":
			return false
		}
	}
	return true
}

// groupByColumns makes one row of those that agree exactly in all the copy's plain columns. It
// fails where few would.
func (c *blockCopier) groupByColumns(anchor *source) bool {
	if slices.ContainsFunc(anchor.definition.Indexes, func(index schema.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Parts, func(p schema.IndexPart) bool { return placeIn(c.copy, anchor, p.Column) < 0 })
	}) {
		return false
	}
	const longestKey = 255 // characters; a server may group by only the start of a longer one
	var keys []sqltext.Template
	for _, column := range c.copy.Columns {
		switch column.Definition.Class() {
		case schema.Integer, schema.Decimal, schema.Date, schema.Year, schema.Enum, schema.Set:
			keys = append(keys, column.SQL)
		case schema.Text, schema.Bytes:
			if column.Definition.Length() > longestKey {
				return false
			}
			keys = append(keys, sqltext.Format("CAST(%s AS BINARY)", column.SQL))
		default:
			return false
		}
	}
	c.groupBy(keys)
	return true
}
