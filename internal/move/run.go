package move

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/time/rate"

	"myhub/internal/session"
	"myhub/internal/wire"
)

const (
	// saveTime is how often progress is stored.
	saveTime = time.Second
	// followTime is how long changes gather before they are applied.
	followTime = 50 * time.Millisecond
	checkTime  = 200 * time.Millisecond
	pingTime   = 5 * time.Second
)

// A Run is one hub's work on a move, from taking it up to the first error. One goroutine, its loop,
// does all the writing; the exported methods ask it.
type Run struct {
	manager *Manager
	job     Job
	tenure  *tenure
	// ctx ends with the run, and closes its connections.
	ctx     context.Context
	fail    context.CancelCauseFunc
	helpers sync.WaitGroup

	plan   *Plan
	layout *layout
	// planned and version are the configuration under which the plan was last confirmed.
	planned *session.Snapshot
	version uint64

	// crew has several workers during the copy, and then one.
	crew      []*worker
	cursors   []*cursor
	limiter   *rate.Limiter
	followers []*follower
	moved     chan struct{}
	// waiting has the rows that were refused as duplicates.
	waiting map[change]*wait
	// doubts counts the reasons to compare and repair, and repairing is set while that is under way.
	doubts    int
	repairing bool
	saved     time.Time
	pinged    time.Time

	// chores are done at any time, requests only while the target is known to be right, and whileHeld during a Hold.
	chores, requests, whileHeld chan func() error
	held                        atomic.Bool
	// compared counts the rows that comparisons have read from the sources.
	compared atomic.Int64
}

// work runs a move until drive returns or something fails, and stores why it did.
func (m *Manager) work(ctx context.Context, t *tenure, drive func(context.Context, *Run) error) error {
	r := &Run{
		manager: m, job: t.Job, tenure: t, limiter: newLimiter(t.Options.Rate), moved: make(chan struct{}, 1), waiting: map[change]*wait{},
		chores: make(chan func() error), requests: make(chan func() error), whileHeld: make(chan func() error),
	}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	r.helpers.Go(r.watchTenure)
	driven := errRestart
	err := r.open()
	if err == nil {
		err = r.loop(func() {
			r.helpers.Go(func() {
				driven = drive(r.ctx, r)
				r.fail(cmp.Or(driven, ErrDone))
			})
		})
	}
	r.fail(err)
	r.helpers.Wait()
	for _, w := range r.crew {
		w.close()
	}
	if err = context.Cause(r.ctx); driven == nil {
		return nil
	} else if isLasting(err) {
		err = Pausef("%v", err)
	}
	return cmp.Or(r.noteFailure(err), err)
}

// isLasting reports whether a server has refused a value or a statement, as it would again.
func isLasting(err error) bool {
	e, ok := errors.AsType[*wire.Error](err)
	if !ok || isDenied(err) || isMissing(err) || e.Code == mysql.ER_TOO_MANY_USER_CONNECTIONS || e.Code == mysql.ER_USER_LIMIT_REACHED {
		return false
	}
	return e.Code == mysql.ER_NET_PACKET_TOO_LARGE || e.State == "42000" || strings.HasPrefix(e.State, "22") || strings.HasPrefix(e.State, "23")
}

// noteFailure stores the cause beside the progress that was last saved, since later progress may be half done.
func (r *Run) noteFailure(cause error) error {
	if errors.Is(cause, errTaken) || errors.Is(cause, errRestart) || errors.Is(cause, ErrDone) || errors.As(cause, new(commandError)) {
		return nil
	}
	t := r.tenure
	if t.load() != nil {
		return nil // the next run meets the same cause
	}
	if errors.Is(cause, errTruncated) {
		t.progress.Clear, t.Phase = true, Starting
		return cmp.Or(t.save(), errRestart)
	}
	if p, ok := errors.AsType[*pause](cause); ok {
		t.Phase, t.Cause, t.stopped = Paused, p.cause, true
		t.progress.Stale, t.progress.Gone = t.progress.Stale || p.stale, t.progress.Gone || p.gone
	} else if !t.stopped {
		t.Phase, t.Cause = Retrying, cause.Error()
	}
	return t.save()
}

