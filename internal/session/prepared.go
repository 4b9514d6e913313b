package session

import (
	"bytes"
	"encoding/binary"
	"weak"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/quota"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Bounds on one session's prepared statements. The first is the servers' default for all sessions.
const (
	maxPrepared      = 16382
	maxPreparedBytes = 256 << 20
	// A plan up to this weight counts as the cache's, and goes when the cache drops it.
	maxSharedWeight = 256 << 10
)

var errTooManyPrepared = wire.Errorf(mysql.ER_MAX_PREPARED_STMT_COUNT_REACHED,
	"Can't create more than %d prepared statements, or %d MB of them, in one session, or more than the hub has memory for in all; close some", maxPrepared, maxPreparedBytes>>20)

type preparedStatements struct {
	byID    map[uint32]*preparedStatement
	byName  map[string]*preparedStatement // those of the PREPARE statement
	cursors cursorUse
	lastID  uint32
	// memory covers the statements, their long data and the rows of their cursors.
	memory quota.Share
}

// A preparedStatement holds nothing on any server. Connections prepare what its plan sends them.
type preparedStatement struct {
	text     []byte
	scanned  sqltext.Statement
	database string

	weight int

	// The plan holds while the snapshot and its catalog's version do. Between commands only a
	// heavy one is in plan.
	plan             *plan.Plan
	shared           weak.Pointer[plan.Plan]
	snapshot         weak.Pointer[Snapshot]
	version          uint64
	temporaryChanges uint32

	// columns are kept for PREPARE only. cursor is nil unless one is open.
	columns []wire.Column
	cursor  *cursor

	params    []wire.Param
	typed     bool
	longBytes int
	// longError is reported at execution, since long data has no reply.
	longError error
}

func (s *Session) newPrepared(text []byte) (*preparedStatement, []wire.Column, error) {
	if all := &s.prepared; len(all.byID)+len(all.byName) >= maxPrepared {
		return nil, nil, errTooManyPrepared
	}
	ps := &preparedStatement{text: bytes.Clone(text), database: s.Database}
	var columns []wire.Column
	err := s.onCurrentLayout(func() (_ *plan.Plan, err error) {
		columns, err = s.describe(ps)
		return ps.plan, err
	})
	ps.params = make([]wire.Param, ps.scanned.Params)
	return ps, columns, err
}

// take adds to the session's memory, if there is room.
func (all *preparedStatements) take(bytes int) bool {
	return all.memory.Held()+bytes <= maxPreparedBytes && all.memory.Try(bytes)
}

func (all *preparedStatements) giveBack(bytes int) { all.memory.Keep(all.memory.Held() - bytes) }

// keep counts a statement that is to outlast its command.
func (all *preparedStatements) keep(ps *preparedStatement) error {
	const perStatement, perHole, perParam, perColumn = 512, 12, 48, 256
	ps.weight = perStatement + len(ps.text) + cap(ps.scanned.Shape) + perHole*cap(ps.scanned.Holes) + perParam*len(ps.params) + perColumn*len(ps.columns)
	if ps.heavy() {
		ps.weight += plan.Weight(&ps.scanned)
	}
	if ps.rest(); !all.take(ps.weight) {
		return errTooManyPrepared
	}
	return nil
}

func (ps *preparedStatement) heavy() bool { return plan.Weight(&ps.scanned) > maxSharedWeight }

// rest ends a command's use of the plan.
func (ps *preparedStatement) rest() {
	if !ps.heavy() {
		ps.plan = nil
	}
}

// clear closes every statement.
func (all *preparedStatements) clear() {
	for _, ps := range all.byID {
		all.closeCursor(ps)
	}
	all.memory.Keep(0)
	all.byID, all.byName = nil, nil
}

func (s *Session) prepare(text []byte) error {
	s.beginStatement()
	ps, columns, err := s.newPrepared(text)
	if err == nil {
		err = s.prepared.keep(ps)
	}
	if err != nil {
		s.endStatement(text, nil, s.Database, err) // one that succeeds is counted when it is executed
		return s.failed(err)
	}
	all := &s.prepared
	if all.byID == nil {
		all.byID = map[uint32]*preparedStatement{}
	}
	all.lastID++
	all.byID[all.lastID] = ps
	return s.reply.WritePrepared(all.lastID, len(ps.params), columns, s.status())
}

func (s *Session) describe(ps *preparedStatement) ([]wire.Column, error) {
	if err := s.replan(ps); err != nil {
		return nil, err
	}
	switch ps.plan.Control.(type) {
	case plan.Prepare, plan.Execute, plan.Deallocate:
		return nil, errNotPreparable
	}
	// A server objects to a write when it is prepared, perhaps outside the transaction that allows it.
	if s.Tx != nil && !s.Tx.Options().ReadOnly {
		defer func(own *backend.Settings) { s.Settings = own }(s.Settings)
		s.Settings = s.Settings.With(exec.ReadOnlyVariable(s.Dialect.MariaDB), "")
	}
	s.call.Begin(s.snapshot.Engine, &ps.scanned, nil, wire.Binary)
	if err := s.permit(ps.plan); err != nil || ps.plan.Root == nil {
		return nil, err
	}
	return ps.plan.Root.Describe(&s.call)
}

// replan keeps a statement's plan current. It is scanned again if the session now reads text
// differently, because that is how the servers will read it.
func (s *Session) replan(ps *preparedStatement) (err error) {
	version := s.snapshot.Engine.Catalog.Version()
	if ps.plan = ps.shared.Value(); ps.plan != nil && ps.snapshot.Value() == s.snapshot && ps.version == version && ps.scanned.Dialect == s.Dialect && ps.temporaryChanges == s.temporaryChanges {
		return nil
	}
	ps.plan, ps.shared = nil, weak.Pointer[plan.Plan]{}
	if _, err := s.scan(&ps.scanned, ps.text, false); err != nil {
		return err
	}
	if ps.params != nil && len(ps.params) != ps.scanned.Params {
		return wire.Errorf(mysql.ER_NEED_REPREPARE, "Prepared statement needs to be re-prepared")
	}
	ps.plan, err = s.plan(&ps.scanned, ps.database)
	if err == nil {
		ps.shared, ps.snapshot, ps.version, ps.temporaryChanges = weak.Make(ps.plan), weak.Make(s.snapshot), version, s.temporaryChanges
	}
	return err
}

func (s *Session) executePrepared(body []byte) error {
	ps, rest, err := s.prepared.find(body, "mysqld_stmt_execute")
	if err != nil {
		return s.failed(err)
	}
	defer s.prepared.unbind(ps)
	s.beginStatement()
	s.prepared.closeCursor(ps)
	wantsCursor, err := wire.ParseExecute(rest, ps.params, ps.typed)
	if err == nil {
		ps.typed, err = true, ps.longError
	}
	if err == nil {
		err = s.replan(ps)
	}
	if err == nil {
		s.call.Begin(s.snapshot.Engine, &ps.scanned, ps.params, wire.Binary)
		if wantsCursor && ps.plan.Root != nil && !ps.plan.Writes { // for others the protocol lets the rows come at once
			s.running(ps.plan)
			err = s.openCursor(ps)
		} else {
			err = s.run(ps.plan, false)
		}
	}
	if s.endStatement(ps.text, ps.params, ps.database, err); err != nil {
		return s.failed(err)
	}
	return nil
}

func (all *preparedStatements) unbind(ps *preparedStatement) {
	ps.rest()
	all.giveBack(ps.longBytes)
	for i := range ps.params {
		ps.params[i].Value, ps.params[i].Long = nil, false
	}
	ps.longBytes, ps.longError = 0, nil
}

func (all *preparedStatements) find(body []byte, command string) (ps *preparedStatement, rest []byte, err error) {
	id, rest, err := wire.StatementID(body)
	if ps = all.byID[id]; err == nil && ps == nil {
		err = wire.Errorf(mysql.ER_UNKNOWN_STMT_HANDLER, "Unknown prepared statement handler (%d) given to %s", id, command)
	}
	return ps, rest, err
}

func (all *preparedStatements) addLongData(body []byte, most int) {
	ps, rest, err := all.find(body, "mysqld_stmt_send_long_data")
	switch {
	case err != nil:
	case len(rest) < 2 || int(binary.LittleEndian.Uint16(rest)) >= len(ps.params):
		ps.longError = wire.Errorf(mysql.ER_WRONG_ARGUMENTS, "Incorrect arguments to mysqld_stmt_send_long_data")
	case ps.longBytes+len(rest) > most:
		ps.longError = wire.Errorf(mysql.ER_NET_PACKET_TOO_LARGE, "The long data of a statement is past the hub's maxStatementSize")
	case !all.memory.Try(len(rest)):
		ps.longError = wire.Errorf(mysql.ER_OUT_OF_RESOURCES, "The hub's memory for prepared statements has no room for the long data; try again")
	default:
		param := &ps.params[binary.LittleEndian.Uint16(rest)]
		if !param.Long {
			param.Value, param.Long = []byte{}, true
		}
		param.Value, ps.longBytes = append(param.Value, rest[2:]...), ps.longBytes+len(rest)
	}
}

func (all *preparedStatements) reset(body []byte) error {
	ps, _, err := all.find(body, "mysqld_stmt_reset")
	if err == nil {
		all.unbind(ps)
		all.closeCursor(ps)
	}
	return err
}

func (all *preparedStatements) close(body []byte) {
	if id, _, err := wire.StatementID(body); err == nil && all.byID[id] != nil {
		all.closeCursor(all.byID[id])
		all.giveBack(all.byID[id].weight + all.byID[id].longBytes)
		delete(all.byID, id)
	}
}
