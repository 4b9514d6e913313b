package xa

import (
	"context"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// errLockedNoWait is MySQL's answer to NOWAIT; MariaDB's is a lock timeout.
const errLockedNoWait = 3572

// An outcome is a transaction's decision. The first two are stored.
type outcome uint8

const (
	aborted outcome = iota
	committed
	undecided
)

func (l *ledger) insert(tx txID, o outcome, servers uint32) string {
	return fmt.Sprintf("INSERT INTO %s VALUES (%d,%d,%d,%d)", l.table, tx.began, tx.hub, o, servers)
}

// txIDOf reads a row that starts with began and hub.
func txIDOf(row []wire.Cell) txID {
	return txID{began: wire.Number[uint64](row[0]), hub: wire.Number[uint64](row[1])}
}

// lookUp reads the stored decision, in a transaction of its own.
func (l *ledger) lookUp(ctx context.Context, tx txID, locking string) (o outcome, err error) {
	o = undecided
	err = l.node.Server.Control(ctx, func(conn *backend.Conn) error {
		// A server whose default is READ UNCOMMITTED would show a decision that is not yet made.
		conn.Precede(RepeatableRead.forNextTransaction())
		found, err := conn.Query(fmt.Sprintf("SELECT committed FROM %s WHERE began=%d AND hub=%d %s", l.table, tx.began, tx.hub, locking))
		switch {
		case err != nil || len(found.Rows) == 0:
		case string(found.Rows[0][0]) == "0":
			o = aborted
		default:
			o = committed
		}
		return err
	})
	return o, err
}

// force returns the decision, storing "aborted" if there is none. If the anchor's connection still
// holds an uncommitted one, it is ended.
func (l *ledger) force(ctx context.Context, tx txID, anchor uint32) (outcome, error) {
	o, err := l.lookUp(ctx, tx, "")
	if o != undecided || err != nil {
		return o, err
	}
	_, err = l.lookUp(ctx, tx, "FOR UPDATE NOWAIT")
	if code := wire.Code(err); code == errLockedNoWait || code == mysql.ER_LOCK_WAIT_TIMEOUT {
		if err := kill(ctx, l.node.Server, anchor); err != nil {
			return undecided, err
		}
	}
	switch _, err = l.node.Server.Query(ctx, l.insert(tx, aborted, 0)); {
	case err == nil:
		return aborted, nil
	case wire.Code(err) == mysql.ER_DUP_ENTRY:
		return l.lookUp(ctx, tx, "LOCK IN SHARE MODE")
	}
	return undecided, err
}