// A commandError is the outcome of an operator's command, and says nothing about the move.
type commandError struct{ error }

func (e commandError) Unwrap() error { return e.error }

// interrupt ends the run, except during a Hold: the driver may be halfway through a switch.
func (r *Run) interrupt(cause error) {
	for r.held.Load() && nap(r.ctx, pollTime) == nil {
		continue
	}
	r.fail(cause)
}

func (r *Run) watchTenure() {
	for nap(r.ctx, checkTime) == nil {
		if err := r.tenure.check(); err != nil {
			r.interrupt(err)
		}
	}
}

// loop calls ready once, when the target has first caught up.
func (r *Run) loop(ready func()) error {
	for called := false; ; {
		busy, err := r.step()
		if err != nil {
			return err
		}
		requests := r.requests
		if busy {
			requests = nil
		} else if !called {
			if err = r.settle(r.ctx, nil); err == nil {
				err = r.save(Following)
			}
			if called = err == nil; called {
				ready()
			} else if !errors.Is(err, errUnsettled) {
				return err
			}
			continue
		}
		wait := followTime
		if len(r.uncopied()) > 0 {
			wait = 0
		}
		select {
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case chore := <-r.chores:
			err = chore()
		case request := <-requests:
			err = request()
		case <-time.After(wait):
		}
		if err != nil {
			return err
		}
	}
}

// step does what is due. It reports whether the target still lacks rows that the binlog will not bring.
func (r *Run) step() (busy bool, err error) {
	if err := cmp.Or(r.confirmPlan(), r.ping()); err != nil {
		return true, err
	}
	phase := r.tenure.Phase
	switch {
	case len(r.uncopied()) > 0:
		if err := r.copySome(r.ctx); err != nil {
			return true, err
		}
		if len(r.uncopied()) == 0 {
			r.dismissCrew()
		}
		// Catching up in between keeps the position in the part of the binlog that the server still has.
		if err := r.keepUp(); err != nil {
			return true, err
		}
		return true, r.save(Copying)
	case r.tenure.progress.Resync:
		if phase = Repairing; !r.repairing {
			r.repairing = true
			r.helpers.Go(r.repair)
		}
	case phase == Repairing:
		phase = Following
	}
	if len(r.waiting) > 0 {
		err = r.catchUp(r.ctx, nil)
	} else {
		err = r.follow(nil)
	}
	if err == nil && (phase != r.tenure.Phase || time.Since(r.saved) >= saveTime) {
		err = r.save(phase)
	}
	return r.tenure.progress.Resync, err
}

// confirmPlan starts the run again if a reload or DDL has changed what it should do.
func (r *Run) confirmPlan() error {
	snapshot := r.manager.current()
	version := snapshot.Engine.Catalog.Version()
	if snapshot == r.planned && version == r.version {
		return nil
	}
	plan, err := r.manager.drivers[r.job.Kind].Plan(r.ctx, snapshot, r.job)
	if err != nil {
		return err
	}
	r.planned, r.version = snapshot, version
	if r.plan == nil {
		r.plan = plan
	} else if plan.signature() != r.plan.signature() {
		return errRestart
	}
	return nil
}

// ping keeps the servers from taking idle connections for those of a hub that is gone.
func (r *Run) ping() error {
	if time.Since(r.pinged) < pingTime {
		return nil
	}
	r.pinged = time.Now()
	for _, w := range r.crew {
		if err := cmp.Or(w.targets.exec("DO 1"), w.sources.exec("DO 1")); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) dismissCrew() {
	for _, w := range r.crew[1:] {
		w.close()
	}
	r.crew = r.crew[:1]
}
