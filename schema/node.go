package schema

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// ddlPatience is how many times longer than a read the making of a table may take.
const ddlPatience = 6

// A server is a primary, with what the catalog knows of it.
type server struct {
	*backend.Server
	address  string
	patience time.Duration
	nodes    []*node
	// silent is set while the last attempt to use it failed, so that others are asked first.
	silent atomic.Bool
}

// read runs work on a reserved connection, and gives up on a server that hangs.
func (s *server) read(ctx context.Context, work func(*backend.Conn) error) error {
	return s.within(ctx, s.patience, work)
}

// write is read for work that changes something.
func (s *server) write(ctx context.Context, work func(*backend.Conn) error) error {
	return s.within(ctx, ddlPatience*s.patience, work)
}

func (s *server) within(ctx context.Context, limit time.Duration, work func(*backend.Conn) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := s.Control(bounded, work)
	switch {
	case err != nil && ctx.Err() != nil:
		return wire.ErrInterrupted
	case err != nil && bounded.Err() != nil:
		err = wire.Unreachable(s.Name, "no answer in "+limit.String())
	}
	s.silent.Store(isUnreachable(err))
	return err
}

func (s *server) dialect() sqltext.Dialect { return ownDialect(s.Info()) }

// ownDialect is how a server reads the hub's own statements.
func ownDialect(info *backend.Info) sqltext.Dialect {
	return sqltext.Dialect{Version: info.Version, MariaDB: info.MariaDB}
}

// fold gives a table's name as the server, which must have been reached, compares it.
func (s *server) fold(name string) string {
	if s.Info().FoldsNames {
		return strings.ToLower(name)
	}
	return name
}

func isUnreachable(err error) bool { return wire.Code(err) == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE }

func isAbsent(err error) bool {
	return wire.Code(err) == mysql.ER_NO_SUCH_TABLE || wire.Code(err) == mysql.ER_BAD_DB_ERROR
}

// isPassing reports whether an error is about the server's state, not about what it was asked.
func isPassing(err error) bool {
	switch wire.Code(err) {
	case mysql.ER_CON_COUNT_ERROR, mysql.ER_LOCK_WAIT_TIMEOUT, mysql.ER_LOCK_DEADLOCK, mysql.ER_OPTION_PREVENTS_STATEMENT:
		return true
	}
	return isUnreachable(err) || errors.Is(err, wire.ErrInterrupted)
}

// A node is a node database, with what the catalog knows of it.
type node struct {
	*backend.Node
	pos      conf.Pos
	server   *server
	location location
	homeOf   []*Schema
	parts    []partOf

	// reserved holds, in lower case, the names of the configured physical tables.
	reserved map[string]bool
	// dated holds the series of sub-tables that come and go with the clock.
	dated map[series]bool
	// recorded holds, in lower case, every name in the layout records. It is nil until the node is ready.
	recorded atomic.Pointer[map[string]bool]
	// owesPass is set for a ready node that was down during a takeover, and may lack that one's records.
	owesPass atomic.Bool

	mu      sync.Mutex
	attempt *attempt  // under way
	failure error     // of the last pass
	failed  time.Time // when that was
}

type partOf struct {
	table *Table
	part  int
}

func newNode(n *backend.Node, pos conf.Pos, s *server) *node {
	created := &node{
		Node: n, pos: pos, server: s, location: location{address: s.address, database: n.Database},
		reserved: map[string]bool{}, dated: map[series]bool{},
	}
	s.nodes = append(s.nodes, created)
	return created
}

func (n *node) ready() bool { return n.recorded.Load() != nil }

// silence is an error while the node's server is not known to answer again.
func (n *node) silence() error {
	if n.server.silent.Load() {
		return wire.Unreachable(n.Server.Name, "it did not answer a moment ago")
	}
	return nil
}

func (n *node) lostError() error {
	return wire.Errorf(mysql.ER_BAD_DB_ERROR, "Node database '%s' is missing on server '%s'; it once existed, so restore it", n.Database, n.Server.Name)
}
