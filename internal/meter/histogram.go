package meter

import (
	"math/bits"
	"sync/atomic"
	"time"
)

// Each doubling of time has four buckets, so a quantile is off by less than a quarter.
const (
	stepBits  = 2
	steps     = 1 << stepBits
	firstBits = 4  // the first bucket ends at 16 µs
	doublings = 23 // the last one starts at 134 s
	buckets   = doublings*steps + 2
)

func bucketOf(took time.Duration) int {
	micros := uint64(took / time.Microsecond)
	doubling := bits.Len64(micros >> firstBits)
	if doubling == 0 {
		return 0
	}
	step := int(micros>>(doubling-1+firstBits-stepBits)) % steps
	return min(1+(doubling-1)*steps+step, buckets-1)
}

// endOf is where the next bucket starts.
func endOf(bucket int) time.Duration {
	return time.Duration(steps+bucket%steps) << (bucket/steps + firstBits - stepBits) * time.Microsecond
}

type histogram struct {
	time   atomic.Int64
	counts [buckets]atomic.Uint64
}

func (h *histogram) add(took time.Duration) {
	h.time.Add(int64(took))
	h.counts[bucketOf(took)].Add(1)
}

func (h *histogram) read() (l Latencies) {
	for i := range h.counts {
		l.counts[i] = h.counts[i].Load()
	}
	l.Time = time.Duration(h.time.Load())
	return l
}

// Latencies are the times that some statements took.
type Latencies struct {
	// Time is their sum.
	Time   time.Duration
	counts [buckets]uint64
}

// Count is the number of statements.
func (l *Latencies) Count() (count uint64) {
	for _, n := range l.counts {
		count += n
	}
	return count
}

// Quantile is the time within which that fraction of the statements ended, or 0 without any.
func (l *Latencies) Quantile(fraction float64) time.Duration {
	rank, start := fraction*float64(l.Count()), time.Duration(0)
	for i, n := range l.counts {
		if n > 0 && rank <= float64(n) {
			return start + time.Duration(rank/float64(n)*float64(endOf(i)-start))
		}
		rank, start = rank-float64(n), endOf(i)
	}
	return 0
}

// Cumulative maps each doubling, in seconds, to the number of statements that took less.
func (l *Latencies) Cumulative() map[float64]uint64 {
	bounds := map[float64]uint64{}
	var count uint64
	for i, n := range l.counts {
		if count += n; i%steps == 0 {
			bounds[float64(endOf(i).Microseconds())/1e6] = count
		}
	}
	return bounds
}

func (l *Latencies) add(other *Latencies) {
	l.Time += other.Time
	for i, n := range other.counts {
		l.counts[i] += n
	}
}

func (l *Latencies) subtract(earlier *Latencies) {
	l.Time -= earlier.Time
	for i, n := range earlier.counts {
		l.counts[i] -= n
	}
}
