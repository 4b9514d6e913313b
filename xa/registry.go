package xa

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// registry holds the open transactions that span servers.
type registry struct {
	mu  sync.Mutex
	txs map[txID]*Tx
}

func (r *registry) add(t *Tx) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.txs == nil {
		r.txs = map[txID]*Tx{}
	}
	r.txs[t.id] = t
}

func (r *registry) remove(t *Tx) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.txs, t.id)
}

func (r *registry) has(id txID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.txs[id] != nil
}

func (r *registry) all() []*Tx {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.txs))
}

// A connection is one session on one server.
type connection struct {
	server string
	id     uint32
}

// activity is what another goroutine can see of a transaction.
type activity struct {
	tx          *Tx
	connections []connection
	// statement is 0 between statements, and changes when one ends on any server.
	statement uint64
	closing   time.Time
}

func (t *Tx) observe() activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := activity{tx: t, statement: t.running(), closing: t.closing}
	for _, b := range t.branches {
		if !b.onReplica() {
			a.connections = append(a.connections, connection{b.server(), b.conn.ID})
		}
	}
	return a
}

func (t *Tx) running() (statement uint64) {
	for _, b := range t.branches {
		statement += b.conn.Running()
	}
	return statement
}

// sacrifice makes the transaction a deadlock's victim, if it is still in the same statement.
// Holding the lock keeps the interruption from reaching the session's next transaction.
func (t *Tx) sacrifice(statement uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closing.IsZero() || t.running() != statement {
		return false
	}
	t.victim.Store(true)
	t.borrower.Interrupt()
	return true
}
