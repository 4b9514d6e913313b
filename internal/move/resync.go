package move

import (
	"context"
	"sync"
)

// repair makes the target right where the binlog cannot: it rewrites the rows of each bucket in which
// the two sides differ. It runs beside the loop, which does the writing.
func (r *Run) repair() {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	c, err := r.newComparison(ctx, r.chores)
	if err == nil {
		err = c.eachDifference(func(sources, targets []scan, want, got *tally) error {
			differs := map[int]bool{}
			for _, bucket := range want.differing(got) {
				differs[bucket] = true
			}
			// The target's own rows go first, to make room for unique values.
			if err := c.rewriteBuckets(ctx, targets, differs); err != nil {
				return err
			}
			return c.rewriteBuckets(ctx, sources, differs)
		})
	}
	if err == nil {
		err = r.ask(ctx, r.chores, func() error {
			r.repairing, r.tenure.progress.Resync = false, r.doubts != c.doubts
			return nil
		})
	}
	if err != nil {
		r.fail(err)
	}
}

func (c *comparison) rewriteBuckets(ctx context.Context, scans []scan, differs map[int]bool) error {
	r := c.run
	var mu sync.Mutex
	var changes []change
	flush := func() error {
		some := changes
		changes = nil
		return r.ask(ctx, r.chores, func() error {
			r.tenure.Applied += int64(len(some))
			return r.apply(some, r.crew[0].sources, nil)
		})
	}
	err := c.read(scans, func(row hashedRow) error {
		if !differs[row.bucket] {
			return nil
		}
		id, err := r.layout.identify(row.cells)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if changes = append(changes, change{row.source, id}); len(changes) < changesPerCommit {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
