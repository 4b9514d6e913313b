package move

import (
	"context"
	"sync"
	"time"

	"myhub/schema"
)

// attendPoll is how often a hub asks whether another wants to switch a table that is being resharded.
const attendPoll = 50 * time.Millisecond

// Serve blocks until ctx ends. It takes this hub through every reshard that it hears of.
func (r *Resharder) Serve(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	var attended sync.Map
	for nap(ctx, 2*attendPoll) == nil {
		for _, t := range r.hub.Snapshot().Engine.Catalog.Moving() {
			if _, already := attended.LoadOrStore(t.String(), true); !already {
				all.Go(func() {
					defer attended.Delete(t.String())
					r.attend(ctx, t.Schema.Name, t.Name)
				})
			}
		}
	}
}

func (r *Resharder) attend(ctx context.Context, schemaName, name string) {
	var reported time.Time
	answered := false
	for wait := attendPoll; nap(ctx, wait) == nil; {
		if wait = attendPoll; r.note(schemaName, name, nil).driving {
			continue
		}
		t, err := r.table(schemaName, name)
		if err != nil {
			return
		}
		phase, err := t.ReadPhase(ctx)
		switch {
		case err != nil:
		case phase.Move == "":
			return
		case phase.Decided:
			wait, err = schema.ReportInterval, r.concludeOrphan(ctx, t)
		case phase.Attempt != "" && !r.note(schemaName, name, nil).driving:
			err = r.answer(ctx, t, phase.Attempt, answered)
			answered, reported = true, time.Time{}
		case time.Since(reported) >= schema.ReportInterval:
			reported, err = time.Now(), t.Report(ctx, r.report("", r.unready(ctx, t)))
		}
		if err != nil && ctx.Err() == nil {
			wait = schema.ReportInterval
			r.moves.log.Warn("cannot follow a reshard", "table", t.String(), "cause", err)
		}
	}
}

// unready is why this hub could not serve the table after a switch.
func (r *Resharder) unready(ctx context.Context, t *schema.Table) error {
	err := r.hub.CatchUp(ctx)
	if err == nil {
		t, err = r.table(t.Schema.Name, t.Name)
	}
	if err == nil {
		_, err = t.Migration(ctx)
	}
	return err
}

func (r *Resharder) report(attempt string, objection error) schema.Report {
	report := schema.Report{Hub: r.self(), Attempt: attempt}
	if objection != nil {
		report.Objection = objection.Error()
	}
	return report
}

// answer holds the table for another hub's attempt, or says why not, and returns once that is over.
func (r *Resharder) answer(ctx context.Context, t *schema.Table, attempt string, again bool) error {
	tell := func(objection error) error {
		if err := t.Report(ctx, r.report(attempt, objection)); err != nil {
			return err
		}
		return t.AwaitOutcome(ctx, attempt)
	}
	if objection := r.unready(ctx, t); objection != nil {
		return tell(objection)
	}
	held := false
	objection := r.hub.Pause(ctx, t, again, func() error {
		held = true
		return tell(nil)
	})
	if held {
		return objection
	}
	err := tell(objection)
	// The objection stands while a long transaction lasts, so that nobody is held in vain meanwhile.
	for err == nil && objection != nil {
		if err = t.Report(ctx, r.report("", objection)); err == nil {
			objection = within(ctx, schema.ReportInterval, func(ctx context.Context) error { return r.hub.AwaitQuiet(ctx, t) })
		}
		if phase, _ := t.ReadPhase(ctx); phase.Move == "" || phase.Decided || phase.Attempt != "" {
			break
		}
	}
	return err
}

// concludeOrphan clears up after a move whose job is gone. While there is one, its hub does that.
func (r *Resharder) concludeOrphan(ctx context.Context, t *schema.Table) error {
	if status, err := r.moves.Find(ctx, t.Schema.Name, t.Name); status != nil || err != nil {
		return err
	}
	t, err := r.current(ctx, t.Schema.Name, t.Name)
	if err != nil {
		return err
	}
	return t.Conclude(ctx)
}
