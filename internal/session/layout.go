package session

import (
	"context"
	"sync"
	"time"

	"myhub/internal/clock"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// layoutPoll is how often the catalog is asked whether it is behind, which touches no server.
	layoutPoll = 100 * time.Millisecond
	// renewalRetry spaces out the attempts at a renewal that fails.
	renewalRetry = 5 * time.Second
)

// inTurn runs work while nothing else can replace the snapshot.
func (h *Hub) inTurn(ctx context.Context, work func() error) error {
	if h.replacing.Acquire(ctx, 1) != nil {
		return wire.ErrInterrupted
	}
	defer h.replacing.Release(1)
	return work()
}

// Replace provisions a snapshot as the successor of the one in force, and calls publish, which must
// Publish it. It holds the writes of tables whose change needs that. After an error nothing has changed.
func (h *Hub) Replace(ctx context.Context, next *Snapshot, force bool, publish func()) error {
	return h.inTurn(ctx, func() error {
		return next.Engine.Catalog.TakeOver(ctx, h.Snapshot().Engine.Catalog, schema.Takeover{Force: force, Hold: h.holdWrites, Publish: publish})
	})
}

// CatchUp puts in force whatever the catalog has learnt of reshards and of other hubs' clocks.
func (h *Hub) CatchUp(ctx context.Context) error {
	if !h.Snapshot().Engine.Catalog.Behind() {
		return nil
	}
	return h.inTurn(ctx, func() error { return h.catchUp(ctx) })
}

func (h *Hub) catchUp(ctx context.Context) error {
	if catalog := h.Snapshot().Engine.Catalog; catalog.Behind() {
		return h.renew(ctx, catalog.Now())
	}
	return nil
}

// Advance gives the date rules the sub-tables that suit a time.
func (h *Hub) Advance(ctx context.Context, now time.Time) error {
	if !h.Snapshot().Engine.Catalog.Aged(now) {
		return nil
	}
	return h.inTurn(ctx, func() error { return h.renew(ctx, now) })
}

// renew keeps the configuration and its servers. The caller has the turn.
func (h *Hub) renew(ctx context.Context, now time.Time) error {
	current := h.Snapshot()
	catalog, err := current.Engine.Catalog.Renewed(now)
	if err != nil {
		return err
	}
	return catalog.TakeOver(ctx, current.Engine.Catalog, schema.Takeover{Hold: h.holdWrites, Publish: func() {
		next := &Snapshot{Config: current.Config, Blacklist: current.Blacklist}
		next.Assemble(catalog, current.Engine.Cluster, current.Engine)
		h.install(next)
	}})
}

// Maintain blocks until ctx ends. It runs the upkeep of each catalog that comes into force, and
// renews the catalog as the clock and other hubs require.
func (h *Hub) Maintain(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { h.keepCurrent(ctx) })
	for ctx.Err() == nil {
		engine := h.Snapshot().Engine
		inForce, replaced := context.WithCancel(ctx)
		var upkeep sync.WaitGroup
		upkeep.Go(func() { engine.Catalog.Maintain(inForce) })
		upkeep.Go(func() { engine.UniqueKeys.Maintain(inForce, engine.Catalog) })
		for ctx.Err() == nil && h.Snapshot().Engine == engine {
			clock.Sleep(ctx, layoutPoll)
		}
		replaced()
		upkeep.Wait()
	}
}

func (h *Hub) keepCurrent(ctx context.Context) {
	var checked time.Time
	for clock.Sleep(ctx, layoutPoll) {
		err := h.CatchUp(ctx)
		// Periods start on the hour, which in some zones is a quarter past in UTC.
		if now := time.Now(); err == nil && !now.Truncate(15*time.Minute).Equal(checked) {
			if err = h.Advance(ctx, now); err == nil {
				checked = now.Truncate(15 * time.Minute)
			}
		}
		if err != nil && ctx.Err() == nil {
			h.Log.Error("cannot bring the sub-tables up to date yet", "cause", err)
			clock.Sleep(ctx, renewalRetry)
		}
	}
}
