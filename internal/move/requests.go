package move

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// ask has the loop do something. An error in it ends the run, unless ctx has ended first.
func (r *Run) ask(ctx context.Context, queue chan func() error, task func() error) error {
	done := make(chan error, 1)
	select {
	case queue <- func() error {
		err := task()
		if done <- err; errors.Is(err, errUnsettled) || ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
			return nil
		}
		return err
	}:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	}
	select {
	case err := <-done:
		if err != nil && r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// errUnsettled says that a request has to wait, as for a repair, and be made again.
var errUnsettled = errors.New("the target is being repaired")

func (r *Run) request(ctx context.Context, task func() error) error {
	for {
		if err := r.ask(ctx, r.requests, task); !errors.Is(err, errUnsettled) {
			return err
		}
	}
}

// Hold catches up, and then has the run write nothing until release is called, which may be done more
// than once. Meanwhile nothing ends the context of Drive but the hub's stop.
func (r *Run) Hold(ctx context.Context) (release func(), err error) {
	entered, released := make(chan struct{}), make(chan struct{})
	failed := make(chan error, 1)
	r.helpers.Go(func() {
		failed <- r.request(ctx, func() error {
			if err := r.confirmPlan(); err != nil {
				return err
			}
			if err := r.settle(ctx, nil); err != nil {
				return err
			}
			return r.hold(ctx, entered, released)
		})
	})
	select {
	case entered <- struct{}{}:
		return sync.OnceFunc(func() { close(released) }), nil
	case err := <-failed:
		return nil, err
	}
}

func (r *Run) hold(ctx context.Context, entered, released <-chan struct{}) (failure error) {
	r.held.Store(true)
	defer r.held.Store(false)
	select {
	case <-entered:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		select {
		case <-released:
			return failure
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case task := <-r.whileHeld:
			failure = cmp.Or(failure, task())
		}
	}
}

// Drain applies, during a Hold, all that was committed before the call, reading the sources under the
// given names, or their own if that is nil. It waits for prepared XA transactions that have changed
// them. The position is stored, so whichever hub has the move next finds nothing to write.
func (r *Run) Drain(ctx context.Context, renamed []Source) error {
	return r.ask(ctx, r.whileHeld, func() error {
		err := poll(ctx, func() (bool, error) {
			err := r.settle(ctx, renamed)
			return !r.undecided(), err
		})
		if err != nil {
			return err
		}
		return r.save(r.tenure.Phase)
	})
}
