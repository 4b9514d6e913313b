package session

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// maxRetainedShape bounds the memory that an idle session keeps for scanning.
const maxRetainedShape = 2 << 10

// query runs the statements of a COM_QUERY in turn, until one fails.
func (s *Session) query(text []byte) error {
	defer func() {
		if s.statement.Text = nil; cap(s.statement.Shape) > maxRetainedShape {
			s.statement = sqltext.Statement{}
		}
	}()
	for {
		s.beginStatement()
		database := s.Database
		rest, err := s.scan(&s.statement, text, s.multiStatements)
		if err == nil {
			text = s.statement.Text
			err = s.planAndRun(len(rest) > 0)
		}
		if s.endStatement(text, nil, database, err); err != nil {
			return s.failed(err)
		}
		if text = rest; len(text) == 0 {
			return nil
		}
		s.call.End()
	}
}

// scan reads the first statement of text, and returns any others.
func (s *Session) scan(statement *sqltext.Statement, text []byte, allowMore bool) (rest []byte, err error) {
	if err := s.ensureSettings(); err != nil {
		return nil, err
	}
	const blank = " \t\r\n\v\f;"
	rest, err = s.scanCounted(statement, text)
	if syntaxError, ok := errors.AsType[*sqltext.SyntaxError](err); ok {
		return nil, wire.Syntax(syntaxError.Near)
	} else if err != nil {
		return nil, err
	}
	if statement.Empty && len(bytes.Trim(text, blank)) == 0 {
		return nil, wire.ErrEmptyQuery
	}
	if rest = bytes.TrimRight(rest, blank); len(rest) == 0 || allowMore {
		return rest, nil
	}
	var comment sqltext.Statement
	if after, err := s.scanCounted(&comment, rest); err != nil || !comment.Empty || len(after) > 0 {
		return nil, wire.Syntax(bytes.TrimLeft(rest, blank))
	}
	return nil, nil
}

func (s *Session) planAndRun(more bool) error {
	if s.statement.Params > 0 {
		return wire.Syntax([]byte("?"))
	}
	p, err := s.plan(&s.statement, s.Database)
	if err != nil {
		return err
	}
	s.call.Begin(s.snapshot.Engine, &s.statement, nil, wire.Text)
	return s.run(p, more)
}

func (s *Session) plan(statement *sqltext.Statement, database string) (*plan.Plan, error) {
	r := &s.request
	r.Context, r.Engine, r.Statement, r.Settings, r.Database = s.Borrower.Context(), s.snapshot.Engine, statement, s.Settings, database
	r.Blacklist = s.snapshot.Blacklist
	if p, err := plan.OnNode(r); p != nil || err != nil {
		return p, err
	}
	return s.snapshot.Plans.Plan(r)
}

// run executes a plan in s.call, and ends its reply.
func (s *Session) run(p *plan.Plan, more bool) error {
	s.reply.hasRows, s.reply.rows = false, 0
	s.running(p)
	if s.process.plan.Store(p); s.profiler.on && !p.Unprofiled {
		defer s.profiler.record(time.Now(), s.call.Statement.Text)
	}
	if err := s.permit(p); err != nil {
		return err
	}
	var err error
	switch p.Control.(type) {
	case nil:
		err = s.limited(p, &s.reply)
	case plan.Execute, plan.SetStatement:
		return s.delegate(p.Control, more)
	default:
		err = s.control(p.Control)
	}
	if err != nil && !errors.Is(err, errQuit) {
		return err
	}
	if broken := s.conclude(p, more); broken != nil {
		return broken
	}
	return err
}

// conclude ends the reply to a statement that succeeded.
func (s *Session) conclude(p *plan.Plan, more bool) error {
	s.succeeded(p)
	ok := &s.call.OK
	if ok.Status = s.status(); more {
		ok.Status |= mysql.SERVER_MORE_RESULTS_EXISTS
	}
	if s.reply.hasRows {
		s.reply.broken = s.reply.WriteEndOfResult(ok)
	} else {
		s.reply.broken = s.reply.WriteOK(ok)
	}
	return s.reply.broken
}

func (s *Session) dispatch(p *plan.Plan, out exec.Sink) error {
	switch {
	case p.Defines:
		return s.define(p, out)
	case p.Temporary != nil:
		return s.changeTemporaries(p, out)
	case p.Locks != nil:
		return s.withLocks(p, out)
	case p.Constant:
		return s.setConstants(p, out)
	}
	return s.transact(p, out)
}

// transact runs a statement within the session's transaction, which it may begin or end.
func (s *Session) transact(p *plan.Plan, out exec.Sink) error {
	if s.Tx == nil && p.UsesTables && (!s.Autocommit || s.next != plan.Characteristics{}) {
		s.begin(plan.Characteristics{}, false)
	}
	err := s.runRoot(p, out)
	if err != nil && s.Tx != nil {
		if err = s.Tx.Failed(err); s.Tx.Ended() {
			s.rollback()
		}
	}
	if s.Tx != nil && s.Autocommit && !s.explicit { // it was there only for SET TRANSACTION
		if err == nil {
			err = s.commit()
		}
		s.rollback()
	}
	if s.call.Assigned != nil && (err == nil || p.UsesTables) {
		return errors.Join(err, s.adopt(p))
	}
	return err
}

// define runs DDL, which commits the open transaction first.
func (s *Session) define(p *plan.Plan, out exec.Sink) error {
	if p.Locks != nil {
		return wire.Unsupported("named locks in DDL", "take the lock in a statement of its own")
	}
	if err := s.commit(); err != nil {
		return err
	}
	defer func() {
		for _, schema := range p.Schemas {
			schema.Changed()
		}
	}()
	return p.Root.Run(&s.call, out)
}
