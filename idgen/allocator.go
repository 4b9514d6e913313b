package idgen

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"
)

// closeTimeout is how long a shutdown waits to give unused ids back.
const closeTimeout = 2 * time.Second

// An Allocator holds the generators of one process. It outlives reloads.
type Allocator struct {
	log   *slog.Logger
	clock clock

	mu         sync.Mutex
	generators map[tableName]*Generator
}

// A table has one AUTO_INCREMENT column, whose ids must go on if it is renamed.
type tableName struct{ schema, table string }

// NewAllocator touches no server.
func NewAllocator(log *slog.Logger) *Allocator {
	return &Allocator{log: log, clock: systemClock{}, generators: map[tableName]*Generator{}}
}

// Generator returns one that keeps to this description, so that a statement of an earlier
// configuration cannot turn later ones back to it. It touches no server and never waits for one.
func (a *Allocator) Generator(c Column) *Generator {
	a.mu.Lock()
	defer a.mu.Unlock()
	name := tableName{c.Schema, c.Table}
	g := a.generators[name]
	switch {
	case g == nil:
		g = &Generator{&counter{log: a.log, clock: a.clock, turn: make(chan struct{}, 1)}, &c}
	case !g.described.sameStorage(&c) || !slices.Equal(g.described.Parts, c.Parts):
		g = &Generator{g.counter, &c}
	}
	a.generators[name] = g
	return g
}

// A Usage tells how much of a column's ids is gone, from 0 to 1.
type Usage struct {
	Schema, Table, Column string
	Used                  float64
}

// Usage covers the columns for which this process has made ids. It touches no server.
func (a *Allocator) Usage() (all []Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, g := range a.generators {
		if used := math.Float64frombits(g.used.Load()); used > 0 {
			all = append(all, Usage{Schema: name.schema, Table: name.table, Column: g.described.Name, Used: used})
		}
	}
	return all
}

// Restart is Generator.Restart for a table, which may have no generator yet.
func (a *Allocator) Restart(ctx context.Context, schema, table string) error {
	a.mu.Lock()
	g := a.generators[tableName{schema, table}]
	a.mu.Unlock()
	if g == nil {
		return nil
	}
	return g.Restart(ctx)
}

// Close gives back the unused ids of sequences. Call it before the servers' connections close.
func (a *Allocator) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	var group sync.WaitGroup
	a.mu.Lock()
	for name, g := range a.generators {
		group.Go(func() {
			if err := g.giveBack(ctx); err != nil {
				a.log.Info("unused ids are skipped", "schema", name.schema, "table", name.table, "cause", err)
			}
		})
	}
	a.mu.Unlock()
	group.Wait()
}
