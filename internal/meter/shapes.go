package meter

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxShapes bounds the table. When it is full, only the costliest quarter of all time and the
// costliest quarter of late stay.
const maxShapes = 2000

// loadMemory is the time in which a shape's past load fades to about a third.
const loadMemory = 30 * time.Second

// A Shape counts the statements of one tenant that differ only in their values.
type Shape struct {
	// Each execution changes these, so they fill one cache line.
	calls, errors, rows, servers, subTables atomic.Uint64
	time, slowest                           atomic.Int64
	_                                       [8]byte

	tenant  *tenant
	kind    Kind
	evicted atomic.Bool

	// The table's lock guards these. lately is the time spent up to sampled, fading.
	lately, sampled time.Duration
}

func (s *Shape) add(o Outcome) {
	s.calls.Add(1)
	s.time.Add(int64(o.Took))
	s.rows.Add(o.Rows)
	s.servers.Add(uint64(o.Servers))
	if s.subTables.Add(uint64(o.SubTables)); o.Error != 0 {
		s.errors.Add(1)
	}
	for slowest := s.slowest.Load(); int64(o.Took) > slowest && !s.slowest.CompareAndSwap(slowest, int64(o.Took)); {
		slowest = s.slowest.Load()
	}
}

func (s *Shape) total() time.Duration { return time.Duration(s.time.Load()) }

func (s *Shape) recent() time.Duration { return s.lately + s.total() - s.sampled }

// A Slot is where a plan remembers its Shape.
type Slot struct{ shape atomic.Pointer[Shape] }

// Shape is nil until Enroll, and again once the table has dropped the shape.
func (s *Slot) Shape() *Shape {
	if shape := s.shape.Load(); shape != nil && !shape.evicted.Load() {
		return shape
	}
	return nil
}

type shapeKey struct{ schema, text string }

type shapes struct {
	mu    sync.Mutex
	byKey map[shapeKey]*Shape
}

// Enroll finds or makes the Shape of a statement's outline, which has a ? for each value.
func (m *Meter) Enroll(slot *Slot, schema, outline string, kind Kind) *Shape {
	key, all := shapeKey{schema, generalize(outline)}, &m.shapes
	all.mu.Lock()
	defer all.mu.Unlock()
	shape := all.byKey[key]
	if shape == nil {
		if all.byKey == nil || len(all.byKey) >= maxShapes {
			all.keepCostliest()
		}
		shape = &Shape{tenant: m.tenant(schema), kind: kind}
		all.byKey[key] = shape
	}
	slot.shape.Store(shape)
	return shape
}

func (all *shapes) keepCostliest() {
	kept := all.costliest(maxShapes/4, "")
	for key, shape := range all.byKey {
		if kept[key] == nil {
			shape.evicted.Store(true)
		}
	}
	all.byKey = kept
}

// costliest has the first n of all time, and the first n of late.
func (all *shapes) costliest(n int, schema string) map[shapeKey]*Shape {
	type ranked struct {
		key  shapeKey
		cost time.Duration
	}
	first, ranking := map[shapeKey]*Shape{}, make([]ranked, 0, len(all.byKey))
	for _, cost := range []func(*Shape) time.Duration{(*Shape).total, (*Shape).recent} {
		ranking = ranking[:0]
		for key, shape := range all.byKey {
			if schema == "" || schema == key.schema {
				ranking = append(ranking, ranked{key, cost(shape)})
			}
		}
		slices.SortFunc(ranking, func(a, b ranked) int { return cmp.Compare(b.cost, a.cost) })
		for _, r := range ranking[:min(n, len(ranking))] {
			first[r.key] = all.byKey[r.key]
		}
	}
	return first
}

func (all *shapes) fade(elapsed time.Duration) {
	left := math.Exp(-elapsed.Seconds() / loadMemory.Seconds())
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, shape := range all.byKey {
		total := shape.total()
		shape.lately, shape.sampled = time.Duration(float64(shape.lately+total-shape.sampled)*left), total
	}
}

// A Cost is what the statements of one shape have taken since it entered the table.
type Cost struct {
	Schema, Text        string
	Calls, Errors, Rows uint64
	Time, Slowest       time.Duration
	// Load is how many of them were running at once, on average over about the last half minute.
	Load float64
	// Servers and SubTables are means for one call.
	Servers, SubTables float64
}

// Costliest lists the first n shapes by Time and the first n by Load, in order of Time. A schema, unless
// it is empty, leaves out the others.
func (m *Meter) Costliest(n int, schema string) (costs []Cost) {
	m.shapes.mu.Lock()
	defer m.shapes.mu.Unlock()
	for key, s := range m.shapes.costliest(n, schema) {
		if calls := s.calls.Load(); calls > 0 {
			costs = append(costs, Cost{
				Schema: key.schema, Text: key.text, Calls: calls, Errors: s.errors.Load(), Rows: s.rows.Load(),
				Time: s.total(), Slowest: time.Duration(s.slowest.Load()), Load: s.recent().Seconds() / loadMemory.Seconds(),
				Servers: float64(s.servers.Load()) / float64(calls), SubTables: float64(s.subTables.Load()) / float64(calls),
			})
		}
	}
	slices.SortFunc(costs, func(a, b Cost) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Text, b.Text)) })
	return costs
}
