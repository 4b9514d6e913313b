package backend

import (
	"slices"

	"myhub/internal/wire"
)

// A Hold is a kind of session state that cannot move to another connection.
type Hold uint8

const (
	TemporaryTables Hold = iota
	NamedLocks
	holdKinds
)

// A pin keeps a connection with its borrower between statements.
type pin struct {
	node *Node
	conn *Conn
}

var errPinBusy = wire.Unsupported("this statement in a session with temporary tables or named locks, as it needs two connections to their server",
	"run it outside the transaction, or in another session")

// Pin makes one connection serve all that is borrowed on the node's server, until Unpin. It is the
// transaction's if there is one there. Only the borrower's own goroutine may deal with pins.
func (b *Borrower) Pin(hold Hold, node *Node, need Need) error {
	if b.pins[hold].conn != nil {
		return nil
	}
	held := b.Held()
	i := slices.IndexFunc(held, func(c *Conn) bool { return c.Server.Name == node.Server.Name })
	if i >= 0 {
		b.pins[hold] = pin{node, held[i]}
		return nil
	}
	c, err := b.BorrowMore(node, need)
	if err == nil {
		b.pins[hold], c.parked = pin{node, c}, true
	}
	return err
}

// Unpin says that the state is gone from the connection.
func (b *Borrower) Unpin(hold Hold) {
	c := b.pins[hold].conn
	if b.pins[hold] = (pin{}); c != nil && c.parked {
		b.Return(c)
	}
}

// DropPins clears the state from the pinned connections, which no transaction may be using.
func (b *Borrower) DropPins() {
	for hold := range holdKinds {
		if c := b.pins[hold].conn; c != nil && !c.Closed() && c.Reset() != nil {
			c.Close()
		}
		b.Unpin(hold)
	}
}

// PinnedAt is the node at which a kind of state is kept, or nil.
func (b *Borrower) PinnedAt(hold Hold) *Node { return b.pins[hold].node }

// PinnedConn is the connection that keeps a kind of state, or nil.
func (b *Borrower) PinnedConn(hold Hold) *Conn { return b.pins[hold].conn }

// HasPins reports whether any connection is pinned.
func (b *Borrower) HasPins() bool { return b.pins != [holdKinds]pin{} }

// LostPin reports, between commands, whether a pinned connection has ended, and its state with it.
func (b *Borrower) LostPin() bool {
	return slices.ContainsFunc(b.pins[:], func(p pin) bool {
		return p.conn != nil && (p.conn.Closed() || p.conn.wire.Peer() != wire.PeerQuiet)
	})
}

// Inspect runs the hub's own reads on a pinned connection, under OwnSettings and within any
// transaction that is open there.
func (b *Borrower) Inspect(hold Hold, work func(*Conn) error) error {
	c := b.pins[hold].conn
	if err := c.Meet(Need{Settings: OwnSettings, Manual: !c.parked && c.manual}); err != nil {
		return err
	}
	return work(c)
}

// pinnedOn goes by name, since a reload may give the same server another address.
func (b *Borrower) pinnedOn(server *Server) *Conn {
	for _, p := range b.pins {
		if p.conn != nil && p.conn.Server.Name == server.Name {
			return p.conn
		}
	}
	return nil
}

func (c *Conn) unpark(need Need) (*Conn, error) {
	if !c.parked {
		return nil, errPinBusy
	}
	if err := c.Meet(need); err != nil {
		return nil, err
	}
	c.parked = false
	return c, nil
}

func (c *Conn) park() {
	if c.parked, c.failures = true, nil; !c.clean() {
		c.Close()
	}
	clear(c.requests)
	c.wire.Trim()
}
