// Package xa makes one transaction out of several servers' transactions.
//
// The first branch, the anchor, is an ordinary transaction, and the others are XA branches. To commit,
// the hub prepares those, and commits the anchor with a decision row in it. That row is the commit:
// recovery finishes a prepared branch if the row exists, and otherwise stores the opposite decision
// under the same key. A gate keeps readers from opening snapshots in the middle of a commit.
package xa

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
)

const (
	// queryTimeout bounds background work on one server, so that a silent one does not stop the rest.
	queryTimeout = 2 * time.Second
	startTimeout = 3 * time.Second
)

// A Coordinator serves all the transactions of a process, and is kept across reloads.
type Coordinator struct {
	log      *slog.Logger
	hub      uint64 // names this process in xids
	lastID   atomic.Uint64
	topology atomic.Pointer[topology]
	gate     *gate
	spanning registry
	doubts   doubts
	spent    spentDecisions
	checked  sync.Map // the ids of the servers whose settings have been looked at
	logged   sync.Map // of the warnings that are given once

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// NewCoordinator touches no server.
func NewCoordinator(cluster *backend.Cluster, log *slog.Logger) *Coordinator {
	c := &Coordinator{log: log, hub: rand.Uint64(), gate: newGate(), stop: func() {}}
	c.doubts.gate = c.gate
	c.topology.Store(newTopology(cluster))
	return c
}

// Start settles what earlier hubs left in doubt, as far as it can in a few seconds, and then works
// in the background until Close. Call it once the node databases exist, before accepting clients.
func (c *Coordinator) Start(ctx context.Context) {
	first, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c.doubts.start(c.topology.Load())
	for again := true; again; {
		again = c.recoverOnce(first) && clock.Sleep(first, recoveryRetry)
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.workers.Go(func() { c.keepRecovering(ctx) })
	c.workers.Go(func() { c.keepPruning(ctx) })
	c.workers.Go(func() { c.keepAdopting(ctx) })
	c.workers.Go(func() { (&watcher{Coordinator: c}).run(ctx) })
}

// SetCluster takes the servers of a reloaded configuration, matching them to the old ones by name.
// One with a new address is searched for branches in doubt before it is read together with others.
func (c *Coordinator) SetCluster(cluster *backend.Cluster) {
	top := newTopology(cluster)
	c.topology.Store(top)
	c.doubts.follow(top)
	c.gate.askForRecovery()
}

// Close stops the background work. What is in doubt stays for the next hub.
func (c *Coordinator) Close() {
	c.stop()
	c.workers.Wait()
}

// nextID is the time in microseconds, made unique, so that an id also tells an age.
func (c *Coordinator) nextID() txID {
	for {
		last := c.lastID.Load()
		if next := max(last+1, uint64(time.Now().UnixMicro())); c.lastID.CompareAndSwap(last, next) {
			return txID{began: next, hub: c.hub}
		}
	}
}

func (c *Coordinator) warnOnce(server *backend.Server, message string) {
	if _, repeated := c.logged.LoadOrStore(fmt.Sprint(server.ID, " ", message), true); !repeated {
		// As an error, because that is the only level logged by default.
		c.log.Error(message, "host", server.Name)
	}
}

// A topology is what the coordinator knows of one configuration.
type topology struct {
	nodes []*backend.Node
	// servers have one node each, the same for every hub. It is empty if nothing can span servers.
	servers     []*backend.Node
	fingerprint uint32
	ledgers     sync.Map      // ledgerPlace to *ledger
	trust       time.Duration // see ledgerTrust
	notices     sync.Map      // ledgerPlace to whether the format of its notices is known
}

func newTopology(cluster *backend.Cluster) *topology {
	top := &topology{nodes: cluster.Nodes, trust: ledgerTrust}
	for _, node := range cluster.Nodes {
		switch i := indexOfServer(top.servers, node.Server.Name); {
		case i < 0:
			top.servers = append(top.servers, node)
		case node.Database < top.servers[i].Database:
			top.servers[i] = node
		}
	}
	if len(top.servers) == 1 {
		top.servers = nil
	}
	top.fingerprint = fingerprintOf(top.servers)
	return top
}

// server returns the node that stands for a server, or nil.
func (top *topology) server(name string) *backend.Node {
	if i := indexOfServer(top.servers, name); i >= 0 {
		return top.servers[i]
	}
	return nil
}

func indexOfServer(nodes []*backend.Node, name string) int {
	return slices.IndexFunc(nodes, func(n *backend.Node) bool { return n.Server.Name == name })
}

// onEach runs work for all the nodes side by side, each within queryTimeout.
func onEach(ctx context.Context, nodes []*backend.Node, work func(ctx context.Context, i int, node *backend.Node)) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var all sync.WaitGroup
	for i, node := range nodes {
		all.Go(func() { work(ctx, i, node) })
	}
	all.Wait()
}
