package exec

import (
	"slices"
	"time"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/xa"
)

const (
	// stallAfter is how long a flight may take before everyone goes alone. It matters only when a
	// table is locked or slow: no lookup otherwise waits for a timer.
	stallAfter = 50 * time.Millisecond
	// restFor is how long a lane stays out of use once merging has failed in it.
	restFor = 250 * time.Millisecond
	// columnsLast is how long batches reuse the columns that the last lone lookup had.
	columnsLast            = time.Second
	maxBatch, maxBatchKeys = 512, 2048
)

// A lane holds the lookups that may share a batch. At most one flight, a lone lookup or a batch,
// is with the server. Its Lookup's lock guards it.
type lane struct {
	*Lookup
	identity, rest string
	nodes          []*backend.Node // in Server.Order
	coordinator    *xa.Coordinator
	settings       *backend.Settings

	flying          bool
	flight          uint64 // counts flights; one that was given up finds the count moved on
	aboard, waiting []*member
	resting         bool

	watch   *time.Timer
	watched uint64 // the flight that the timer was set for, or 0
}

func (l *Lookup) newLane(c *Call, nodes []*backend.Node, identity, rest []byte) *lane {
	if l.lanes == nil {
		l.lanes = map[string]*lane{}
	}
	created := &lane{
		Lookup: l, identity: string(identity), nodes: slices.Clone(nodes), coordinator: c.Coordinator,
		settings: c.settings.With("sql_select_limit", ""),
	}
	created.rest = created.identity[len(identity)-len(rest):]
	l.lanes[created.identity] = created
	return created
}

// join reports whether the member has to wait.
func (l *lane) join(m *member) bool {
	switch {
	case l.resting || len(l.waiting) >= maxBatch || len(l.waiting)*len(l.Keys) >= maxBatchKeys:
		return false
	case !l.flying:
		l.flying, l.flight = true, l.flight+1
		m.leads = l.flight
		return false
	}
	if l.waiting = append(l.waiting, m); l.watched == 0 {
		l.setWatch()
	}
	return true
}

// wait returns once the member is answered or told to go alone. If its client is killed first, it
// leaves; the batch goes on without it.
func (l *lane) wait(m *member, borrower *backend.Borrower) error {
	select {
	case <-m.wake:
		return nil
	case <-borrower.Context().Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.waiting, m); i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
	} else if i := slices.Index(l.aboard, m); i >= 0 {
		l.aboard = slices.Delete(l.aboard, i, i+1)
	} else {
		<-m.wake
		return nil // it was answered or sent on meanwhile
	}
	return wire.ErrInterrupted
}

// land ends a lone flight, whose columns are nil if it failed.
func (l *lane) land(flight uint64, columns []wire.Column) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case flight != l.flight:
	case columns != nil && len(l.waiting) > 0:
		go l.fly(flight, wire.CloneColumns(columns))
	default:
		l.ground()
	}
}

// ground sends everyone off alone and leaves the lane idle.
func (l *lane) ground() {
	for _, m := range slices.Concat(l.aboard, l.waiting) {
		m.wake <- struct{}{}
	}
	l.aboard, l.waiting, l.flying, l.flight = l.aboard[:0], l.waiting[:0], false, l.flight+1
	if len(l.lanes) > maxIdleLanes && !l.resting && l.lanes[l.identity] == l {
		delete(l.lanes, l.identity)
	}
}

// giveUp grounds the lane, and keeps it from use for a while.
func (l *lane) giveUp() {
	l.resting = true
	l.ground()
	time.AfterFunc(restFor, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.resting = false
		l.ground()
	})
}

func (l *lane) setWatch() {
	if l.watched = l.flight; l.watch == nil {
		l.watch = time.AfterFunc(stallAfter, l.checkProgress)
	} else {
		l.watch.Reset(stallAfter)
	}
}

func (l *lane) checkProgress() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch watched := l.watched; {
	case len(l.aboard)+len(l.waiting) == 0:
		l.watched = 0
	case watched == l.flight:
		l.watched = 0
		l.giveUp()
	default:
		l.setWatch()
	}
}
