package backend

import (
	"fmt"
	"slices"
	"time"

	"myhub/conf"
)

// SetDisabled takes a server out of use, or puts it back. Transactions that are open on it go on.
// Reloads keep the setting for as long as they keep the server.
func (s *Server) SetDisabled(on bool) { s.health.set(disabled, on) }

// Replica finds one of a primary's by its address or name, or returns nil.
func (s *Server) Replica(nameOrAddress string) *Server {
	for _, r := range s.Replicas() {
		if r.Name == nameOrAddress {
			return r
		}
	}
	return s.replicaAt(nameOrAddress)
}

// AddReplica gives a primary another replica, with its own account and the default weight and
// maxLag, until the next reload.
func (c *Cluster) AddReplica(primary *Server, address string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c = c.current.Load()
	if !c.uses(primary) {
		return fmt.Errorf("no node database is on '%s'", primary.Name)
	}
	for _, other := range c.all() {
		if other.Name == address || other.Host().Address == address && other.Primary() == primary {
			return fmt.Errorf("%s is already a server of '%s'", address, other.Primary().Name)
		}
	}
	own := primary.Host()
	added := c.newReplica(primary, &conf.Host{
		Name: address, Address: address, User: own.User, Password: own.Password, TLS: own.TLS, TLSCA: own.TLSCA,
		DownAfter: own.DownAfter, Weight: 1, MaxLag: 10 * time.Second,
	})
	primary.replaceReplicas(append(slices.Clone(primary.Replicas()), added))
	c.noteReplicas()
	return nil
}

// RemoveReplica retires a replica, until a reload finds it in the file.
func (c *Cluster) RemoveReplica(removed *Server) {
	c.mu.Lock()
	defer c.mu.Unlock()
	primary := removed.Primary()
	primary.replaceReplicas(slices.DeleteFunc(slices.Clone(primary.Replicas()), func(r *Server) bool { return r == removed }))
	c.current.Load().noteReplicas()
}
