package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
)

// addTables adds a block's sources, and the filters of its joins and WHERE.
func (c *collector) addTables(b *block, from *ast.TableRefsClause, where ast.ExprNode) {
	var reach []reached
	if from != nil {
		reach = c.addJoin(b, from.TableRefs)
	}
	for _, r := range reach {
		r.source.nullable = r.nullable
	}
	b.sources = inOrder(b.sources, func(s *source) int { return s.aliasToken })
	if c.lost = c.lost || (where != nil) != b.Has(syntax.Where); where != nil && !c.lost {
		c.addFilters(b, expression{b.Body[syntax.Where], where}, reach)
	}
}

func (c *collector) addJoin(b *block, node ast.ResultSetNode) []reached {
	switch n := node.(type) {
	case *ast.TableSource:
		return []reached{{source: c.addSource(b, n)}}
	case *ast.TableName:
		return []reached{{source: c.addSource(b, &ast.TableSource{Source: n})}}
	case *ast.Join:
		left := c.addJoin(b, n.Left)
		if n.Right == nil {
			return left
		}
		return c.joinSides(b, n, left, c.addJoin(b, n.Right))
	}
	c.lost = true
	return nil
}

func (c *collector) joinSides(b *block, n *ast.Join, left, right []reached) []reached {
	j := &join{left: sourcesOf(left), right: sourcesOf(right), reach: slices.Concat(left, right)}
	var optional []reached
	switch n.Tp {
	case ast.LeftJoin:
		j.reach, optional = slices.Clone(right), right
	case ast.RightJoin:
		j.reach, optional, b.flipped = slices.Clone(left), left, true
	default:
	}
	for i := range optional {
		optional[i].nullable = true
	}
	for _, column := range n.Using {
		j.using = append(j.using, c.Name(c.token(column.Name)))
	}
	b.natural, b.shared = b.natural || n.NaturalJoin, b.shared || n.NaturalJoin || j.using != nil
	if n.On != nil {
		start := c.tree.Start(n.On.Expr)
		if c.lost = c.lost || !c.Is(start-1, "ON"); !c.lost {
			j.on = sqltext.Span{From: start, To: min(syntax.ConditionEnd(c.Source, start), c.span.To)}
			c.addFilters(b, expression{j.on, n.On.Expr}, j.reach)
		}
	}
	b.joins = append(b.joins, j)
	return slices.Concat(left, right)
}

func sourcesOf(reach []reached) []*source {
	sources := make([]*source, len(reach))
	for i, r := range reach {
		sources[i] = r.source
	}
	return sources
}

func (c *collector) addSource(b *block, n *ast.TableSource) *source {
	s := &source{block: b, table: -1, name: tableName{-1, -1}, aliasToken: b.tables.From}
	if table, ok := n.Source.(*ast.TableName); ok {
		s.table, s.name = 0, c.nameOf(table)
		if s.aliasToken, s.aliasAfter = s.name.table, s.name.table+1; c.Is(s.aliasAfter, "PARTITION") {
			s.aliasAfter = c.Closing(s.aliasAfter+1) + 1
		}
	}
	if n.AsName.O != "" {
		s.aliasToken = c.token(n.AsName)
	}
	for s.end = max(s.aliasAfter, s.aliasToken+1); c.Is(s.end, "USE", "FORCE", "IGNORE") && c.Is(s.end+1, "INDEX", "KEY"); {
		s.end = c.Closing(c.FindKeyword(sqltext.Span{From: s.end, To: c.span.To}, "(")) + 1
	}
	b.sources, c.sources = append(b.sources, s), append(c.sources, s)
	return s
}

func (c *collector) addFilters(b *block, condition expression, reach []reached) {
	for _, conjunct := range c.operandsOf(condition, opcode.LogicAnd) {
		b.filters = append(b.filters, &filter{conjunct, reach})
	}
}

// bare drops an expression's parentheses.
func (q *query) bare(e expression) expression {
	for {
		inner, ok := e.node.(*ast.ParenthesesExpr)
		if !ok || !q.Is(e.From, "(") || q.Closing(e.From) != e.To-1 {
			return e
		}
		e = expression{sqltext.Span{From: e.From + 1, To: e.To - 1}, inner.Expr}
	}
}

// sides divides a binary operation. The tree tells only where the right side starts.
func (q *query) sides(e expression, n *ast.BinaryOperationExpr) (left, right expression, ok bool) {
	start := q.tree.Start(n.R)
	end := start - 1
	for q.Is(end, "<", ">", "=", "!", "&", "|") && q.Is(end-1, "<", ">", "=", "!", "&", "|") {
		end--
	}
	left, right = expression{sqltext.Span{From: e.From, To: end}, n.L}, expression{sqltext.Span{From: start, To: e.To}, n.R}
	return q.bare(left), q.bare(right), e.From < end && start < e.To && q.Is(end, "AND", "OR", "<", ">", "=", "!", "&", "|")
}

// operandsOf flattens a chain of ANDs or ORs.
func (q *query) operandsOf(e expression, op opcode.Op) (operands []expression) {
	for pending := []expression{q.bare(e)}; len(pending) > 0; {
		e, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if n, binary := e.node.(*ast.BinaryOperationExpr); binary && n.Op == op {
			if left, right, ok := q.sides(e, n); ok {
				pending = append(pending, right, left)
				continue
			}
		}
		operands = append(operands, e)
	}
	return operands
}
