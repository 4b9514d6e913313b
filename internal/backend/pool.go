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

// A pool lends connections to one server. See nextWaiter for the order in which it serves.
type pool struct {
	server   *Server
	database string

	mu     sync.Mutex
	limits limits
	open   int // connections, and places held for those being opened
	lent   int // those of them that are not idle
	shares map[string]*share
	idle   []*Conn // most recently used last
	queue  []waiter
	closed bool

	used            usage
	waits, timeouts uint64
}

type waiter struct {
	turn  chan *Conn
	holds holding
	share *share
}

func (p *pool) currentLimits() limits {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limits
}

// setLimits serves those whom a higher limit admits. Under a lower one, connections close as they return or age.
func (p *pool) setLimits(limits limits) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits = limits
	for user, s := range p.shares {
		s.guaranteed = p.guarantee(user)
	}
	for len(p.queue) > 0 && p.lent < limits.open {
		i := p.nextWaiter()
		p.queue[i].turn <- p.lend(p.queue[i].share, len(p.idle)-1)
		p.queue = slices.Delete(p.queue, i, i+1)
	}
}

// take returns a connection that meets the need.
func (p *pool) take(ctx context.Context, need Need) (*Conn, error) {
	for {
		if err := p.server.refusal(p); err != nil {
			return nil, err
		}
		c, share, err := p.claim(ctx, need)
		if err != nil {
			return nil, err
		}
		if c != nil && (!c.canServe(need) || c.endedWhileIdle()) {
			c.quit()
			c = nil
		}
		reused := c != nil
		if !reused {
			if c, err = p.server.dial(ctx, p, need.Counts == FoundRows); err != nil {
				p.pass(nil, share)
				return nil, err
			}
		}
		c.share = share
		if c.hidesFrom(need.user) {
			err = c.Reset()
		}
		if err == nil {
			err = c.Meet(need)
		}
		if err == nil {
			return c, nil
		}
		// What its last user set, such as a tiny time limit, can make a connection fail here.
		if p.put(c); !reused || !c.Closed() {
			return nil, err
		}
	}
}

// endedWhileIdle looks at the socket unless the connection was in use just now and the heartbeat
// vouches for its server. There is nothing to read unless the server has closed it.
func (c *Conn) endedWhileIdle() bool {
	return c.Closed() || (c.idleFor > 0 || c.Server.health.has(failing)) && c.wire.Peer() != wire.PeerQuiet
}

// claim returns an idle connection, or nil and the right to open one.
func (p *pool) claim(ctx context.Context, need Need) (*Conn, *share, error) {
	p.mu.Lock()
	share := p.shareOf(need.user)
	if p.lent < p.limits.open || len(p.idle) > 0 && p.deprived(share) {
		i, usable := p.bestIdle(need)
		if !usable && p.open < p.limits.open {
			i = -1
		}
		c := p.lend(share, i)
		p.mu.Unlock()
		return c, share, nil
	}
	w := waiter{make(chan *Conn, 1), need.holds, share}
	p.queue = append(p.queue, w)
	p.waits++
	patience := p.limits.wait
	p.mu.Unlock()
	c, err := p.wait(ctx, w, patience)
	return c, share, err
}

// lend takes out an idle connection, or with -1 holds a place for a new one.
func (p *pool) lend(to *share, idle int) *Conn {
	p.lent++
	if to.lent++; idle < 0 {
		p.open++
		return nil
	}
	c := p.idle[idle]
	p.idle = slices.Delete(p.idle, idle, idle+1)
	return c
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

func (p *pool) wait(ctx context.Context, w waiter, patience time.Duration) (*Conn, error) {
	deadline := time.Now().Add(patience)
	timer := time.NewTimer(min(overdraftAfter, patience))
	defer timer.Stop()
	for {
		select {
		case c := <-w.turn:
			return c, nil
		case <-ctx.Done():
			return p.leave(w, wire.ErrInterrupted)
		case <-timer.C:
		}
		if c, served := p.overdraw(w); served {
			return c, nil
		}
		if err := p.server.refusal(p); err != nil {
			return p.leave(w, err)
		}
		left := time.Until(deadline)
		if left <= 0 {
			return p.leave(w, wire.Errorf(mysql.ER_CON_COUNT_ERROR,
				"Too many connections: none to server '%s' came free in %v; see maxOpenConns and poolWaitTimeout", p.server.Label(), patience))
		}
		timer.Reset(min(time.Second, left))
	}
}

func (p *pool) leave(w waiter, err error) (*Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.queue, w)
	if i < 0 { // its turn came meanwhile
		return <-w.turn, nil
	}
	if p.queue = slices.Delete(p.queue, i, i+1); wire.Code(err) == mysql.ER_CON_COUNT_ERROR {
		p.timeouts++
	}
	return nil, err
}

// put takes a connection back, and closes it unless it is known to be clean.
func (p *pool) put(c *Conn) {
	if c.tainted && c.clean() && c.Reset() != nil {
		c.Close()
	}
	if !c.clean() {
		c.Close()
		c.forgetStatements()
		p.suspectIdle()
		p.pass(nil, c.share)
		return
	}
	if !sameLogin(c.host, p.server.Host()) {
		c.quit()
		p.pass(nil, c.share)
		return
	}
	clear(c.requests)
	c.failures = nil
	c.wire.Trim()
	c.promotion.trim()
	c.idleFor = 0
	p.pass(c, c.share)
}

func (c *Conn) clean() bool {
	return !c.Closed() && !c.Pending() && c.preceding == 0 && !c.InTransaction() && (!c.manual || !c.unsure)
}

// suspectIdle has the idle connections checked before use, since what broke one may have broken all.
func (p *pool) suspectIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.idleFor = max(c.idleFor, 1)
	}
}

// pass hands a connection, or with nil its place, to the next waiter.
func (p *pool) pass(c *Conn, from *share) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent--
	if from.lent--; c != nil {
		p.used.add(usage{statements: c.uncounted, answered: 1})
		c.uncounted = 0
	}
	switch i := p.nextWaiter(); {
	case i >= 0:
		p.lent++
		p.queue[i].share.lent++
		p.queue[i].turn <- c
		p.queue = slices.Delete(p.queue, i, i+1)
	case c == nil:
		p.open--
	case p.closed || p.open > p.limits.open && !p.deprived(from):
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
		surplus := p.open-expired > p.limits.open && c.idleFor > 1
		if i == expired && (surplus || len(p.idle)-i > p.limits.idle && time.Duration(c.idleFor)*time.Second > p.limits.idleTime) {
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

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

func (p *pool) closeIdle() {
	p.mu.Lock()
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
	if !c.Closed() && c.wire.Peer() == wire.PeerQuiet && c.write(mysql.COM_QUIT, nil) == nil {
		_ = c.flush()
	}
	c.Close()
	c.forgetStatements()
}
