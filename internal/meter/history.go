package meter

import (
	"context"
	"sync"
	"time"
)

// Points is how many a plot of one Span has.
const Points = 150

// Spans are the lengths of history that are kept. Each is a multiple of the first.
var Spans = [...]time.Duration{5 * time.Minute, time.Hour, 24 * time.Hour}

// recentSamples is how many samples lie behind Recent, which makes ten seconds.
const recentSamples = 5

type sample struct {
	at     time.Time
	totals *Totals
}

type history struct {
	mu     sync.Mutex
	taken  int
	bySpan [len(Spans)][]sample
	recent []Reading
}

// Run keeps the history until ctx ends.
func (m *Meter) Run(ctx context.Context) {
	ticker := time.NewTicker(Spans[0] / Points)
	defer ticker.Stop()
	for {
		m.history.add(m.Read())
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.shapes.fade(Spans[0] / Points)
		}
	}
}

func (h *history) add(r Reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, span := range Spans {
		if h.taken%int(span/Spans[0]) == 0 {
			h.bySpan[i] = append(last(h.bySpan[i], Points), sample{r.at, r.Hub})
		}
	}
	h.recent = append(last(h.recent, recentSamples), r)
	h.taken++
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// A Rate is the traffic of some period.
type Rate struct {
	// End is when the period ended.
	End time.Time
	// These are for each second.
	Reads, Writes, Others, Errors float64
	P50, P95, P99                 time.Duration
}

// Statements is all kinds for each second.
func (r Rate) Statements() float64 { return r.Reads + r.Writes + r.Others }

func rateBetween(from, to sample) Rate {
	t := to.totals.since(from.totals)
	all, seconds := t.All(), max(to.at.Sub(from.at), time.Millisecond).Seconds()
	perSecond := func(kind Kind) float64 { return float64(t.ByKind[kind].Count()) / seconds }
	return Rate{
		End: to.at, Reads: perSecond(Read), Writes: perSecond(Write), Others: perSecond(Other), Errors: float64(t.Errors) / seconds,
		P50: all.Quantile(0.5), P95: all.Quantile(0.95), P99: all.Quantile(0.99),
	}
}

// History has up to Points rates over Spans[span], oldest first. The last may be of a shorter period.
func (m *Meter) History(span int) (rates []Rate) {
	h := &m.history
	h.mu.Lock()
	defer h.mu.Unlock()
	samples := h.bySpan[span]
	for i := range samples {
		if i+1 < len(samples) {
			rates = append(rates, rateBetween(samples[i], samples[i+1]))
		} else if latest := last(h.bySpan[0], 1)[0]; latest.at.After(samples[i].at) {
			rates = append(rates, rateBetween(samples[i], latest))
		}
	}
	return last(rates, Points)
}

// Recent is the traffic in about the ten seconds up to a reading, of the hub and by schema.
func (m *Meter) Recent(now Reading) (hub Rate, tenants map[string]Rate) {
	h := &m.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.recent) == 0 || h.recent[0].at.After(now.at) {
		return Rate{End: now.at}, nil
	}
	then, tenants := h.recent[0], map[string]Rate{}
	for schema, totals := range now.Tenants {
		before := then.Tenants[schema]
		if before == nil {
			before = new(Totals)
		}
		tenants[schema] = rateBetween(sample{then.at, before}, sample{now.at, totals})
	}
	return rateBetween(sample{then.at, then.Hub}, sample{now.at, now.Hub}), tenants
}
