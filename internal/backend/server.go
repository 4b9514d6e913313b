package backend

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"myhub/conf"
)

// Connections outside maxOpenConns, so that a full pool cannot block them.
const (
	controlConns = 8 // ids, definitions, KILL and recovery
	spareConns   = 8 // temporary tables
)

// A Server is one MySQL or MariaDB server: a primary, or one of its replicas.
type Server struct {
	Name string
	// Order ranks the primaries, and borrowing in this order cannot deadlock. It is the place in the
	// first configuration; hosts that reloads add follow. A replica has its primary's.
	Order int
	// ID is a number that no other Server of this process's cluster has had.
	ID int64

	host atomic.Pointer[conf.Host]
	// proposed is the account of a reload under way, for when the one in force no longer works.
	proposed       atomic.Pointer[conf.Host]
	log            *slog.Logger
	lineage        *lineage
	info           atomic.Pointer[Info]
	prepared       atomic.Int32 // statements open on all connections
	control, spare *pool
	// lateSpare serves those who already hold connections. If they shared spare, they could wait for
	// its holders while those wait for a node's pool.
	lateSpare *pool

	// successor took over from a retired primary, whose open transactions may yet commit.
	successor atomic.Pointer[Server]

	health health
	source *source  // nil for a replica
	copy   *replica // nil for a primary

	mu    sync.Mutex
	pools []*pool
	conns map[*Conn]struct{}
	// past has the counts of retired pools.
	past usage
}

func (l *lineage) newServer(host *conf.Host, order int, wait time.Duration) *Server {
	s := &Server{Name: host.Name, Order: order, ID: l.lastID.Add(1), log: l.log, lineage: l, conns: map[*Conn]struct{}{}, source: newSource()}
	s.host.Store(host)
	s.health.renew()
	s.control = s.newPool("", limits{open: controlConns, idle: 2, idleTime: time.Minute, wait: wait})
	s.spare = s.newPool("", limits{open: spareConns, idle: 1, idleTime: time.Minute, wait: wait})
	s.lateSpare = s.newPool("", limits{open: spareConns, idle: 1, idleTime: time.Minute, wait: wait})
	return s
}

// Host is the server's configuration in force. Do not change it.
func (s *Server) Host() *conf.Host { return s.host.Load() }

// inForce is the server that stands for this one now.
func (s *Server) inForce() *Server {
	for next := s.successor.Load(); next != nil; next = s.successor.Load() {
		s = next
	}
	return s
}

// Log is the hub's.
func (s *Server) Log() *slog.Logger { return s.log }

// Info is nil until the server has been reached once.
func (s *Server) Info() *Info { return s.info.Load() }

// Control runs the hub's own statements on a reserved connection: autocommit, under OwnSettings,
// with no default database. If ctx ends first, the connection is closed under work. Work must leave
// no session state behind, or Close the connection, and must not wait for another reserved one.
func (s *Server) Control(ctx context.Context, work func(*Conn) error) error {
	c, err := s.control.take(ctx, Need{Settings: OwnSettings})
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, c.Close)
	defer func() {
		if !stop() {
			c.Close()
		}
		c.pool.put(c)
	}()
	return work(c)
}

// Query is Control for a single statement.
func (s *Server) Query(ctx context.Context, sql string) (result *Result, err error) {
	err = s.Control(ctx, func(c *Conn) error {
		result, err = c.Query(sql)
		return err
	})
	return result, err
}

// killQuery ends the statement that c is running. If the server cannot be told, c is closed.
func (s *Server) killQuery(c *Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Host().DownAfter)
	defer cancel()
	if _, err := s.Query(ctx, fmt.Sprint("KILL QUERY ", c.ID)); err != nil {
		s.log.Warn("cannot stop a statement", "host", s.Name, "cause", err)
		c.Close()
	}
}

func (s *Server) newPool(database string, limits limits) *pool {
	p := &pool{server: s, database: database, limits: limits, shares: map[string]*share{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.closed = s.health.has(retired)
	s.pools = append(s.pools, p)
	return p
}

func (s *Server) allPools() []*pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pools)
}

// adopt takes a configuration for the same address. Connections of another account close.
func (s *Server) adopt(host *conf.Host, wait time.Duration) {
	old := s.host.Swap(host)
	s.proposed.Store(nil)
	for _, p := range []*pool{s.control, s.spare, s.lateSpare} {
		limits := p.currentLimits()
		limits.wait = wait
		p.setLimits(limits)
	}
	if !sameLogin(old, host) {
		for _, p := range s.allPools() {
			p.closeIdle()
		}
	}
}

// limitNode sets the limits of a node's pools, here and on the replicas.
func (s *Server) limitNode(node *Node, limits limits) {
	node.pool.setLimits(limits)
	for _, r := range s.Replicas() {
		if copied := r.copy.knownNode(node); copied != nil {
			copied.pool.setLimits(limits)
		}
	}
}

func (s *Server) retireNode(node *Node) {
	s.retirePool(node.pool)
	for _, r := range s.Replicas() {
		if copied := r.copy.knownNode(node); copied != nil {
			r.retirePool(copied.pool)
			r.copy.nodes.Delete(node)
		}
	}
}

func (s *Server) retirePool(p *pool) {
	p.close()
	_, used := p.status()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pools = slices.DeleteFunc(s.pools, func(other *pool) bool { return other == p })
	s.past.add(used)
}

// retire leaves the server usable, for work that began under an earlier configuration, but keeps
// no connection to it idle.
func (s *Server) retire() {
	s.health.set(retired, true)
	for _, p := range s.allPools() {
		p.close()
	}
	for _, r := range s.Replicas() {
		r.retire()
	}
}

// track notes whether a pool's connection is open.
func (s *Server) track(c *Conn, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open {
		s.conns[c] = struct{}{}
	} else {
		delete(s.conns, c)
	}
}

func (s *Server) openConns() []*Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.conns))
}

// cutConnections releases whoever waits for the server.
func (s *Server) cutConnections() {
	s.health.renew()
	for _, c := range s.openConns() {
		c.Close()
	}
	for _, p := range s.allPools() {
		p.closeIdle()
	}
}
