package backend

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

type limits struct {
	open, idle     int
	idleTime, wait time.Duration
}

// A pool lends connections to one server. Waiters are served in order.
type pool struct {
	server   *Server
	database string
	limits   limits

	mu     sync.Mutex
	open   int     // connections, and places held for those being opened
	idle   []*Conn // most recently used last
	queue  []waiter
	closed bool
}

type waiter struct {
	turn  chan *Conn
	holds holding
}

func newPool(server *Server, database string, limits limits) *pool {
	return &pool{server: server, database: database, limits: limits}
}

// take returns a connection that meets the need.
func (p *pool) take(ctx context.Context, need Need) (*Conn, error) {
	for {
		c, err := p.claim(ctx, need)
		if err != nil {
			return nil, err
		}
		// An idle connection has nothing to read unless the server has closed it.
		if c != nil && (!c.canServe(need) || c.idleFor > 0 && c.wire.Peer() != wire.PeerQuiet) {
			c.quit()
			c = nil
		}
		reused := c != nil
		if !reused {
			if c, err = p.server.dial(ctx, p, need.Counts == FoundRows); err != nil {
				p.pass(nil)
				return nil, err
			}
		}
		if err = c.Meet(need); err == nil {
			return c, nil
		}
		if p.put(c); !reused || wire.Code(err) != mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE {
			return nil, err
		}
	}
}

// claim returns an idle connection, or nil and the right to open one.
func (p *pool) claim(ctx context.Context, need Need) (*Conn, error) {
	p.mu.Lock()
	i, usable := p.bestIdle(need)
	switch full := p.open >= p.limits.open; {
	case usable || full && i >= 0:
		c := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		p.mu.Unlock()
		return c, nil
	case !full:
		p.open++
		p.mu.Unlock()
		return nil, nil
	}
	w := waiter{make(chan *Conn, 1), need.holds}
	place := len(p.queue)
	for w.holds != holdsNothing && place > 0 && p.queue[place-1].holds == holdsNothing {
		place--
	}
	p.queue = slices.Insert(p.queue, place, w)
	p.mu.Unlock()
	if w.holds == holdsLater {
		if c, served := p.waitOrOverdraw(ctx, w); served {
			return c, nil
		}
	}
	return p.wait(ctx, w)
}

// bestIdle prefers the latest connection that needs no change, then the oldest that can be changed,
// so that sessions of two kinds settle on different connections.
func (p *pool) bestIdle(need Need) (index int, usable bool) {
	index = min(0, len(p.idle)-1)
	for i, c := range slices.Backward(p.idle) {
		if c.canServe(need) {
			if index, usable = i, true; c.satisfies(need) {
				break
			}
		}
	}
	return index, usable
}

func (p *pool) wait(ctx context.Context, w waiter) (*Conn, error) {
	timer := time.NewTimer(p.limits.wait)
	defer timer.Stop()
	err := wire.ErrInterrupted
	select {
	case c := <-w.turn:
		return c, nil
	case <-ctx.Done():
	case <-timer.C:
		err = wire.Errorf(mysql.ER_CON_COUNT_ERROR,
			"Too many connections: none to server '%s' came free in %v; see maxOpenConns and poolWaitTimeout", p.server.Name, p.limits.wait)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.queue, w)
	if i < 0 { // its turn came meanwhile
		return <-w.turn, nil
	}
	p.queue = slices.Delete(p.queue, i, i+1)
	return nil, err
}

// put takes a connection back, and closes it unless it is known to be clean.
func (p *pool) put(c *Conn) {
	if c.Closed() || c.Pending() || c.preceding > 0 || c.InTransaction() || c.manual && c.unsure {
		c.Close()
		c.forgetStatements()
		p.suspectIdle()
		p.pass(nil)
		return
	}
	clear(c.requests)
	c.failures = nil
	c.wire.Trim()
	c.idleFor = 0
	p.pass(c)
}

// suspectIdle has the idle connections checked before use, since what broke one may have broken all.
func (p *pool) suspectIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.idleFor = max(c.idleFor, 1)
	}
}

// pass hands a connection, or with nil its place, to the first waiter.
func (p *pool) pass(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	overdrawn := p.open > p.limits.open
	switch {
	case len(p.queue) > 0 && (!overdrawn || p.queue[0].holds == holdsLater):
		p.queue[0].turn <- c
		p.queue = p.queue[1:]
	case c == nil:
		p.open--
	case p.closed || overdrawn:
		p.open--
		go c.quit()
	default:
		p.idle = append(p.idle, c)
	}
}

// age runs once a second, and closes the connections beyond the idle limit that have waited long enough.
func (p *pool) age() {
	p.mu.Lock()
	expired := 0
	for i, c := range p.idle {
		c.idleFor++
		if i == expired && len(p.idle)-i > p.limits.idle && time.Duration(c.idleFor)*time.Second > p.limits.idleTime {
			expired++
		}
	}
	p.dropIdle(expired)
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.dropIdle(len(p.idle))
}

// dropIdle closes the n oldest connections, after releasing the lock that the caller took.
func (p *pool) dropIdle(n int) {
	dropped := slices.Clone(p.idle[:n])
	p.idle, p.open = slices.Delete(p.idle, 0, n), p.open-n
	p.mu.Unlock()
	for _, c := range dropped {
		c.quit()
	}
}

// quit says goodbye, so that the server does not log an aborted connection.
func (c *Conn) quit() {
	if c.wire.Peer() == wire.PeerQuiet && c.write(mysql.COM_QUIT, nil) == nil {
		_ = c.flush()
	}
	c.Close()
	c.forgetStatements()
}
