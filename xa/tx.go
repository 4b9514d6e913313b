package xa

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"myhub/internal/backend"
)

// A Tx is a client's transaction. It belongs to the session's goroutine.
type Tx struct {
	coordinator *Coordinator
	borrower    *backend.Borrower
	options     Options

	// anchor is the node of the ordinary branch, and ledger its table of decisions.
	anchor *backend.Node
	ledger *ledger
	id     txID // zero until there is an XA branch
	opened uint32
	marks  []mark
	wrote  bool
	ended  bool
	// cause is why the transaction was rolled back against the client's will.
	cause error

	// The deadlock watcher reads these, so the owner changes them under mu.
	mu       sync.Mutex
	branches []*branch
	closing  time.Time
	victim   atomic.Bool
}

// Begin touches no server.
func (c *Coordinator) Begin(b *backend.Borrower, o Options) *Tx {
	return &Tx{coordinator: c, borrower: b, options: o}
}

// Ended reports whether the transaction has been committed or rolled back.
func (t *Tx) Ended() bool { return t.ended }

// Started reports whether the transaction has a branch.
func (t *Tx) Started() bool { return len(t.branches) > 0 }

// Wrote reports whether any server was joined for writing.
func (t *Tx) Wrote() bool { return t.wrote }

func (t *Tx) Options() Options { return t.options }

// Join appends the transaction's connection for each node to into, opening branches as needed.
// Call it for every statement: it is also what sets savepoints and notes which servers are written.
//
// The nodes are on distinct servers, in Server.Order. The need's Database applies only to home,
// which may be nil. Scope has one node for each server of the statement's schemas: at REPEATABLE
// READ, the first Read opens snapshots on all of them.
func (t *Tx) Join(nodes, scope []*backend.Node, need backend.Need, home *backend.Server, access Access, into []*backend.Conn) ([]*backend.Conn, error) {
	if err := t.usable(); err != nil || len(nodes) == 0 {
		return into, err
	}
	if err := t.anchorAtTemporaries(need); err != nil {
		return into, err
	}
	if t.anchor == nil {
		t.anchor = nodes[0]
		if home != nil {
			t.anchor = nodes[max(0, indexOfServer(nodes, home.Name))]
		}
	}
	if t.borrower.Offloading() {
		access = Read // whatever it calls, a replica's connection cannot write
	}
	needs := t.needs(need, home)
	if err := t.open(nodes, scope, needs, access); err != nil {
		t.dropUnbegun()
		return into, err
	}
	if access == Read && t.options.Isolation == Serializable {
		access = Lock
	}
	for _, node := range nodes {
		b := t.branchOn(node.Server.Name)
		if err := b.conn.Meet(needs.on(node)); err != nil {
			return into, err
		}
		t.begin(b, t.mustOverride(b, need.Settings))
		t.coverMarks(b, access)
		b.access = max(b.access, access)
		into = append(into, b.conn)
	}
	t.wrote = t.wrote || access == Write
	return into, nil
}

// anchorAtTemporaries makes the ordinary branch the one with the session's temporary tables, which
// MySQL allows in no XA branch.
func (t *Tx) anchorAtTemporaries(need backend.Need) (err error) {
	if node := t.borrower.PinnedAt(backend.TemporaryTables); t.anchor == nil && node != nil {
		_, err = t.borrow(node, t.needs(need, nil))
	}
	return err
}

// needs is a statement's Need for each of its servers.
type needs struct {
	backend.Need
	home *backend.Server
}

func (t *Tx) needs(need backend.Need, home *backend.Server) needs {
	need.Manual, need.Together, need.Counts = true, true, t.options.Counts
	return needs{need, home}
}

func (n needs) on(node *backend.Node) backend.Need {
	if n.home == nil || n.home.Name != node.Server.Name {
		n.Database = ""
	}
	return n.Need
}

func (t *Tx) open(nodes, scope []*backend.Node, needs needs, access Access) error {
	lacksView := access == Read && t.options.Isolation == RepeatableRead && slices.ContainsFunc(nodes, t.lacksView)
	if lacksView && !t.readsOneServer(nodes, scope) {
		return t.openViews(nodes, scope, needs)
	}
	for _, node := range nodes {
		b, err := t.borrow(node, needs)
		if err != nil {
			return err
		}
		if lacksView && b.onReplica() {
			t.pinAlone(b, needs.Settings)
		} else if lacksView {
			b.view, b.viewedAt = lazyView, t.coordinator.gate.clock()
		}
	}
	return nil
}

