package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// A query is a data statement with its names resolved. Its parts are tied together by their token
// positions, which unlike the parser's tree leave nothing out.
type query struct {
	*planner
	tree *syntax.Tree
	span sqltext.Span

	// In the order of their first tokens.
	blocks     []*block
	sources    []*source
	references []*reference
	aggregates []*aggregate
	ctes       []*cte
	// targets are the tables to delete from, in a DELETE that joins.
	targets []tableName

	scope exec.Scope
	// spread is false if all the tables are unsharded and on one server.
	spread     bool
	equalities []equality

	// The tokens at which something happens that limits where the statement's parts may run.
	windows, matches, volatile, stored, assignments []int
	// wholeRows marks what must see a table's rows together, in their order, and as they are stored.
	wholeRows, defaults []int
	lockCalls           []int
	setsInsertID        bool
	// irregular is true if a subquery aggregates an outer block's rows.
	irregular bool
	// undivided, if set, refuses to run the statement as fragments.
	undivided error

	// edits are those that every route needs; see physical for the others.
	edits []sqltext.Edit
}

// A block is one SELECT, or the UPDATE, DELETE or INSERT itself.
type block struct {
	syntax.Clauses
	// node is nil unless the block is a SELECT.
	node   *ast.SelectStmt
	parent *block
	// tables spans the table references, and joins has their ON conditions.
	tables  sqltext.Span
	joins   []*join
	sources []*source
	filters []*filter
	fields  []field
	// shared is true if USING or NATURAL merges columns; flipped, if there is a RIGHT JOIN.
	shared, natural, flipped bool
}

func (b *block) rollsUp() bool { return b.node.GroupBy != nil && b.node.GroupBy.Rollup }

func (b *block) hasStar() bool {
	return slices.ContainsFunc(b.fields, func(f field) bool { return f.node.WildCard != nil })
}

// A join is the condition of one JOIN.
type join struct {
	on          sqltext.Span
	using       []string
	left, right []*source
	// reach is the sources whose rows the condition can rule out.
	reach []reached
}

// A reached source is nullable if an outer join below the condition may put NULLs in its place.
type reached struct {
	*source
	nullable bool
}

// A source is one table reference.
type source struct {
	block *block
	// table is its index in the scope, or -1 for a derived table or a CTE.
	table      int
	definition *schema.Definition
	cte        *cte
	// origins goes with the definition of a derived table or a CTE, which may lack some columns.
	origins []origin
	// system is the server's own schema, if the table is in one.
	system string

	name tableName
	// aliasToken is the token by which columns qualify it: its alias, or else its name.
	aliasToken int
	// aliasAfter is where an alias would go, and end where the reference with its index hints ends.
	aliasAfter, end int
	// bare is true where the grammar has no alias, as in DELETE FROM t.
	bare     bool
	nullable bool
	// used marks the columns that the statement may read.
	used []bool
}

func (s *source) aliased() bool { return s.aliasToken != s.name.table }

// span is a table's reference with its alias and index hints.
func (s *source) span() sqltext.Span { return sqltext.Span{From: s.name.span().From, To: s.end} }

// A field is one item of a select list.
type field struct {
	node *ast.SelectField
	// expression lacks the alias; alias is a token, or -1.
	expression sqltext.Span
	alias      int
}

// A reference is a column's name in an expression.
type reference struct {
	sqltext.Span
	// source is nil unless the hub is certain which table's column is meant.
	source *source
	column int
}

func (r *reference) qualified() bool { return r.To-r.From > 1 }

func (r *reference) definition() *schema.Column { return &r.source.definition.Columns[r.column] }

func (r *reference) sameColumn(other *reference) bool {
	return r != nil && other != nil && r.source != nil && r.source == other.source && r.column == other.column
}

// An aggregate is a call of an aggregate function without OVER.
type aggregate struct {
	sqltext.Span
	node      *ast.AggregateFuncExpr
	arguments sqltext.Span
}

// A cte is one item of a WITH clause.
type cte struct {
	// definition is "name [(columns)] AS (query)"; visible is where the name means it.
	definition, visible sqltext.Span
	recursive           bool
}

// A filter is one of the conditions that AND joins in WHERE or ON.
type filter struct {
	expression
	reach []reached
}

// An expression is a node of the tree with its tokens.
type expression struct {
	sqltext.Span
	node ast.ExprNode
}

// An equality says that a row of to's table matters only if that column equals from's in a row
// that matters.
type equality struct{ from, to *reference }

// blockAt is the innermost block that holds the token, or nil.
func (q *query) blockAt(token int) *block {
	for i := sortedIndex(q.blocks, token+1, func(b *block) int { return b.All.From }) - 1; i >= 0; i-- {
		if q.blocks[i].All.Holds(token) {
			return q.blocks[i]
		}
	}
	return nil
}

func (q *query) referencesIn(span sqltext.Span) []*reference {
	return within(q.references, span, func(r *reference) int { return r.From })
}

func (q *query) sourcesIn(span sqltext.Span) []*source {
	return within(q.sources, span, func(s *source) int { return s.aliasToken })
}

func (q *query) blocksIn(span sqltext.Span) []*block {
	return within(q.blocks, span, func(b *block) int { return b.All.From })
}

// aggregatesOf lists a block's own aggregates within a span.
func (q *query) aggregatesOf(b *block, span sqltext.Span) (own []*aggregate) {
	for _, a := range within(q.aggregates, span, func(a *aggregate) int { return a.From }) {
		if q.blockAt(a.From) == b {
			own = append(own, a)
		}
	}
	return own
}

// referenceAt is the reference that a span consists of, parentheses aside, or nil.
func (q *query) referenceAt(span sqltext.Span) *reference {
	span = q.unwrap(span)
	if found := q.referencesIn(span); len(found) == 1 && found[0].Span == span {
		return found[0]
	}
	return nil
}

// unwrap drops the parentheses around a span.
func (q *query) unwrap(span sqltext.Span) sqltext.Span {
	for q.Is(span.From, "(") && q.Closing(span.From) == span.To-1 && !q.Is(span.From+1, "SELECT", "WITH") {
		span = sqltext.Span{From: span.From + 1, To: span.To - 1}
	}
	return span
}

func (q *query) tableOf(s *source) *exec.Table { return &q.scope.Tables[s.table] }

func (q *query) sharded(s *source) bool { return s.table >= 0 && q.tableOf(s).Placement != nil }
