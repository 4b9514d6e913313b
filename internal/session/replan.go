package session

import (
	"errors"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
	"myhub/schema"
)

const maxTries = 4

// errSuperseded is for a statement that has not started, and whose plan is of an earlier snapshot.
var errSuperseded = errors.New("the statement's snapshot has been replaced")

// execute runs a statement on the layout that is in force. If that changes while the statement
// waits, or has changed unknown to this hub, the statement is planned again, unseen by its client.
func (s *Session) execute(p *plan.Plan, out exec.Sink) error {
	var missed int64
	for tries := 1; ; tries++ {
		tx := s.Tx
		err := s.executeOnce(p, out)
		if err == nil {
			return nil
		}
		// A read outside a transaction has a snapshot only of the hub's making, which a TRUNCATE can overtake.
		overtaken := tx == nil && s.Tx == nil && !p.Writes && tries < maxTries && wire.Code(err) == mysql.ER_TABLE_DEF_CHANGED && s.repeatable(p, err)
		if !overtaken && !errors.Is(err, errSuperseded) && (!mayHaveMoved(err) || tx != nil && s.Tx != tx || !s.repeatable(p, err) || !s.layoutMoved(p, &missed)) {
			return err
		}
		c := &s.call
		if err := s.follow(s.hub.Snapshot()); err != nil {
			return err
		}
		if p, err = s.plan(c.Statement, p.Database); err != nil {
			return err
		}
		c.Begin(s.snapshot.Engine, c.Statement, c.Params, c.Format)
		if err := s.permit(p); err != nil {
			return err
		}
	}
}

func (s *Session) executeOnce(p *plan.Plan, out exec.Sink) error {
	if len(p.Tables) == 0 {
		return s.dispatch(p, out)
	}
	if err := s.enterTables(p); err != nil {
		return err
	}
	// Only from here on does a hold wait for the statement.
	if s.hub.Snapshot() != s.snapshot {
		s.tables.running.Store(nil)
		return errSuperseded
	}
	defer s.leaveTables(p)
	if s.tables.viewed != nil {
		if err := s.checkView(p); err != nil {
			return err
		}
	}
	return s.dispatch(p, out)
}

// mayHaveMoved picks out what a statement gets for a sub-table that has been renamed or dropped.
func mayHaveMoved(err error) bool {
	return wire.Code(err) == mysql.ER_NO_SUCH_TABLE || schema.IsOutdated(err)
}

// repeatable reports whether a statement that failed has left nothing: no rows sent, no variable
// set, no lock taken and no file read. Its writes have been rolled back.
func (s *Session) repeatable(p *plan.Plan, err error) bool {
	if p.Defines {
		return schema.IsOutdated(err)
	}
	if p.Tables != nil && !slices.ContainsFunc(p.Tables, func(use plan.TableUse) bool { return s.snapshot.table(use) != nil }) {
		return false
	}
	return !s.reply.hasRows && s.call.Assigned == nil && p.Locks == nil && p.Temporary == nil && !s.call.Statement.Tokenize().Is(0, "LOAD", "CALL")
}

// layoutMoved waits for any switch in the statement's schemas, and reports whether another try may
// go differently. missed keeps what the last call found.
func (s *Session) layoutMoved(p *plan.Plan, missed *int64) bool {
	ctx, current, stamp := s.Borrower.Context(), s.hub.Snapshot().Engine.Catalog, int64(0)
	for _, named := range p.Schemas {
		if latest := current.Schema(named.Name); latest != nil {
			own, err := latest.AwaitSwitches(ctx)
			if err != nil {
				return false
			}
			stamp += own
		}
	}
	if s.hub.CatchUp(ctx) != nil {
		return false
	}
	moved := stamp != *missed || s.hub.Snapshot() != s.snapshot
	*missed = stamp
	return moved
}

// onCurrentLayout is execute's care for work that only looks at a plan's tables, and makes that plan anew.
func (s *Session) onCurrentLayout(work func() (*plan.Plan, error)) error {
	var missed int64
	for {
		p, err := work()
		if p == nil || !mayHaveMoved(err) || !s.layoutMoved(p, &missed) {
			return err
		}
		if err := s.follow(s.hub.Snapshot()); err != nil {
			return err
		}
	}
}

// noteView is called before the session moves to another snapshot.
func (s *Session) noteView() {
	if s.Tx != nil && s.tables.viewed == nil && s.Tx.HasSnapshot() {
		s.tables.viewed = s.snapshot
	}
}

// checkView keeps a transaction from reading new sub-tables as they were before their switch, when
// they lagged. A server gives the same error for a table that was rebuilt.
func (s *Session) checkView(p *plan.Plan) error {
	for _, use := range p.Tables {
		then, now := s.tables.viewed.table(use), s.snapshot.table(use)
		if !use.Write && !p.Defines && then != nil && now != nil && then.Generation() != now.Generation() {
			return wire.Errorf(mysql.ER_TABLE_DEF_CHANGED, "Table definition has changed, please retry transaction")
		}
	}
	return nil
}
