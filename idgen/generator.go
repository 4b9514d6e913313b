package idgen

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"myhub/internal/wire"
)

// claimLife is how long a hub uses a claim. It bounds the time until the hub learns of an explicit
// id given to another; the uniqueness of generated ids does not depend on it.
const claimLife = 4 * time.Second

// A scheme is the arithmetic of one kind of id. It touches no server.
type scheme interface {
	// take hands out ids from the claim that is held, if that has room.
	take(d demand) (IDs, bool)
	// outdated reports whether the clock has left the claim behind.
	outdated(now time.Time) bool
	// skip moves past the position of an id made elsewhere, and reports whether the ledger covers it.
	skip(position uint64, now time.Time) bool
	// propose gives up the claim that is held, and picks one for the demand above what is
	// reserved. It fails if the column has no room.
	propose(reserved uint64, d demand, now time.Time) (claim, bool)
	// hold starts on a proposed claim that the ledger has granted.
	hold(c claim, now time.Time)
	// unused is what may be given back of the claim that is held: everything above the result.
	unused() (above uint64, ok bool)
	// usedFraction tells how much of the ids is gone, from 0 to 1.
	usedFraction() float64
}

// A cursor is a scheme's place among its numbers.
type cursor struct {
	last  uint64 // the largest number handed out or skipped
	limit uint64
}

func (c *cursor) usedFraction() float64 { return min(1, float64(c.last)/float64(c.limit)) }

// A Generator makes the ids of one column, as one configuration describes it. It is safe for concurrent use.
type Generator struct {
	*counter
	described *Column
}

// A counter is what all the generators of a column share.
type counter struct {
	log   *slog.Logger
	clock clock
	// used is how much of the column's ids is gone, as the bits of a float64.
	used atomic.Uint64
	// failure is the latest failed renewal. Those who queued behind it share its error, so that
	// a silent server costs them one timeout and not one each.
	failure atomic.Pointer[error]

	// turn guards the rest. Unlike a mutex, it lets a killed statement stop waiting.
	turn     chan struct{}
	column   *Column
	scheme   scheme
	token    uint64    // marks this hub's latest claim in the ledger
	expires  time.Time // when that claim must be renewed
	surveyed bool      // the stored ids have been read
}

// Next returns the ids for a statement of count rows.
func (g *Generator) Next(ctx context.Context, count int, step Step) (IDs, error) {
	d := demand{count: uint64(count), increment: max(step.Increment, 1), offset: max(step.Offset, 1)}
	if count < 1 || d.count > maxRoom/d.increment {
		return IDs{}, fmt.Errorf("cannot generate %d ids in steps of %d", count, d.increment)
	}
	known := g.failure.Load()
	if err := g.lock(ctx); err != nil {
		return IDs{}, err
	}
	defer g.unlock()
	if g.column.Kind == BitReversed {
		d.increment = 1 // mirroring would not keep the step
	}
	now := g.clock.now()
	for usable := now.Before(g.expires) && !g.scheme.outdated(now); ; usable = true {
		if usable {
			if ids, ok := g.scheme.take(d); ok {
				return ids, nil
			}
		}
		if err := g.renew(ctx, d, known); err != nil {
			return IDs{}, err
		}
	}
}

// Observe moves the column past an explicit id. Call it before a statement runs, with the one of
// its ids that Kind.Further picks.
func (g *Generator) Observe(ctx context.Context, explicit uint64) error {
	known := g.failure.Load()
	if err := g.lock(ctx); err != nil {
		return err
	}
	defer g.unlock()
	// A value that the column cannot hold is the server's to refuse, and must not use up the ids.
	if explicit > g.column.Max || g.scheme.skip(g.column.Kind.position(explicit), g.clock.now()) {
		return nil
	}
	return g.renew(ctx, demand{}, known)
}

// Restart has the sub-tables read again before the next id, as is needed after TRUNCATE, CREATE
// TABLE or a change of the AUTO_INCREMENT option. The ids never go back, since other hubs and
// running statements may still hold earlier ones.
func (g *Generator) Restart(ctx context.Context) error {
	if err := g.lock(ctx); err != nil {
		return err
	}
	defer g.unlock()
	g.distrust()
	return nil
}

func (g *Generator) distrust() { g.surveyed, g.expires = false, time.Time{} }

func (g *Generator) lock(ctx context.Context) error {
	select {
	case g.turn <- struct{}{}:
	default:
		select {
		case g.turn <- struct{}{}:
		case <-ctx.Done():
			return wire.ErrInterrupted
		}
	}
	if g.described != g.column {
		g.adopt(g.described)
	}
	return nil
}

func (g *Generator) unlock() {
	g.used.Store(math.Float64bits(g.scheme.usedFraction()))
	<-g.turn
}

// adopt switches to the description that a reload or an ALTER has brought.
func (g *Generator) adopt(c *Column) {
	old := g.column
	g.column = c
	if old != nil && old.sameStorage(c) {
		return
	}
	g.distrust()
	if old != nil && old.Kind == c.Kind && old.Max == c.Max {
		return
	}
	// The token goes too: a scheme that does not know how much of a claim was used cannot resume it.
	g.token = 0
	if c.Kind == Snowflake {
		g.scheme = newSnowflakes(c.Max, g.clock)
	} else {
		g.scheme = newSequence(c.Max, c.Kind == BitReversed)
	}
}
