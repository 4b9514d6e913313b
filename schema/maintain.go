package schema

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/wire"
)

const (
	// Each round costs a server a bounded amount. With more to watch, each thing's turn comes less often.
	definitionsPerRound = 200
	viewsPerRound       = 20
	nodesPerRound       = 8
	tablesPerRound      = 1024 // no further node is listed once this many tables have been

	// roundsPerRetry spaces out the attempts on a server that is down; ten times as many lie
	// between the passes for tables that are unfinished for another reason.
	roundsPerRetry = 3
)

var roundInterval = 2 * time.Second

// Maintain blocks until ctx ends. It provisions the nodes that were down, and follows what other
// hubs and operators do on the servers.
func (c *Catalog) Maintain(ctx context.Context) {
	var loops sync.WaitGroup
	for _, s := range c.servers {
		w := &watcher{Catalog: c, server: s}
		loops.Go(func() { every(ctx, roundInterval, w.round) })
	}
	loops.Go(func() { c.keepRetention(ctx) })
	loops.Go(func() { c.keepMeasuring(ctx) })
	every(ctx, 10*roundsPerRetry*roundInterval, func(ctx context.Context) {
		c.resume(ctx, func() bool { return slices.ContainsFunc(c.tables, (*Table).awaitsRetry) })
	})
	loops.Wait()
}

// awaitsRetry leaves out tables that wait for a node, since its return starts a pass.
func (t *Table) awaitsRetry() bool {
	return !t.settled.Load() && !slices.ContainsFunc(t.Parts, func(p Part) bool { return !t.Schema.catalog.nodes[p.Node].ready() })
}

func every(ctx context.Context, interval time.Duration, work func(context.Context)) {
	for clock.Sleep(ctx, interval) {
		work(ctx)
	}
}

// A watcher looks after one server, so that one that hangs delays no other.
type watcher struct {
	*Catalog
	server   *server
	rounds   int
	nextNode int
	// due are the definitions still to be checked before all are gathered again.
	due []watched
}

// A watched is a definition that has been handed out.
type watched struct {
	quoted string
	// reading is where it came from; that is another table if its own has become unreachable.
	reading *reading
	// update takes a newer reading, or nil if the table cannot be read any more.
	update func(*reading)
}

func (w *watcher) round(ctx context.Context) {
	w.rounds++
	retry := w.rounds%roundsPerRetry == 0
	if w.server.silent.Load() && !retry {
		return
	}
	for _, n := range w.server.nodes {
		if retry && isUnreachable(w.Ready(ctx, n.Node)) {
			return
		}
	}
	if w.checkNodes(ctx); w.server.silent.Load() {
		return
	}
	if w.checkDefinitions(ctx); retry && slices.ContainsFunc(w.server.nodes, func(n *node) bool { return n.owesPass.Load() }) {
		w.resume(ctx, func() bool { return true })
	}
}

func (w *watcher) checkNodes(ctx context.Context) {
	if !w.provisioning.TryRLock() { // a pass is looking at them
		return
	}
	defer w.provisioning.RUnlock()
	if w.successor() != nil {
		return
	}
	nodes, listed := w.server.nodes, 0
	for range min(nodesPerRound, len(nodes)) {
		s := &site{node: nodes[w.nextNode%len(nodes)]}
		if w.nextNode++; !s.ready() {
			continue
		}
		err := w.server.read(ctx, func(conn *backend.Conn) error {
			records, err := readRecords(conn, s.node, "here")
			if s.keep(records); err != nil {
				return err
			}
			if err := s.readTables(conn); err != nil || !s.exists {
				return err
			}
			if err := w.readState(conn, s); err != nil {
				return err
			}
			return s.confirmLosses(conn)
		})
		if isRefusal(err) || err == nil && !s.exists {
			w.withdraw(s.node)
		}
		if err != nil {
			return
		}
		w.follow(s)
		if listed += len(s.tables); listed >= tablesPerRound {
			return
		}
	}
}

