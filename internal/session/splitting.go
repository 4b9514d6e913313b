package session

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
	"myhub/xa"
)

// splitting is what decides whether a session's reads go to replicas.
type splitting struct {
	settings [exec.HubVariables]setting
	suffix   role
	// inTransaction is the variable for read-only transactions, as it was when the open one began.
	inTransaction bool
	// last is for the display of the current statement.
	last routing
}

// A routing is where a statement is to run.
type routing struct {
	replicas bool
	policy   conf.ReadPolicy
	why      string
}

var errReadOnlyTransaction = wire.Errorf(mysql.ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, "Cannot execute statement in a READ ONLY transaction.")

// runRoot runs a plan's operators, on replicas if it may.
func (s *Session) runRoot(p *plan.Plan, out exec.Sink) error {
	if s.Tx != nil && s.Tx.OnReplica() {
		return s.continueOnReplica(p, out)
	}
	if !s.snapshot.Engine.Cluster.HasReplicas() {
		s.call.MayWrite = p.MayWrite
		return p.Root.Run(&s.call, out)
	}
	return s.runRouted(s.route(p.Nature, hintedRole(s.call.Statement)), p, out)
}

func (s *Session) runRouted(r routing, p *plan.Plan, out exec.Sink) error {
	if s.splitting.last = r; r.replicas {
		return s.call.OnReplicas(r.policy, p.Root, out)
	}
	s.call.MayWrite = p.MayWrite
	return p.Root.Run(&s.call, out)
}

// route applies the controls, strongest first.
func (s *Session) route(nature plan.Nature, hinted role) routing {
	policy := s.policy()
	switch {
	case nature != plan.PlainRead:
		return routing{why: nature.Reason()}
	case hinted == primaryRole:
		return routing{why: "a hint asks for it"}
	case s.Borrower.HasPins() || s.tables.lock != nil:
		return routing{why: "the session holds temporary tables or locks"}
	case s.Tx != nil && (s.Tx.Started() || !s.Tx.Options().ReadOnly || s.Tx.Options().Isolation == xa.Serializable):
		return routing{why: "it is in a transaction"}
	case hinted == replicaRole:
		return routing{true, policy, "a hint asks for one"}
	case s.splitting.suffix == primaryRole:
		return routing{why: "the database's suffix asks for it"}
	case s.splitting.suffix == replicaRole:
		return routing{true, policy, "the database's suffix asks for one"}
	case policy == conf.ReadDisable:
		return routing{why: "the policy is disable"}
	case s.Tx != nil && !s.splitting.inTransaction:
		return routing{why: "it is in a transaction"}
	}
	return routing{replicas: true, policy: policy}
}

// continueOnReplica runs a statement of a read-only transaction that has begun on a replica.
func (s *Session) continueOnReplica(p *plan.Plan, out exec.Sink) error {
	switch hinted := hintedRole(s.call.Statement); {
	case p.Writes:
		return errReadOnlyTransaction
	case p.Nature == plan.LockingRead || p.UsesTables && p.Locks != nil:
		return wire.Unsupported("locks in a read-only transaction that runs on a replica", "give the transaction's first read the hint /*master*/")
	case !p.UsesTables && (p.Nature != plan.PlainRead || hinted == primaryRole): // it runs beside the transaction
		return s.runRouted(s.route(p.Nature, hinted), p, out)
	case hinted == primaryRole || p.Nature == plan.OnOneNode:
		return wire.Unsupported("reading the primary in a read-only transaction that runs on a replica", "give the transaction's first read the hint /*master*/")
	}
	return s.runRouted(routing{true, s.policy(), "its read-only transaction is there"}, p, out)
}

// snapshotOpening is START TRANSACTION WITH CONSISTENT SNAPSHOT, as a read that may go to replicas.
type snapshotOpening struct{ nodes []*backend.Node }

func (o snapshotOpening) Run(c *exec.Call, _ exec.Sink) error {
	return c.Tx.Snapshot(o.nodes, backend.Need{Settings: c.Settings})
}

func (snapshotOpening) Explain(*exec.Call) exec.Step { return exec.Step{Operator: "Snapshot"} }

func (s *Session) openSnapshot(nodes []*backend.Node) error {
	r := s.route(plan.PlainRead, hintedRole(s.call.Statement))
	if s.splitting.last = r; r.replicas {
		return s.call.OnReplicas(r.policy, snapshotOpening{nodes}, exec.Discard{})
	}
	return snapshotOpening{nodes}.Run(&s.call, nil)
}

// display tells the client where the statement ran and why, in the outcome's text and as a note.
func (s *Session) display(p *plan.Plan) {
	last := s.splitting.last
	s.splitting.last = routing{}
	if len(s.Borrower.Trail.Servers) == 0 || !s.enabled(exec.DisplayVariable) {
		return
	}
	if p.Control != nil && last.why == "" && !last.replicas {
		last.why = "the transaction is there"
	}
	places := make([]string, len(s.Borrower.Trail.Servers))
	for i, server := range s.Borrower.Trail.Servers {
		places[i] = s.describePlace(server, last, p.Nature)
	}
	s.note("Executed on " + strings.Join(places, " and "))
}

func (s *Session) describePlace(server *backend.Server, r routing, nature plan.Nature) string {
	name := server.Label()
	if s.Admin && name != server.Name {
		name = server.Name
	}
	switch {
	case server.IsReplica() && r.policy == conf.ReadDisable:
		return fmt.Sprintf("REPLICA %s (%s)", name, r.why)
	case server.IsReplica():
		return fmt.Sprintf("REPLICA %s (%s)", name, cmp.Or(r.why, "the policy is "+r.policy.String()))
	case r.replicas:
		return fmt.Sprintf("PRIMARY %s (%s)", name, cmp.Or(s.Borrower.WhyPrimary(server), "it finishes the query"))
	}
	return fmt.Sprintf("PRIMARY %s (%s)", name, cmp.Or(r.why, nature.Reason(), "it has no replicas"))
}

func (s *Session) note(text string) {
	ok := &s.call.OK
	if len(ok.Info) > 0 {
		ok.Info = append(ok.Info, "  "...)
	}
	ok.Info, ok.Warnings = append(ok.Info, text...), min(ok.Warnings, math.MaxUint16-1)+1
	s.call.Warnings = append(s.call.Warnings, wire.Warning{Level: "Note", Code: mysql.ER_YES, Message: text})
}
