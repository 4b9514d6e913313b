package backend

import (
	"context"
	"errors"
	"slices"
	"sync"

	"myhub/conf"
	"myhub/internal/wire"
)

// Next builds the cluster for a new configuration. Servers and nodes that it shares with this one
// are the same objects. It can be used at once, and must then be committed or discarded.
func (c *Cluster) Next(cfg *conf.Config) *Cluster {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &Cluster{lineage: c.lineage, config: cfg, previous: c}
	for i := range cfg.Hosts {
		host := &cfg.Hosts[i]
		server := c.Server(host.Name)
		if server == nil || server.Host().Address != host.Address {
			if _, known := c.orders[host.Name]; !known {
				c.orders[host.Name] = len(c.orders)
			}
			server = c.newServer(host, c.orders[host.Name], cfg.PoolWaitTimeout)
		} else if !sameLogin(server.Host(), host) {
			server.proposed.Store(host)
		}
		next.Servers = append(next.Servers, server)
	}
	for _, config := range cfg.Nodes {
		server, node := next.Server(config.Host), c.Node(config.Name)
		if node == nil || node.Server != server || node.Database != config.Database {
			node = &Node{Name: config.Name, Database: config.Database, Server: server, pool: server.newPool(config.Database, nodeLimits(cfg, config))}
		}
		next.Nodes = append(next.Nodes, node)
	}
	return next
}

func nodeLimits(cfg *conf.Config, node conf.Node) limits {
	return limits{open: node.MaxOpenConns, idle: node.MaxIdleConns, idleTime: node.MaxIdleTime, wait: cfg.PoolWaitTimeout}
}

func sameLogin(a, b *conf.Host) bool {
	return a == b || a.User == b.User && a.Password == b.Password && a.TLS == b.TLS && a.TLSCA == b.TLSCA
}

// Check connects to the primaries that are new or changed, and says, as "FILE:LINE: cause", why
// the cluster must not be committed. A new host may be down; one whose address changed may not.
func (c *Cluster) Check(ctx context.Context) error {
	faults := make([]error, len(c.Servers))
	var checks sync.WaitGroup
	for i, server := range c.Servers {
		if c.uses(server) {
			checks.Go(func() { faults[i] = c.checkPrimary(ctx, server, &c.config.Hosts[i]) })
		}
	}
	checks.Wait()
	return errors.Join(faults...)
}

func (c *Cluster) checkPrimary(ctx context.Context, server *Server, host *conf.Host) error {
	old := c.previous.Server(server.Name)
	if old != nil && !c.previous.uses(old) {
		old = nil
	}
	if old == server && sameLogin(server.Host(), host) {
		return nil
	}
	var readOnly bool
	err := server.probeAs(ctx, host, func(conn *Conn) error {
		result, err := conn.Query("SELECT @@global.read_only = 0")
		readOnly = err == nil && string(result.Rows[0][0]) != "1"
		return err
	})
	switch {
	case readOnly && old != server:
		return host.Errorf("write host %q at %s is read-only: promote it first, and set read_only=OFF", host.Name, host.Address)
	case err != nil && old != nil && (old != server || isRefusal(err)):
		return host.Errorf("cannot connect to write host %q at %s: %s", host.Name, host.Address, describe(err))
	}
	return nil
}

// isRefusal reports whether an error is a server's answer, as opposed to the lack of one.
func isRefusal(err error) bool { return wire.Code(err) != 0 && !IsUnreachable(err) }

// Discard drops a cluster from Next that will not be committed.
func (c *Cluster) Discard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retireAllBut(c.previous)
	for _, server := range c.Servers {
		server.proposed.Store(nil)
	}
}

// Commit puts a cluster from Next in force. What it no longer has is retired: idle connections
// close now, and borrowed ones when they return. Only where a primary's new address leads to another
// server are they all cut, since what they committed on the old one would be lost.
func (c *Cluster) Commit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.previous.retireAllBut(c)
	for _, old := range c.previous.Servers {
		if i := slices.IndexFunc(c.Servers, func(s *Server) bool { return s.Name == old.Name }); i >= 0 && c.Servers[i] != old {
			old.successor.Store(c.Servers[i])
		} else if i < 0 { // it may have been renamed
			if i = slices.IndexFunc(c.Servers, func(s *Server) bool { return s.Host().Address == old.Host().Address }); i >= 0 {
				old.successor.Store(c.Servers[i])
			}
		}
	}
	for i, node := range c.Nodes {
		node.Server.limitNode(node, nodeLimits(c.config, c.config.Nodes[i]))
	}
	for i, server := range c.Servers {
		host := &c.config.Hosts[i]
		server.adopt(host, c.config.PoolWaitTimeout)
		old := c.previous.Server(server.Name)
		if old != nil && old != server {
			server.succeed(old)
		}
		if !c.uses(server) {
			c.setReplicas(server, nil, old)
			server.stopWatch()
			continue
		}
		server.startWatch()
		c.setReplicas(server, host.Replicas, old)
	}
	c.previous = nil
	c.current.Store(c)
	c.noteReplicas()
}

func (c *Cluster) retireAllBut(kept *Cluster) {
	for _, node := range c.Nodes {
		if !slices.Contains(kept.Nodes, node) {
			node.Server.retireNode(node)
		}
	}
	for _, server := range c.Servers {
		if !slices.Contains(kept.Servers, server) {
			server.retire()
		}
	}
}

// succeed takes the place of the server that had its name.
func (s *Server) succeed(old *Server) {
	if was, is := old.Info(), s.Info(); was != nil && is != nil && was.identity == is.identity {
		s.health.set(disabled, old.health.has(disabled))
		return
	}
	s.log.Warn("a primary has a new address", "host", s.Name, "was", old.Host().Address, "is", s.Host().Address)
	old.health.set(replaced, true)
	old.cutConnections()
}

// setReplicas keeps the replicas that are unchanged. One that an admin took down stays down, even
// under a new primary.
func (c *Cluster) setReplicas(primary *Server, hosts []conf.Host, former *Server) {
	var replicas []*Server
	for i := range hosts {
		host := &hosts[i]
		replica := primary.replicaAt(host.Address)
		if replica == nil || replica.Name != host.Name {
			replica = c.newReplica(primary, host)
			if former != nil && former.replicaAt(host.Address) != nil {
				replica.health.set(disabled, former.replicaAt(host.Address).health.has(disabled))
			}
		}
		replica.adopt(host, c.config.PoolWaitTimeout)
		replicas = append(replicas, replica)
	}
	primary.replaceReplicas(replicas)
}

func (c *Cluster) noteReplicas() {
	c.hasReplicas.Store(slices.ContainsFunc(c.Servers, func(s *Server) bool { return len(s.Replicas()) > 0 }))
}
