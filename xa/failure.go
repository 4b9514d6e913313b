package xa

import (
	"cmp"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

var (
	errDeadlock    = wire.Errorf(mysql.ER_LOCK_DEADLOCK, "Deadlock found when trying to get lock; try restarting transaction")
	errLockTimeout = wire.Errorf(mysql.ER_LOCK_WAIT_TIMEOUT, "Lock wait timeout exceeded; try restarting transaction")
	errEnded       = wire.Errorf(mysql.ER_XA_RBROLLBACK, "The transaction has already ended")
)

// rollingBack are the errors with which InnoDB undoes a whole transaction.
var rollingBack = []uint16{mysql.ER_LOCK_TABLE_FULL, mysql.ER_CHECKREAD, mysql.ER_XA_RBROLLBACK, mysql.ER_XA_RBTIMEOUT, mysql.ER_XA_RBDEADLOCK}

func errRolledBack(cause error) error {
	if wire.Code(cause) == mysql.ER_LOCK_DEADLOCK {
		return cause
	}
	return wire.Errorf(mysql.ER_XA_RBROLLBACK, "The transaction was rolled back: %s", wire.AsError(cause).Message)
}

func errUnknownOutcome(cause error) error {
	return wire.Errorf(mysql.ER_ERROR_DURING_COMMIT,
		"The outcome of COMMIT is unknown; the transaction takes effect wholly or not at all: %s", wire.AsError(cause).Message)
}

// errUnsettled is for a read that could otherwise show half of a commit.
func errUnsettled(server string) error {
	return wire.Unreachable(server, "a commit across servers is not yet settled there")
}

func (t *Tx) usable() error {
	switch {
	case t.ended:
		return cmp.Or(t.cause, error(errEnded))
	case t.victim.Load():
		return t.abort(errDeadlock)
	}
	return nil
}

// abort rolls back everywhere, and returns the cause.
func (t *Tx) abort(cause error) error {
	t.Rollback()
	t.cause = cause
	return cause
}

// Failed must follow every failed statement, once its replies are read. If any server has lost its
// part of the transaction, it rolls back the rest. It returns the error that the client should see.
func (t *Tx) Failed(err error) error {
	switch {
	case t.ended:
		return cmp.Or(t.cause, err)
	case t.victim.Load():
		return t.abort(errDeadlock)
	case t.options.Implicit || wire.Code(err) == mysql.ER_LOCK_DEADLOCK:
		return t.abort(err)
	}
	for _, b := range t.branches {
		if loss := b.loss(err); loss != nil {
			return t.abort(loss)
		}
	}
	return err
}

// loss says why the server no longer has the branch, or is nil if it does. With autocommit off,
// the next statement would silently begin a new transaction. The statement's own error, if there
// is one, stands for the loss where it can.
func (b *branch) loss(reported error) error {
	_ = b.conn.Abandon() // the connection keeps its failures
	failures := b.conn.TakeFailures()
	switch {
	case b.conn.Closed() && wire.Code(reported) == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE:
		return reported
	case b.conn.Closed():
		return wire.Unreachable(b.server(), "the connection was lost")
	case len(failures) == 0:
		return nil
	case slices.Contains(failures, mysql.ER_LOCK_DEADLOCK):
		return errDeadlock
	}
	wasOpen := b.conn.InTransaction()
	probe, err := b.conn.Query("SELECT @@innodb_rollback_on_timeout LIMIT 1")
	switch {
	case err != nil:
		return err
	case slices.Contains(failures, mysql.ER_LOCK_WAIT_TIMEOUT) && string(probe.Rows[0][0]) != "0":
		return errLockTimeout
	case wasOpen && !b.conn.InTransaction(), slices.ContainsFunc(failures, func(code uint16) bool { return slices.Contains(rollingBack, code) }):
		if slices.Contains(failures, wire.Code(reported)) {
			return reported
		}
		return wire.Errorf(mysql.ER_XA_RBROLLBACK, "Server '%s' rolled the transaction back, with error %d", b.server(), failures[0])
	}
	return nil
}
