package xa

import (
	"myhub/internal/backend"
)

// A branch is a transaction's part on one server.
type branch struct {
	node *backend.Node
	conn *backend.Conn
	xid  xid
	// name is the xid as text. It is empty for an ordinary transaction.
	name  string
	begun bool
	// access is the strongest so far.
	access Access
	view   view
	// viewedAt is the gate's clock at a moment no later than the opening of the snapshot.
	viewedAt uint64
	// chosenAt is the clock before its server was chosen. A replica had every commit up to then.
	chosenAt uint64
	// engaged is true once InnoDB is known to take part.
	engaged bool
	// savepoints has, for each of the transaction's marks, the number of the server's savepoint.
	// It stops short of those set since the branch was last used.
	savepoints []int
	// err is the outcome of the last round.
	err error
}

// view is the state of a branch's REPEATABLE READ snapshot.
type view uint8

const (
	noView   view = iota
	lazyView      // left for the client's own statement to open
	pinnedView
)

func (b *branch) server() string { return b.node.Server.Name }

func (b *branch) isXA() bool { return b.name != "" }

// commitAlone commits in one phase.
func (b *branch) commitAlone() []string {
	if b.isXA() {
		return []string{"XA END " + b.name, "XA COMMIT " + b.name + " ONE PHASE"}
	}
	return []string{"COMMIT"}
}

// rollback works in every state. XA END fails in most of them, which does no harm.
func (b *branch) rollback() []string {
	if b.isXA() {
		return []string{"XA END " + b.name, "XA ROLLBACK " + b.name}
	}
	return []string{"ROLLBACK"}
}

// round sends each branch its statements, if it has any, and then reads all the replies into err.
func round(branches []*branch, statements func(*branch) []string) {
	for _, b := range branches {
		b.err = nil
		if list := statements(b); len(list) > 0 {
			b.err = b.conn.Post(list...)
		}
	}
	for _, b := range branches {
		if b.err == nil && b.conn.Pending() {
			b.err = b.conn.Drain()
		}
	}
}

// firstError is the first failure of the last round among the branches with at least that access.
func firstError(branches []*branch, atLeast Access) error {
	for _, b := range branches {
		if b.err != nil && b.access >= atLeast {
			return b.err
		}
	}
	return nil
}

func serversOf(branches []*branch) []string {
	names := make([]string, len(branches))
	for i, b := range branches {
		names[i] = b.server()
	}
	return names
}
