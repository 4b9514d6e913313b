// Package meter counts statements by tenant and by shape.
//
// A plan remembers its Shape, and the Shape its tenant, so counting a statement is a few atomic
// additions. Sums are made only when somebody reads them.
package meter

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Kind is what a statement does.
type Kind uint8

const (
	Read Kind = iota
	// Write includes DDL.
	Write
	// Other is a statement that uses no table, such as SET or COMMIT, or one that has no plan.
	Other
	kinds
)

func (k Kind) String() string { return [kinds]string{"read", "write", "other"}[k] }

// An Outcome is how one execution went.
type Outcome struct {
	Took time.Duration
	// Error is MySQL's number for it, or 0.
	Error uint16
	// Rows were returned or changed.
	Rows uint64
	// Servers and SubTables are its fan-out.
	Servers, SubTables int
}

// maxErrorCodes bounds the numbers that are counted apart, since SIGNAL can raise any.
const maxErrorCodes = 200

// A Meter holds the counts of one hub. The zero value is ready.
type Meter struct {
	RefusedLogins, Blacklisted atomic.Uint64

	tenants    sync.Map // schema name to *tenant
	errors     sync.Map // uint16 to *atomic.Uint64
	errorCodes atomic.Int32
	shapes     shapes
	history    history
}

type tenant struct {
	errors atomic.Uint64
	byKind [kinds]histogram
}

func (m *Meter) tenant(schema string) *tenant {
	t, found := m.tenants.Load(schema)
	if !found {
		t, _ = m.tenants.LoadOrStore(schema, new(tenant))
	}
	return t.(*tenant)
}

// Count records an execution.
func (m *Meter) Count(shape *Shape, o Outcome) {
	shape.add(o)
	m.count(shape.tenant, shape.kind, o)
}

// CountShapeless records a statement that the hub could not read or plan.
func (m *Meter) CountShapeless(schema string, o Outcome) { m.count(m.tenant(schema), Other, o) }

func (m *Meter) count(t *tenant, kind Kind, o Outcome) {
	if t.byKind[kind].add(o.Took); o.Error != 0 {
		t.errors.Add(1)
		m.errorsOf(o.Error).Add(1)
	}
}

func (m *Meter) errorsOf(code uint16) *atomic.Uint64 {
	count, found := m.errors.Load(code)
	if !found {
		if m.errorCodes.Load() >= maxErrorCodes {
			code = 0
		}
		if count, found = m.errors.LoadOrStore(code, new(atomic.Uint64)); !found {
			m.errorCodes.Add(1)
		}
	}
	return count.(*atomic.Uint64)
}

// An ErrorCount is how often statements failed with one number. Those past the first 200 numbers are under 0.
type ErrorCount struct {
	Code  uint16
	Count uint64
}

// Errors lists the most frequent first.
func (m *Meter) Errors() (counts []ErrorCount) {
	for code, count := range m.errors.Range {
		counts = append(counts, ErrorCount{code.(uint16), count.(*atomic.Uint64).Load()})
	}
	slices.SortFunc(counts, func(a, b ErrorCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Code, b.Code)) })
	return counts
}

// Totals are the statements of a tenant or of the hub, over some time.
type Totals struct {
	ByKind [kinds]Latencies
	Errors uint64
}

// All is every kind together.
func (t *Totals) All() *Latencies {
	var all Latencies
	for kind := range t.ByKind {
		all.add(&t.ByKind[kind])
	}
	return &all
}

func (t *Totals) add(other *Totals) {
	t.Errors += other.Errors
	for kind := range t.ByKind {
		t.ByKind[kind].add(&other.ByKind[kind])
	}
}

func (t *Totals) since(earlier *Totals) *Totals {
	between := *t
	between.Errors -= earlier.Errors
	for kind := range between.ByKind {
		between.ByKind[kind].subtract(&earlier.ByKind[kind])
	}
	return &between
}

// A Reading is what has been counted since the hub started.
type Reading struct {
	Hub *Totals
	// Tenants are by schema name, which is empty for statements outside any.
	Tenants map[string]*Totals
	at      time.Time
}

// Read sums the counts.
func (m *Meter) Read() Reading {
	r := Reading{Hub: new(Totals), Tenants: map[string]*Totals{}, at: time.Now()}
	for schema, value := range m.tenants.Range {
		t := value.(*tenant)
		totals := &Totals{Errors: t.errors.Load()}
		for kind := range t.byKind {
			totals.ByKind[kind] = t.byKind[kind].read()
		}
		r.Tenants[schema.(string)] = totals
		r.Hub.add(totals)
	}
	return r
}
