package xa

import (
	"context"
	"errors"
	"slices"
	"time"
)

// maxLifetime is well below decisionRetention, so that no commit outlives an "aborted" decision.
const maxLifetime = 3 * 24 * time.Hour

var errTooOld = errors.New("it spans servers and has been open for more than three days")

// Commit makes all the transaction's writes take effect, or none, and returns its connections.
// Error 1180 means that it is not known which; after any other, nothing was committed.
func (t *Tx) Commit() error {
	if t.ended {
		return t.usable()
	}
	t.close()
	if t.victim.Load() {
		return t.abort(errDeadlock)
	}
	writers := 0
	for _, b := range t.branches {
		if b.access == Read {
			continue
		}
		if loss := b.loss(nil); loss != nil {
			return t.abort(errRolledBack(loss))
		}
		if b.access == Write {
			writers++
		}
	}
	defer t.release()
	if writers > 1 && !t.options.ReadOnly {
		return t.commitInTwoPhases()
	}
	return t.commitInOnePhase(writers > 0)
}

func (t *Tx) commitInOnePhase(writes bool) error {
	commitIf := func(wanted func(*branch) bool) {
		round(t.branches, func(b *branch) []string {
			if !b.begun || !wanted(b) {
				return nil
			}
			return b.commitAlone()
		})
	}
	// Locks on other servers guard the write, so they must have been held, and must outlast it.
	guarded := writes && slices.ContainsFunc(t.branches, (*branch).onlyLocks)
	if guarded {
		if round(t.branches, (*branch).checkLocks); firstError(t.branches, Lock) != nil {
			return t.undo(firstError(t.branches, Lock))
		}
		defer commitIf((*branch).onlyLocks)
	}
	commitIf(func(b *branch) bool { return !guarded || !b.onlyLocks() })
	for _, b := range t.branches {
		if b.err != nil && b.access == Write {
			if b.conn.Closed() {
				return errUnknownOutcome(b.err)
			}
			return b.err
		}
	}
	return nil
}

func (b *branch) onlyLocks() bool { return b.access == Lock }

func (b *branch) checkLocks() []string {
	if !b.onlyLocks() {
		return nil
	}
	return []string{"DO 0"}
}

// undo rolls back a commit that has not been decided. A branch whose reply to PREPARE was lost is
// left to recovery.
func (t *Tx) undo(cause error) error {
	rollBack(t.branches)
	t.coordinator.gate.askForRecovery()
	return errRolledBack(cause)
}

// commitInTwoPhases takes three round trips, however many servers there are.
func (t *Tx) commitInTwoPhases() error {
	anchor, gate := t.anchorBranch(), t.coordinator.gate
	t.begin(anchor, false)
	var writers []*branch
	// The decision is not pipelined with its COMMIT, which would run even if the INSERT failed.
	round(t.branches, func(b *branch) []string {
		if b.access == Write {
			writers = append(writers, b)
		}
		switch {
		case b == anchor:
			return []string{t.ledger.insert(t.id, committed, t.coordinator.topology.Load().covering(t.branches))}
		case b.access == Write:
			return []string{"XA END " + b.name, "XA PREPARE " + b.name}
		}
		return b.checkLocks()
	})
	switch err := firstError(t.branches, Lock); {
	case anchor.err != nil:
		return t.undo(t.coordinator.topology.Load().ledgerFailed(t.anchor, anchor.err))
	case err != nil:
		return t.undo(err)
	case t.id.age() > maxLifetime:
		return t.undo(errTooOld)
	}

	pass := gate.enterCommit(serversOf(writers))
	left, err := t.decideAndFinish(anchor)
	for _, b := range writers {
		b.conn.Server.NoteSharedCommit()
	}
	t.coordinator.spanning.remove(t) // first, or recovery could take the branches for finished
	t.coordinator.doubts.takeOver(left)
	gate.leave(pass)
	switch {
	case err != nil:
		return err
	case len(left) == 0:
		t.coordinator.spent.add(t.ledger, t.id)
	default:
		// The client's next read should find its write, if the server can be reached at all.
		gate.awaitSettled(context.Background(), serversOf(left), time.Now())
	}
	return nil
}

// decideAndFinish commits the anchor and then the rest. It returns the branches that it leaves
// prepared, with their connections closed: MariaDB lets no one else finish them otherwise.
func (t *Tx) decideAndFinish(anchor *branch) (left []*branch, err error) {
	outcome, cause := committed, anchor.conn.Exec("COMMIT")
	if cause != nil {
		anchor.conn.Close()
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		outcome, _ = t.ledger.force(ctx, t.id, anchor.conn.ID) // undecided on any error
	}
	if outcome == aborted {
		return nil, t.undo(cause)
	}
	round(t.branches, func(b *branch) []string {
		switch {
		case b == anchor || !b.begun:
			return nil
		case b.access != Write:
			return b.commitAlone()
		case outcome == committed:
			return []string{"XA COMMIT " + b.name}
		}
		return nil
	})
	for _, b := range t.branches {
		if b != anchor && b.access == Write && (b.err != nil || outcome == undecided) {
			b.conn.Close()
			left = append(left, b)
		}
	}
	if outcome == undecided {
		return left, errUnknownOutcome(cause)
	}
	return left, nil
}
