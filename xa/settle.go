package xa

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/wire"
)

const (
	// grace is how long a hub whose connections are open may be silent before others take over.
	grace = 2 * time.Second
	// detachDelay follows the end of a branch's connection. While MariaDB is closing one, it can
	// answer OK to another's XA COMMIT, commit nothing, and hide the branch until a restart.
	detachDelay = 100 * time.Millisecond
)

var errLedgerUnknown = errors.New("the server that may hold its decision cannot be reached")

// progress is what came of an attempt to settle a branch.
type progress uint8

const (
	tooSoon progress = iota
	hubAtWork
	settled
)

func (c *Coordinator) settle(ctx context.Context, top *topology, d doubt) (progress, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	node, l := top.server(d.server), top.ledgerByID(d.xid.ledger)
	switch {
	case node == nil || c.doubts.isDown(d.server):
		return tooSoon, wire.Unreachable(d.server, "it holds the branch")
	case l == nil:
		return tooSoon, errLedgerUnknown
	case c.doubts.isDown(l.node.Server.Name):
		return tooSoon, wire.Unreachable(l.node.Server.Name, "it holds the decision")
	}
	decision, err := l.lookUp(ctx, d.xid.tx, "")
	if err == nil && decision == undecided {
		if atWork, err := c.isAtWork(ctx, top, l, d); atWork || err != nil {
			return hubAtWork, err
		}
		decision, err = l.force(ctx, d.xid.tx, d.xid.anchor)
	}
	if err != nil || decision == undecided {
		return tooSoon, err
	}
	result, err := finish(ctx, node.Server, d, decision)
	if result == settled && err == nil {
		c.log.Warn("settled a transaction", "host", d.server, "xid", d.xid.String(), "committed", decision == committed)
	}
	return result, err
}

// isAtWork reports whether another hub may yet commit the transaction. An open connection is not
// enough: it outlives a machine that lost power.
func (c *Coordinator) isAtWork(ctx context.Context, top *topology, l *ledger, d doubt) (bool, error) {
	if d.xid.tx.hub == c.hub {
		return false, nil
	}
	if open, err := isOpen(ctx, l.node.Server, d.xid.anchor); !open || time.Since(d.since) < grace {
		return open, err
	}
	notices, err := c.readNotices(ctx, top.server(l.node.Server.Name))
	return notices[d.xid.anchor] == d.xid.tx, err
}

// finish applies the decision to the branch.
func finish(ctx context.Context, server *backend.Server, d doubt, decision outcome) (progress, error) {
	open, err := isOpen(ctx, server, d.xid.owner)
	if err != nil || open && time.Since(d.since) < grace {
		return tooSoon, err
	}
	// An open connection is not killed on sight: after a restart its id is someone else's.
	if held, err := apply(ctx, server, d.xid, decision); !held || err != nil {
		return settled, err
	}
	if !open {
		return tooSoon, nil
	}
	for err = kill(ctx, server, d.xid.owner); err == nil && open && clock.Sleep(ctx, detachDelay/10); {
		open, err = isOpen(ctx, server, d.xid.owner)
	}
	if err != nil || open {
		return tooSoon, err
	}
	if held, err := apply(ctx, server, d.xid, decision); held || err != nil {
		return tooSoon, err
	}
	return settled, nil
}

// apply commits or rolls back the branch, unless a connection still holds it.
func apply(ctx context.Context, server *backend.Server, x xid, decision outcome) (held bool, err error) {
	if server.Info().MariaDB && !clock.Sleep(ctx, detachDelay) {
		return false, ctx.Err()
	}
	verb := "XA ROLLBACK "
	if decision == committed {
		verb = "XA COMMIT "
	}
	switch _, err = server.Query(ctx, verb+x.String()); wire.Code(err) {
	case mysql.ER_XA_RBROLLBACK: // MariaDB's answer for a branch that changed nothing
		return false, nil
	case mysql.ER_XAER_NOTA: // either finished or held
		xids, err := prepared(ctx, server)
		if isDenied(err) {
			return false, nil
		}
		return slices.Contains(xids, x), err
	}
	return false, err
}

func isOpen(ctx context.Context, server *backend.Server, connection uint32) (bool, error) {
	found, err := server.Query(ctx, fmt.Sprint("SELECT 1 FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND id = ", connection))
	return err == nil && len(found.Rows) > 0, err
}

func kill(ctx context.Context, server *backend.Server, connection uint32) error {
	_, err := server.Query(ctx, fmt.Sprint("KILL CONNECTION ", connection))
	if wire.Code(err) == mysql.ER_NO_SUCH_THREAD {
		return nil
	}
	return err
}
