package plan

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
)

// build chooses the operators. The Route decides at each execution whether one server will do.
func (q *query) build() (exec.Statement, error) {
	var root ast.StmtNode
	if q.tree != nil { // a plain SET is not parsed
		root = q.tree.Root
	}
	if n, ok := root.(*ast.InsertStmt); ok && q.tableOf(q.blocks[0].sources[0]).Logical != nil {
		return q.insert(n)
	}
	r := q.physical()
	route := &exec.Route{Direct: r.of(q.span)}
	route.Sample = route.Direct
	switch n := root.(type) {
	case *ast.InsertStmt:
		route.InsertIDs = q.insertIDs(n)
		if q.spread {
			route.Spread = orRefusal(q.stageInsert(n))
		}
	case *ast.UpdateStmt, *ast.DeleteStmt:
		if err := q.write(route, r); err != nil {
			return nil, err
		}
	default:
		route.Lookup, route.Hint, route.Offset = q.lookup(), q.hint(), q.offset()
		q.read(route, r)
		q.scope.Comparands = q.comparands()
	}
	if q.setsInsertID {
		route.InsertIDs = &exec.InsertIDs{}
	}
	route.Scope = q.scope
	return route, nil
}

// orRefusal keeps a route's error for the executions that need that route.
func orRefusal[T exec.Operator](operator T, err error) exec.Operator {
	if err != nil {
		return exec.Refusal{Err: err}
	}
	return operator
}

// read plans a query for when one server cannot answer it.
func (q *query) read(route *exec.Route, r rendering) {
	if !q.spread {
		return
	}
	var err error
	r = r.with(q.keyLists()...)
	route.Finish, err = q.finish(r)
	if route.Spread = route.Finish; err != nil {
		route.Spread = exec.Refusal{Err: err}
	}
	if merge := q.merge(r); merge != nil {
		merge.Fallback, route.Spread = route.Spread, merge
	}
}
