// Package quota shares an amount of memory among clients, so that all together stay under it.
package quota

import (
	"context"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// A Pool is the memory for one purpose. No user gets more than three quarters of it.
type Pool struct {
	purpose  string
	size     int
	patience time.Duration

	mu     sync.Mutex
	used   int
	byUser map[string]int
	// freed is closed when memory comes back. It is nil while nobody waits.
	freed chan struct{}
}

// NewPool returns one for whose memory a client waits as long as patience.
func NewPool(purpose string, size int, patience time.Duration) *Pool {
	return &Pool{purpose: purpose, size: size, patience: patience, byUser: map[string]int{}}
}

func (p *Pool) userShare() int { return p.size / 4 * 3 }

// add returns nil if the bytes were granted, and otherwise what to wait for.
func (p *Pool) add(user string, bytes int) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if bytes > 0 && (p.used+bytes > p.size || p.byUser[user]+bytes > p.userShare()) {
		if p.freed == nil {
			p.freed = make(chan struct{})
		}
		return p.freed
	}
	p.used += bytes
	if p.byUser[user] += bytes; p.byUser[user] == 0 {
		delete(p.byUser, user)
	}
	if bytes < 0 && p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
	return nil
}

// A Share is what one client holds of a pool. It belongs to one goroutine.
type Share struct {
	Pool *Pool
	User string
	held int
}

// Held is in bytes.
func (s *Share) Held() int { return s.held }

// Try adds to the share if there is room now.
func (s *Share) Try(bytes int) bool {
	granted := s.Pool.add(s.User, bytes) == nil
	if granted {
		s.held += bytes
	}
	return granted
}

// Raise brings the share up to the given size, or to all that a user may have, if there is room now.
func (s *Share) Raise(bytes int) bool {
	bytes = min(bytes, s.Pool.userShare())
	return bytes <= s.held || s.Try(bytes-s.held)
}

// Await is Raise that waits for room. It holds nothing meanwhile, so that no two clients wait for each other.
func (s *Share) Await(ctx context.Context, bytes int) error {
	if s.Raise(bytes) {
		return nil
	}
	s.Keep(0)
	bytes = min(bytes, s.Pool.userShare())
	for expired := time.After(s.Pool.patience); ; {
		freed := s.Pool.add(s.User, bytes)
		if freed == nil {
			s.held = bytes
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return wire.ErrInterrupted
		case <-expired:
			return wire.Errorf(mysql.ER_OUT_OF_RESOURCES, "The hub's %d MB for %s stayed in use for %v; try again, or divide the statement",
				s.Pool.size>>20, s.Pool.purpose, s.Pool.patience)
		}
	}
}

// Keep gives back all that is beyond the given size. That costs nothing if there is none.
func (s *Share) Keep(bytes int) {
	if s.held > bytes {
		s.Pool.add(s.User, bytes-s.held)
		s.held = bytes
	}
}
