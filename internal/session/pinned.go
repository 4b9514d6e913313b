package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxLockNames bounds the named locks that a session follows one by one.
const maxLockNames = 500

var errLostState = wire.Errorf(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "The server connection with this session's temporary tables or named locks was lost, so the session has ended")

// namedLocks are those that a session may hold, by their names on the server.
type namedLocks struct {
	names map[string]bool
	// untracked is true if it may hold others too.
	untracked bool
}

func (s *Session) pin(hold backend.Hold, node *backend.Node, what string) error {
	if at := s.Borrower.PinnedAt(hold); at != nil && at.Server.Name != node.Server.Name {
		return wire.Unsupported(what+" in schemas on two servers at once", "use a session for each")
	}
	return s.Borrower.Pin(hold, node, backend.Need{Settings: s.Settings, Counts: s.Counts})
}

// dropPinned ends the session's temporary tables and named locks. No transaction may be open.
func (s *Session) dropPinned() {
	s.Borrower.DropPins()
	s.request.Temporaries, s.locks = nil, namedLocks{}
	s.activity.lockHolder.Store(nil)
}

// changeTemporaries runs DDL on temporary tables, and then asks their connection what came of it.
func (s *Session) changeTemporaries(p *plan.Plan, out exec.Sink) error {
	change := p.Temporary
	if change.Commits {
		if err := s.commit(); err != nil {
			return err
		}
		// The server commits after it too, so it must not be part of a new transaction.
		autocommit, next := s.Autocommit, s.next
		s.Autocommit, s.next = true, plan.Characteristics{}
		defer func() { s.Autocommit, s.next = autocommit, next }()
	}
	if err := s.pin(backend.TemporaryTables, change.Schema.Home, "temporary tables"); err != nil {
		return err
	}
	err := s.withLocks(p, out)
	const temporaryInXA = 4091
	if wire.Code(err) == temporaryInXA && !s.Dialect.MariaDB {
		err = wire.Unsupported("a session's first temporary table this late in a transaction across servers", "create it before the transaction")
	}
	inspected := s.Borrower.Inspect(backend.TemporaryTables, func(conn *backend.Conn) error { return s.readTemporaries(conn, change) })
	if len(s.request.Temporaries) == 0 && inspected == nil {
		s.Borrower.Unpin(backend.TemporaryTables)
	}
	return cmp.Or(err, inspected)
}

func (s *Session) readTemporaries(conn *backend.Conn, change *plan.TemporaryChange) error {
	if s.request.Temporaries == nil {
		s.request.Temporaries = map[plan.TableID]*schema.Definition{}
	}
	for _, name := range change.Names {
		definition, err := schema.ReadTemporary(conn, change.Schema.Home.Table(name))
		if err != nil {
			conn.Close() // which ends the session, since nobody knows what is left there
			return err
		}
		if conn.Server.Info().FoldsNames {
			name = strings.ToLower(name)
		}
		id := plan.TableID{Schema: change.Schema.Name, Name: name}
		if s.request.Temporaries[id] = definition; definition == nil {
			delete(s.request.Temporaries, id)
		}
	}
	s.temporaryChanges++
	return nil
}

// withLocks keeps a connection for as long as it holds any named lock of the session's.
func (s *Session) withLocks(p *plan.Plan, out exec.Sink) error {
	locks := p.Locks
	if locks == nil {
		return s.transact(p, out)
	}
	if err := s.pin(backend.NamedLocks, locks.Node, "named locks"); err != nil {
		return err
	}
	err := s.noteLockNames(locks)
	if err == nil {
		if locks.AsksHolder {
			s.LockHolders = s.hub.lockHolders(locks.Node.Server)
		}
		err = s.transact(p, out)
		s.locks.untracked = locks.Untracked || s.locks.untracked && (!locks.ReleasesAll || err != nil)
	}
	inspected := s.Borrower.Inspect(backend.NamedLocks, s.forgetFreeLocks)
	if s.LockHolders = nil; len(s.locks.names) == 0 && !s.locks.untracked {
		s.Borrower.Unpin(backend.NamedLocks)
		s.activity.lockHolder.Store(nil)
	}
	return cmp.Or(err, inspected)
}

func (s *Session) noteLockNames(locks *plan.NamedLocks) error {
	conn := s.Borrower.PinnedConn(backend.NamedLocks)
	s.activity.lockHolder.Store(conn)
	if locks.Names == nil {
		return nil
	}
	row := firstRow{format: s.call.Format}
	err := locks.Names.Run(&s.call, &row)
	s.call.Begin(s.call.Engine, s.call.Statement, s.call.Params, s.call.Format)
	if s.locks.names == nil {
		s.locks.names = map[string]bool{}
	}
	if len(s.locks.names)+len(row.cells) > maxLockNames {
		return wire.Unsupported(fmt.Sprint("more than ", maxLockNames, " named locks in a session"), "release some first")
	}
	for _, name := range row.cells {
		if name != nil {
			s.locks.names[string(name)] = true
		}
	}
	return err
}

func (s *Session) forgetFreeLocks(conn *backend.Conn) error {
	names := slices.Collect(maps.Keys(s.locks.names))
	if len(names) == 0 {
		return nil
	}
	tests := make([]string, len(names))
	for i, name := range names {
		tests[i] = "IS_USED_LOCK(" + sqltext.QuoteString(name) + ")=CONNECTION_ID()"
	}
	result, err := conn.Query("SELECT " + strings.Join(tests, ","))
	for i := 0; err == nil && i < len(names); i++ {
		if string(result.Rows[0][i]) != "1" {
			delete(s.locks.names, names[i])
		}
	}
	return err
}

// lockHolders maps the server's ids of the connections that may hold named locks to their sessions' ids.
func (h *Hub) lockHolders(server *backend.Server) map[uint32]uint32 {
	holders := map[uint32]uint32{}
	for _, s := range h.all() {
		if conn := s.activity.lockHolder.Load(); conn != nil && conn.Server == server {
			holders[conn.ID] = s.ConnectionID
		}
	}
	return holders
}
