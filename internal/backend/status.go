package backend

import (
	"context"
	"slices"
	"time"

	"myhub/internal/clock"
)

// A State is a server's health in a word.
type State string

const (
	Up State = "up"
	// Starting is a server that has not been checked yet.
	Starting State = "starting"
	Down     State = "down"
	// Disabled is a server that an admin has taken down.
	Disabled State = "disabled"
	// Unused is a write host that no node database names. It is not watched.
	Unused State = "unused"

	// These are only for replicas. Unknown is one whose replication cannot be checked.
	Stopped State = "stopped"
	Lagging State = "lagging"
	Unknown State = "unknown"
)

// Status is a cluster at one moment, as plain data without passwords.
type Status struct {
	// Servers has each primary, followed by its replicas.
	Servers []ServerStatus
	// Pools has each node's on its primary, followed by those on the replicas.
	Pools []PoolStatus
}

// A ServerStatus describes a primary or a replica.
type ServerStatus struct {
	Name string
	// Role is "primary" or "replica". Primary is the name of the write host, in either case.
	Role, Primary string
	Address       string
	// Version is such as "MySQL 8.4.2", and empty until the server has been reached.
	Version string
	State   State
	// Reason explains the state, or for one that is Up, what limits its use.
	Reason       string
	ResponseTime time.Duration

	// These are only for replicas.
	Lag, MaxLag time.Duration
	Weight      int

	// Connections are those open now. The rest count from when the server was configured:
	// statements sent, reads given to a replica, connections lost, and times that it went out of use.
	Connections                      int
	Statements, Reads, Lost, Outages uint64
}

// A PoolStatus describes the connections for one node on one server.
type PoolStatus struct {
	Node, Database string
	// Server is the name of the primary or replica.
	Server                           string
	Limit, Open, Lent, Idle, Waiting int
	// Waits counts the borrowers that found it full, and Timeouts those of them that gave up.
	Waits, Timeouts uint64
}

// usage is what a pool has done.
type usage struct {
	// answered counts the connections that came back whole.
	statements, answered uint64
}

func (u *usage) add(other usage) {
	u.statements += other.statements
	u.answered += other.answered
}

// Status touches no server.
func (c *Cluster) Status() (status Status) {
	for _, server := range c.all() {
		status.Servers = append(status.Servers, server.Status())
	}
	for _, node := range c.Nodes {
		status.Pools = append(status.Pools, node.status())
		for _, r := range node.Server.Replicas() {
			status.Pools = append(status.Pools, r.copyOf(node).status())
		}
	}
	return status
}

func (n *Node) status() PoolStatus {
	status, _ := n.pool.status()
	status.Node, status.Database, status.Server = n.Name, n.Database, n.Server.Name
	return status
}

func (p *pool) status() (PoolStatus, usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return PoolStatus{Limit: p.limits.open, Open: p.open, Lent: p.lent, Idle: len(p.idle), Waiting: len(p.queue), Waits: p.waits, Timeouts: p.timeouts}, p.used
}

func (s *Server) usage() usage {
	s.mu.Lock()
	total, pools := s.past, slices.Clone(s.pools)
	s.mu.Unlock()
	for _, p := range pools {
		_, used := p.status()
		total.add(used)
	}
	return total
}

// Status touches no server.
func (s *Server) Status() ServerStatus {
	host := s.Host()
	status := ServerStatus{
		Name: s.Name, Role: "primary", Primary: s.Primary().Name, Address: host.Address, ResponseTime: time.Duration(s.health.responseTime.Load()),
		Connections: len(s.openConns()), Statements: s.usage().statements, Lost: s.health.lost.Load(), Outages: s.health.outages.Load(),
	}
	if info := s.Info(); info != nil {
		status.Version = info.String()
	}
	if s.IsReplica() {
		status.Role, status.Lag, status.MaxLag, status.Weight = "replica", time.Duration(s.copy.lag.Load()), host.MaxLag, host.Weight
		status.Reads = s.copy.reads.Load()
	}
	status.State, status.Reason = s.state()
	return status
}

func (s *Server) state() (State, string) {
	switch {
	case s.health.stop.Load() == nil:
		return Unused, "no node database is on it"
	case s.health.has(disabled):
		return Disabled, "an administrator has taken it down"
	case s.health.has(failing):
		return Down, *s.health.cause.Load()
	case s.health.responseTime.Load() == 0:
		return Starting, ""
	case !s.IsReplica():
		return Up, ""
	}
	switch found := s.copy.verdict.Load(); {
	case found.state != Up:
		return found.state, found.reason
	case s.Host().Weight == 0:
		return Up, "it takes no reads, as its weight is 0"
	case s.copy.reached.Load() < s.Primary().fence():
		return Starting, "it has yet to catch up with the last start, reload or change of definitions"
	case s.Primary().source.lacksGTIDs.Load():
		return Up, "without gtid_mode=ON, sessions that have written stay on the primary"
	}
	return Up, ""
}

// AwaitReplicas returns once each replica has been checked and could catch up, or after a second.
// Without it, the first reads would go to the primaries.
func (c *Cluster) AwaitReplicas(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	starting := func(s *Server) bool {
		state, _ := s.state()
		return s.IsReplica() && state == Starting && !s.Primary().health.has(failing)
	}
	for slices.ContainsFunc(c.all(), starting) {
		if !clock.Sleep(ctx, sampleGap/4) {
			return
		}
	}
}
