package backend

import (
	"sync"
	"sync/atomic"

	"myhub/conf"
)

// A replica is what only a read host has.
type replica struct {
	primary *Server
	nodes   sync.Map // the primary's *Node to this server's
	sampled chan struct{}

	// What its follower last found.
	verdict atomic.Pointer[verdict]
	reached atomic.Uint64 // the last ticket that it honours
	lag     atomic.Int64
	// foreignRate is the statements per second that it gets from others than this hub.
	foreignRate atomic.Uint64

	// reads counts those sent to it. faded trails that, so that they differ by the last second's.
	reads, faded atomic.Uint64
}

// A verdict is the state of replication, and unless that is Up, the reason.
type verdict struct {
	state  State
	reason string
}

func (c *Cluster) newReplica(primary *Server, host *conf.Host) *Server {
	s := c.newServer(host, primary.Order, c.config.PoolWaitTimeout)
	s.source, s.copy = nil, &replica{primary: primary, sampled: make(chan struct{}, 1)}
	s.copy.verdict.Store(&verdict{state: Starting})
	return s
}

// IsReplica reports whether the server is a read host.
func (s *Server) IsReplica() bool { return s.copy != nil }

// Primary is the server that this one replicates, or else itself.
func (s *Server) Primary() *Server {
	if s.copy != nil {
		return s.copy.primary
	}
	return s
}

// serves reports whether a replica takes reads at all.
func (s *Server) serves() bool {
	return s.health.conditions.Load() == 0 && s.copy.verdict.Load().state == Up && s.Host().Weight > 0
}

func (r *replica) knownNode(node *Node) *Node {
	if copied, ok := r.nodes.Load(node); ok {
		return copied.(*Node)
	}
	return nil
}

// copyOf is a primary's node as this replica has it, with a pool of the same limits.
func (s *Server) copyOf(node *Node) *Node {
	if copied := s.copy.knownNode(node); copied != nil {
		return copied
	}
	made := &Node{Name: node.Name, Database: node.Database, Server: s, pool: s.newPool(node.Database, node.pool.currentLimits())}
	if node.pool.isClosed() { // a reload has retired the node
		made.pool.close()
	}
	if other, raced := s.copy.nodes.LoadOrStore(node, made); raced {
		s.retirePool(made.pool)
		return other.(*Node)
	}
	return made
}

func (r *replica) recentReads() uint64 {
	faded := r.faded.Load()
	return r.reads.Load() - faded
}
