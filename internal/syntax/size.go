package syntax

import (
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/wire"
)

const (
	// The servers' own limits, which the planner must not outwork before they can apply.
	maxJoined      = 61
	maxSelectDepth = 64

	// maxTables bounds the tables of all a statement's queries.
	maxTables = 2048
)

// A sizer finds a tree that is past those limits.
type sizer struct {
	// joined counts the tables of each query around the current node.
	joined []int
	tables int
	err    error
}

func checkSize(root ast.Node) error {
	s := &sizer{joined: []int{0}}
	root.Accept(s)
	return s.err
}

func (s *sizer) Enter(node ast.Node) (ast.Node, bool) {
	switch node.(type) {
	case *ast.SelectStmt:
		if s.joined = append(s.joined, 0); len(s.joined)-1 > maxSelectDepth {
			s.err = wire.Errorf(mysql.ER_TOO_HIGH_LEVEL_OF_NESTING_FOR_SELECT, "Too high level of nesting for select")
		}
	case *ast.TableSource:
		joined := &s.joined[len(s.joined)-1]
		if *joined, s.tables = *joined+1, s.tables+1; *joined > maxJoined {
			s.err = wire.Errorf(mysql.ER_TOO_MANY_TABLES, "Too many tables; a join can use only %d", maxJoined)
		} else if s.tables > maxTables {
			s.err = wire.Errorf(mysql.ER_TOO_MANY_TABLES, "Too many tables; a statement can use only %d", maxTables)
		}
	}
	return node, s.err != nil
}

func (s *sizer) Leave(node ast.Node) (ast.Node, bool) {
	if _, is := node.(*ast.SelectStmt); is {
		s.joined = s.joined[:len(s.joined)-1]
	}
	return node, s.err == nil
}
