package idgen

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/internal/wire"
)

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// Nothing is stored here, so only the ledger stands between the hubs. Each has its own clock.
func TestRandomHistoriesNeverRepeatAnID(t *testing.T) {
	eachKind(t, func(s *site) {
		r, kind, parts := rand.New(rand.NewPCG(1, uint64(s.column.Kind))), s.column.Kind, s.column.Parts
		var hubs [3]hub
		var latest [3]uint64
		clocks := [3]*testClock{newTestClock(), newTestClock(), newTestClock()}
		restart := func(i int) { s.clock = clocks[i]; hubs[i] = s.start(); latest[i] = 0 }
		for i := range hubs {
			restart(i)
		}
		var runs []run
		for range 1200 {
			switch i := r.IntN(len(hubs)); r.IntN(30) {
			case 0:
				restart(i)
			case 1:
				hubs[i].allocator.Close()
				restart(i)
			case 2, 3, 4:
				clocks[i].step(pick(r, time.Millisecond, time.Second, 5*time.Second, time.Hour, -time.Second, -time.Hour))
			case 5: // before a shard was appended, after, and after old periods were dropped
				hubs[i].use(pick(r, parts[:2], parts, parts[1:]))
			case 6:
				if err := hubs[i].Restart(s.Context()); err != nil {
					s.Fatal(err)
				}
			case 7:
				latest[i] = max(slices.Max(latest[:]), 1) + r.Uint64N(5000)
				hubs[i].observe(IDs{first: latest[i], reversed: kind == BitReversed}.At(0))
			default:
				count := pick(r, 1, 1, 1, 1, 1, 2, 7, 4000, 4096, 4097, 100_000, 4_190_000, 9_000_000)
				step := pick(r, Step{1, 1}, Step{1, 1}, Step{1, 1}, Step{10, 3}, Step{65535, 65535})
				got := runOf(kind, hubs[i].take(count, step), count)
				if kind == BitReversed {
					step = Step{1, 1}
				}
				if got.first <= latest[i] || got.last-got.first != uint64(count-1)*step.Increment || got.first%step.Increment != step.Offset%step.Increment {
					s.Fatalf("%d ids in steps %v after %d: got %v", count, step, latest[i], got)
				}
				latest[i], runs = got.last, append(runs, got)
			}
		}
		expectDisjoint(s.T, runs)
	})
}

func TestConcurrentHubsOnTheRealClock(t *testing.T) {
	eachKind(t, func(s *site) {
		var runs [9][]run
		var group sync.WaitGroup
		for h := range 3 {
			g := NewAllocator(s.log).Generator(s.column)
			for client := 3 * h; client < 3*h+3; client++ {
				group.Go(func() {
					for i := range 2000 {
						ids, err := g.Next(s.Context(), 1+i%3, Step{})
						if err != nil {
							s.Error(err)
							return
						}
						runs[client] = append(runs[client], runOf(s.column.Kind, ids, 1+i%3))
					}
				})
			}
		}
		group.Wait()
		expectDisjoint(s.T, slices.Concat(runs[:]...))
	})
}

func TestServerOutage(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		steady, failing := sandboxtest.Shared(t, flavor), sandboxtest.Start(t, flavor)
		bystander := newSite(t, Sequence, "INT", steady, failing) // neither keeper is on the failing server
		bystander.start().expect(1)
		var hubs []hub
		var before []uint64
		for _, kind := range allKinds {
			h := newSite(t, kind, "BIGINT", steady, steady, failing).start()
			hubs, before = append(hubs, h), append(before, kind.position(h.one()))
		}
		failing.Kill()
		bystander.start().expect(2)
		for _, h := range hubs {
			h.site.clock.step(time.Minute)
			if _, err := h.Next(t.Context(), 1, Step{}); !unreachable(err) {
				t.Errorf("%v: got error %v (%d)", h.site.column.Kind, err, wire.Code(err))
			}
			h.site.clock.step(-time.Minute)
		}
		if err := failing.Restart(t.Context()); err != nil {
			t.Fatal(err)
		}
		for i, h := range hubs {
			kind := h.site.column.Kind
			old, fresh := kind.position(h.one()), kind.position(h.site.start().one())
			expectDisjoint(t, []run{{before[i], before[i]}, {old, old}, {fresh, fresh}})
		}
	})
}
