package schema

import (
	"cmp"
	"context"
	"time"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// passInterval keeps clients of a node that answers, but cannot be provisioned, from starting pass after pass.
const passInterval = time.Second

// An attempt to make a node ready is shared by everyone who asks meanwhile.
type attempt struct {
	done chan struct{}
	err  error
}

// Ready returns nil once the node is provisioned and its layout records are read, and otherwise
// tries to get there at once. Call it before using a node; it is cheap when all is well.
func (c *Catalog) Ready(ctx context.Context, node *backend.Node) error {
	n := c.nodes[node]
	if n == nil {
		return wire.Unreachable(node.Server.Name, "the configuration has changed; try again")
	}
	if n.ready() {
		return nil
	}
	a := c.join(context.WithoutCancel(ctx), n)
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return wire.ErrInterrupted
	}
}

func (c *Catalog) join(ctx context.Context, n *node) *attempt {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.attempt == nil {
		a := &attempt{done: make(chan struct{})}
		n.attempt = a
		go func() {
			a.err = c.bringUp(ctx, n)
			n.mu.Lock()
			defer n.mu.Unlock()
			n.attempt = nil
			close(a.done)
		}()
	}
	return n.attempt
}

// bringUp looks at the node alone first, because a pass visits every server.
func (c *Catalog) bringUp(ctx context.Context, n *node) error {
	probe := site{node: n}
	if err := n.server.read(ctx, probe.readDatabase); err != nil {
		return err
	}
	failed, failure := n.lastFailure()
	switch {
	case failure == nil || isUnreachable(failure):
	case isAbsent(failure):
		if !probe.exists {
			return failure
		}
	case time.Since(failed) < passInterval:
		return failure
	}
	if c.resume(ctx, func() bool { return !n.ready() }); n.ready() {
		return nil
	}
	_, failure = n.lastFailure()
	return cmp.Or(failure, n.lostError()) // with no failure, it was lost again at once
}

func (n *node) lastFailure() (time.Time, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.failed, n.failure
}

func (n *node) noteFailure(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failed, n.failure = time.Now(), err
}
