package session

import (
	"context"
	"time"
)

const (
	drainPoll = 10 * time.Millisecond
	// drainGrace is how long a session that was told to end may wait for a server.
	drainGrace = 2 * time.Second
)

// Draining reports whether the hub has begun to stop.
func (h *Hub) Draining() bool { return h.draining.Load() }

// Drain ends each session once it is between transactions, and all that are left when ctx ends.
// It returns when none is left.
func (h *Hub) Drain(ctx context.Context) {
	h.draining.Store(true)
	h.untilEmpty(ctx, (*Session).endIfIdle)
	for _, s := range h.all() {
		go s.end()
	}
	grace, cancel := context.WithTimeout(context.Background(), drainGrace)
	defer cancel()
	h.untilEmpty(grace, (*Session).endIfIdle)
	h.untilEmpty(context.Background(), func(s *Session) {
		s.endIfIdle()
		s.dropServers()
	})
}

func (h *Hub) untilEmpty(ctx context.Context, urge func(*Session)) {
	for sessions := h.all(); len(sessions) > 0 && ctx.Err() == nil; sessions = h.all() {
		for _, s := range sessions {
			urge(s)
		}
		time.Sleep(drainPoll)
	}
}

// endIfIdle takes the session's turn first, so that a command that is just arriving is not run.
func (s *Session) endIfIdle() {
	a := &s.activity
	commands, conn := a.commands.Load(), a.conn.Load()
	if conn != nil && commands%2 == 0 && !a.inTransaction.Load() && a.commands.CompareAndSwap(commands, commands+1) {
		_ = conn.Close()
	}
}

// dropServers closes the session's connections under it.
func (s *Session) dropServers() {
	for _, held := range s.Borrower.Held() {
		held.Close()
	}
}
