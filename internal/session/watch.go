package session

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// tick is how often sessions are looked at. Doing so from outside costs a command no timer.
const tick = 200 * time.Millisecond

// The servers' defaults for net_write_timeout and wait_timeout.
const (
	defaultWriteTimeout = time.Minute
	defaultWaitTimeout  = 8 * time.Hour
)

// activity is what other goroutines may know of a session.
type activity struct {
	conn atomic.Pointer[wire.Conn]
	// commands is odd while one runs.
	commands      atomic.Uint32
	inTransaction atomic.Bool
	// lockHolder is the connection with its named locks, or nil.
	lockHolder atomic.Pointer[backend.Conn]
	// writeTimeout and waitTimeout are in nanoseconds.
	writeTimeout, waitTimeout atomic.Int64

	// The watcher's own: what it saw last, and for how long.
	seenCommands, seenWrite uint32
	sameCommand, sameWrite  time.Duration
}

// Watch ends what clients have abandoned, until ctx ends.
func (h *Hub) Watch(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			idleTransaction := h.Snapshot().Config.IdleTransactionTimeout
			for _, s := range h.all() {
				s.inspect(idleTransaction)
			}
		}
	}
}

func (s *Session) inspect(idleTransaction time.Duration) {
	a := &s.activity
	conn := a.conn.Load()
	if conn == nil {
		return
	}
	commands, write := a.commands.Load(), conn.Writing()
	if a.sameCommand += tick; commands != a.seenCommands {
		a.seenCommands, a.sameCommand = commands, 0
	}
	s.process.publishAge(commands, a.sameCommand)
	if a.sameWrite += tick; write != a.seenWrite || write == 0 {
		a.seenWrite, a.sameWrite = write, 0
	}
	switch running := commands%2 == 1; {
	case a.sameCommand == 0:
	case running && s.Borrower.Interrupted() && a.sameWrite < time.Duration(a.writeTimeout.Load()):
		go s.Borrower.Insist()
	case running && (conn.Peer() == wire.PeerGone || a.sameWrite >= time.Duration(a.writeTimeout.Load())):
		go s.end()
	case running:
	case a.inTransaction.Load() && idleTransaction > 0 && a.sameCommand >= idleTransaction:
		s.hub.Log.Warn("ended an idle transaction", "connection", s.ConnectionID, "after", idleTransaction)
		go s.end()
	case a.sameCommand >= time.Duration(a.waitTimeout.Load()):
		go s.end()
	}
}

// end closes the session from any goroutine. Its own then rolls back and leaves.
func (s *Session) end() {
	if conn := s.activity.conn.Load(); conn != nil {
		_ = conn.Close()
	}
	s.Borrower.Interrupt()
}

// publishTimeouts follows the session's own variables.
func (s *Session) publishTimeouts() {
	seconds := func(variable string, standard time.Duration) int64 {
		if n, err := strconv.ParseInt(s.Settings.Get(variable), 10, 32); err == nil {
			return n * int64(time.Second)
		}
		return int64(standard)
	}
	s.activity.writeTimeout.Store(seconds("net_write_timeout", defaultWriteTimeout))
	s.activity.waitTimeout.Store(seconds("wait_timeout", defaultWaitTimeout))
}
