package xa

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
)

const (
	// orphanAge is far beyond the time in which a live hub prunes its own decisions.
	orphanAge      = 30 * time.Second
	orphanInterval = 20 * time.Second
	maxOrphans     = 100_000
)

// fingerprintOf is the same on all hubs that have the same servers, and never 0.
func fingerprintOf(servers []*backend.Node) uint32 {
	var addresses []string
	for _, node := range servers {
		addresses = append(addresses, node.Server.Host().Address)
	}
	slices.Sort(addresses)
	return max(1, crc32.ChecksumIEEE([]byte(strings.Join(addresses, " "))))
}

// covering is stored with a decision, and tells other hubs whether they know every server that may
// have a branch. It is 0 for a transaction that still uses a server which a reload took away.
func (top *topology) covering(branches []*branch) uint32 {
	for _, b := range branches {
		if node := top.server(b.conn.Server.Name); node == nil || node.Server != b.conn.Server {
			return 0
		}
	}
	return top.fingerprint
}

// adoptOrphans counts as spent the decisions that a dead hub left, if all their branches have ended.
// It reads them before it asks the servers, since a decision is stored only after its branches are prepared.
func (c *Coordinator) adoptOrphans(ctx context.Context, before time.Time) {
	top, orphans := c.topology.Load(), map[*ledger][]txID{}
	if top.servers == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, orphanInterval)
	defer cancel()
	for _, node := range top.nodes {
		l, _ := top.findLedger(ctx, node) // transactions report a table that cannot be used
		if l == nil {
			continue
		}
		found, err := node.Server.Query(ctx, fmt.Sprintf("SELECT began, hub FROM %s WHERE began < %d AND committed AND servers = %d LIMIT %d",
			l.table, before.UnixMicro(), top.fingerprint, maxOrphans))
		if err != nil {
			return
		}
		for _, row := range found.Rows {
			orphans[l] = append(orphans[l], txIDOf(row))
		}
	}
	if len(orphans) == 0 {
		return
	}
	scans := scanAll(ctx, top)
	if slices.ContainsFunc(scans, scan.failed) || slices.ContainsFunc(top.servers, func(n *backend.Node) bool { return mayHideBranch(ctx, n.Server) }) {
		return
	}
	open := preparedIn(scans)
	for l, txs := range orphans {
		c.spent.add(l, slices.DeleteFunc(txs, func(tx txID) bool { return open[tx] })...)
	}
}

// mayHideBranch looks for one that MariaDB leaves out of XA RECOVER. That is still in InnoDB's list,
// without a connection.
func mayHideBranch(ctx context.Context, server *backend.Server) bool {
	if !server.Info().MariaDB {
		return false
	}
	detached, err := server.Query(ctx, "SELECT 1 FROM information_schema.innodb_trx WHERE trx_mysql_thread_id = 0 LIMIT 1")
	return err != nil || len(detached.Rows) > 0
}

func (c *Coordinator) keepAdopting(ctx context.Context) {
	for clock.Sleep(ctx, orphanInterval) {
		c.adoptOrphans(ctx, time.Now().Add(-orphanAge))
	}
}
