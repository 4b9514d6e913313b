package exec

import (
	"time"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A Viewer is a session's user, as far as SHOW and information_schema depend on it.
type Viewer interface {
	MayUse(schema string) bool
	ReadOnly() bool
	// Processes lists the sessions that the user may know of, by their ids.
	Processes() []Process
	// Profiles lists the session's last statements under SET profiling = 1, oldest first.
	Profiles() []Profile
	// HubVariable is the value that SHOW VARIABLES has for it.
	HubVariable(v HubVariable, global bool) string
}

// A Profile is how long the hub took over one statement.
type Profile struct {
	ID        int
	Duration  time.Duration
	Statement string
}

// A Process is a session as PROCESSLIST shows it.
type Process struct {
	ID                   uint32
	User, Host, Database string
	Running              bool
	// Age is how long it has been running or idle.
	Age       time.Duration
	Statement string
}

// AnyNode is where a statement without tables runs: with the database's data if it has any.
func (e *Engine) AnyNode(database string) *backend.Node {
	if s := e.Catalog.Schema(database); s != nil && s.Home != nil {
		return s.Home
	} else if s != nil && len(s.Nodes) > 0 {
		return s.Nodes[0]
	}
	for _, node := range e.Cluster.Nodes {
		if node.Server.Info() != nil {
			return node
		}
	}
	return nil
}

// RunAsText runs an operator for the hub to read: all its rows, as text in the character set.
func (c *Call) RunAsText(charset string, operator Operator, out Sink) error {
	format := c.Format
	c.Format = wire.Text
	defer func() { c.Format = format }()
	settings := c.settings.With("character_set_results", sqltext.QuoteString(charset)).With("sql_select_limit", "")
	return c.with(settings, func() error { return operator.Run(c, out) })
}

func (c *Call) fillDerived(out *sqltext.Output, index int) {
	if c.explaining {
		out.SQL = append(out.SQL, "(catalog rows)"...)
	} else {
		out.SQL = append(out.SQL, c.Derived[index]...)
	}
}
