package xa

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
)

const (
	// pruneInterval is also the least time that a decision is kept. A server that crashes just after
	// XA COMMIT can come back with the branch prepared.
	pruneInterval = 5 * time.Second
	// decisionRetention is for decisions that no hub saw carried out. It gives an operator time to
	// restart a MariaDB server that has hidden a branch.
	decisionRetention = 7 * 24 * time.Hour
	sweepInterval     = time.Hour
	pruneBatch        = 500
	// maxSpent bounds the memory used while a server is down. The sweep takes the rest.
	maxSpent = 1 << 20
)

// spentDecisions are those of this hub's commits that every branch has acknowledged.
type spentDecisions struct {
	mu       sync.Mutex
	byLedger map[uint64][]txID
}

func (s *spentDecisions) add(l *ledger, txs ...txID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byLedger == nil {
		s.byLedger = map[uint64][]txID{}
	}
	if len(s.byLedger[l.id]) < maxSpent {
		s.byLedger[l.id] = append(s.byLedger[l.id], txs...)
	}
}

func (s *spentDecisions) take() map[uint64][]txID {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.byLedger
	s.byLedger = nil
	return taken
}

func (c *Coordinator) keepPruning(ctx context.Context) {
	var swept time.Time
	for spent := c.spent.take(); clock.Sleep(ctx, pruneInterval); {
		sweep := time.Since(swept) > sweepInterval
		if len(spent) > 0 || sweep {
			if !c.prune(ctx, spent, sweep) {
				continue
			}
			if sweep {
				swept = time.Now()
			}
		}
		spent = c.spent.take()
	}
}

// prune deletes the spent decisions, and with sweep all old ones, but only once every server has
// said that it has no branch of theirs. It reports whether they all answered.
func (c *Coordinator) prune(ctx context.Context, spent map[uint64][]txID, sweep bool) bool {
	top := c.topology.Load()
	if top.servers == nil || slices.ContainsFunc(top.servers, func(n *backend.Node) bool { return c.doubts.isDown(n.Server.Name) }) {
		return false
	}
	scans := scanAll(ctx, top)
	if slices.ContainsFunc(scans, func(s scan) bool { return !s.reached }) {
		return false
	}
	needed := preparedIn(scans)
	sweep = sweep && !slices.ContainsFunc(scans, scan.failed)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, node := range top.nodes {
		if known := top.knownLedger(node); known != nil && len(spent[known.id]) == 0 && !sweep {
			continue
		}
		l, _ := top.findLedger(ctx, node) // transactions report a table that cannot be used
		if l == nil {
			continue
		}
		err := l.remove(ctx, slices.DeleteFunc(spent[l.id], func(tx txID) bool { return needed[tx] }))
		if err == nil && sweep {
			err = l.sweep(ctx, needed)
		}
		if err != nil && ctx.Err() == nil {
			c.log.Warn("cannot prune commit decisions", "node", node.Name, "cause", err)
		}
	}
	return true
}

// remove deletes by key and at READ COMMITTED, so that no gap lock holds up a commit.
func (l *ledger) remove(ctx context.Context, txs []txID) error {
	byHub := map[uint64][]string{}
	for _, tx := range txs {
		byHub[tx.hub] = append(byHub[tx.hub], strconv.FormatUint(tx.began, 10))
	}
	for hub, keys := range byHub {
		for batch := range slices.Chunk(keys, pruneBatch) {
			sql := fmt.Sprintf("DELETE FROM %s WHERE hub=%d AND began IN (%s)", l.table, hub, strings.Join(batch, ","))
			if err := l.node.Server.Control(ctx, func(conn *backend.Conn) error {
				return conn.Exec(ReadCommitted.forNextTransaction(), sql)
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep deletes the decisions that are past retention and not needed.
func (l *ledger) sweep(ctx context.Context, needed map[txID]bool) error {
	limit := time.Now().Add(-decisionRetention).UnixMicro()
	for {
		old, err := l.node.Server.Query(ctx, fmt.Sprintf("SELECT began, hub FROM %s WHERE began < %d LIMIT %d", l.table, limit, pruneBatch+len(needed)))
		if err != nil {
			return err
		}
		var txs []txID
		for _, row := range old.Rows {
			if tx := txIDOf(row); !needed[tx] {
				txs = append(txs, tx)
			}
		}
		if err := l.remove(ctx, txs); err != nil || len(txs) < pruneBatch {
			return err
		}
	}
}
