// Package exec runs plans. Servers evaluate all SQL; the operators here only move rows.
//
// An operator belongs to a cached plan and is shared by every session. All that varies from one
// execution to the next lives in a Call.
package exec

import (
	"sync"
	"sync/atomic"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
	"myhub/xa"
)

// An Operator is a step of a plan.
type Operator interface {
	// Run sends any rows to out, and leaves the outcome in c.OK.
	Run(c *Call, out Sink) error
	// Explain says what Run would do, without doing it.
	Explain(c *Call) Step
}

// A Statement is the operator at the root of a plan.
type Statement interface {
	Operator
	// Describe has a server check the statement, and returns its result columns.
	Describe(c *Call) ([]wire.Column, error)
}

// A Sink takes a result. What it is passed is valid only during the call.
type Sink interface {
	Columns(columns []wire.Column) error
	Row(row []byte) error
}

// An Engine is what all sessions share under one configuration.
type Engine struct {
	Catalog      *schema.Catalog
	Cluster      *backend.Cluster
	Coordinator  *xa.Coordinator
	IDs          *idgen.Allocator
	UniqueKeys   *unique.Registry
	MaxMoveBytes int64

	paddings sync.Map      // collation name to padding
	fenced   atomic.Uint64 // one more than the catalog's version at the last fence
}

// A Session is the part of a client's state that statements read and change.
type Session struct {
	Borrower *backend.Borrower
	Counts   backend.Counts
	// Files is nil unless the client can send them.
	Files backend.FileSource
	// Tx is nil in autocommit.
	Tx         *xa.Tx
	Autocommit bool

	ConnectionID         uint32
	User, Host, Database string
	Admin                bool
	Viewer               Viewer

	// What earlier statements left.
	LastInsertID, FoundRows  uint64
	RowCount                 int64
	WarningCount, ErrorCount uint64
	// LockHolders maps a server's connection ids to the hub's, for IS_USED_LOCK.
	LockHolders map[uint32]uint32

	// These follow from each other; change them with Configure.
	Settings *backend.Settings
	Dialect  sqltext.Dialect
	env      rules.Env
}

// Configure gives the session new settings, unless the hub could not read statements under them.
func (s *Session) Configure(settings *backend.Settings, server *backend.Info) error {
	mode := sqltext.ParseMode(settings.Text("sql_mode"))
	if mode.Has(sqltext.ForeignGrammar) {
		return wire.Unsupported("the sql_mode flags ORACLE, MSSQL and EMPTY_STRING_IS_NULL", "leave them out")
	}
	client, readable := sqltext.CharsetNamed(settings.Text("character_set_client"))
	_, writable := sqltext.CharsetNamed(settings.Text("character_set_results"))
	// The hub's own literals, such as the names of XA branches, are converted to this one.
	_, quotable := sqltext.CharsetNamed(charsetOf(settings.Text("collation_connection")))
	if !readable || !writable || !quotable {
		return wire.Unsupported("a client character set in which ASCII is not itself", "use utf8mb4")
	}
	s.Settings = settings
	s.Dialect = sqltext.Dialect{Version: server.Version, MariaDB: server.MariaDB, Charset: client, Mode: mode}
	s.env = rules.Env{
		UTF8:            client == sqltext.UTF8 && charsetOf(settings.Text("collation_connection")) == settings.Text("character_set_client"),
		DefaultTimeZone: settings.Get("time_zone") == "",
		RoundsFractions: server.MariaDB == mode.Has(sqltext.OtherFractions),
		MariaDB:         server.MariaDB,
	}
	return nil
}

// A Call is one execution of a plan. A session reuses one, with Begin.
type Call struct {
	*Engine
	*Session
	Statement *sqltext.Statement
	Params    []wire.Param
	Format    wire.Format

	OK       wire.OK
	Warnings []wire.Warning
	// Skipped is the offset of the result's first row, which FOUND_ROWS() counts too.
	Skipped uint64
	// Assigned has the variables that the statement set, as SQL literals.
	Assigned map[string]string
	// MayWrite is set for a read that can change data all the same.
	MayWrite bool
	// SubTables counts those that the statement was routed to.
	SubTables int
	// Derived has the subqueries that stand in for tables of the catalog.
	Derived [][]byte

	scope    *Scope
	settings *backend.Settings // the session's, or those of the current step
	parts    []rules.Set       // for each table, the sub-tables that the statement may need
	bound    []*schema.Part    // for each table, the physical one being rendered
	part     int               // the part number being rendered
	local    sqltext.Filler    // fills the slots of the running operator
	copies   []copyName

	moved      int64 // bytes copied or spilled
	explaining bool

	// Memory that is reused.
	output     sqltext.Output
	params     []wire.Param
	integers   []sqltext.Span
	conns      []*backend.Conn
	sets       []rules.Set
	values     []sqltext.Value
	digits     []byte
	placedKeys []placedKeys
	member     member
	leader     leader
	retried    retriedSink
}

// maxRetained bounds the scratch memory that an idle session keeps.
const maxRetained = 4 << 10

// Begin readies the call for a statement.
func (c *Call) Begin(engine *Engine, statement *sqltext.Statement, params []wire.Param, format wire.Format) {
	c.Engine, c.Statement, c.Params, c.Format = engine, statement, params, format
	c.OK = wire.OK{Info: c.OK.Info[:0]}
	c.Warnings, c.Assigned, c.copies, c.local = nil, nil, nil, nil
	c.settings, c.moved, c.Skipped, c.MayWrite = c.Settings, 0, 0, false
}

// End lets go of what a large statement needed.
func (c *Call) End() {
	if cap(c.output.SQL)+cap(c.digits)+cap(c.member.rows) > maxRetained {
		c.output, c.params, c.values, c.digits, c.placedKeys, c.member.rows = sqltext.Output{}, nil, nil, nil, nil, nil
		c.integers = nil
	}
	clear(c.params)
	clear(c.values)
	c.Params, c.SubTables, c.retried.Sink = nil, 0, nil
	c.Borrower.Trail.Reset()
}

// with runs work under other settings.
func (c *Call) with(settings *backend.Settings, work func() error) error {
	before := c.settings
	c.settings = settings
	defer func() { c.settings = before }()
	return work()
}
