package backend

import (
	"slices"
	"time"
)

// Some waiters may exceed a pool's limit after a moment, because those who fill it may never move:
// borrowers that go against Server.Order and wait for each other, and a user whose share is taken.
const (
	overdraft      = 4
	overdraftAfter = 100 * time.Millisecond
	// guaranteedPart of a pool, and at least one connection, is the share that each user can always get.
	guaranteedPart = 4
)

// A share is what one user has of a pool. The pool's lock guards it.
type share struct {
	lent       int
	guaranteed int
}

func (p *pool) shareOf(user string) *share {
	s := p.shares[user]
	if s == nil {
		s = &share{guaranteed: p.guarantee(user)}
		p.shares[user] = s
	}
	return s
}

// guarantee is nothing for the hub's own work, which has no user.
func (p *pool) guarantee(user string) int {
	if user == "" {
		return 0
	}
	return max(1, p.limits.open/guaranteedPart)
}

// deprived reports whether a user lacks its guaranteed share. All such users together exceed the
// limit by one share, and by one connection each.
func (p *pool) deprived(s *share) bool {
	return s.lent < s.guaranteed && (s.lent == 0 || p.lent < p.limits.open+s.guaranteed)
}

// nextWaiter is the place in the queue of whom to serve, or -1. Those who hold other connections go
// first, then the user who has least of the pool, then the earliest.
func (p *pool) nextWaiter() int {
	best := -1
	for i, w := range p.queue {
		if p.lent >= p.limits.open && w.holds != holdsLater && !p.deprived(w.share) {
			continue
		}
		if best < 0 || w.precedes(p.queue[best]) {
			best = i
		}
	}
	return best
}

func (w waiter) precedes(earlier waiter) bool {
	if holds := w.holds != holdsNothing; holds != (earlier.holds != holdsNothing) {
		return holds
	}
	return w.share.lent < earlier.share.lent
}

// overdraw serves a queued waiter as claim does, or leaves it in the queue.
func (p *pool) overdraw(w waiter) (c *Conn, served bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.queue, w)
	if i < 0 || !p.deprived(w.share) && (w.holds != holdsLater || p.lent >= p.limits.open+overdraft) {
		return nil, false
	}
	p.queue = slices.Delete(p.queue, i, i+1)
	return p.lend(w.share, len(p.idle)-1), true
}
