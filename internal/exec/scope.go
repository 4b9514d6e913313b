package exec

import (
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
	"myhub/xa"
)

// A Scope is the tables of a statement, and what it needs of any server that it runs on.
type Scope struct {
	Tables []Table
	// Nodes has one node for each server of the statement's schemas, in Server.Order.
	Nodes  []*backend.Node
	Access xa.Access
	// Tableless is true if the statement neither reads nor writes stored data.
	Tableless bool

	// NeedsDatabase is true if the server has to resolve a name by the default database, which is
	// Home where that lies on the server, and otherwise one without any tenant's tables.
	NeedsDatabase  bool
	Home           *backend.Node
	DeletesByAlias bool

	// LoadsFile is true for LOAD DATA LOCAL.
	LoadsFile bool
	// UsesClock is true if all parts of the statement must agree on the time.
	UsesClock bool
	// Assigns lists the variables that the statement may set, by their names in backend.Settings.
	Assigns []string
	// Hinted has the names and values of the variables that optimizer hints set.
	Hinted [][2]string
	// KeyLists are IN lists of which each sub-table is sent only its own values.
	KeyLists []KeyList
	// Comparands are holes whose integers a server may be sent as parameters, with the same answer.
	Comparands sqltext.Span
}

// A Table is one reference to a table. A reference with no Name stands for the schema's database,
// as a stored function needs it.
type Table struct {
	Schema *schema.Schema
	Name   string
	// Logical is nil for an unsharded table, which has one part.
	Logical *schema.Table
	Parts   []schema.Part
	// Placement is nil unless the table is sharded. Otherwise any one part has all the rows.
	Placement *rules.Placement
	// Condition holds for the rule key of every row that matters to the statement. It may be nil.
	Condition *Condition
}

// enter makes the scope the call's, and finds the sub-tables that the statement's values allow.
func (c *Call) enter(scope *Scope) error {
	c.scope, c.digits, c.placedKeys = scope, c.digits[:0], c.placedKeys[:0]
	c.SubTables = 0
	for len(c.parts) < len(scope.Tables) {
		c.parts, c.bound = append(c.parts, rules.Set{}), append(c.bound, nil)
	}
	for i := range scope.Tables {
		table := &scope.Tables[i]
		if c.bound[i] = nil; table.Placement == nil {
			continue
		}
		c.parts[i].Reset(len(table.Parts))
		if table.Condition == nil {
			c.parts[i].Fill()
		} else if err := c.narrow(table.Condition, table, &c.parts[i], 0); err != nil {
			return err
		}
		c.SubTables += c.parts[i].Count()
	}
	return nil
}

// comparands has no holes in a statement that is prepared already.
func (c *Call) comparands() sqltext.Span {
	if c.Format == wire.Binary {
		return sqltext.Span{}
	}
	return c.scope.Comparands
}

// bindDirect binds each table to one physical table, all on one server, and returns a node there.
// It returns nil if the statement needs more than that.
func (c *Call) bindDirect() *backend.Node {
	for i := range c.scope.Tables {
		if table := &c.scope.Tables[i]; table.Placement != nil {
			if first := c.parts[i].First(); first >= 0 {
				return c.bindAll(table.Parts[first].Node.Server, false)
			}
		}
	}
	return c.bindAnywhere(false)
}

// bindSample is bindDirect to any sub-tables, for a statement that is only to be looked at.
func (c *Call) bindSample() *backend.Node {
	if node := c.bindDirect(); node != nil {
		return node
	}
	return c.bindAnywhere(true)
}

func (c *Call) bindAnywhere(sample bool) *backend.Node {
	for _, node := range c.scope.Nodes {
		// Locks on a global table must all be taken on the same copy.
		if node.Server.Available() || c.scope.Access != xa.Read {
			if bound := c.bindAll(node.Server, sample); bound != nil {
				return bound
			}
		}
	}
	for _, node := range c.scope.Nodes {
		if !node.Server.Available() {
			if bound := c.bindAll(node.Server, sample); bound != nil {
				return bound
			}
		}
	}
	return nil
}

func (c *Call) bindAll(server *backend.Server, sample bool) *backend.Node {
	for i := range c.scope.Tables {
		part := -1
		if c.scope.Tables[i].Placement != nil && !sample {
			if c.parts[i].Count() > 1 {
				return nil
			}
			part = c.parts[i].First()
		}
		if !c.bind(i, server, part) {
			return nil
		}
	}
	if len(c.scope.Tables) == 0 {
		return c.availableOr(c.homeOr(c.scope.Nodes[0]))
	}
	return c.bound[0].Node
}

func (c *Call) homeOr(other *backend.Node) *backend.Node {
	if c.scope.Home != nil {
		return c.scope.Home
	}
	return other
}

// availableOr moves a statement without tables, such as the SET with which a driver connects, off a
// server that is down. Named locks cannot move.
func (c *Call) availableOr(usual *backend.Node) *backend.Node {
	if usual.Server.Available() || c.Borrower.PinnedAt(backend.NamedLocks) != nil {
		return usual
	}
	for _, node := range c.Cluster.Nodes {
		if node.Server.Available() {
			return node
		}
	}
	return usual
}

// bind chooses a table's part, or with -1 any, and reports whether it lies on the server.
func (c *Call) bind(table int, server *backend.Server, part int) bool {
	parts := c.scope.Tables[table].Parts
	if part >= 0 {
		c.bound[table], c.part = &parts[part], part
		return parts[part].Node.Server == server
	}
	for i := range parts {
		if parts[i].Node.Server == server {
			c.bound[table] = &parts[i]
			return true
		}
	}
	return false
}

// usable fails if a bound sub-table is lost or its node is not set up.
func (c *Call) usable(table int) error {
	t := &c.scope.Tables[table]
	if err := c.Catalog.Ready(c.Borrower.Context(), c.bound[table].Node); err != nil || t.Placement == nil {
		return err
	}
	part := c.part
	if part >= len(t.Parts) || &t.Parts[part] != c.bound[table] {
		if part = c.parts[table].First(); part < 0 || &t.Parts[part] != c.bound[table] {
			return nil // a stand-in for no rows at all
		}
	}
	return t.Logical.Missing(part)
}
