package exec

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// A ResultsSink takes the results that come before a statement's own outcome.
type ResultsSink interface {
	Sink
	BeginResult(columns []wire.Column, flags uint16) error
	EndResult(flags, warnings uint16) error
}

// Procedure is CALL. It runs on one connection, which is reset before another session gets it.
type Procedure struct {
	*Route
	Name string
}

var (
	errCallInTransaction = wire.Unsupported("calling a procedure that may commit or roll back from within a transaction", "call it with autocommit on, outside any transaction")
	errLeftOpen          = wire.Unsupported("a procedure that leaves its transaction open, which was rolled back", "end it with COMMIT, or begin the transaction before the CALL")
)

// Run implements Operator.
func (p *Procedure) Run(c *Call, out Sink) error {
	if err := c.enter(&p.Scope); err != nil {
		return err
	}
	node := c.bindDirect()
	if err := c.usable(0); err != nil {
		return err
	}
	effects, err := p.Scope.Tables[0].Schema.ProcedureEffects(c.Borrower.Context(), p.Name)
	if err != nil {
		return err
	}
	if effects.EndsTransaction && c.Tx != nil {
		return errCallInTransaction
	}
	assigns := append(slices.Clone(p.Scope.Assigns), LastInsertIDVariable)
	for _, name := range effects.Variables {
		assigns = append(assigns, "@"+sqltext.QuoteName(name))
	}
	return c.with(c.trackingInsertID(), func() error {
		conn, err := c.connectOne(node, xa.Write)
		if err != nil {
			return err
		}
		defer c.releaseOne(conn)
		conn.Taint()
		return p.runOn(c, conn, assigns, out)
	})
}

func (p *Procedure) runOn(c *Call, conn *backend.Conn, assigns []string, out Sink) error {
	if c.Tx != nil {
		if err := conn.Exec("SAVEPOINT _myhub_call"); err != nil {
			return err
		}
	}
	err := c.logicalError(c.passResults(conn, c.request(p.Direct), out))
	if _ = conn.Abandon(); conn.Closed() || wire.Code(err) == mysql.ER_LOCK_DEADLOCK && c.Tx != nil {
		return err
	}
	err = cmp.Or(err, c.readBack(conn, assigns))
	switch {
	case c.Tx == nil && conn.InTransaction():
		return cmp.Or[error](conn.Exec("ROLLBACK"), err, errLeftOpen)
	case c.Tx != nil && conn.Exec("RELEASE SAVEPOINT _myhub_call") != nil:
		conn.Close() // a handler has hidden a deadlock, so the transaction must not commit elsewhere
		return cmp.Or[error](err, wire.Errorf(mysql.ER_LOCK_DEADLOCK, "The transaction was rolled back within the procedure; try restarting transaction"))
	}
	return err
}

func (c *Call) passResults(conn *backend.Conn, request backend.Request, out Sink) error {
	if err := conn.Send(request); err != nil {
		return err
	}
	for conn.Pending() {
		columns, err := conn.Next()
		if err == nil && columns != nil {
			err = c.passResult(conn, columns, out)
		}
		if err != nil {
			return err
		}
	}
	c.OK.AffectedRows, c.OK.InsertID = conn.OK.AffectedRows, conn.OK.InsertID
	return c.collect(conn)
}

// passResult holds back the first row. Only the end of a result says that it has the OUT parameters,
// and clients look for that at its start.
func (c *Call) passResult(conn *backend.Conn, columns []wire.Column, out Sink) error {
	results, ok := out.(ResultsSink)
	if !ok {
		return wire.Unsupported("a procedure's results through a cursor", "execute it without one")
	}
	var ahead [][]byte
	more := true
	for more && len(ahead) < 2 {
		row, err := conn.Row()
		if err != nil {
			return err
		}
		if more = row != nil; more {
			ahead = append(ahead, bytes.Clone(row))
		}
	}
	var flags uint16
	if !more {
		flags = conn.OK.Status & mysql.SERVER_PS_OUT_PARAMS
	}
	c.logicalColumns(columns)
	err := results.BeginResult(columns, flags)
	for i := 0; err == nil && i < len(ahead); i++ {
		err = out.Row(ahead[i])
	}
	if err == nil && more {
		err = eachRow(conn, out.Row)
	}
	if err != nil {
		return err
	}
	return results.EndResult(flags, conn.OK.Warnings)
}
