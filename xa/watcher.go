package xa

import (
	"context"
	"slices"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
)

const (
	// watchInterval leaves MariaDB the 100 ms without a reader that it needs to refresh its lock
	// waits. Rounds keep to the wall clock, so that several hubs leave the same gap.
	watchInterval = 250 * time.Millisecond
	// confirmations is how many rounds must choose the same victim. The servers are not read at one
	// instant, and a notice can be a round old, so one round can show a cycle that never was.
	confirmations = 3
)

// The watcher ends deadlocks that no single server can see, and posts this hub's notices.
// It asks the servers nothing while no transaction that spans them is waiting.
type watcher struct {
	*Coordinator
	statements map[txID]uint64 // at the last round
	chosen     map[txID]int    // in how many rounds in a row
	posted     map[string]bool // the servers that have a notice
}

func (w *watcher) run(ctx context.Context) {
	for clock.Sleep(ctx, time.Until(time.Now().Truncate(watchInterval).Add(watchInterval))) {
		w.gate.cool()
		w.watch(ctx)
	}
}

func (w *watcher) watch(ctx context.Context) {
	waiting, committing := w.slowTransactions()
	if len(waiting)+len(committing)+len(w.posted) == 0 {
		w.chosen = nil
		return
	}
	nodes := slices.DeleteFunc(slices.Clone(w.topology.Load().servers), func(n *backend.Node) bool { return w.doubts.isDown(n.Server.Name) })
	var waits []wait
	if len(waiting) > 0 {
		waits = w.readWaits(ctx, nodes)
	}
	waiting = slices.DeleteFunc(waiting, func(a activity) bool {
		return !slices.ContainsFunc(waits, func(w wait) bool { return slices.Contains(a.connections, w.waiter) })
	})
	owners := w.exchangeNotices(ctx, nodes, slices.Concat(waiting, committing))
	victims := newWaitGraph(waits, owners).victims()
	chosen := map[txID]int{}
	for _, a := range waiting {
		if !slices.Contains(victims, a.tx.id) {
			continue
		}
		if chosen[a.tx.id] = w.chosen[a.tx.id] + 1; chosen[a.tx.id] >= confirmations && a.tx.sacrifice(a.statement) {
			w.log.Warn("ended a deadlock across servers")
		}
	}
	w.chosen = chosen
}

// slowTransactions are those that have been in one statement, or in their commit, for a whole round.
func (w *watcher) slowTransactions() (waiting, committing []activity) {
	statements := map[txID]uint64{}
	for _, t := range w.spanning.all() {
		a := t.observe()
		switch statements[t.id] = a.statement; {
		case !a.closing.IsZero() && time.Since(a.closing) > watchInterval:
			committing = append(committing, a)
		case a.statement != 0 && a.statement == w.statements[t.id]:
			waiting = append(waiting, a)
		}
	}
	w.statements = statements
	return waiting, committing
}

func (w *watcher) readWaits(ctx context.Context, nodes []*backend.Node) []wait {
	found := make([][]wait, len(nodes))
	onEach(ctx, nodes, func(ctx context.Context, i int, node *backend.Node) {
		var err error
		if found[i], err = lockWaits(ctx, node.Server); isDenied(err) {
			w.warnOnce(node.Server, atRisk+cannotSeeWaits)
		}
	})
	return slices.Concat(found...)
}

// exchangeNotices posts this hub's slow transactions, and returns those of all hubs by connection.
func (w *watcher) exchangeNotices(ctx context.Context, nodes []*backend.Node, slow []activity) map[connection]txID {
	own, posted, owners := map[string]notices{}, map[string]bool{}, map[connection]txID{}
	for _, a := range slow {
		for _, conn := range a.connections {
			if own[conn.server] == nil {
				own[conn.server], posted[conn.server] = notices{}, true
			}
			own[conn.server][conn.id] = a.tx.id
		}
	}
	others := make([]notices, len(nodes))
	onEach(ctx, nodes, func(ctx context.Context, i int, node *backend.Node) {
		// Without notices, this hub's own deadlocks are still found.
		if len(slow) > 0 {
			others[i], _ = w.readNotices(ctx, node)
		}
		if name := node.Server.Name; posted[name] || w.posted[name] {
			ctx, cancel := context.WithTimeout(ctx, watchInterval*2)
			defer cancel()
			_ = w.postNotices(ctx, node, own[name])
		}
	})
	w.posted = posted
	for i, node := range nodes {
		for _, source := range []notices{others[i], own[node.Server.Name]} {
			for id, tx := range source {
				owners[connection{node.Server.Name, id}] = tx
			}
		}
	}
	return owners
}
