// Package backend holds the connections to the MySQL servers, watches their health, and chooses
// the replica for a read.
//
// A connection returns to its pool only when every reply has been read and no transaction is open
// on it; otherwise it is closed. Nothing here sends a statement twice.
package backend

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"myhub/conf"
	"myhub/internal/clock"
	"myhub/internal/sqltext"
)

// A Node is a database on a server, with the pool that its limits describe.
type Node struct {
	// Name is the node's name in the configuration; Database is its name on the server.
	Name, Database string
	Server         *Server
	pool           *pool
}

// Table is the quoted, qualified name of a table in this node.
func (n *Node) Table(name string) string {
	return sqltext.QuoteName(n.Database) + "." + sqltext.QuoteName(name)
}

// A Cluster is the primaries and nodes of one configuration. Its lists do not change; a reload
// makes another with Next.
type Cluster struct {
	// Servers and Nodes are in document order.
	Servers []*Server
	Nodes   []*Node

	*lineage
	config *conf.Config
	// previous is the cluster in force, until this one is committed.
	previous *Cluster
}

// A lineage is what a cluster shares with its successors.
type lineage struct {
	log  *slog.Logger
	life context.Context
	end  context.CancelFunc
	// watchers end with life.
	watchers sync.WaitGroup

	current     atomic.Pointer[Cluster]
	hasReplicas atomic.Bool
	lastID      atomic.Int64

	// mu is held to change what is in force.
	mu     sync.Mutex
	orders map[string]int
}

// NewCluster starts watching the servers, and does not wait for them. It changes nothing on them.
func NewCluster(cfg *conf.Config, log *slog.Logger) *Cluster {
	l := &lineage{log: log, orders: map[string]int{}}
	l.life, l.end = context.WithCancel(context.Background())
	c := (&Cluster{lineage: l}).Next(cfg)
	c.Commit()
	go l.closeIdle()
	return c
}

// Node finds a node by its name in the configuration, or returns nil.
func (c *Cluster) Node(name string) *Node {
	for _, node := range c.Nodes {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// Server finds a primary by its name, or returns nil.
func (c *Cluster) Server(name string) *Server {
	for _, server := range c.Servers {
		if server.Name == name {
			return server
		}
	}
	return nil
}

// HasReplicas reports whether any primary has one now.
func (c *Cluster) HasReplicas() bool { return c.hasReplicas.Load() }

// Info describes the first server that has been reached, which sets the dialect that the hub
// speaks. It is nil until one has.
func (c *Cluster) Info() *Info {
	for _, node := range c.Nodes {
		if info := node.Server.Info(); info != nil {
			return info
		}
	}
	return nil
}

// Close stops the watching, and closes idle connections now, and borrowed ones when they return.
// It ends the cluster in force, whichever of its line it is called on.
func (c *Cluster) Close() {
	c.end()
	c.watchers.Wait()
	for _, server := range c.current.Load().Servers {
		server.retire()
	}
}

func (c *Cluster) uses(server *Server) bool {
	return slices.ContainsFunc(c.Nodes, func(n *Node) bool { return n.Server == server })
}

// all lists each primary, followed by its replicas.
func (c *Cluster) all() (servers []*Server) {
	for _, server := range c.Servers {
		servers = append(append(servers, server), server.Replicas()...)
	}
	return servers
}

func (l *lineage) closeIdle() {
	for clock.Sleep(l.life, time.Second) {
		for _, server := range l.current.Load().all() {
			for _, p := range server.allPools() {
				p.age()
			}
		}
	}
}
