// Package backend holds the connections to the MySQL servers.
//
// A connection returns to its pool only when every reply has been read and no transaction is open
// on it; otherwise it is closed. Nothing here sends a statement twice.
package backend

import (
	"log/slog"
	"time"

	"myhub/conf"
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

// A Cluster is the servers and nodes of one configuration. It does not change.
type Cluster struct {
	// Servers and Nodes are in document order.
	Servers []*Server
	Nodes   []*Node
	stop    chan struct{}
}

// NewCluster connects to nothing yet.
func NewCluster(cfg *conf.Config, log *slog.Logger) *Cluster {
	c := &Cluster{stop: make(chan struct{})}
	byName := map[string]*Server{}
	for i, host := range cfg.Hosts {
		byName[host.Name] = newServer(host, i, cfg.PoolWaitTimeout, log)
		c.Servers = append(c.Servers, byName[host.Name])
	}
	for _, node := range cfg.Nodes {
		server := byName[node.Host]
		limits := limits{open: node.MaxOpenConns, idle: node.MaxIdleConns, idleTime: node.MaxIdleTime, wait: cfg.PoolWaitTimeout}
		c.Nodes = append(c.Nodes, &Node{Name: node.Name, Database: node.Database, Server: server, pool: newPool(server, node.Database, limits)})
	}
	go c.closeIdle()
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

// Close closes idle connections now, and borrowed ones when they return.
func (c *Cluster) Close() {
	close(c.stop)
	for _, p := range c.pools() {
		p.close()
	}
}

func (c *Cluster) pools() (pools []*pool) {
	for _, server := range c.Servers {
		pools = append(pools, server.control, server.spare, server.lateSpare)
	}
	for _, node := range c.Nodes {
		pools = append(pools, node.pool)
	}
	return pools
}

func (c *Cluster) closeIdle() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-c.stop:
			return
		case <-ticker.C:
			for _, p := range c.pools() {
				p.age()
			}
		}
	}
}
