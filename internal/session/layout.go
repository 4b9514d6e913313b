package session

import (
	"context"
	"reflect"
	"sync"
	"time"

	"myhub/internal/clock"
	"myhub/internal/plan"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// layoutPoll is how often the catalog is asked whether it is behind, which touches no server.
	layoutPoll = 100 * time.Millisecond
	// renewalRetry spaces out the attempts at a renewal that fails.
	renewalRetry = 5 * time.Second
)

// layouts orders the replacements of a hub's snapshot.
type layouts struct{ turn turn }

// A turn is a mutex for which a caller can stop waiting.
type turn struct {
	once  sync.Once
	taken chan struct{}
}

func (t *turn) Acquire(ctx context.Context) error {
	t.once.Do(func() { t.taken = make(chan struct{}, 1) })
	select {
	case t.taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return wire.ErrInterrupted
	}
}

func (t *turn) Release() { <-t.taken }

// Replace provisions a snapshot as the successor of the one in force, and calls publish, which must
// Publish it. It holds the writes of tables whose change needs that. After an error nothing has changed.
func (h *Hub) Replace(ctx context.Context, next *Snapshot, force bool, publish func()) error {
	if err := h.layouts.turn.Acquire(ctx); err != nil {
		return err
	}
	defer h.layouts.turn.Release()
	return next.Engine.Catalog.TakeOver(ctx, h.Snapshot().Engine.Catalog, schema.Takeover{Force: force, Hold: h.holdWrites, Publish: publish})
}

// CatchUp puts in force whatever the catalog has learnt of reshards and of other hubs' clocks.
func (h *Hub) CatchUp(ctx context.Context) error {
	if !h.Snapshot().Engine.Catalog.Behind() {
		return nil
	}
	if err := h.layouts.turn.Acquire(ctx); err != nil {
		return err
	}
	defer h.layouts.turn.Release()
	return h.catchUp(ctx)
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
	if err := h.layouts.turn.Acquire(ctx); err != nil {
		return err
	}
	defer h.layouts.turn.Release()
	return h.renew(ctx, now)
}

// renew keeps the configuration and its servers. The caller has the turn.
func (h *Hub) renew(ctx context.Context, now time.Time) error {
	current := h.Snapshot()
	catalog, err := current.Engine.Catalog.Renewed(now)
	if err != nil {
		return err
	}
	publish := func() { h.snapshot.Store(current.withCatalog(catalog)) }
	return catalog.TakeOver(ctx, current.Engine.Catalog, schema.Takeover{Hold: h.holdWrites, Publish: publish})
}

func (s *Snapshot) withCatalog(catalog *schema.Catalog) *Snapshot {
	next, engine := withExported(s), withExported(s.Engine)
	engine.Catalog, next.Engine, next.Plans = catalog, engine, plan.NewCache(catalog)
	return next
}

// withExported copies the exported fields of a struct. The others are caches, which start empty.
func withExported[T any](from *T) *T {
	to := new(T)
	for field, value := range reflect.ValueOf(from).Elem().Fields() {
		if field.IsExported() {
			reflect.ValueOf(to).Elem().FieldByIndex(field.Index).Set(value)
		}
	}
	return to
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