// confirmLosses asks for the tables that have newly left the list, which one does for a moment
// at the end of an ALTER.
func (s *site) confirmLosses(conn *backend.Conn) error {
	for _, p := range s.parts {
		if part := p.table.Parts[p.part]; !s.holds(part.Name) && p.table.Missing(p.part) == nil {
			_, err := conn.Query(showCreate(part.Quoted))
			if err != nil && !isAbsent(err) {
				return err
			}
			s.tables[s.server.fold(part.Name)] = err == nil
		}
	}
	return nil
}

// withdraw makes a node unready, so that the next use of it starts a pass.
func (c *Catalog) withdraw(n *node) {
	n.recorded.Store(nil)
	for _, p := range n.parts {
		p.table.settled.Store(false)
	}
	c.changed()
}

// follow takes in what has happened to a node's tables since it was provisioned.
func (c *Catalog) follow(s *site) {
	if s.exists {
		c.hide(s.node, s.own)
	}
	byName := map[string][]record{}
	for _, r := range s.own {
		byName[r.name] = append(byName[r.name], r)
	}
	for _, p := range s.parts {
		t, name := p.table, p.table.Parts[p.part].Name
		mine := t.record(p.part, "")
		agrees := func(r record) bool { return !r.retired && r.admits(mine) }
		switch records := byName[name]; {
		case t.behind(), !s.holds(name) && t.history().Move != nil: // it has gone on purpose, or for a moment
		case !s.holds(name):
			if t.Missing(p.part) == nil {
				t.setFault(p.part, t.goneFault(p.part))
			}
		case t.settled.Load() && len(records) > 0 && !slices.ContainsFunc(records, agrees):
			t.setFault(p.part, t.partFault(p.part, "has been given another layout by another hub; reload this one"))
		default:
			t.setFault(p.part, nil)
		}
	}
}

func (w *watcher) gather() (all []watched) {
	for _, t := range w.tables {
		a, part := t.answer.Load(), t.watchedPart()
		if a != nil && part < 0 && t.isWhollyMissing() {
			t.forget()
		} else if a != nil && a.reading != nil && part >= 0 && t.node(part).server == w.server {
			all = append(all, watched{quoted: t.Parts[part].Quoted, reading: a.reading, update: func(fresh *reading) {
				if fresh != nil {
					t.publish(fresh)
				}
			}})
		}
	}
	for _, n := range w.server.nodes {
		for _, s := range n.homeOf {
			all = append(all, s.watched()...)
		}
	}
	return all
}

func (s *Schema) watched() (all []watched) {
	s.mu.Lock()
	cached := maps.Clone(s.unsharded)
	s.mu.Unlock()
	for name, r := range cached {
		all = append(all, watched{quoted: r.quoted, reading: r, update: func(fresh *reading) {
			if fresh == nil || fresh.digest != r.digest || !fresh.definition.sameAs(r.definition) {
				s.forget(name)
			}
		}})
	}
	return all
}

func (w *watcher) checkDefinitions(ctx context.Context) {
	if len(w.due) == 0 {
		w.due = w.gather()
	}
	count, views := 0, 0
	for ; count < min(definitionsPerRound, len(w.due)) && views < viewsPerRound; count++ {
		if w.due[count].reading.definition.View {
			views++
		}
	}
	batch := w.due[:count]
	if w.due = w.due[count:]; count == 0 {
		return
	}
	for _, suspect := range w.suspects(ctx, batch) {
		fresh, err := w.server.readTable(ctx, suspect.quoted)
		if isPassing(err) {
			return
		} else if err != nil {
			fresh = nil
		}
		suspect.update(fresh)
	}
}

// suspects finds, in one round trip, the definitions that may have changed. A view always may,
// because its text stays when its tables change.
func (w *watcher) suspects(ctx context.Context, batch []watched) (suspects []watched) {
	statements := make([]string, len(batch))
	for i, item := range batch {
		statements[i] = showCreate(item.quoted)
	}
	_ = w.server.read(ctx, func(conn *backend.Conn) error { // a failure marks the server as silent
		if err := conn.Post(statements...); err != nil {
			return err
		}
		for _, item := range batch {
			created, err := creationFrom(conn.Result(wire.Text))
			if conn.Closed() {
				return err
			}
			if err != nil || created.view || created.digest() != item.reading.digest {
				suspects = append(suspects, item)
			}
		}
		return nil
	})
	return suspects
}
