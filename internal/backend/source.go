package backend

import (
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"myhub/internal/clock"
)

const (
	// sampleInterval is the time between looks at replication, and sampleGap the least that readers
	// who wait for the next one can make it.
	sampleInterval = 250 * time.Millisecond
	sampleGap      = 20 * time.Millisecond
	maxSamples     = 1024
)

// A source is a primary's side of replication.
//
// The primary's position is sampled over and over, and the samples are numbered. A ticket is the
// number of the next sample to begin, which will therefore have every commit acknowledged so far.
// A replica honours a ticket once its own position contains that sample or a later one. So a write
// costs no extra round trip, whatever made it, and a read's choice costs a comparison.
type source struct {
	replicas atomic.Pointer[[]*Server]
	begun    atomic.Uint64
	// fence is the ticket that all reads need, and shared the one for reads of several servers.
	fence, shared atomic.Uint64
	// lastWord is a ticket for the last sample, and for the fences up to the primary's last answer.
	lastWord   atomic.Uint64
	lacksGTIDs atomic.Bool
	wanted     chan struct{}

	mu       sync.Mutex
	samples  []sample // oldest first, and no two alike in a row
	problem  error    // of the last attempt
	answered uint64   // the primary's count, as of lastWord
}

type sample struct {
	written, received position
	// first is when this position was first seen, and number the last sample that saw it.
	first  time.Time
	number uint64
}

func newSource() *source { return &source{wanted: make(chan struct{}, 1)} }

func (s *source) ticket() uint64 { return s.begun.Load() + 1 }

// raise makes a requirement cover every commit so far.
func (s *source) raise(requirement *atomic.Uint64) {
	for ticket := s.ticket(); ; {
		if old := requirement.Load(); old >= ticket || requirement.CompareAndSwap(old, ticket) {
			return
		}
	}
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Replicas lists a primary's replicas now. A host that no node uses has none. Do not change the list.
func (s *Server) Replicas() []*Server {
	if s.source != nil {
		if replicas := s.source.replicas.Load(); replicas != nil {
			return *replicas
		}
	}
	return nil
}

func (s *Server) replicaAt(address string) *Server {
	for _, r := range s.Replicas() {
		if r.Host().Address == address {
			return r
		}
	}
	return nil
}

func (s *Server) replaceReplicas(replicas []*Server) {
	old := s.Replicas()
	s.source.replicas.Store(&replicas)
	s.source.raise(&s.source.fence) // no tickets are taken while there are no replicas
	for _, r := range old {
		if !slices.Contains(replicas, r) {
			r.retire()
		}
	}
	for _, r := range replicas {
		r.startWatch()
	}
	nudge(s.source.wanted)
}

func (s *Server) keepSampling(ctx context.Context) {
	for clock.Sleep(ctx, sampleGap) {
		var due <-chan time.Time
		if replicas := s.Replicas(); len(replicas) > 0 {
			s.takeSample(ctx)
			for _, r := range replicas {
				nudge(r.copy.sampled)
			}
			due = time.After(sampleInterval - sampleGap)
		}
		select {
		case <-ctx.Done():
		case <-due:
		case <-s.source.wanted:
		}
	}
}

func (s *Server) takeSample(ctx context.Context) {
	s.noteAnswers()
	next := sample{number: s.source.begun.Add(1)}
	err := s.inspect(ctx, func(c *Conn) (err error) {
		next.written, next.received, err = readWritten(c)
		return err
	})
	next.first = time.Now()
	slowest := next.number
	for _, r := range s.Replicas() {
		slowest = min(slowest, r.copy.reached.Load())
	}
	s.source.record(next, err, slowest)
}

// inspect is Control for a watcher, which must not wait for ever.
func (s *Server) inspect(ctx context.Context, work func(*Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Host().DownAfter)
	defer cancel()
	return s.Control(ctx, work)
}

// record adds a sample, and forgets those before the one that the slowest replica has reached.
func (s *source) record(next sample, err error, slowest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.problem = err; err != nil {
		return
	}
	if lacks := next.written.gtids == nil; s.lacksGTIDs.Swap(lacks) != lacks {
		s.samples = nil
	}
	s.samples = slices.DeleteFunc(s.samples, func(old sample) bool { return old.number < slowest })
	if n := len(s.samples); n > 0 && s.samples[n-1].written.contains(next.written) && next.written.contains(s.samples[n-1].written) {
		next.first, s.samples = s.samples[n-1].first, s.samples[:n-1]
	}
	if len(s.samples) >= maxSamples { // a coarser past only makes lag seem a little less
		drop := true
		s.samples = slices.DeleteFunc(s.samples, func(sample) bool { drop = !drop; return drop })
	}
	s.samples = append(s.samples, next)
}

// latest has the number 0 if there is no sample.
func (s *source) latest() (last sample, problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.samples) > 0 {
		last = s.samples[len(s.samples)-1]
	}
	return last, s.problem
}

// locate finds the last sample that a replica's position contains, and how long before it was read
// the primary is known to have had something more.
func (s *source) locate(applied position, readAt time.Time) (reached uint64, lag time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lacking := sort.Search(len(s.samples), func(i int) bool { return !applied.contains(s.samples[i].written) })
	if lacking > 0 {
		reached = s.samples[lacking-1].number
	}
	if lacking < len(s.samples) {
		lag = max(0, readAt.Sub(s.samples[lacking].first))
	}
	return reached, lag
}
