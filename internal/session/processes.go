package session

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"myhub/internal/exec"
	"myhub/internal/plan"
)

// A process is what PROCESSLIST may read of a session from another goroutine.
type process struct {
	identity atomic.Pointer[exec.Process]
	// plan is the statement that runs. Its text lies in a buffer that only the session may read.
	plan atomic.Pointer[plan.Plan]
	// age is how long the watcher has seen the count of commands stand at ageOf.
	age   atomic.Int64
	ageOf atomic.Uint32
}

// publishIdentity allocates only when something has changed.
func (s *Session) publishIdentity() {
	if p := s.process.identity.Load(); p == nil || p.Database != s.Database || p.User != s.User {
		s.process.plan.Store(nil)
		s.process.identity.Store(&exec.Process{ID: s.ConnectionID, User: s.User, Host: s.Host, Database: s.Database})
	}
}

func (p *process) publishAge(commands uint32, age time.Duration) {
	p.age.Store(int64(age))
	p.ageOf.Store(commands)
}

// viewer implements exec.Viewer.
type viewer struct{ session *Session }

func (v viewer) MayUse(schema string) bool { return v.session.admit(schema) == nil }

func (v viewer) ReadOnly() bool { return v.session.account.ReadOnly }

func (v viewer) Processes() (processes []exec.Process) {
	v.session.publishIdentity()
	for _, other := range v.session.hub.all() {
		running, identity := other.process.plan.Load(), other.process.identity.Load()
		if identity == nil || identity.User != v.session.User && !v.session.Admin {
			continue
		}
		p, commands := *identity, other.activity.commands.Load()
		if p.Running = commands%2 == 1; p.Running && running != nil {
			p.Statement = running.Outline
		}
		if other.process.ageOf.Load() == commands {
			p.Age = time.Duration(other.process.age.Load())
		}
		processes = append(processes, p)
	}
	slices.SortFunc(processes, func(a, b exec.Process) int { return cmp.Compare(a.ID, b.ID) })
	return processes
}

// A Client is what the console counts of a session.
type Client struct {
	User, Database         string
	Running, InTransaction bool
}

// Clients lists those who are logged in.
func (h *Hub) Clients() (clients []Client) {
	for _, s := range h.all() {
		if identity := s.process.identity.Load(); identity != nil {
			clients = append(clients, Client{identity.User, identity.Database, s.activity.commands.Load()%2 == 1, s.activity.inTransaction.Load()})
		}
	}
	return clients
}
