package session

import (
	"encoding/binary"
	"errors"
	"net"
	"runtime/debug"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A Login is what the handshake settled.
type Login struct {
	Account      *conf.User
	ConnectionID uint32
	Origin       Origin
	Database     string
	Capabilities uint32
	Collation    uint16
	// Authenticate serves COM_CHANGE_USER.
	Authenticate Authenticator
}

// A Session is one client. Apart from activity and its Borrower, it belongs to one goroutine.
type Session struct {
	exec.Session
	hub      *Hub
	snapshot *Snapshot
	account  *conf.User
	login    Login
	activity activity
	process  process
	profiler profiler
	trace    trace
	limits   limits
	memory   memory

	splitting splitting

	reply           reply
	multiStatements bool
	// next is what SET TRANSACTION left for the next transaction.
	next     plan.Characteristics
	explicit bool // the transaction began with BEGIN
	warnings []wire.Warning
	prepared preparedStatements
	tables   tableUses
	locks    namedLocks
	// temporaryChanges counts DDL on temporary tables, after which prepared statements are planned again.
	temporaryChanges uint32
	nesting          int
	// successor takes over the connection after COM_CHANGE_USER.
	successor *Session

	// Reused for each statement.
	call      exec.Call
	request   plan.Request
	statement sqltext.Statement
}

// errQuit ends a session without complaint.
var errQuit = errors.New("quit")

// Open admits a client that has proved who it is. Call Serve or Close on the result.
func (h *Hub) Open(login Login) (*Session, error) {
	s := &Session{hub: h, login: login}
	s.Session = exec.Session{
		Borrower: backend.NewBorrower(), Counts: backend.ChangedRows, Autocommit: true,
		ConnectionID: login.ConnectionID, User: login.Account.Name, Host: login.Origin.Address.String(),
	}
	if login.Capabilities&mysql.CLIENT_FOUND_ROWS != 0 {
		s.Counts = backend.FoundRows
	}
	s.call.Session, s.request.Admit = &s.Session, s.admit
	s.Borrower.User = s.User
	if err := s.follow(h.Snapshot()); err != nil {
		return nil, err
	}
	s.multiStatements = login.Capabilities&mysql.CLIENT_MULTI_STATEMENTS != 0
	if login.Capabilities&mysql.CLIENT_LOCAL_FILES != 0 {
		s.Files = &s.reply
	}
	s.activity.waitTimeout.Store(int64(defaultWaitTimeout))
	s.activity.writeTimeout.Store(int64(defaultWriteTimeout))
	if login.Database != "" {
		if err := s.use(login.Database); err != nil {
			return nil, err
		}
	}
	s.Viewer = viewer{s}
	s.publishIdentity()
	if err := h.add(s); err != nil {
		return nil, err
	}
	return s, nil
}

// Serve runs the client's commands until it leaves, and closes the session.
func (s *Session) Serve(socket net.Conn) {
	conn := wire.NewConn(socket)
	defer conn.Close()
	for ; s != nil; s = s.successor {
		s.serve(conn)
	}
}

func (s *Session) serve(conn *wire.Conn) {
	s.reply.Replier = wire.Replier{Conn: conn, DeprecateEOF: s.login.Capabilities&mysql.CLIENT_DEPRECATE_EOF != 0}
	s.reply.session = s
	s.countMemory(conn)
	defer s.releaseMemory()
	s.activity.conn.Store(conn)
	defer func() {
		if cause := recover(); cause != nil { // one client's trouble must not end the others
			s.hub.Log.Error("a session failed", "connection", s.ConnectionID, "cause", cause, "stack", string(debug.Stack()))
			s.dropServers()
		}
		s.Close()
	}()
	for s.serveCommand() == nil {
		if s.hub.draining.Load() && !s.activity.inTransaction.Load() {
			return
		}
	}
}

// Close rolls back and releases whatever is open. It may be called again.
func (s *Session) Close() {
	defer s.hub.remove(s)
	defer s.Borrower.ReturnAll()
	s.reset()
}

func (s *Session) serveCommand() error {
	conn := s.reply.Conn
	packet, err := s.readCommand()
	if err != nil {
		return err
	}
	if s.activity.commands.Add(1)%2 == 0 { // Drain took it for idle
		return errQuit
	}
	conn.NoteCommand()
	if latest := s.hub.Snapshot(); latest != s.snapshot {
		if err := s.follow(latest); err != nil {
			return err
		}
	}
	s.Borrower.Resume()
	if s.Borrower.HasPins() && s.Borrower.LostPin() {
		return errors.Join(errLostState, s.reply.WriteError(errLostState), conn.Flush())
	}
	if err = s.command(packet); err != nil && !errors.Is(err, errQuit) && s.reply.broken == nil {
		err = s.reply.WriteError(wire.AsError(err))
	}
	s.call.End()
	s.publishIdentity()
	if open := s.Tx != nil && (s.explicit || s.Tx.Started()); open != s.activity.inTransaction.Load() {
		s.activity.inTransaction.Store(open)
	}
	flushed := conn.Flush()
	conn.Trim()
	s.releaseMemory()
	s.activity.commands.Add(1)
	if err != nil {
		return err
	}
	return flushed
}

// command writes the reply to a command that succeeds, and otherwise returns the error.
func (s *Session) command(packet []byte) error {
	if len(packet) == 0 {
		return wire.ErrMalformed
	}
	body := packet[1:]
	switch packet[0] {
	case mysql.COM_QUERY:
		return s.query(body)
	case mysql.COM_STMT_EXECUTE:
		return s.executePrepared(body)
	case mysql.COM_STMT_PREPARE:
		return s.prepare(body)
	case mysql.COM_STMT_SEND_LONG_DATA:
		s.prepared.addLongData(body, s.snapshot.Config.MaxStatementBytes)
		return nil
	case mysql.COM_STMT_CLOSE:
		s.prepared.close(body)
		return nil
	case mysql.COM_STMT_FETCH:
		return s.fetch(body)
	case mysql.COM_STMT_RESET:
		return s.acknowledge(s.prepared.reset(body))
	case mysql.COM_INIT_DB:
		return s.acknowledge(s.use(string(body)))
	case mysql.COM_FIELD_LIST:
		return s.fieldList(body)
	case mysql.COM_PING:
		return s.acknowledge(nil)
	case mysql.COM_RESET_CONNECTION:
		s.reset()
		_ = s.ensureSettings() // for the status and the timeouts; the next statement tries again
		return s.acknowledge(nil)
	case mysql.COM_SET_OPTION:
		return s.setOption(body)
	case mysql.COM_CHANGE_USER:
		return s.changeUser(body)
	case mysql.COM_STATISTICS:
		return s.reply.Write(s.hub.statistics())
	case mysql.COM_PROCESS_KILL:
		if len(body) < 4 {
			return wire.ErrMalformed
		}
		return s.acknowledge(s.kill(uint64(binary.LittleEndian.Uint32(body)), false))
	case mysql.COM_REFRESH, mysql.COM_SHUTDOWN, mysql.COM_DEBUG, mysql.COM_BINLOG_DUMP, mysql.COM_BINLOG_DUMP_GTID, mysql.COM_REGISTER_SLAVE:
		return wire.Denied("SUPER")
	case mysql.COM_QUIT:
		return errQuit
	}
	return wire.Errorf(mysql.ER_UNKNOWN_COM_ERROR, "Unknown command")
}

func (s *Session) acknowledge(err error) error {
	if err != nil {
		return err
	}
	return s.reply.WriteOK(&wire.OK{Status: s.status()})
}

// reset makes the session as it was at login, apart from its database.
func (s *Session) reset() {
	defer s.releaseTables() // even after a panic, or others would wait for ever
	s.rollback()
	s.dropPinned()
	s.splitting = splitting{suffix: s.splitting.suffix}
	s.prepared.clear()
	s.Settings, s.Autocommit, s.next, s.warnings = nil, true, plan.Characteristics{}, nil
	s.LastInsertID, s.FoundRows, s.RowCount, s.WarningCount, s.ErrorCount = 0, 0, 0, 0, 0
}

func (s *Session) status() (status uint16) {
	if s.Autocommit {
		status |= mysql.SERVER_STATUS_AUTOCOMMIT
	}
	if s.Tx != nil && (s.explicit || s.Tx.Started()) {
		if status |= mysql.SERVER_STATUS_IN_TRANS; s.Tx.Options().ReadOnly {
			status |= statusReadOnly
		}
	}
	if s.Dialect.Mode.Has(sqltext.NoBackslashEscapes) {
		status |= mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED
	}
	return status
}

const statusReadOnly = 0x2000

// A reply is the sink for a statement's rows.
type reply struct {
	wire.Replier
	session *Session
	hasRows bool
	rows    uint64
	// flags are the status of a result that more will follow.
	flags uint16
	// named are the columns as PREPARE described them, during EXECUTE.
	named []wire.Column
	// broken is the error with which the client was lost.
	broken error
}

func (r *reply) Columns(columns []wire.Column) error {
	if r.hasRows = true; r.named != nil {
		columns = keepMarkers(columns, r.named)
	}
	r.broken = r.WriteColumns(columns, r.session.status()|r.flags)
	return r.broken
}

func (r *reply) Row(row []byte) error {
	r.rows++
	if err := r.Write(row); err != nil {
		r.broken = err
		return err
	}
	return nil
}
