package exec

import (
	"cmp"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// OnNode runs an admin's statement unchanged, on the primary, in the node database Scope.Home.
// The hub does not read it, so the connection is reset afterwards.
type OnNode struct {
	Scope Scope
	SQL   sqltext.Template
	// Defines is true if it may change what the catalog knows.
	Defines bool
	// Calls is true if it may give several results.
	Calls bool
}

// Run implements Operator.
func (o *OnNode) Run(c *Call, out Sink) error {
	c.scope = &o.Scope
	if c.Tx != nil { // it may read, so the transaction's snapshot must be opened the usual way
		if _, err := c.connectOne(o.Scope.Home, xa.Read); err != nil {
			return err
		}
	}
	conn, err := c.connectOne(o.Scope.Home, o.Scope.Access)
	if err != nil {
		return err
	}
	defer c.releaseOne(conn)
	conn.Taint()
	if o.Defines {
		defer c.forgetDefinitions()
	}
	if o.Calls {
		err = c.passResults(conn, c.request(o.SQL), out)
	} else {
		err = c.passReply(conn, c.request(o.SQL), out)
	}
	if _ = conn.Abandon(); c.Tx == nil && conn.InTransaction() {
		return cmp.Or[error](conn.Exec("ROLLBACK"), err, errLeftOpen)
	}
	return err
}

func (c *Call) forgetDefinitions() {
	for _, s := range c.Catalog.Schemas {
		s.Changed()
	}
}

// Describe implements Statement.
func (o *OnNode) Describe(c *Call) ([]wire.Column, error) {
	c.scope = &o.Scope
	return c.describe(o.Scope.Home, o.SQL)
}

// Explain implements Operator.
func (o *OnNode) Explain(c *Call) Step {
	return Step{Operator: "OnNode", Where: c.explainPlace(0, []*backend.Node{o.Scope.Home}), SQL: c.text(o.SQL)}
}
