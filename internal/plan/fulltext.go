package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// noteTests remembers the full-text searches of which a condition asks only whether they match.
func (c *collector) noteTests(condition ast.ExprNode) {
	for pending := []ast.ExprNode{condition}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch n := node.(type) {
		case *ast.MatchAgainst:
			c.tested = append(c.tested, n)
		case *ast.ParenthesesExpr:
			pending = append(pending, n.Expr)
		case *ast.UnaryOperationExpr:
			if n.Op == opcode.Not || n.Op == opcode.Not2 {
				pending = append(pending, n.V)
			}
		case *ast.BinaryOperationExpr:
			if n.Op == opcode.LogicAnd || n.Op == opcode.LogicOr {
				pending = append(pending, n.L, n.R)
			}
		}
	}
}

func (c *collector) addMatch(n *ast.MatchAgainst) {
	token := c.tree.Start(n)
	if c.matches = append(c.matches, token); !n.Modifier.IsBooleanMode() { // its rows come in the order of their scores
		c.wholeRows = append(c.wholeRows, token)
	}
	if !slices.Contains(c.tested, n) || n.Modifier.WithQueryExpansion() {
		c.scores = append(c.scores, token)
	}
}

// refuseScores goes for every route, since a score depends on all of a table's rows.
func (c *collector) refuseScores() error {
	for _, start := range c.scores {
		candidates := c.sources
		if columns := c.referencesIn(sqltext.Span{From: start, To: c.Closing(start + 1)}); len(columns) > 0 && columns[0].source != nil {
			candidates = []*source{columns[0].source}
		}
		if slices.ContainsFunc(candidates, c.sharded) {
			return wire.Unsupported("the score of MATCH ... AGAINST, or its query expansion, on a sharded table", "use it only as a condition")
		}
	}
	return nil
}
