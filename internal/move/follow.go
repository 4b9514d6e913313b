package move

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	changesPerCommit = 2000
	// A duplicate is real once it has outlasted this many catch-ups, or this many rows wait.
	maxTries, maxWaiting = 20, 10000
	// keepUpTime bounds the following between two stretches of the copy.
	keepUpTime = 3 * time.Second
)

// A follower is a feed, and how far it has been applied.
type follower struct {
	*feed
	applied batch
	// lastHorizon is that of the last save.
	lastHorizon mysql.GTIDSet
}

// A wait is that of a row whose unique value another row still has in the target.
type wait struct {
	cause string
	tries int
}

func (r *Run) startFollower(server *backend.Server, cascades map[tableName]*cascade, serverID uint32) (err error) {
	conn, state := r.crew[0].sources[server], r.tenure.progress.Feeds[server.Name]
	f := &feed{
		ctx: r.ctx, server: server, info: conn.Server.Info(), layout: r.layout, tables: map[tableName]int{}, cascades: cascades,
		moved: r.moved, taken: make(chan struct{}, 1), prepared: map[xid]*changeSet{},
	}
	for i, source := range r.plan.Sources {
		if source.Server == server {
			f.tables[tableName{foldName(f.info, source.Database), foldName(f.info, source.Table)}] = i
		}
	}
	if r.job.Kind == importKind { // nothing but the hub's own statements reaches a sub-table
		if f.indirect, err = isMentioned(conn, r.plan.Sources[0].Table); err != nil {
			return err
		}
	}
	if f.position, err = parsePosition(f.info, state.Position); err != nil {
		return stalef("%q is no position for host %q: %v", state.Position, server.Name, err)
	}
	f.seen = f.position.Clone()
	for x, changes := range state.Prepared {
		f.prepared[xid(x)] = r.loadChanges(changes)
	}
	r.followers = append(r.followers, &follower{feed: f, applied: f.peek()})
	r.helpers.Go(func() {
		if err := f.read(serverID); err != nil {
			r.interrupt(err)
		}
	})
	return nil
}

// follow applies what the feeds have collected. Renamed, unless nil, are the names of the sources.
func (r *Run) follow(renamed []Source) error {
	w := r.crew[0]
	batches := make([]batch, len(r.followers))
	changes := slices.Collect(maps.Keys(r.waiting))
	var halt error
	for i, f := range r.followers {
		b := f.take()
		if p, ok := errors.AsType[*pause](b.halt); b.halt != nil && (!ok || p.gone) {
			return b.halt // to read the rows now would be to delete them
		}
		if len(b.changes) > 0 || b.unknown {
			conn := w.sources[f.server]
			if err := cmp.Or(awaitVisible(r.ctx, conn, b.seen), f.awaitCommitted(r.ctx, conn, b)); err != nil {
				return err
			}
		}
		if b.unknown && r.tenure.progress.Begun {
			halt = cmp.Or(halt, r.doubt(f.server))
		}
		changes, halt, r.tenure.Applied = append(changes, b.changes...), cmp.Or(halt, b.halt), r.tenure.Applied+int64(len(b.changes))
		b.changes = nil
		batches[i] = b
	}
	if err := r.apply(changes, w.sources, renamed); err != nil {
		return cmp.Or(halt, r.awaitHalt(err))
	}
	for i, f := range r.followers {
		f.applied = batches[i]
	}
	if halt != nil {
		return cmp.Or(r.save(r.tenure.Phase), halt)
	}
	return nil
}

// awaitHalt prefers the DDL in the binlog to the error that it has caused a read.
func (r *Run) awaitHalt(err error) error {
	if !isMissing(err) && wire.Code(err) != mysql.ER_BAD_FIELD_ERROR {
		return err
	}
	_ = nap(r.ctx, followTime) // the run ends either way
	for _, f := range r.followers {
		if halt := f.peek().halt; halt != nil {
			return halt
		}
	}
	return err
}

// doubt deals with the commit of an XA transaction whose rows are not known.
func (r *Run) doubt(server *backend.Server) error {
	if r.job.Options.Start == startLatest && !r.tenure.progress.Resync { // a repair would copy the rows that the operator chose to leave
		return stalef("host %q has committed an XA transaction that was prepared before the move began, so its rows are not known", server.Name)
	}
	r.tenure.progress.Resync = true
	r.doubts++
	return nil
}

// awaitFeeds returns once every feed has read up to its goal, or one cannot until it is emptied.
func (r *Run) awaitFeeds(ctx context.Context, goals []mysql.GTIDSet) (reached bool, err error) {
	for {
		all, stuck := true, false
		for i, f := range r.followers {
			reached, full := f.reached(goals[i])
			all, stuck = all && reached, stuck || full && !reached
		}
		if all || stuck {
			return all, nil
		}
		select {
		case <-r.moved:
		case <-time.After(saveTime):
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-r.ctx.Done():
			return false, context.Cause(r.ctx)
		}
	}
}

// catchUp applies all that was committed before the call. Rows may be left waiting.
func (r *Run) catchUp(ctx context.Context, renamed []Source) (err error) {
	goals := make([]mysql.GTIDSet, len(r.followers))
	for i, f := range r.followers {
		if goals[i], _, err = horizon(r.crew[0].sources[f.server]); err != nil {
			return err
		}
	}
	for reached := false; !reached; {
		if reached, err = r.awaitFeeds(ctx, goals); err != nil {
			return err
		}
		if err := r.follow(renamed); err != nil {
			return err
		}
		if !reached && time.Since(r.saved) >= saveTime {
			if err := cmp.Or(r.ping(), r.save(r.tenure.Phase)); err != nil {
				return err
			}
		}
	}
	for _, w := range r.waiting {
		if !r.tenure.progress.Resync { // until then the other row may be one that the repair will change
			w.tries++
		}
		if w.tries > maxTries || len(r.waiting) > maxWaiting {
			return Pausef("%s. Change or delete one of the rows in the source", w.cause)
		}
	}
	return nil
}

// keepUp is catchUp for a limited time.
func (r *Run) keepUp() error {
	ctx, cancel := context.WithTimeout(r.ctx, keepUpTime)
	defer cancel()
	if err := r.catchUp(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// settle is catchUp until no row waits.
func (r *Run) settle(ctx context.Context, renamed []Source) error {
	return poll(ctx, func() (bool, error) {
		err := r.catchUp(ctx, renamed)
		if err == nil && r.tenure.progress.Resync {
			err = errUnsettled
		}
		return len(r.waiting) == 0, err
	})
}

func (r *Run) undecided() bool {
	return slices.ContainsFunc(r.followers, func(f *follower) bool { return f.applied.undecided() })
}
