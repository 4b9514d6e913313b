package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/idgen"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// What an attempt at a switch may take before it lets go. Renaming takes a server a moment for each table.
const (
	answerTime          = 850 * time.Millisecond
	fenceTime           = 250 * time.Millisecond
	drainTime           = 300 * time.Millisecond
	slowDrainTime       = 1200 * time.Millisecond
	fenceTimePerTable   = 20 * time.Millisecond
	answerPoll          = 5 * time.Millisecond
	quietTime           = time.Second
	firstPause, maxRest = 250 * time.Millisecond, 8 * time.Second
)

// A notYet is why a switch cannot be made now. Everything is as it was, and it is tried again.
type notYet struct{ error }

// Drive implements Driver.
func (r *Resharder) Drive(ctx context.Context, run *Run) error {
	job := run.job
	tell := func(doing string) {
		r.note(job.Schema, job.Table, func(known *resharding) { known.driving, known.doing = doing != "", doing })
	}
	defer tell("")
	tell("comparing")
	if err := run.Compare(ctx); err != nil {
		if _, differs := errors.AsType[*Difference](err); differs {
			return stalef("%v", err)
		}
		return err
	}
	// By then the other hubs have heard of the move, and say so.
	if err := nap(ctx, time.Until(r.note(job.Schema, job.Table, nil).met.Add(schema.NoticeTime()))); err != nil {
		return err
	}
	s := &switcher{Resharder: r, run: run}
	for rest, told := firstPause, ""; ; rest = min(2*rest, maxRest) {
		attempts := s.attempts
		err := s.try(ctx)
		if _, again := errors.AsType[notYet](err); !again {
			return err
		}
		if doing := "waiting to switch: " + err.Error(); doing != told && ctx.Err() == nil {
			told = doing
			tell(doing)
			r.moves.log.Warn("a reshard cannot switch yet", "table", job.Schema+"."+job.Table, "cause", err)
		}
		if s.attempts == attempts {
			rest = firstPause
		}
		if err := nap(ctx, rest); err != nil {
			return err
		}
	}
}

// A switcher tries to put a complete copy in force.
type switcher struct {
	*Resharder
	run     *Run
	aligned bool
	// attempts counts the tries that have made clients wait.
	attempts int
	// catchUpTime is how long the latest of them has waited for the binlog beforehand.
	catchUpTime time.Duration
}

func (s *switcher) try(ctx context.Context) error {
	job := s.run.job
	m, err := s.migration(ctx, job)
	if err != nil {
		return err
	}
	claims, err := s.prepare(ctx, m)
	if err != nil {
		return notYet{err}
	}
	began := time.Now()
	release, err := s.run.Hold(ctx)
	if err != nil {
		return err
	}
	// The engine has confirmed its plan against the catalog in force, which must still be m's.
	if now, err := s.table(job.Schema, job.Table); err != nil || now != m.Table {
		release()
		return notYet{errors.New("the configuration is changing")}
	}
	s.attempts, s.catchUpTime, began = s.attempts+1, time.Since(began), time.Now()
	err = s.attempt(ctx, m, claims)
	if m.Table.Phase().Switched != m.ID {
		if _, again := errors.AsType[notYet](err); again {
			release()
		}
		return err
	}
	s.moves.log.Info("a reshard has switched", "table", m.Table.String(), "rule", m.Rule.Name, "took", time.Since(began))
	t, err := s.current(ctx, job.Schema, job.Table)
	if err != nil {
		return err
	}
	_, _ = s.hub.Snapshot().Engine.UniqueKeys.Tend(ctx, t) // or else the first write does
	return t.Conclude(ctx)
}

// prepare does all that can be done before clients have to wait.
func (s *switcher) prepare(ctx context.Context, m *schema.Migration) (claims []schema.Part, err error) {
	reports, err := m.Table.Reports(ctx, s.self())
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(reports, func(r schema.Report) bool { return r.Attempt == "" && r.Objection != "" }); i >= 0 {
		return nil, objectionOf(reports[i])
	}
	if !s.aligned {
		if err := m.AlignCopies(ctx); err != nil {
			return nil, err
		}
		s.aligned = true
	}
	if err := m.CheckNames(ctx); err != nil {
		return nil, err
	}
	if claims, err = unique.Claims(ctx, m.Table); err != nil {
		return nil, err
	}
	return claims, within(ctx, quietTime, func(ctx context.Context) error { return s.hub.AwaitQuiet(ctx, m.Table) })
}

func objectionOf(r schema.Report) error { return fmt.Errorf("hub %s: %s", r.Hub, r.Objection) }

func within(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return work(ctx)
}

// attempt returns a notYet only if it is certain that the old sub-tables are in force, under their own names.
func (s *switcher) attempt(ctx context.Context, m *schema.Migration, claims []schema.Part) error {
	a, err := m.Open(ctx, schema.NewMigrationID(), claims)
	if err != nil {
		return err
	}
	// Not even the hub's stop should leave the table fenced.
	settle := sync.OnceValue(func() error { return a.Settle(context.WithoutCancel(ctx)) })
	answering, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	err = s.hub.Pause(ctx, m.Table, s.attempts > 1, func() error {
		err := s.awaitHubs(answering, m.Table, a.ID)
		if err == nil {
			err = s.fenceAndCommit(ctx, m, a)
		}
		return cmp.Or(err, settle())
	})
	if unsettled := settle(); unsettled != nil {
		return unsettled
	}
	return notYet{err}
}

func (s *switcher) awaitHubs(ctx context.Context, t *schema.Table, attempt string) error {
	for {
		reports, err := t.Reports(context.WithoutCancel(ctx), s.self())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(reports, func(r schema.Report) bool { return r.Attempt == attempt && r.Objection != "" })
		if i >= 0 {
			return objectionOf(reports[i])
		}
		if i = slices.IndexFunc(reports, func(r schema.Report) bool { return r.Attempt != attempt }); i < 0 {
			return nil
		}
		if nap(ctx, answerPoll) != nil {
			return fmt.Errorf("hub %s has not answered", reports[i].Hub)
		}
	}
}

func (s *switcher) fenceAndCommit(ctx context.Context, m *schema.Migration, a *schema.Attempt) error {
	limit := drainTime
	if s.attempts > 2 { // a binlog that always lags this much would never allow a switch
		limit = min(max(limit, 2*s.catchUpTime), slowDrainTime)
	}
	drain := func(names []Source) error {
		err := within(ctx, limit, func(ctx context.Context) error { return s.run.Drain(ctx, names) })
		if errors.Is(err, context.DeadlineExceeded) {
			return errors.New("the last changes were not copied in time, or a prepared XA transaction has changed the table (XA RECOVER lists it)")
		}
		return err
	}
	if err := drain(nil); err != nil { // so that no RENAME has to wait for such a transaction
		return err
	}
	err := within(ctx, fenceTime+time.Duration(len(m.Leaving))*fenceTimePerTable, a.Fence)
	if wire.Code(err) == mysql.ER_QUERY_INTERRUPTED || wire.Code(err) == mysql.ER_LOCK_WAIT_TIMEOUT {
		return errors.New("a transaction that no hub answers for is using the old sub-tables")
	} else if err != nil {
		return err
	}
	if err := drain(reshardSources(a.Fenced)); err != nil {
		return err
	}
	if m.Definition.AutoIncrement >= 0 {
		if err := idgen.Carry(ctx, m.Table.Schema.Name, m.Table.Name, idParts(m.Table.Parts), idParts(m.Parts)); err != nil {
			return err
		}
	}
	return a.Commit(ctx)
}
