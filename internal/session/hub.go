// Package session holds a client's state and carries out its commands.
package session

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"myhub/internal/logs"
	"myhub/internal/meter"
	"myhub/internal/wire"
)

// A Hub is the sessions of one process.
type Hub struct {
	Log   *slog.Logger
	Logs  *logs.Logs
	Meter *meter.Meter
	// Importing, unless nil, tells which tables clients must not write to.
	Importing func(schema, table string) bool

	snapshot   atomic.Pointer[Snapshot]
	draining   atomic.Bool
	started    time.Time
	tableLocks tableLocks
	globals    globalSettings
	// replacing orders the replacements of the snapshot.
	replacing *semaphore.Weighted

	mu       sync.Mutex
	sessions map[uint32]*Session
	perUser  map[string]int
	rates    map[string]*rate.Limiter
}

// NewHub returns one without sessions. Run Watch beside them.
func NewHub(snapshot *Snapshot, files *logs.Logs) *Hub {
	h := &Hub{
		Log: files.Errors, Logs: files, Meter: new(meter.Meter), started: time.Now(), replacing: semaphore.NewWeighted(1),
		sessions: map[uint32]*Session{}, perUser: map[string]int{}, rates: map[string]*rate.Limiter{},
	}
	h.snapshot.Store(snapshot)
	return h
}

// Started is when the hub was made.
func (h *Hub) Started() time.Time { return h.started }

func (h *Hub) add(s *Session) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining.Load() {
		return wire.Errorf(mysql.ER_SERVER_SHUTDOWN, "Server shutdown in progress")
	}
	if most := s.account.MaxConnections; most > 0 && h.perUser[s.User] >= most {
		return wire.Errorf(mysql.ER_USER_LIMIT_REACHED, "User '%s' has exceeded the 'max_user_connections' resource (current value: %d)", s.User, most)
	}
	h.sessions[s.ConnectionID] = s
	h.perUser[s.User]++
	return nil
}

func (h *Hub) remove(s *Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions[s.ConnectionID] != s {
		return
	}
	delete(h.sessions, s.ConnectionID)
	if h.perUser[s.User]--; h.perUser[s.User] == 0 {
		delete(h.perUser, s.User)
	}
}

func (h *Hub) find(id uint32) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[id]
}

func (h *Hub) all() []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	sessions := make([]*Session, 0, len(h.sessions))
	for _, s := range h.sessions {
		sessions = append(sessions, s)
	}
	return sessions
}
