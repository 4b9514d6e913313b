package xa

import (
	"context"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	// MariaDB gives the id 0 to all transactions that have only shared locks, so any of those that
	// has locked a row is taken for the blocker.
	mariaDBLockWaits = `SELECT r.trx_mysql_thread_id, b.trx_mysql_thread_id FROM information_schema.innodb_lock_waits w
		JOIN information_schema.innodb_trx r ON r.trx_id = w.requesting_trx_id AND r.trx_requested_lock_id = w.requested_lock_id
		JOIN information_schema.innodb_trx b ON b.trx_id = w.blocking_trx_id AND (b.trx_id <> 0 OR b.trx_rows_locked > 0)`
	mySQLLockWaits = `SELECT r.processlist_id, b.processlist_id FROM performance_schema.data_lock_waits w
		JOIN performance_schema.threads r ON r.thread_id = w.requesting_thread_id
		JOIN performance_schema.threads b ON b.thread_id = w.blocking_thread_id`
)

// A wait is for a row lock.
type wait struct{ waiter, blocker connection }

func lockWaits(ctx context.Context, server *backend.Server) (waits []wait, err error) {
	err = server.Control(ctx, func(conn *backend.Conn) error {
		sql := mySQLLockWaits
		if server.Info().MariaDB {
			sql = mariaDBLockWaits
		}
		result, err := conn.Query(sql)
		if err != nil {
			return err
		}
		for _, row := range result.Rows {
			waits = append(waits, wait{connection{server.Name, wire.Number[uint32](row[0])}, connection{server.Name, wire.Number[uint32](row[1])}})
		}
		return nil
	})
	return waits, err
}

// A party is a transaction that spans servers, or else a single connection.
type party struct {
	tx   txID
	conn connection
}

// A waitGraph maps each party to those that wait for it.
type waitGraph map[party][]party

func newWaitGraph(waits []wait, owners map[connection]txID) waitGraph {
	partyOf := func(conn connection) party {
		if tx, ok := owners[conn]; ok {
			return party{tx: tx}
		}
		return party{conn: conn}
	}
	g := waitGraph{}
	for _, w := range waits {
		if waiter, blocker := partyOf(w.waiter), partyOf(w.blocker); waiter != blocker {
			g[blocker] = append(g[blocker], waiter)
		}
	}
	return g
}

// victims chooses the transactions whose end frees the rest, the same ones on every hub: the one
// that frees most, and of those the youngest. One that merely queues on a cycle is thus spared.
// It consumes the graph.
func (g waitGraph) victims() (victims []txID) {
	for stuck := g.stuck(party{}); ; stuck = g.stuck(party{}) {
		var best party
		fewest := len(stuck) + 1
		for _, p := range stuck {
			if p.tx == (txID{}) || !g.reaches(p, p, map[party]bool{}) {
				continue
			}
			if left := len(g.stuck(p)); left < fewest || left == fewest && p.tx.compare(best.tx) > 0 {
				best, fewest = p, left
			}
		}
		if best == (party{}) {
			return victims
		}
		victims = append(victims, best.tx)
		delete(g, best)
	}
}

// stuck lists the parties that would wait for ever even if gone released its locks.
func (g waitGraph) stuck(gone party) (stuck []party) {
	blockers := map[party]int{}
	for blocker, waiters := range g {
		if blocker != gone {
			for _, waiter := range waiters {
				blockers[waiter]++
			}
		}
	}
	var free []party
	for p := range g {
		if blockers[p] == 0 && p != gone {
			free = append(free, p)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, waiter := range g[free[i]] {
			if blockers[waiter]--; blockers[waiter] == 0 && waiter != gone {
				free = append(free, waiter)
			}
		}
	}
	for p, count := range blockers {
		if count > 0 && p != gone {
			stuck = append(stuck, p)
		}
	}
	return stuck
}

func (g waitGraph) reaches(from, to party, seen map[party]bool) bool {
	seen[from] = true
	return slices.ContainsFunc(g[from], func(next party) bool { return next == to || !seen[next] && g.reaches(next, to, seen) })
}
