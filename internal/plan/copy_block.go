package plan

import (
	"fmt"
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// A blockCopier moves a SELECT's whole FROM and WHERE to where the rows lie, and with them as much
// grouping or limiting as is safe.
type blockCopier struct {
	*finisher
	b *block
	// sources are those that the copy stands for.
	sources []*source
	copy    *exec.Copy
	edits   []sqltext.Edit
	// replaced are the spans that the finishing statement no longer has.
	replaced []sqltext.Span
	partials []exec.CopyColumn
}

// copyBlock reports whether it gave the block one copy in place of its tables.
func (f *finisher) copyBlock(b *block) bool {
	pushed := sqltext.Span{From: b.Keyword[syntax.From], To: max(b.tables.To, b.Body[syntax.Where].To)}
	if b.node == nil || len(b.sources) == 0 || !f.selfContained(b, pushed) {
		return false
	}
	unit, anchor := f.unitOf(b, b.sources)
	if anchor == nil {
		return false
	}
	c := blockCopier{finisher: f, b: b, sources: b.sources, replaced: []sqltext.Span{pushed}}
	c.copy = &exec.Copy{Unit: unit, From: f.of(b.With(syntax.From)), Where: f.of(b.Body[syntax.Where]), Lock: f.lock(b)}
	if reduced := (f.grouped(b) || b.node.Distinct) && c.groupAhead() || c.limitAhead(); !reduced && len(unit.Tables) == 1 {
		return false
	}
	// MySQL cannot list the types in a document of a grouped row.
	if !c.addColumns() || c.copy.Grouped && slices.ContainsFunc(c.copy.Columns, func(column exec.CopyColumn) bool {
		return column.Definition.Class() == schema.JSON
	}) {
		return false
	}
	c.commit(pushed, "FROM %s AS %s", anchor)
	return true
}

// commit puts the copy in the span's place.
func (c *blockCopier) commit(span sqltext.Span, format string, anchor *source) {
	use := copyUse{Span: span, format: format, alias: c.Template(one(anchor.aliasToken))}
	if c.copy.Alias = c.Name(anchor.aliasToken); len(c.sources) > 1 {
		c.copy.Alias, use.alias = exec.JoinAlias, sqltext.Text(exec.JoinAlias)
	}
	c.copy.Columns = append(c.copy.Columns, c.partials...)
	index := c.addCopy(withVisibleColumn(c.copy), use)
	for _, s := range c.sources {
		c.copyOf[s] = index
		for _, filter := range c.filtersAbove(s) {
			c.copy.Narrow(filter)
		}
	}
	c.final = slices.Concat(c.edits, c.lockAll(c.b), c.final)
}

func (c *blockCopier) replace(span sqltext.Span, with sqltext.Template) {
	c.edits, c.replaced = append(c.edits, sqltext.Edit{Span: span, With: with}), append(c.replaced, span)
}

// selfContained reports whether the pushed clauses mean the same apart from the statement, and the
// others need only the block's own columns.
func (q *query) selfContained(b *block, pushed sqltext.Span) bool {
	if anyIn(b.All, q.volatile) || b.natural || slices.ContainsFunc(b.sources, func(s *source) bool { return s.table < 0 }) ||
		(b.node.OrderBy != nil) != b.Has(syntax.OrderBy) || q.sortedOutside(b) || len(q.blocksIn(b.All))-1 != len(q.blocksIn(pushed)) {
		return false
	}
	for i := b.All.From; len(q.assignments) > 0 && i < b.All.To; i++ {
		if q.Kind(i) == sqltext.Variable {
			return false
		}
	}
	using := func(r *reference) bool { return q.Is(r.From-1, "(", ",") && b.tables.Holds(r.From) && b.shared }
	return !slices.ContainsFunc(q.referencesIn(b.All), func(r *reference) bool {
		named := r.source == nil && !r.qualified() && b.Of(r.From) > syntax.Where && q.namesOutput(b, q.Name(r.From))
		return !q.ownedBy(b, r) && !named && !using(r)
	})
}

// sortedOutside is true of "(SELECT ...) ORDER BY", whose terms may be any columns of its tables.
func (q *query) sortedOutside(b *block) bool {
	before, after := b.All.From-1, b.All.To
	for q.Is(before, "(") && q.Is(after, ")") {
		before, after = before-1, after+1
	}
	return after > b.All.To && q.Is(after, "ORDER") && (before < q.span.From || q.Is(before, "(", ")"))
}

func (q *query) namesOutput(b *block, name string) bool {
	return q.hasAlias(b, name) || slices.ContainsFunc(b.fields, func(f field) bool {
		r := q.referenceAt(f.expression)
		return f.alias < 0 && r != nil && strings.EqualFold(q.Name(r.To-1), name)
	})
}

// combined is each aggregate over its partial results.
var combined = map[string]string{
	"count": "CAST(COALESCE(SUM(%s),0) AS SIGNED)", "sum": "SUM(%s)", "min": "MIN(%s)", "max": "MAX(%s)",
	"bit_and": "BIT_AND(%s)", "bit_or": "BIT_OR(%s)", "bit_xor": "BIT_XOR(%s)", "avg": "(SUM(%s)/SUM(%s))",
}

// groupAhead has each part group its rows. Columns outside aggregates come from any one row of
// a group, so the finishing statement can group by the same expressions again.
func (c *blockCopier) groupAhead() bool {
	b, aggregates := c.b, c.aggregatesOf(c.b, c.b.All)
	keys, ok := c.terms(b, syntax.GroupBy)
	if !c.grouped(b) {
		keys, ok = c.outputs(b)
		ok = ok && b.node.Distinct && !b.Has(syntax.Having) && !anyIn(b.All, c.windows)
	}
	// MariaDB's DISTINCT over ROLLUP depends on the table's keys, which partial aggregates lack.
	if !ok || b.hasStar() || c.Dialect.MariaDB && b.node.Distinct && b.rollsUp() || slices.ContainsFunc(aggregates, c.indivisible) {
		return false
	}
	var groups []sqltext.Template
	for _, key := range keys {
		if !c.constant(key) {
			groups = append(groups, key.sql)
		}
	}
	for _, a := range aggregates {
		if !a.node.Distinct {
			c.combine(a, combined[strings.ToLower(a.node.F)])
			continue
		}
		for _, argument := range c.Split(a.arguments) { // its values stay apart, and it stays as it is
			if !c.constant(term{span: argument}) {
				groups = append(groups, c.of(argument))
			}
		}
	}
	c.groupBy(groups)
	return true
}

func (c *blockCopier) groupBy(keys []sqltext.Template) {
	if c.copy.Grouped, c.copy.Tail = true, sqltext.Format(" GROUP BY %s", sqltext.List(", ", keys)); keys == nil {
		c.copy.Tail = sqltext.Text(" HAVING COUNT(*) > 0")
	}
}

var makersOfJSON = strings.Fields("JSON_ARRAY JSON_OBJECT JSON_SET JSON_INSERT JSON_REPLACE JSON_ARRAY_APPEND JSON_ARRAY_INSERT JSON_ARRAYAGG JSON_OBJECTAGG")

func (c *blockCopier) indivisible(a *aggregate) bool {
	function := strings.ToLower(a.node.F)
	if column := c.referenceAt(a.arguments); column != nil && column.source != nil && (function == "min" || function == "max") {
		if class := column.definition().Class(); class == schema.Enum || class == schema.Set || class == schema.Bit {
			return true
		}
	}
	// MySQL's YEAR() has the type YEAR, but not its range.
	if (function == "min" || function == "max") && !c.Dialect.MariaDB && c.mentions(a.arguments, "YEAR") {
		return true
	}
	// MariaDB writes an extreme as JSON by where it came from: a test as true, and a document unquoted.
	if (function == "min" || function == "max") && c.Dialect.MariaDB && c.mentions(c.span, makersOfJSON...) {
		return true
	}
	// A sum of a FLOAT(M,D) shows D digits, but a sum of partial sums shows all.
	if (function == "sum" || function == "avg") && slices.ContainsFunc(c.referencesIn(a.Span), func(r *reference) bool {
		return r.source != nil && isInexact(r.definition()) && r.definition().Length() > 0
	}) {
		return true
	}
	// The quotient of two sums has more digits than a mean, which would make these functions DECIMAL.
	if function == "avg" && c.mentions(c.span, "FLOOR", "CEIL", "CEILING") {
		return true
	}
	if function == "avg" && c.roundsMeans() && !slices.ContainsFunc(c.b.fields, func(f field) bool { return f.expression == a.Span }) {
		return true
	}
	if (function == "count" || function == "avg") && c.misreadsExpressions() {
		return true
	}
	return combined[function] == "" || c.hidesDigits(a.arguments) || function != "count" && c.mistyped(a.arguments) ||
		slices.ContainsFunc(c.referencesIn(a.Span), func(r *reference) bool { return r.source == nil })
}

// roundsMeans is true where a server stores a mean, and so rounds it, before an expression uses it.
// It would not round a quotient.
func (c *blockCopier) roundsMeans() bool {
	distinct := slices.ContainsFunc(c.aggregatesOf(c.b, c.b.All), func(a *aggregate) bool { return a.node.Distinct })
	return c.b.rollsUp() || anyIn(c.b.All, c.windows) || distinct && c.b.Has(syntax.GroupBy) && (c.b.Has(syntax.OrderBy) || c.b.node.Distinct)
}

// misreadsExpressions is true where a server can get an expression over aggregates wrong, so that
// a plain aggregate must not be made into one.
func (c *blockCopier) misreadsExpressions() bool {
	if c.Dialect.MariaDB {
		return c.b.node.Distinct && c.b.Has(syntax.GroupBy)
	}
	return c.b.Has(syntax.OrderBy) && c.b.Has(syntax.Limit) && c.mentions(c.span, "UNION")
}

func (c *blockCopier) combine(a *aggregate, format string) {
	function := strings.ToLower(a.node.F)
	partials := []string{function}
	if function == "avg" {
		partials = []string{"sum", "count"}
	}
	var columns []sqltext.Template
	for _, partial := range partials {
		column := exec.CopyColumn{Name: fmt.Sprint("_myhub_part", len(c.partials)), Sum: partial == "sum", Computed: c.referenceAt(a.arguments) == nil}
		if column.SQL = sqltext.Format(strings.ToUpper(partial)+"(%s)", c.of(a.arguments)); partial == "count" {
			column.Definition = &countType
		}
		c.partials, columns = append(c.partials, column), append(columns, sqltext.Text(column.Name))
	}
	c.replace(a.Span, sqltext.Format(format, columns...))
}

// limitAhead has each part send only the rows that the block's LIMIT can reach.
func (c *blockCopier) limitAhead() bool {
	b := c.b
	order, ok := c.terms(b, syntax.OrderBy)
	if !ok || c.limit(b) == nil || c.grouped(b) || b.node.Distinct || b.node.CalcFoundRows || b.Has(syntax.Having) || anyIn(b.All, c.windows) {
		return false
	}
	var keys []sqltext.Template
	for i, it := range c.items(b, syntax.OrderBy) {
		if key := order[i].sql; it.descending && !c.constant(order[i]) {
			keys = append(keys, sqltext.Format("%s DESC", key))
		} else if !c.constant(order[i]) {
			keys = append(keys, key)
		}
	}
	if c.copy.Limit = c.limit(b); keys != nil {
		c.copy.Tail = sqltext.Format(" ORDER BY %s", sqltext.List(", ", keys))
	}
	return true
}
