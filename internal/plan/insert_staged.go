package plan

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// stagedRoute plans an INSERT whose rows only a server can work out.
func (q *query) stagedRoute(n *ast.InsertStmt) (exec.Statement, error) {
	staged, err := q.stageInsert(n)
	if err != nil {
		return nil, err
	}
	return &exec.Route{Scope: q.scope, Spread: staged, Sample: q.physical().of(q.span)}, nil
}

func (q *query) stageInsert(n *ast.InsertStmt) (*exec.StagedInsert, error) {
	target := q.blocks[0].sources[0]
	s := staging{target: target, onDuplicate: onDuplicate(n), ignore: n.IgnoreErr}
	several := true
	if n.Select == nil {
		in := q.insertParts(n, target)
		if s.tail, several = in.tail, !n.Setlist && q.FindKeyword(in.body, ",") < in.body.To; in.whole {
			s.columnsAt = target.aliasAfter
		}
	} else {
		s.tail.From = q.Find(q.span, func(i int) bool { return q.IsKeyword(i, "ON") && q.Is(i+1, "DUPLICATE") && q.Is(i+2, "KEY") })
		if s.tail.To = q.span.To; n.Columns == nil {
			s.columnsAt = target.aliasAfter
		}
	}
	staged, err := q.stage(s)
	if err != nil {
		return nil, err
	}
	staged.WithInfo, staged.IntoGenerated = several, n.Select != nil && selectsIntoGenerated(n, target.definition)
	return staged, q.checkUpdates(staged.Target, q.updatesIn(s.tail))
}

func selectsIntoGenerated(n *ast.InsertStmt, d *schema.Definition) bool {
	return slices.ContainsFunc(d.Columns, func(column schema.Column) bool {
		listed := slices.ContainsFunc(n.Columns, func(name *ast.ColumnName) bool { return strings.EqualFold(name.Name.O, column.Name) })
		return column.Generated && (listed || len(n.Columns) == 0 && !column.Invisible)
	})
}

// updatesIn is the assignments of ON DUPLICATE KEY UPDATE in a statement's tail.
func (q *query) updatesIn(tail sqltext.Span) sqltext.Span {
	return sqltext.Span{From: q.FindKeyword(tail, "UPDATE") + 1, To: tail.To}
}

// checkUpdates lets ON DUPLICATE KEY UPDATE leave the rule key and the claimed columns as they are,
// or give them the new row's values, whose sub-table and claims are known.
func (q *query) checkUpdates(ins *exec.Insert, updates sqltext.Span) error {
	d := ins.Definition
	if d.Key < 0 && anyIn(updates, q.volatile) && q.scope.Tables[ins.Unit.Tables[0]].Logical != nil {
		return wire.Unsupported("RAND() or UUID() in ON DUPLICATE KEY UPDATE of a global table", "give the value")
	}
	var taken []int
	for column := 0; !updates.Empty() && column < len(d.Columns); column++ {
		if column != d.Key && !claimed(ins.Keys, column) {
			continue
		}
		takes, plain := q.updateOf(updates, d.Columns[column].Name, d.Columns[column].OnUpdate)
		if !plain {
			return wire.Unsupported("ON DUPLICATE KEY UPDATE that computes the rule key, or a unique key that lacks it", "use VALUES(column), or a separate UPDATE")
		}
		if takes {
			taken = append(taken, column)
		}
	}
	ins.UpdatesRuleKey = slices.Contains(taken, d.Key)
	for _, key := range ins.Keys {
		some := slices.ContainsFunc(key.Columns, func(column int) bool { return slices.Contains(taken, column) })
		all := !slices.ContainsFunc(key.Columns, func(column int) bool { return !slices.Contains(taken, column) })
		if some && !all && !key.Local {
			return wire.Unsupported("ON DUPLICATE KEY UPDATE of a part of a unique key that lacks the rule key", "update all of its columns, or none")
		}
		ins.UpdatesKeys = ins.UpdatesKeys || some && !key.Local
	}
	return nil
}

// updateOf says whether a column takes the new row's value, and whether it does nothing else.
func (q *query) updateOf(updates sqltext.Span, name string, updatesItself bool) (takes, plain bool) {
	plain = !updatesItself
	for _, a := range q.assignmentsIn(updates) {
		if !strings.EqualFold(q.Name(a.column.To-1), name) {
			continue
		}
		value := a.value
		if q.Is(value.From, "VALUES", "VALUE", "LAST_INSERT_ID") && q.Is(value.From+1, "(") {
			value.From++
		}
		r := q.referenceAt(value)
		if r == nil || !strings.EqualFold(q.Name(r.To-1), name) {
			return false, false
		}
		takes, plain = takes || q.Is(a.value.From, "VALUES", "VALUE") || r.source == nil, true
	}
	return takes, plain
}
