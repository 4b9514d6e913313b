package verify

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

const (
	// lockPatience is how long rows may stay locked before verify stops trying them again.
	lockPatience = 20 * time.Second
	retryPause   = 20 * time.Millisecond

	// maxBatchBytes bounds the rows in memory, apart from a single larger one.
	maxBatchBytes = 16 << 20

	// lockAtOnce never waits, so it cannot make a client the victim of a deadlock.
	lockAtOnce      = " FOR UPDATE NOWAIT"
	errNumberNoWait = 3572
)

var errBatchTooLarge = errors.New("too many rows have this key, and the table has no primary key to tell them apart")

// ownNeed turns foreign keys off, since a row that moves stays the same row.
var ownNeed = backend.Need{Settings: schema.LoadSettings.With("innodb_lock_wait_timeout", "1").With("foreign_key_checks", "0")}

type transaction struct {
	*xa.Tx
	scope []*backend.Node
}

// transact rolls back unless work commits.
func (a *audit) transact(isolation xa.Isolation, work func(transaction) error) error {
	borrower, release := a.borrower()
	defer release()
	tx := a.Engine.Coordinator.Begin(borrower, xa.Options{Isolation: isolation, Implicit: true})
	defer tx.Rollback()
	err := work(transaction{tx, a.table.Schema.Nodes})
	if err != nil && !tx.Ended() {
		return tx.Failed(err)
	}
	return err
}

func (t transaction) send(node *backend.Node, access xa.Access, sql string) (*backend.Conn, error) {
	conns, err := t.Join([]*backend.Node{node}, t.scope, ownNeed, nil, access, nil)
	if err != nil {
		return nil, err
	}
	return conns[0], conns[0].Send(backend.Request{SQL: []byte(sql)})
}

func (t transaction) write(node *backend.Node, sql string) (affected uint64, err error) {
	conn, err := t.send(node, xa.Write, sql)
	if err != nil {
		return 0, err
	}
	err = conn.Drain()
	return conn.OK.AffectedRows, err
}

func (t transaction) read(node *backend.Node, access xa.Access, sql string) (rows [][]wire.Cell, err error) {
	conn, err := t.send(node, access, sql)
	if err != nil {
		return nil, err
	}
	size := 0
	err = eachRow(conn, func(row []wire.Cell, bytes int) error {
		if rows, size = append(rows, row), size+bytes+24*len(row); size > maxBatchBytes && len(rows) > 1 {
			return errBatchTooLarge
		}
		return nil
	})
	return rows, err
}

// eachRow reads the reply to a query that has been sent. The cells are the caller's to keep.
func eachRow(conn *backend.Conn, take func(row []wire.Cell, size int) error) error {
	return schema.EachRow(conn, func(columns []wire.Column, packet []byte) error {
		row, err := wire.Text.SplitRow(columns, bytes.Clone(packet), nil)
		if err != nil {
			return err
		}
		return take(row, len(packet))
	})
}

func isLocked(err error) bool {
	code := wire.Code(err)
	return code == errNumberNoWait || code == mysql.ER_LOCK_WAIT_TIMEOUT || code == mysql.ER_LOCK_DEADLOCK
}

// An obstacle keeps a row from being moved, and says nothing of other rows.
type obstacle struct{ error }

func concernsRows(err error) bool {
	_, isObstacle := errors.AsType[obstacle](err)
	return isObstacle || isLocked(err) || errors.Is(err, errBatchTooLarge) || wire.Code(err) == schema.ErrValueTooLarge.Code
}

// divide runs work on the items, and on ever fewer of them while some row is in its way. An item
// that fails alone goes to failed.
func divide[T any](a *audit, items []T, work func([]T) error, failed func(T, error) error) error {
	err := work(items)
	if len(items) == 1 && isLocked(err) {
		if a.blockedSince.IsZero() {
			a.blockedSince = time.Now()
		}
		for isLocked(err) && time.Since(a.blockedSince) < lockPatience && a.ctx.Err() == nil {
			time.Sleep(retryPause)
			err = work(items)
		}
		if !isLocked(err) {
			a.blockedSince = time.Time{}
		}
	}
	switch half := len(items) / 2; {
	case !concernsRows(err):
		return err
	case half == 0:
		return failed(items[0], err)
	default:
		if err := divide(a, items[:half], work, failed); err != nil {
			return err
		}
		return divide(a, items[half:], work, failed)
	}
}
