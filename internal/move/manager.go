package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"myhub/internal/backend"
	"myhub/internal/session"
)

const (
	scanTime    = 2 * time.Second
	scanTimeout = 5 * time.Second

	firstBackoff, lastBackoff = 250 * time.Millisecond, 10 * time.Second
)

// A Manager runs the moves that no other hub does. It outlives reloads.
type Manager struct {
	current func() *session.Snapshot
	log     *slog.Logger
	drivers map[string]Driver
	wake    chan struct{}
	// records has every move, by name.
	records atomic.Pointer[[]*record]

	mu sync.Mutex
	// scanned is when the reading of each host's records began, so that no slow one replaces a later one.
	scanned map[string]time.Time
}

// NewManager touches no server. Current gives the configuration in force.
func NewManager(current func() *session.Snapshot, log *slog.Logger) *Manager {
	m := &Manager{current: current, log: log, drivers: map[string]Driver{}, wake: make(chan struct{}, 1), scanned: map[string]time.Time{}}
	m.records.Store(new([]*record))
	m.Register(importKind, importer{})
	return m
}

// Register adds a kind of move. Call it before Serve.
func (m *Manager) Register(kind string, driver Driver) { m.drivers[kind] = driver }

// Statuses lists the moves of all hubs, as last read.
func (m *Manager) Statuses() (statuses []Status) {
	for _, r := range *m.records.Load() {
		statuses = append(statuses, r.Status)
	}
	return statuses
}

// Refresh reads the records of the servers that answer within a second. Call it before clients are accepted.
func (m *Manager) Refresh(ctx context.Context) { m.scan(ctx, time.Second) }

// scan keeps what it knew of the servers that fail, and returns their errors.
func (m *Manager) scan(ctx context.Context, timeout time.Duration) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	nodes := map[*backend.Server][]*backend.Node{}
	hosts := map[string]bool{}
	for _, node := range m.current().Engine.Cluster.Nodes {
		nodes[node.Server], hosts[node.Server.Name] = append(nodes[node.Server], node), true
	}
	failures := map[string]error{}
	var scans sync.WaitGroup
	for server, homes := range nodes {
		scans.Go(func() {
			began := time.Now()
			found, err := scanServer(ctx, server, homes)
			m.mu.Lock()
			defer m.mu.Unlock()
			if err != nil {
				failures[server.Name] = err
			} else if began.After(m.scanned[server.Name]) {
				m.scanned[server.Name] = began
				m.replace(ctx, found, func(r *record) bool { return r.home.Server.Name == server.Name || !hosts[r.home.Server.Name] })
			}
		})
	}
	scans.Wait()
	return failures
}

