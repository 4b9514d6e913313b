package backend

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"myhub/internal/wire"
)

// A Borrower holds the connections of one session, so that its work can be stopped on every
// server at once. Interrupt and Held may be called from any goroutine.
type Borrower struct {
	// User is whose share of each pool it draws on. It is empty for the hub's own work.
	User  string
	Trail Trail

	interrupted atomic.Bool
	pins        [holdKinds]pin
	replicas    offloading

	mu     sync.Mutex // held for as long as kills are under way
	held   []*Conn
	ctx    context.Context
	cancel context.CancelFunc
}

// NewBorrower returns one that holds nothing.
func NewBorrower() *Borrower {
	b := &Borrower{}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return b
}

// Context ends when the current command is interrupted.
func (b *Borrower) Context() context.Context { return b.ctx }

// Interrupted reports whether the current command has been told to stop.
func (b *Borrower) Interrupted() bool { return b.interrupted.Load() }

// Err is wire.ErrInterrupted once the current command has been told to stop.
func (b *Borrower) Err() error {
	if b.Interrupted() {
		return wire.ErrInterrupted
	}
	return nil
}

// Borrow takes a connection from the node's pool. It can reach every node on that server.
// Under Offload it may be to a replica.
func (b *Borrower) Borrow(node *Node, need Need) (*Conn, error) {
	if c := b.pinnedOn(node.Server); c != nil {
		return c.unpark(need)
	}
	return b.take(b.Place(node, need.Together).pool, need)
}

// BorrowSpare takes one of the server's reserved connections for temporary tables. Borrow it
// before any other connection that the statement needs.
func (b *Borrower) BorrowSpare(server *Server, need Need) (*Conn, error) {
	if len(b.Held()) > 0 {
		return b.take(server.lateSpare, need)
	}
	return b.take(server.spare, need)
}

func (b *Borrower) take(p *pool, need Need) (*Conn, error) {
	need.user = b.User
	c, err := p.take(b.ctx, need)
	if err != nil {
		return nil, err
	}
	c.borrower = b
	b.mu.Lock()
	b.held = append(b.held, c)
	b.mu.Unlock()
	return c, nil
}

// Return gives a connection back, after stopping anything it still runs.
func (b *Borrower) Return(c *Conn) {
	_ = c.Abandon() // put sees whatever it leaves broken
	if c.wrote {
		c.wrote = false
		b.replicas.noteWrite(c.Server)
	}
	if b.pinnedOn(c.Server) == c {
		c.park()
		return
	}
	b.mu.Lock()
	if i := slices.Index(b.held, c); i >= 0 {
		b.held = slices.Delete(b.held, i, i+1)
	}
	b.mu.Unlock()
	c.borrower, c.parked = nil, false
	c.pool.put(c)
}

// ReturnAll closes and gives back whatever is still held.
func (b *Borrower) ReturnAll() {
	b.pins = [holdKinds]pin{}
	for _, c := range b.Held() {
		c.Close()
		b.Return(c)
	}
}

// Held lists the connections that are borrowed now.
func (b *Borrower) Held() []*Conn {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.held)
}

// Interrupt stops the statements that were started with Send, and refuses new ones until Resume.
func (b *Borrower) Interrupt() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.interrupted.Store(true)
	b.cancel()
	b.killRunning()
}

// Insist repeats an Interrupt whose command is still running, since a KILL can overtake the
// statement that it is meant for.
func (b *Borrower) Insist() {
	if b.mu.TryLock() {
		defer b.mu.Unlock()
		if b.Interrupted() {
			b.killRunning()
		}
	}
}

func (b *Borrower) killRunning() {
	var kills sync.WaitGroup
	for _, c := range b.held {
		if c.killable.Load() {
			kills.Go(func() { c.Server.killQuery(c) })
		}
	}
	kills.Wait()
}

// Resume starts a new command.
func (b *Borrower) Resume() {
	if !b.Interrupted() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ctx, b.cancel = context.WithCancel(context.Background())
	b.interrupted.Store(false)
}

// awaitKills returns once no KILL is under way.
func (b *Borrower) awaitKills() {
	if b.Interrupted() {
		b.mu.Lock()
		defer b.mu.Unlock()
	}
}
