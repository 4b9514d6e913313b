package xa

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/wire"
)

const (
	recoveryInterval = time.Second
	recoveryRetry    = 100 * time.Millisecond
)

func (c *Coordinator) keepRecovering(ctx context.Context) {
	for clock.Sleep(ctx, recoveryRetry) {
		if c.recoverOnce(ctx) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-c.gate.recoveryWanted:
		case <-time.After(recoveryInterval - recoveryRetry):
		}
	}
}

// recoverOnce finds the cluster's prepared branches and settles those it may. It reports whether
// another pass should follow soon.
func (c *Coordinator) recoverOnce(ctx context.Context) (again bool) {
	top, began := c.topology.Load(), time.Now()
	scans := scanAll(ctx, top)
	c.dropOthers(ctx, top, scans)
	c.doubts.note(top, scans, began)

	var attempts sync.WaitGroup
	var waiting atomic.Bool
	for _, d := range c.doubts.confirmed() {
		attempts.Go(func() {
			result, err := c.settle(ctx, top, d)
			c.doubts.attempted(d.branchKey, result, err, began)
			if err != nil && err.Error() != d.problem {
				c.log.Error("cannot settle a transaction yet", "host", d.server, "xid", d.xid.String(), "cause", err)
			}
			if err == nil && result != settled {
				waiting.Store(true)
			}
		})
	}
	attempts.Wait()
	c.checkServers(ctx, top, scans)
	return waiting.Load()
}

// A scan is one server's answer to XA RECOVER.
type scan struct {
	server  string
	reached bool
	xids    []xid
	err     error
}

func scanAll(ctx context.Context, top *topology) []scan {
	scans := make([]scan, len(top.servers))
	onEach(ctx, top.servers, func(ctx context.Context, i int, node *backend.Node) {
		xids, err := prepared(ctx, node.Server)
		scans[i] = scan{server: node.Server.Name, reached: err == nil || isDenied(err), xids: xids, err: err}
	})
	return scans
}

// preparedIn is the transactions that have a branch in any of the scans.
func preparedIn(scans []scan) map[txID]bool {
	txs := map[txID]bool{}
	for _, s := range scans {
		for _, x := range s.xids {
			txs[x.tx] = true
		}
	}
	return txs
}

func (s scan) failed() bool { return s.err != nil }

// prepared lists the branches on a server that hubs have made, of whatever cluster.
func prepared(ctx context.Context, server *backend.Server) (xids []xid, err error) {
	result, err := server.Query(ctx, "XA RECOVER")
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		if x, ok := parseXID(string(row[0]), string(row[1]), string(row[3])); ok {
			xids = append(xids, x)
		}
	}
	return xids, nil
}

func isDenied(err error) bool {
	switch wire.Code(err) {
	case mysql.ER_XAER_RMERR, mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR, mysql.ER_DBACCESS_DENIED_ERROR:
		return true
	}
	return false
}

// dropOthers removes from the scans the branches of other clusters, and those that this hub is committing.
func (c *Coordinator) dropOthers(ctx context.Context, top *topology, scans []scan) {
	unknown := func(x xid) bool { return top.ledgerByID(x.ledger) == nil }
	var unsure atomic.Bool
	if slices.ContainsFunc(scans, func(s scan) bool { return slices.ContainsFunc(s.xids, unknown) }) {
		onEach(ctx, top.nodes, func(ctx context.Context, _ int, node *backend.Node) {
			if !scans[indexOfServer(top.servers, node.Server.Name)].reached {
				unsure.Store(true)
			} else if _, err := top.findLedger(ctx, node); wire.Code(err) == mysql.ER_XAER_RMERR {
				c.warnOnce(node.Server, wire.AsError(err).Message)
			} else if err != nil {
				unsure.Store(true)
			}
		})
	}
	for i := range scans {
		scans[i].xids = slices.DeleteFunc(scans[i].xids, func(x xid) bool {
			// While a server is out of reach, a branch of unknown origin may have its decision there.
			return unknown(x) && !unsure.Load() || c.spanning.has(x.tx)
		})
	}
}

// checkServers says once for each server what would keep it from honouring a commit. A replica
// that is promoted counts as a new server.
func (c *Coordinator) checkServers(ctx context.Context, top *topology, scans []scan) {
	onEach(ctx, top.servers, func(ctx context.Context, i int, node *backend.Node) {
		if _, checked := c.checked.Load(node.Server.ID); checked || !scans[i].reached {
			return
		}
		problems, err := Check(ctx, node.Server)
		if err != nil {
			return
		}
		c.checked.Store(node.Server.ID, true)
		for _, problem := range problems {
			c.warnOnce(node.Server, atRisk+problem)
		}
	})
}