func scanServer(ctx context.Context, server *backend.Server, nodes []*backend.Node) (found []*record, err error) {
	err = server.Control(ctx, func(conn *backend.Conn) error {
		result, err := conn.Query("SELECT table_schema FROM information_schema.tables WHERE table_name = '" + movesTable + "'")
		if err != nil {
			return err
		}
		unread := map[string]bool{}
		for _, row := range result.Rows {
			unread[foldName(server.Info(), string(row[0]))] = true
		}
		for _, node := range nodes {
			if database := foldName(server.Info(), node.Database); unread[database] {
				delete(unread, database)
				records, err := readRecords(conn, node, "")
				if found = append(found, records...); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return found, err
}

func foldName(info *backend.Info, name string) string {
	if info != nil && info.FoldsNames {
		return strings.ToLower(name)
	}
	return name
}

// replace publishes the records that were found in place of the outdated ones.
func (m *Manager) replace(ctx context.Context, found []*record, outdated func(*record) bool) {
	for _, old := range *m.records.Load() {
		switch {
		case !outdated(old):
			found = append(found, old)
		case old.Kind == importKind && !slices.ContainsFunc(found, func(r *record) bool { return r.token == old.token }):
			// Clients may write from now on, and their ids must follow the imported ones.
			if err := m.current().Engine.IDs.Restart(context.WithoutCancel(ctx), old.Schema, old.Table); err != nil {
				found = append(found, old)
			}
		}
	}
	slices.SortFunc(found, func(a, b *record) int { return strings.Compare(a.name(), b.name()) })
	m.records.Store(&found)
}

// Find reads the table's move from the servers. It returns nil if there is none.
func (m *Manager) Find(ctx context.Context, schema, table string) (*Status, error) {
	r, err := m.find(ctx, schema, table)
	if r == nil {
		return nil, err
	}
	return &r.Status, nil
}

func (m *Manager) find(ctx context.Context, schema, table string) (*record, error) {
	failures := m.scan(ctx, scanTimeout)
	for _, r := range *m.records.Load() {
		if r.Schema == schema && r.Table == table {
			if err := failures[r.home.Server.Name]; err != nil {
				return nil, err
			}
			return r, nil
		}
	}
	if s := m.current().Engine.Catalog.Schema(schema); s != nil {
		for _, node := range s.Nodes {
			if err := failures[node.Server.Name]; err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// Serve blocks until ctx ends and the moves that this hub ran have let go.
func (m *Manager) Serve(ctx context.Context) {
	var runs sync.WaitGroup
	defer runs.Wait()
	running := map[string]context.Context{}
	for ctx.Err() == nil {
		m.scan(ctx, scanTimeout)
		maps.DeleteFunc(running, func(_ string, run context.Context) bool { return run.Err() != nil })
		for _, r := range *m.records.Load() {
			if r.free && !r.stopped && r.refusal == nil && m.drivers[r.Kind] != nil && running[r.token] == nil {
				run, done := context.WithCancel(ctx)
				running[r.token] = run
				runs.Go(func() {
					defer done()
					m.tend(run, *r)
				})
			}
		}
		select {
		case <-ctx.Done():
		case <-m.wake:
		case <-time.After(scanTime):
		}
	}
}

// nudge has Serve look at the records now.
func (m *Manager) nudge() { signal(m.wake) }

// tend works on a move until it ends, pauses or is taken over.
func (m *Manager) tend(ctx context.Context, r record) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		began := time.Now()
		err := m.attempt(ctx, &r)
		_, paused := errors.AsType[*pause](err)
		switch {
		case ctx.Err() != nil || errors.Is(err, errTaken):
			return
		case err == nil || errors.Is(err, ErrDone):
			m.scan(ctx, scanTimeout)
			return
		case paused:
			m.log.Error("a move is paused", "table", r.name(), "kind", r.Kind, "cause", err)
			return
		case errors.Is(err, errRestart):
			backoff = firstBackoff / 2
			continue
		case time.Since(began) > lastBackoff:
			backoff = firstBackoff
		}
		m.log.Warn("a move was interrupted, and will be retried", "table", r.name(), "kind", r.Kind, "cause", err, "wait", backoff)
		if nap(ctx, backoff) != nil {
			return
		}
	}
}

func (m *Manager) attempt(ctx context.Context, r *record) error {
	if m.rehome(r) != nil {
		return errTaken
	}
	ctx, cancel := context.WithCancel(ctx) // a context keeps its connections in memory until it ends
	defer cancel()
	t, err := acquire(ctx, r, false)
	if err != nil {
		return err
	}
	defer t.release()
	if t.stopped {
		return errTaken
	}
	if err := m.work(ctx, t, m.drivers[r.Kind].Drive); err != nil && !errors.Is(err, ErrDone) {
		return err
	}
	return t.end()
}

// rehome looks the record's node up in the configuration in force.
func (m *Manager) rehome(r *record) error {
	cluster := m.current().Engine.Cluster
	i := slices.IndexFunc(cluster.Nodes, func(n *backend.Node) bool {
		return n.Database == r.home.Database && n.Server.Name == r.home.Server.Name
	})
	home := cluster.Node(r.home.Name)
	if i >= 0 {
		home = cluster.Nodes[i]
	}
	if r.home = cmp.Or(home, r.home); home == nil {
		return fmt.Errorf("node database %q, which records the move of %s, is no longer configured", r.home.Name, r.name())
	}
	return nil
}
