package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/wire"
)

// Fence keeps reads from replicas that may lack the tables as the catalog now describes them. A new
// engine may have moved rows, so it counts as a change too. Reads see to this themselves; calling it
// early lets the replicas catch up before the first.
func (e *Engine) Fence() {
	if version := e.Catalog.Version() + 1; e.fenced.Load() != version {
		e.Cluster.Fence()
		e.fenced.Store(version)
	}
}

// AwaitReplicas gives the replicas a moment to catch up with what provisioning made.
func (e *Engine) AwaitReplicas(ctx context.Context) {
	e.Fence()
	e.Cluster.AwaitReplicas(ctx)
}

// OnReplicas runs a plain read on the replicas that can serve it, and on the primaries where none
// can. Until its first row, a replica that is lost is replaced by another, and any other failure
// there is left for the primary to confirm.
func (c *Call) OnReplicas(policy conf.ReadPolicy, read Operator, out Sink) error {
	c.Fence()
	restartable := c.Tx == nil || c.Tx.Restartable()
	if restartable && c.Tx != nil && c.Tx.Outdated() {
		c.Tx.Restart()
	}
	c.retried = retriedSink{Sink: out, shape: c.retried.shape[:0]}
	c.Borrower.Offload(policy)
	defer c.Borrower.Withdraw()
	var first error
	for {
		err := read.Run(c, &c.retried)
		if first != nil && !backend.IsUnreachable(first) && backend.IsUnreachable(err) {
			return first // the primary cannot confirm it
		}
		if err == nil || !restartable || !c.mayRetry(err) || c.Tx != nil && !c.Tx.Restart() {
			return err
		}
		first = err
		c.Begin(c.Engine, c.Statement, c.Params, c.Format)
		c.MayWrite = wire.Code(err) == mysql.ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION
		c.Borrower.Retreat(backend.IsUnreachable(err))
	}
}

// final are the errors that say nothing of the replica, and would cost as much again.
var final = []uint16{mysql.ER_QUERY_INTERRUPTED, mysql.ER_NOT_SUPPORTED_YET, mysql.ER_TOO_BIG_SELECT, 1969, 3024} // the last two are time limits

func (c *Call) mayRetry(err error) bool {
	onReplica := c.Borrower.ChoseReplica() || c.Tx != nil && c.Tx.OnReplica()
	return onReplica && !c.retried.committed && !c.Borrower.Interrupted() && !slices.Contains(final, wire.Code(err))
}

var errOtherColumns = errors.New("a replica failed, and the table has other columns on the next server; try again")

// A retriedSink lets several attempts give one result. Passing on the first attempt's columns at
// once costs less than holding them back.
type retriedSink struct {
	Sink
	// shape is what decides how the columns that were passed on are encoded.
	shape []byte
	// committed is set once no other attempt can take over.
	committed bool
}

func (s *retriedSink) Columns(columns []wire.Column) error {
	sent := len(s.shape)
	for i := range columns {
		s.shape = append(s.shape, columns[i].Type, byte(columns[i].Flags&mysql.UNSIGNED_FLAG))
	}
	var err error
	if sent == 0 {
		err = s.Sink.Columns(columns)
	} else if !slices.Equal(s.shape[:sent], s.shape[sent:]) {
		err = errOtherColumns
	}
	s.shape, s.committed = s.shape[:2*len(columns)], err != nil
	return err
}

func (s *retriedSink) Row(row []byte) error {
	s.committed = true
	return s.Sink.Row(row)
}
