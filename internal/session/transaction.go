package session

import (
	"cmp"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
	"myhub/xa"
)

// begin touches no server.
func (s *Session) begin(own plan.Characteristics, explicit bool) {
	standing := xa.Options{Isolation: s.call.Isolation(), ReadOnly: s.Settings.Get(exec.ReadOnlyVariable(s.Dialect.MariaDB)) == "1", Counts: s.Counts}
	options := standing
	options.Isolation = *cmp.Or(own.Isolation, s.next.Isolation, &standing.Isolation)
	options.ReadOnly = *cmp.Or(own.ReadOnly, s.next.ReadOnly, &standing.ReadOnly) || s.account.ReadOnly
	options.Override = options != standing
	s.splitting.inTransaction = s.enabled(exec.ReadOnlyTransactionsVariable)
	s.Tx, s.explicit, s.next = s.snapshot.Engine.Coordinator.Begin(s.Borrower, options), explicit, plan.Characteristics{}
}

func (s *Session) commit() error {
	tx := s.Tx
	if s.Tx, s.explicit = nil, false; tx == nil {
		return nil
	}
	defer s.tables.endTransaction()
	return tx.Commit()
}

func (s *Session) rollback() {
	if s.Tx != nil {
		s.Tx.Rollback()
		s.tables.endTransaction()
	}
	s.Tx, s.explicit = nil, false
}

func (s *Session) startTransaction(begin plan.Begin) error {
	if err := s.commit(); err != nil {
		return err
	}
	s.releaseTables()
	s.begin(begin.Characteristics, true)
	schema := s.snapshot.Engine.Catalog.Schema(s.Database)
	if !begin.Snapshot || schema == nil || len(schema.Nodes) == 0 {
		return nil
	}
	err := s.openSnapshot(schema.Nodes)
	if err != nil {
		s.rollback()
	}
	return err
}

func (s *Session) endTransaction(end plan.End) (err error) {
	var same plan.Characteristics
	if s.Tx != nil {
		same = plan.Characteristics{Isolation: new(s.Tx.Options().Isolation), ReadOnly: new(s.Tx.Options().ReadOnly)}
	}
	if s.next = (plan.Characteristics{}); end.Commit {
		err = s.commit()
	} else {
		s.rollback()
	}
	switch {
	case err != nil:
	case end.Release:
		return errQuit
	case end.Chain:
		s.begin(same, true)
	}
	return err
}

func (s *Session) savepoint(point plan.Savepoint) error {
	if s.Tx == nil {
		if s.begin(plan.Characteristics{}, false); s.Autocommit { // it lasts for this statement only
			defer s.rollback()
		}
	}
	err := point.Action(s.Tx, point.Name)
	if s.Tx.Ended() {
		s.rollback()
	}
	return err
}

func (s *Session) setNextTransaction(next plan.Characteristics) error {
	if s.Tx != nil && (s.explicit || s.Tx.Started()) {
		return wire.Errorf(mysql.ER_CANT_CHANGE_TX_CHARACTERISTICS, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	s.rollback()
	s.next = plan.Characteristics{Isolation: cmp.Or(next.Isolation, s.next.Isolation), ReadOnly: cmp.Or(next.ReadOnly, s.next.ReadOnly)}
	return nil
}

func (s *Session) setAutocommit(on bool) (err error) {
	if on && !s.Autocommit {
		err = s.commit()
	}
	s.Autocommit = on
	return err
}
