package backend

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// Precede queues the hub's own statements, which must return no rows, to travel with the next
// request. If one fails, the connection is closed; that request may have run by then, so it must
// not be one that commits.
func (c *Conn) Precede(statements ...string) {
	for _, sql := range statements {
		if text := []byte(sql); c.write(mysql.COM_QUERY, text) == nil {
			c.note(text, nil)
			c.preceding++
		}
	}
}

func (c *Conn) readPreceding() error {
	for ; c.preceding > 0; c.preceding-- {
		packet, err := c.wire.Read()
		switch {
		case err != nil:
		case wire.IsError(packet):
			err = wire.ParseError(packet)
		case len(packet) == 0 || packet[0] != mysql.OK_HEADER:
			err = wire.ErrMalformed
		}
		if err != nil {
			return c.lost(err)
		}
	}
	return nil
}

// TakeFailures returns the numbers of the errors read since the last call, dropped replies included.
func (c *Conn) TakeFailures() []uint16 {
	failures := c.failures
	c.failures = nil
	return failures
}

func (c *Conn) noteFailure(code uint16) {
	if !slices.Contains(c.failures, code) {
		c.failures = append(c.failures, code)
	}
}

// Running numbers the Send whose replies are awaited, or is 0. Any goroutine may call it.
func (c *Conn) Running() uint64 {
	if !c.killable.Load() {
		return 0
	}
	return c.sends.Load()
}

// holding is what a borrower keeps while it waits for one more connection.
type holding uint8

const (
	holdsNothing holding = iota
	holdsEarlier         // only servers earlier in Server.Order
	holdsLater
)

// BorrowMore is Borrow for a transaction, which takes its servers in any order. If it holds
// connections already, it is served before those who hold none.
func (b *Borrower) BorrowMore(node *Node, need Need) (*Conn, error) {
	b.mu.Lock()
	for _, c := range b.held {
		if need.holds = max(need.holds, holdsEarlier); c.Server.Order > node.Server.Order {
			need.holds = holdsLater
		}
	}
	b.mu.Unlock()
	return b.Borrow(node, need)
}
