package exec

import (
	"slices"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// A Unit is tables that a fragment reads together, once for each part of the first. The others
// are sharded alike and tied to it by their keys, or have all their rows on each of its servers.
type Unit struct{ Tables []int }

// A target is the parts of a unit that lie on one server.
type target struct {
	node  *backend.Node
	parts []int
}

// targets lists the servers that the unit needs, in order.
func (c *Call) targets(unit Unit) (targets []target) {
	anchor := unit.Tables[0]
	table := &c.scope.Tables[anchor]
	if table.Placement == nil {
		return []target{{table.Parts[0].Node, []int{0}}}
	}
	for part := range c.parts[anchor].All() {
		targets = addTarget(targets, table.Parts[part].Node, part)
	}
	if targets == nil { // the answer for no rows still has to come from a server
		targets = []target{{table.Parts[0].Node, []int{0}}}
	}
	return targets
}

func addTarget(targets []target, node *backend.Node, part int) []target {
	i, found := slices.BinarySearchFunc(targets, node.Server.Order, func(t target, order int) int { return t.node.Server.Order - order })
	if !found {
		targets = slices.Insert(targets, i, target{node: node})
	}
	targets[i].parts = append(targets[i].parts, part)
	return targets
}

func partsIn(targets []target) (parts int) {
	for _, t := range targets {
		parts += len(t.parts)
	}
	return parts
}

func nodesOf(targets []target) []*backend.Node {
	nodes := make([]*backend.Node, len(targets))
	for i, t := range targets {
		nodes[i] = t.node
	}
	return nodes
}

func (c *Call) bindUnit(unit Unit, server *backend.Server, part int) {
	for i, table := range unit.Tables {
		if i == 0 || c.scope.Tables[table].Placement != nil {
			c.bind(table, server, part)
		} else {
			c.bind(table, server, -1)
		}
	}
}

// everyCopy lists the targets of a write to a global table.
func everyCopy(table *Table) (targets []target) {
	for i, part := range table.Parts {
		targets = addTarget(targets, part.Node, i)
	}
	return targets
}

// renderPart appends the fragment for one part.
func (c *Call) renderPart(out *sqltext.Output, unit Unit, sql sqltext.Template, server *backend.Server, part int) error {
	c.bindUnit(unit, server, part)
	for _, table := range unit.Tables {
		if err := c.usable(table); err != nil {
			return err
		}
	}
	sql.Render(out, c.Statement, c)
	return nil
}

// bindFirst binds the unit to its first part, and returns that part's node.
func (c *Call) bindFirst(unit Unit, targets []target) *backend.Node {
	c.bindUnit(unit, targets[0].node.Server, targets[0].parts[0])
	return targets[0].node
}
