package exec

import (
	"cmp"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
)

// A member is one execution in a lane. The lane's lock guards it from when it joins until it is woken.
type member struct {
	keys   []wantedKey     // ascending
	nodes  []*backend.Node // where it would read them, in Server.Order
	format wire.Format
	record bool // it wants sent
	wake   chan struct{}

	// leads is the flight that it makes by itself, with the lane waiting behind it, or 0.
	leads uint64
	// The answer; columns is nil for a member that has to run alone.
	columns []wire.Column
	rows    []byte
	ends    []int    // of each row
	sent    [][]byte // the batch's text for each node

	placed rules.Set
}

type wantedKey struct {
	part *schema.Part
	key  int64
}

// take readies the member for the call, and reports whether that can travel with others. The node
// is that of its one sub-table, or nil.
func (m *member) take(c *Call, l *Lookup, node *backend.Node) bool {
	if node == nil && !l.ByRuleKey {
		return false
	}
	m.keys, m.nodes = m.keys[:0], m.nodes[:0]
	for i, operand := range l.Keys {
		key, plain := c.integer(operand)
		if !plain || i > 0 && c.Value(operand).Kind != c.Value(l.Keys[0]).Kind { // one value can change how the others compare
			return false
		}
		if node != nil {
			m.keys = append(m.keys, wantedKey{c.bound[0], key})
		} else if !m.place(c, operand, key) {
			return false
		}
	}
	if len(m.keys) > 1 {
		slices.SortFunc(m.keys, func(x, y wantedKey) int { return cmp.Compare(x.key, y.key) })
		m.keys = slices.Compact(m.keys)
	}
	for _, wanted := range m.keys {
		if i, found := slices.BinarySearchFunc(m.nodes, wanted.order(), func(n *backend.Node, order int) int { return n.Server.Order - order }); !found {
			m.nodes = slices.Insert(m.nodes, i, wanted.part.Node)
		}
	}
	for i, primary := range m.nodes {
		m.nodes[i] = c.Borrower.Place(primary, len(m.nodes) > 1)
	}
	m.format, m.record = c.Format, c.Borrower.Trail.Record != nil
	if m.columns, m.leads, m.sent = nil, 0, nil; m.wake == nil {
		m.wake = make(chan struct{}, 1)
	}
	return len(m.keys) > 0
}

// place adds a rule key with its sub-table, unless no row can have it.
func (m *member) place(c *Call, operand Operand, key int64) (ok bool) {
	table := &c.scope.Tables[0]
	c.placeOne(table, operand, &m.placed)
	part := m.placed.First()
	if part < 0 || m.placed.Count() > 1 {
		return part < 0
	}
	if c.parts[0].Has(part) {
		m.keys = append(m.keys, wantedKey{&table.Parts[part], key})
		c.bind(0, nil, part)
		return c.usable(0) == nil
	}
	return true
}

func (w wantedKey) order() int { return w.part.Node.Server.Order }

func (m *member) deliver(trail *backend.Trail, out Sink) error {
	for i, node := range m.nodes {
		var sent []byte
		if m.sent != nil {
			sent = m.sent[i]
		}
		trail.Note(node.Server, sent, nil)
	}
	err := out.Columns(m.columns)
	for i, start := 0, 0; err == nil && i < len(m.ends); i, start = i+1, m.ends[i] {
		err = out.Row(m.rows[start:m.ends[i]])
	}
	return err
}
