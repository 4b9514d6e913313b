package exec

import (
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Route runs a statement on one server where its values allow, and otherwise spreads it.
type Route struct {
	Scope Scope
	// Direct is the whole statement. It is nil if one server can never run it alone.
	Direct sqltext.Template
	// Lookup, if set, lets concurrent executions travel together.
	Lookup *Lookup
	// Hint, if set, may find the one sub-table that a unique key leads to.
	Hint *Hint
	// Offset is that of the query's own LIMIT, or nil.
	Offset *Operand
	// NewKey is what an UPDATE assigns to the rule key of Scope.Tables[NewKeyTable], or nil.
	NewKey      *Operand
	NewKeyTable int
	// InsertIDs is set for an INSERT into an unsharded table with an AUTO_INCREMENT column.
	InsertIDs *InsertIDs

	Spread Operator
	// Finish describes a query whose tables have no server in common.
	Finish *Finish
	// Sample stands in for Direct when a write is only to be checked.
	Sample sqltext.Template
}

// Run implements Operator.
func (r *Route) Run(c *Call, out Sink) error {
	if err := c.enter(&r.Scope); err != nil {
		return err
	}
	if r.Offset != nil {
		c.Skipped, _ = c.rowCount(*r.Offset) // the statement itself reports a bad one
	}
	node := r.direct(c)
	if node == nil && r.Hint != nil {
		if found, err := r.Hint.try(c, r, out); found || err != nil {
			return err
		}
	}
	for i := 0; node != nil && i < len(r.Scope.Tables); i++ {
		if err := c.usable(i); err != nil {
			return err
		}
	}
	if r.Lookup != nil && c.Tx == nil && !c.Borrower.HasPins() {
		return r.Lookup.run(c, r, node, out)
	}
	return r.runAlone(c, node, out)
}

// runAlone runs the statement on the node, or spreads it if that is nil.
func (r *Route) runAlone(c *Call, node *backend.Node, out Sink) error {
	switch {
	case node == nil:
		return c.with(c.spreadSettings(), func() error { return c.logicalError(r.Spread.Run(c, out)) })
	case r.InsertIDs != nil:
		return r.InsertIDs.run(c, r, node, out)
	}
	return c.relay(node, r.Direct, r.Scope.Assigns, out)
}

func (r *Route) direct(c *Call) *backend.Node {
	if r.Direct == nil {
		return nil
	}
	node := c.bindDirect()
	if node == nil || r.NewKey == nil {
		return node
	}
	table := &r.Scope.Tables[r.NewKeyTable]
	key, exact := table.Placement.Stored(c.Value(*r.NewKey), c.env)
	if part, placed := table.Placement.Locate(key); exact && placed && &table.Parts[part] == c.bound[r.NewKeyTable] {
		return node
	}
	return nil
}

// Describe implements Statement.
func (r *Route) Describe(c *Call) ([]wire.Column, error) {
	if err := c.enter(&r.Scope); err != nil {
		return nil, err
	}
	switch node := c.bindSample(); {
	case node != nil:
		return c.describe(node, r.Sample)
	case r.Finish != nil:
		columns, err := r.Finish.describe(c)
		return columns, c.logicalError(err)
	}
	return nil, nil
}

// Explain implements Operator.
func (r *Route) Explain(c *Call) Step {
	if err := c.enter(&r.Scope); err != nil {
		return Refusal{err}.Explain(c)
	}
	node := r.direct(c)
	if node == nil && r.Hint != nil {
		return Step{Operator: "Hint", Where: "the part that claims the value of " + r.Hint.Key.Name, SQL: "if it has no such row:", Inputs: []Step{r.Spread.Explain(c)}}
	}
	if node == nil {
		return r.Spread.Explain(c)
	}
	step := Step{Operator: "Direct", Where: c.explainPlace(1, []*backend.Node{node}), SQL: c.text(r.Direct)}
	if r.Lookup != nil {
		step.Operator = "Lookup"
	}
	return step
}

// A Refusal is a plan that cannot be run exactly.
type Refusal struct{ Err error }

// Run implements Operator.
func (r Refusal) Run(*Call, Sink) error { return r.Err }

// Explain implements Operator.
func (r Refusal) Explain(*Call) Step {
	return Step{Operator: "Refuse", SQL: wire.AsError(r.Err).Message}
}
