package xa

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// errReplicaBehind is for a commit that came between the choice of a replica and its snapshot.
// Unless the transaction has an older snapshot, the read is repeated on the primaries.
var errReplicaBehind = wire.Errorf(mysql.ER_LOCK_DEADLOCK, "A replica lacks its part of a commit across servers; try restarting transaction")

func (b *branch) onReplica() bool { return b.conn.Server.IsReplica() }

// OnReplica reports whether any branch is on a replica, as only a read-only transaction's can be.
func (t *Tx) OnReplica() bool {
	return t.options.ReadOnly && slices.ContainsFunc(t.branches, (*branch).onReplica)
}

// Outdated reports whether a branch is on a replica that should take no more reads.
func (t *Tx) Outdated() bool {
	return slices.ContainsFunc(t.branches, func(b *branch) bool { return b.conn.Server.Outdated() })
}

// Holds reports whether the transaction has a branch on the node's primary, or on a replica of it.
func (t *Tx) Holds(node *backend.Node) bool { return t.branchOn(node.Server.Name) != nil }

// Restartable reports whether Restart after the next statement would lose nothing that was seen before it.
func (t *Tx) Restartable() bool {
	return t.options.ReadOnly && (!t.Started() || t.options.Isolation < RepeatableRead)
}

// Restart lets go of the servers, so that the transaction can go on with others. It reports false
// for one that has ended.
func (t *Tx) Restart() bool {
	if t.ended {
		return false
	}
	for _, b := range t.branches {
		_ = b.conn.Abandon() // the pool closes a connection that this leaves broken
	}
	rollBack(t.branches)
	t.drop(func(*branch) bool { return true })
	t.anchor = nil
	return true
}

// pinAlone opens a replica's snapshot with its first statement. Left to that statement, it would later
// take a read of the table of decisions to pin, which the replica may not have yet.
func (t *Tx) pinAlone(b *branch, settings *backend.Settings) {
	if t.mustOverride(b, settings) {
		b.conn.Precede(t.characteristics())
	}
	b.conn.Precede(startSnapshot)
	b.begun, b.engaged, b.view, b.viewedAt = true, true, pinnedView, b.chosenAt
}

// checkReplicas holds for snapshots that are opened before the next commit across servers.
func checkReplicas(conns []*backend.Conn) error {
	if slices.ContainsFunc(conns, func(c *backend.Conn) bool { return !c.Server.HasSharedCommits() }) {
		return errReplicaBehind
	}
	return nil
}
