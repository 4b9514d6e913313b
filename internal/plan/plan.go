// Package plan turns a statement's shape into operators, and caches them.
//
// A plan is made from the shape alone. The few literals whose values matter to it, such as the 2 of
// ORDER BY 2, are pinned, and a statement with other values there gets a plan of its own.
package plan

import (
	"context"
	"errors"
	"slices"

	"myhub/blacklist"
	"myhub/internal/backend"
	"myhub/internal/catalog"
	"myhub/internal/exec"
	"myhub/internal/meter"
	"myhub/internal/quota"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// A Plan is shared by all sessions, and does not change.
type Plan struct {
	// Exactly one of Root and Control is set.
	Root    exec.Statement
	Control Control

	// Database is the default database under which it was made.
	Database string
	// Schemas are those that the statement names. The user's access is checked at every execution.
	Schemas []*schema.Schema
	Writes  bool
	Nature  Nature
	// MayWrite marks a statement that names a view which may call a stored function. Only a hub with replicas looks.
	MayWrite bool
	// UsesTables is false for a statement such as SELECT 1.
	UsesTables bool
	// Defines marks DDL, which commits the open transaction and changes the Schemas.
	Defines bool
	// Blacklisted is true if the statement must be refused.
	Blacklisted bool
	// Defaults are the variables that SET gives back their defaults.
	Defaults []string
	// Constant marks a SET whose outcome follows from its text and the session's settings.
	Constant bool
	// Tables are those for which LOCK TABLES matters.
	Tables []TableUse
	// Temporary and Locks are nil unless the statement leaves such state on its connection.
	Temporary *TemporaryChange
	Locks     *NamedLocks

	// Outline is what PROCESSLIST shows of the statement.
	Outline string
	// Unprofiled marks the statements that show profiles.
	Unprofiled bool

	// Shape is the one thing that changes: where sessions count its executions.
	Shape meter.Slot

	pins []pin
}

type pin struct {
	hole int
	text string
}

// A Request is a statement and what its meaning depends on.
type Request struct {
	Context   context.Context
	Engine    *exec.Engine
	Statement *sqltext.Statement
	Settings  *backend.Settings
	// Database is the default database, or "".
	Database string
	// Admit returns the error for a schema that the user may not use, whether or not it exists.
	Admit func(schema string) error
	// Admin may choose between errors. It must not change a plan, which all users share.
	Admin     bool
	Blacklist *blacklist.Lists
	// Temporaries are the session's temporary tables. With any, a plan is the session's alone.
	Temporaries map[TableID]*schema.Definition
	// Memory, unless nil, is made to cover a large statement. The caller gives it back after execution.
	Memory *quota.Share

	// viewDepth counts how often views have been expanded to give this statement.
	viewDepth int
	effort    *sqltext.Effort
}

// A planner plans one statement.
type planner struct {
	*Request
	*sqltext.Source
	plan *Plan
	// scans give the rows of the system tables that it reads.
	scans []catalog.Source
}

func build(r *Request) (*Plan, error) {
	source, err := r.tokenize()
	if err != nil {
		return nil, err
	}
	p := &planner{Request: r, Source: source, plan: &Plan{Database: r.Database}}
	if p.plan.Control, err = p.control(); err == nil && p.plan.Control == nil {
		p.plan.Root, err = p.statement()
	}
	if p.plan.Outline = p.outline(); err == nil {
		err = p.withCatalog()
	}
	if views, found := errors.AsType[*viewsNamed](err); found {
		return p.throughViews(views)
	}
	if errors.Is(err, syntax.ErrRejected) {
		p.plan.Root, err = p.unparsed()
	}
	if errors.Is(err, syntax.ErrRejected) {
		err = p.rejected()
	} else if errors.Is(err, syntax.ErrTooComplex) {
		err = errTooComplex
	}
	p.finishUses()
	p.plan.Blacklisted = p.blacklisted()
	return p.plan, err
}

func (p *planner) statement() (exec.Statement, error) {
	switch {
	case p.temporarySubject() > 0:
		return p.onTemporary()
	case p.Is(0, "SET"):
		return p.set()
	case p.Is(0, "EXPLAIN") && p.Is(1, "ROUTE") && p.startsData(2):
		root, err := p.data(sqltext.Span{From: 2, To: len(p.Tokens)})
		p.plan.Writes = false
		return exec.ExplainRoute{Statement: root}, err
	case p.Is(0, "EXPLAIN", "DESCRIBE", "DESC") && p.explained() > 0:
		return p.explain()
	case p.Is(0, "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "HELP"):
		return p.show()
	case p.Is(0, "CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE"):
		return p.definition()
	case p.Is(0, "LOAD"):
		return p.load()
	case p.Is(0, "ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR"):
		return p.maintenance()
	case p.Is(0, "CALL"):
		return p.call()
	case p.Is(0, "FLUSH"):
		return nil, wire.Denied("RELOAD")
	case p.returningAt() < len(p.Tokens):
		return p.insertReturning()
	case p.startsData(0), p.Is(0, "DO"):
		return p.query()
	}
	return nil, syntax.ErrRejected
}

func (p *planner) startsData(token int) bool {
	return p.Is(token, "SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "(", "TABLE", "VALUES")
}

// data plans a statement that reads or writes rows.
func (p *planner) data(span sqltext.Span) (exec.Statement, error) {
	q, err := p.analyze(span)
	if err != nil {
		return nil, err
	}
	return q.build()
}

// explained is where the statement starts after EXPLAIN and its options, or 0.
func (p *planner) explained() int {
	start := 1
	if p.Is(start, "EXTENDED", "PARTITIONS") {
		start++
	} else if p.Is(start, "FORMAT") && p.Is(start+1, "=") {
		start += 3
	}
	if !p.startsData(start) {
		return 0
	}
	return start
}

func (p *planner) explain() (exec.Statement, error) {
	start := p.explained()
	root, err := p.data(sqltext.Span{From: start, To: len(p.Tokens)})
	if err != nil {
		return nil, err
	}
	route, ok := root.(*exec.Route)
	if !ok {
		return nil, wire.Unsupported("EXPLAIN of an INSERT into a sharded table", "use EXPLAIN ROUTE")
	}
	return &exec.ExplainOnServer{Prefix: p.Template(sqltext.Span{To: start}), Route: route}, nil
}

// pinned is a literal's value, on which the plan now depends.
func (p *planner) pinned(token int) string {
	hole := int(p.Tokens[token].Hole)
	if !slices.ContainsFunc(p.plan.pins, func(other pin) bool { return other.hole == hole }) {
		p.plan.pins = append(p.plan.pins, pin{hole, string(p.Statement.HoleText(hole))})
	}
	return string(p.Statement.Literal(hole).Text)
}

func (plan *Plan) fits(s *sqltext.Statement) bool {
	for _, pin := range plan.pins {
		if string(s.HoleText(pin.hole)) != pin.text {
			return false
		}
	}
	return true
}

func one(token int) sqltext.Span { return sqltext.Span{From: token, To: token + 1} }