func (t *Tx) branchOn(server string) *branch {
	for _, b := range t.branches {
		if b.server() == server {
			return b
		}
	}
	return nil
}

// borrow returns the branch on the node's server, adding one that is not yet begun if there is none.
func (t *Tx) borrow(node *backend.Node, needs needs) (b *branch, err error) {
	if b = t.branchOn(node.Server.Name); b != nil {
		return b, nil
	}
	if t.anchor != nil && t.needsXA(node) && t.ledger == nil {
		if t.ledger, err = t.ledgerOf(t.anchor); err != nil {
			return nil, err
		}
	}
	b = &branch{node: node, chosenAt: t.coordinator.gate.clock()}
	if b.conn, err = t.borrower.BorrowMore(node, needs.on(node)); err != nil {
		return nil, err
	}
	if t.anchor == nil {
		t.anchor = node
	}
	t.setBranches(append(t.branches, b))
	if len(t.branches) > 1 && t.id == (txID{}) {
		t.id = t.coordinator.nextID()
		t.coordinator.spanning.add(t)
	}
	return b, nil
}

func (t *Tx) needsXA(node *backend.Node) bool {
	return !t.options.ReadOnly && node.Server.Name != t.anchor.Server.Name
}

func (t *Tx) ledgerOf(node *backend.Node) (*ledger, error) {
	return t.coordinator.topology.Load().ensureLedger(t.borrower.Context(), node)
}

// mustOverride also covers servers with another default, and variables set in mid-transaction.
func (t *Tx) mustOverride(b *branch, settings *backend.Settings) bool {
	return !b.begun && (t.options.Override || isolationUnder(settings, b.conn.Server) != t.options.Isolation)
}

// begin queues what opens the branch. With autocommit off, an ordinary one needs nothing.
func (t *Tx) begin(b *branch, override bool) {
	if b.begun {
		return
	}
	b.begun = true
	if override {
		b.conn.Precede(t.characteristics())
	}
	switch {
	case t.needsXA(b.node):
		t.opened++
		b.xid = xid{ledger: t.ledger.id, tx: t.id, branch: t.opened, owner: b.conn.ID, anchor: t.anchorBranch().conn.ID}
		b.name = b.xid.String()
		b.conn.Precede("XA START " + b.name)
	case override:
		b.conn.Precede("START TRANSACTION")
	}
}

func (t *Tx) characteristics() string {
	if t.options.ReadOnly {
		return t.options.Isolation.forNextTransaction() + ", READ ONLY"
	}
	return t.options.Isolation.forNextTransaction() + ", READ WRITE"
}

func (t *Tx) anchorBranch() *branch { return t.branchOn(t.anchor.Server.Name) }

func (t *Tx) setBranches(branches []*branch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.branches = branches
}

// drop returns the connections of the chosen branches.
func (t *Tx) drop(chosen func(*branch) bool) {
	var kept []*branch
	all := t.branches
	for _, b := range all {
		if !chosen(b) {
			kept = append(kept, b)
		}
	}
	t.setBranches(kept)
	for _, b := range all {
		if !slices.Contains(kept, b) {
			t.borrower.Return(b.conn)
		}
	}
}

// dropUnbegun undoes the borrowing of a statement that could not get all its servers.
func (t *Tx) dropUnbegun() {
	if !slices.ContainsFunc(t.branches, func(b *branch) bool { return b.begun }) {
		t.drop(func(*branch) bool { return true })
		t.anchor, t.ledger = nil, nil
	}
}

// Rollback undoes the transaction and returns its connections. It does nothing after the end.
func (t *Tx) Rollback() {
	if t.ended {
		return
	}
	t.close()
	rollBack(t.branches)
	t.release()
}

// rollBack ignores failures: the pool closes such a connection, and the server then rolls back.
func rollBack(branches []*branch) {
	round(branches, func(b *branch) []string {
		if !b.begun || b.conn.Closed() {
			return nil
		}
		return b.rollback()
	})
}

// close stops what still runs, and puts the transaction beyond the deadlock watcher's reach.
func (t *Tx) close() {
	if t.id != (txID{}) {
		t.mu.Lock()
		t.closing = time.Now()
		t.mu.Unlock()
	}
	for _, b := range t.branches {
		_ = b.conn.Abandon() // the connection keeps its failures
	}
}

func (t *Tx) release() {
	if t.id != (txID{}) {
		t.coordinator.spanning.remove(t)
	}
	t.drop(func(*branch) bool { return true })
	t.ended, t.marks = true, nil
}
