package session

import (
	"errors"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/logs"
	"myhub/internal/meter"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// A trace follows one statement for the meter and the logs. Unless it is logged, that costs two
// readings of the monotonic clock and the meter's additions.
type trace struct {
	// began counts from the hub's start.
	began time.Duration
	// plan is the innermost that the statement has reached.
	plan *plan.Plan
	// inner is the text that EXECUTE or SET STATEMENT went on to run.
	inner []byte
	// record is nil unless logSql is on.
	record *logs.Statement
}

func (s *Session) beginStatement() {
	s.trace.began, s.trace.plan, s.trace.inner = time.Since(s.hub.started), nil, nil
	if s.snapshot.Config.LogSQL {
		record := new(logs.Statement)
		s.trace.record = record
		s.Borrower.Trail.Record = func(server *backend.Server, sql []byte, params []wire.Param) {
			record.AddSent(server.Name, sql, params)
		}
	}
}

// running is called once s.call holds the statement.
func (s *Session) running(p *plan.Plan) {
	if s.trace.plan = p; s.nesting > 0 {
		s.trace.inner = s.call.Statement.Text
	}
}

// endStatement takes the default database under which the text was planned.
func (s *Session) endStatement(text []byte, params []wire.Param, database string, err error) {
	t, cfg := &s.trace, s.snapshot.Config
	o := meter.Outcome{Took: time.Since(s.hub.started) - t.began, Servers: len(s.Borrower.Trail.Servers), SubTables: s.call.SubTables}
	var failure *wire.Error
	if err != nil && !errors.Is(err, errQuit) {
		failure = wire.AsError(err)
		o.Error = failure.Code
	} else if o.Rows = s.call.OK.AffectedRows; s.reply.hasRows {
		o.Rows = s.reply.rows
	}
	misread := t.plan == nil || o.Error == mysql.ER_PARSE_ERROR || o.Error == mysql.ER_BAD_FIELD_ERROR
	s.count(o, database, misread)

	slow := cfg.SlowLogTime > 0 && o.Took >= cfg.SlowLogTime
	if cfg.LogSQL || slow || failure != nil && s.hub.Logs.WantsFailures() {
		if o.Error == mysql.ER_MALFORMED_PACKET {
			params = nil
		}
		r := t.record
		if r == nil {
			r = new(logs.Statement)
		}
		r.Started, r.Took, r.Connection, r.User, r.Address, r.Database = time.Now().Add(-o.Took), o.Took, s.ConnectionID, s.User, s.Host, database
		r.Dialect, r.SQL, r.Inner = s.Dialect, logs.NewSQL(text, params), logs.NewSQL(t.inner, nil)
		r.SubTables, r.Rows, r.Error, r.Misread, r.Secret = o.SubTables, o.Rows, failure, misread, s.mayStoreSecret(t.plan, err)
		for _, server := range s.Borrower.Trail.Servers {
			r.Nodes = append(r.Nodes, server.Name)
		}
		s.hub.Logs.Record(r, cfg.LogSQL, slow)
	}
	t.plan, t.inner, t.record = nil, nil, nil
}

// count makes no new shape of a statement that was misread, where a password may stand unquoted.
func (s *Session) count(o meter.Outcome, database string, misread bool) {
	p, shape := s.trace.plan, (*meter.Shape)(nil)
	if p != nil {
		shape = p.Shape.Shape()
	}
	if shape == nil {
		if p != nil && len(p.Schemas) > 0 && s.account.MayUse(p.Schemas[0].Name) {
			database = p.Schemas[0].Name
		}
		if misread || o.Error == mysql.ER_DBACCESS_DENIED_ERROR {
			s.hub.Meter.CountShapeless(database, o)
			return
		}
		shape = s.hub.Meter.Enroll(&p.Shape, database, p.Outline, kindOf(p))
	}
	s.hub.Meter.Count(shape, o)
}

func kindOf(p *plan.Plan) meter.Kind {
	switch {
	case p.Writes || p.Defines:
		return meter.Write
	case p.UsesTables:
		return meter.Read
	}
	return meter.Other
}

// RefusedLogin counts and logs one.
func (h *Hub) RefusedLogin(user, address string, cause error) {
	h.Meter.RefusedLogins.Add(1)
	logs.Notice(h.Log, "refused a login", "user", user, "address", address, "cause", cause)
}

// noteBlacklisted logs the statement's shape, which has none of the client's values.
func (s *Session) noteBlacklisted() {
	s.hub.Meter.Blacklisted.Add(1)
	logs.Notice(s.hub.Log, "refused a blacklisted statement", "user", s.User, "address", s.Host, "database", s.Database, "shape", s.call.Statement.Redacted())
}
