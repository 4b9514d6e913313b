package xa

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	// snapshotPatience is how long commits wait for a server that is slow to open a snapshot.
	snapshotPatience = 3 * time.Second
	startSnapshot    = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
)

var errSlowSnapshot = errRolledBack(errors.New("a server took too long to open its snapshot"))

// Snapshot is START TRANSACTION WITH CONSISTENT SNAPSHOT. As in MySQL, it does something only at
// REPEATABLE READ. It fails only if none of the servers can be used.
func (t *Tx) Snapshot(scope []*backend.Node, need backend.Need) error {
	if err := t.usable(); err != nil || t.options.Isolation != RepeatableRead || !slices.ContainsFunc(scope, t.lacksView) {
		return err
	}
	if err := t.anchorAtTemporaries(need); err != nil {
		return err
	}
	err := t.openViews(nil, scope, t.needs(need, nil))
	if err != nil {
		t.dropUnbegun()
	}
	return err
}

func (t *Tx) lacksView(node *backend.Node) bool {
	b := t.branchOn(node.Server.Name)
	return b == nil || b.view == noView
}

// readsOneServer reports whether a first read can open its own snapshot, there being no other to match.
func (t *Tx) readsOneServer(nodes, scope []*backend.Node) bool {
	return len(nodes) == 1 &&
		!slices.ContainsFunc(scope, func(n *backend.Node) bool { return n.Server.Name != nodes[0].Server.Name }) &&
		!slices.ContainsFunc(t.branches, func(b *branch) bool { return b.view != noView })
}

// A viewing is the opening of snapshots for one statement.
type viewing struct {
	*Tx
	nodes []*backend.Node
	// group is the branches whose snapshots must agree.
	group []*branch
	// reads has, for those that cannot START TRANSACTION, a statement that opens the snapshot.
	reads map[*branch]string
}

// openViews gives snapshots to the nodes, and to as much of the scope as can have one.
func (t *Tx) openViews(nodes, scope []*backend.Node, needs needs) error {
	v := viewing{Tx: t, nodes: nodes, reads: map[*branch]string{}}
	if err := v.gather(scope, needs); err != nil {
		return err
	}
	pass, err := v.enterGate()
	if err != nil {
		return err
	}
	clock := t.coordinator.gate.clock()
	if err = cmp.Or(v.refuseLate(), v.refuseBehind()); err == nil {
		round(v.group, func(b *branch) []string { return v.pin(b, needs.Settings) })
	}
	if pass != nil && !t.coordinator.gate.leave(pass) && err == nil {
		return t.abort(errSlowSnapshot)
	}
	if err != nil {
		return err
	}
	return v.record(clock)
}

func (v *viewing) isNeeded(server string) bool { return indexOfServer(v.nodes, server) >= 0 }

func (v *viewing) isOptional(b *branch) bool { return b.view == noView && !v.isNeeded(b.server()) }

// gather does all that can be slow, before the gate is entered.
func (v *viewing) gather(scope []*backend.Node, needs needs) (skipped error) {
	wanted := slices.Clone(v.nodes)
	add := func(node *backend.Node) {
		if indexOfServer(wanted, node.Server.Name) < 0 {
			wanted = append(wanted, node)
		}
	}
	for _, b := range v.branches {
		if b.view != noView {
			add(b.node)
		}
	}
	required := slices.Clone(wanted)
	for _, node := range scope {
		if !v.coordinator.doubts.isDown(node.Server.Name) {
			add(node)
		}
	}
	slices.SortFunc(wanted, func(a, b *backend.Node) int { return cmp.Compare(a.Server.Order, b.Server.Order) })
	for _, node := range wanted {
		err := v.include(node, needs)
		if err != nil && (slices.Contains(required, node) || v.borrower.Interrupted()) {
			return err
		}
		skipped = cmp.Or(skipped, err)
	}
	if len(v.group) > 0 {
		return nil
	}
	return skipped
}

func (v *viewing) include(node *backend.Node, needs needs) error {
	b, err := v.borrow(node, needs)
	if err != nil {
		return err
	}
	if b.view != pinnedView && (b.begun || v.needsXA(b.node)) {
		l, err := v.ledgerOf(b.node)
		if err != nil {
			return err
		}
		v.reads[b] = l.openSnapshot
	}
	v.group = append(v.group, b)
	return nil
}

// enterGate leaves out what it must to get in. One server alone needs no pass.
func (v *viewing) enterGate() (*pass, error) {
	for len(v.group) > 1 {
		pass, unsettled := v.coordinator.gate.enterRead(v.borrower.Context(), serversOf(v.group), snapshotPatience)
		if pass != nil {
			return pass, nil
		}
		if err := v.borrower.Err(); err != nil {
			return nil, err
		}
		blocked := func(b *branch) bool { return slices.Contains(unsettled, b.server()) }
		i := slices.IndexFunc(v.group, func(b *branch) bool { return blocked(b) && !v.isOptional(b) })
		if i < 0 {
			v.group = slices.DeleteFunc(v.group, blocked)
		} else if v.group = slices.DeleteFunc(v.group, v.isOptional); len(v.group) > 1 {
			return nil, errUnsettled(unsettled[0])
		}
	}
	return nil, nil
}

// refuseLate keeps out a server whose snapshot would show a commit that an older snapshot does not.
func (v *viewing) refuseLate() (err error) {
	v.group = slices.DeleteFunc(v.group, func(b *branch) bool {
		late := b.view == noView && slices.ContainsFunc(v.branches, func(older *branch) bool {
			return older.view != noView && v.coordinator.gate.sharedSince(b.server(), older.server(), older.viewedAt)
		})
		if late && !v.isOptional(b) {
			err = wire.Unsupported(
				fmt.Sprintf("reading server '%s' this late in a REPEATABLE READ transaction, whose snapshot does not cover it", b.server()),
				"restart the transaction and name all its schemas in the first SELECT, or use READ COMMITTED")
		}
		return late
	})
	return err
}

// refuseBehind keeps out a replica that may lack its part of a commit that the other servers show.
func (v *viewing) refuseBehind() error {
	if len(v.group) > 1 && slices.ContainsFunc(v.group, func(b *branch) bool { return b.view == noView && !b.conn.Server.HasSharedCommits() }) {
		return errReplicaBehind
	}
	return nil
}

// pin returns the statement that opens the branch's snapshot now.
func (v *viewing) pin(b *branch, settings *backend.Settings) []string {
	override := v.mustOverride(b, settings)
	switch read := v.reads[b]; {
	case b.view == pinnedView:
		return nil
	case read != "":
		v.begin(b, override)
		return []string{read}
	case override:
		b.conn.Precede(v.characteristics())
	}
	b.begun = true
	return []string{startSnapshot}
}

// record notes the snapshots that were opened, and lets go of idle servers that failed.
func (v *viewing) record(clock uint64) (err error) {
	for _, b := range v.group {
		// The table is younger than the snapshot, which is therefore open.
		if b.err == nil || wire.Code(b.err) == mysql.ER_TABLE_DEF_CHANGED {
			if b.view == noView && b.onReplica() {
				b.viewedAt = b.chosenAt
			} else if b.view == noView {
				b.viewedAt = clock
			}
			b.view, b.engaged = pinnedView, true
			continue
		}
		failure := v.coordinator.topology.Load().ledgerFailed(b.node, b.err)
		if v.isOptional(b) && b.access == Read && (v.options.ReadOnly || b.isXA()) {
			b.conn.Close()
			v.drop(func(other *branch) bool { return other == b })
		} else {
			err = cmp.Or(err, failure)
		}
	}
	return err
}
