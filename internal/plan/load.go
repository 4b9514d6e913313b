package plan

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// load plans LOAD DATA LOCAL. A server reads the file, so every option means what it does there.
func (p *planner) load() (exec.Statement, error) {
	infile := p.FindKeyword(p.All(), "INFILE")
	if !p.Is(1, "DATA") || infile == len(p.Tokens) {
		return nil, syntax.ErrRejected
	}
	if !p.Is(infile-1, "LOCAL") {
		return nil, wire.Denied("FILE")
	}
	q, err := p.analyze(p.All())
	if err != nil {
		return nil, err
	}
	n, target := q.tree.Root.(*ast.LoadDataStmt), q.blocks[0].sources[0]
	set := q.Find(q.span, func(i int) bool { return q.IsKeyword(i, "SET") && !q.Is(i-1, "CHARACTER", "CHAR") })
	for i := target.aliasAfter; i < set; i++ {
		if name, _ := q.variable(i); q.Kind(i) == sqltext.Variable {
			if err := q.assign(name); err != nil {
				return nil, err
			}
		}
	}
	q.scope.LoadsFile, q.scope.NeedsDatabase = true, true // its character set is the file's, unless another is named
	route := &exec.Route{Direct: q.physical().of(q.span), InsertIDs: &exec.InsertIDs{}}
	if route.Sample = route.Direct; q.spread {
		q.scope.UsesClock = true
		route.Spread = orRefusal(q.stageLoad(n, target, set))
	}
	if route.Scope = q.scope; q.tableOf(target).Logical != nil {
		route.Direct = nil
	}
	return route, nil
}

func (q *query) stageLoad(n *ast.LoadDataStmt, target *source, set int) (*exec.StagedInsert, error) {
	s := staging{target: target, onDuplicate: exec.Skip, ignore: true} // as LOCAL implies
	if n.OnDuplicate == ast.OnDuplicateKeyHandlingReplace {
		s.onDuplicate, s.ignore = exec.Replace, false
	}
	if !q.Is(set-1, ")") || set == target.aliasAfter {
		s.columnsAt = set
	} else if q.Is(set-2, "(") {
		return nil, wire.Unsupported("an empty list of columns", "leave it out")
	}
	staged, err := q.stage(s)
	if err == nil {
		staged.Loads = true
	}
	return staged, err
}
