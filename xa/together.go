package xa

import (
	"cmp"
	"slices"
	"time"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// At READ COMMITTED a snapshot cannot be opened ahead of its statement, so commits wait for the
// statement's first rows: briefly at first, and longer only if there is no other way.
const (
	shortLease = 100 * time.Millisecond
	longLease  = 2 * time.Second
)

var errTooSlow = wire.Unsupported(
	"a slow read of several servers in a READ COMMITTED transaction that has written or locked rows, while other transactions commit across them",
	"read before writing, or use REPEATABLE READ")

// ReadTogether makes one plain read on each connection see no half of a commit. In autocommit, tx
// is nil. Start sends the statements and returns once each server has sent its first row or its
// end; it is called again if its replies had to be dropped. Call done, unless it is nil, after the
// rows are read or abandoned and before the connections are returned. On an error it is nil.
func (c *Coordinator) ReadTogether(b *backend.Borrower, tx *Tx, conns []*backend.Conn, start func() error) (done func(), err error) {
	if len(conns) < 2 || tx != nil && tx.options.Isolation != ReadCommitted {
		return nil, start()
	}
	r := reading{gate: c.gate, borrower: b, conns: conns, start: start}
	if state, calm := c.gate.calm(); calm {
		if err := checkReplicas(conns); err != nil {
			return nil, err
		}
		if err := start(); err != nil || c.gate.state.Load() == state {
			return nil, err
		}
		r.abandon()
	}
	if tx == nil {
		return r.inSnapshots(func() {})
	}
	if ok, err := r.inGate(shortLease); ok || err != nil {
		return nil, err
	}
	if branches := tx.idleBranches(conns); len(branches) == len(conns) {
		return r.inSnapshots(tx.suspend(branches))
	}
	if ok, err := r.inGate(longLease); ok || err != nil {
		return nil, err
	}
	return nil, errTooSlow
}

type reading struct {
	gate     *gate
	borrower *backend.Borrower
	conns    []*backend.Conn
	start    func() error
}

func (r reading) abandon() {
	for _, conn := range r.conns {
		_ = conn.Abandon() // a broken connection fails its next statement
	}
}

// gated runs work in the gate, and reports whether no commit came between.
func (r reading) gated(patience time.Duration, work func() error) (undisturbed bool, err error) {
	servers := make([]string, len(r.conns))
	for i, conn := range r.conns {
		servers[i] = conn.Server.Primary().Name
	}
	pass, unsettled := r.gate.enterRead(r.borrower.Context(), servers, patience)
	if pass == nil {
		return false, cmp.Or(r.borrower.Err(), errUnsettled(unsettled[0]))
	}
	defer func() { undisturbed = r.gate.leave(pass) }()
	if err := checkReplicas(r.conns); err != nil {
		return false, err
	}
	return false, work()
}

func (r reading) inGate(lease time.Duration) (ok bool, err error) {
	if ok, err = r.gated(lease, r.start); !ok && err == nil {
		r.abandon()
	}
	return ok, err
}

// inSnapshots reads in a short transaction on each connection, and calls after when those are over.
func (r reading) inSnapshots(after func()) (done func(), err error) {
	branches := make([]*branch, len(r.conns))
	for i, conn := range r.conns {
		branches[i] = &branch{conn: conn}
	}
	done = func() {
		r.abandon()
		round(branches, (*branch).commitAlone)
		for _, b := range branches {
			if b.err != nil {
				b.conn.Close()
			}
		}
		after()
	}
	ok, err := r.gated(snapshotPatience, func() error {
		round(branches, func(*branch) []string { return []string{RepeatableRead.forNextTransaction(), startSnapshot} })
		return firstError(branches, Read)
	})
	switch {
	case err != nil:
	case ok:
		err = r.start()
	default:
		err = errLockTimeout
	}
	if err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// idleBranches are those on the connections that have neither written nor locked.
func (t *Tx) idleBranches(conns []*backend.Conn) []*branch {
	return slices.DeleteFunc(slices.Clone(t.branches), func(b *branch) bool {
		return b.access != Read || !slices.Contains(conns, b.conn)
	})
}

// suspend ends branches that have nothing to lose, and returns what begins them again.
func (t *Tx) suspend(branches []*branch) (resume func()) {
	rollBack(branches)
	return func() {
		for _, b := range branches {
			b.begun, b.savepoints = false, nil
			t.begin(b, true)
		}
	}
}
