package plan

import (
	"fmt"
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/schema"
	"myhub/xa"
)

// A Nature says whether a replica may run a statement, and otherwise why not.
type Nature uint8

const (
	// Other is what is not a query or a write, such as SET, SHOW and DDL.
	Other Nature = iota
	PlainRead
	Write
	LockingRead
	// ProgramRead calls a stored function, or moves a sequence, and so may write.
	ProgramRead
	// ViewRead names a view that may call a stored function.
	ViewRead
	// LocalRead asks about the session, the catalog or the primary itself.
	LocalRead
	// OnOneNode has a node hint.
	OnOneNode
)

var natureReasons = []string{
	Other: "it is not a plain read", Write: "it writes", LockingRead: "it locks rows", ProgramRead: "it calls a stored function",
	ViewRead: "a view in it may call a stored function", LocalRead: "it asks for what only the primary knows",
	OnOneNode: "it has a node hint",
}

// Reason says why the statement needs the primary. It is empty for PlainRead.
func (n Nature) Reason() string { return natureReasons[n] }

// query plans the client's own statement that reads or writes rows.
func (p *planner) query() (exec.Statement, error) {
	q, err := p.analyze(p.All())
	if err != nil {
		return nil, err
	}
	root, err := q.build()
	p.plan.Nature = q.nature()
	return root, err
}

func (q *query) nature() Nature {
	switch {
	case q.plan.Writes:
		return Write
	case q.scope.Access == xa.Write:
		return ProgramRead
	case q.scope.Access == xa.Lock:
		return LockingRead
	case q.plan.MayWrite:
		return ViewRead
	case q.Is(0, "DO"):
		return Other
	case q.plan.Locks != nil || q.setsInsertID || slices.ContainsFunc(q.sources, func(s *source) bool { return s.system != "" }):
		return LocalRead
	}
	for i := range q.Tokens {
		if q.asksPrimary(i) {
			return LocalRead
		}
	}
	return PlainRead
}

// asksPrimary finds LAST_INSERT_ID(), and the variables by which drivers tell whether they can write.
func (q *query) asksPrimary(token int) bool {
	if q.Kind(token) != sqltext.Variable {
		return q.Is(token, "LAST_INSERT_ID") && q.Is(token+1, "(")
	}
	name, _ := q.variable(token)
	return !q.isUserVariable(token) && (strings.HasSuffix(name, "read_only") || strings.Contains(name, "gtid") || name == "last_insert_id" || name == "identity")
}

func (q *query) noteHiddenWrites() error {
	if !q.plan.Writes && q.Engine.Cluster.HasReplicas() && slices.ContainsFunc(q.sources, q.mayHideFunction) {
		q.plan.MayWrite = true
	}
	return nil
}

// mayHideFunction is true for a server's view, if any view beside it calls a stored function. Without
// an answer it is false: a replica refuses the write, and the statement then goes to the primary.
func (q *query) mayHideFunction(s *source) bool {
	if s.table < 0 || q.tableOf(s).Logical != nil {
		return false
	}
	table := q.tableOf(s)
	definition, err := q.unsharded(table.Schema, table.Name)
	return err == nil && definition.View && q.viewsCallFunctions(table.Schema)
}

func (p *planner) viewsCallFunctions(s *schema.Schema) bool {
	result, err := s.Home.Server.Query(p.Context, fmt.Sprintf(`SELECT 1 FROM information_schema.views v WHERE table_schema = %[1]s AND
		(LOCATE('nextval(', view_definition) OR EXISTS (SELECT 1 FROM information_schema.routines WHERE routine_schema = %[1]s
		AND routine_type = 'FUNCTION' AND LOCATE(LOWER(routine_name), LOWER(v.view_definition)))) LIMIT 1`, sqltext.QuoteString(s.Home.Database)))
	return err == nil && len(result.Rows) > 0
}
