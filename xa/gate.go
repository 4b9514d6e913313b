package xa

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// commitPatience is how long a commit keeps out all readers. After that it keeps out only those
	// of its own servers.
	commitPatience = time.Second
	// settleTimeout is how long a reader waits for such a commit, or for recovery.
	settleTimeout = 5 * time.Second
	overdueCheck  = 25 * time.Millisecond
)

// The gate lets in either commits or readers that are opening snapshots, any number at a time.
// The two kinds take turns, and whoever overstays is put out, so every wait is bounded.
type gate struct {
	// state is a clock, which advances whenever a commit enters or leaves, times two. Its low bit
	// is set unless commits have been absent for a while.
	state atomic.Uint64
	// recoveryWanted wakes recovery before its time.
	recoveryWanted chan struct{}

	mu              sync.Mutex
	inside, waiting []*pass
	overdue         []*pass // commits that were put out and are still at work
	// unsettled are the servers that may hold a branch of a half-done commit. The time is when a
	// recovery pass began that could not reach what it needed.
	unsettled map[string]time.Time
	changed   chan struct{} // closed when overdue or unsettled changes
	// lastCommit is the clock at the last commit on two servers; with "", on one and any other.
	lastCommit map[[2]string]uint64
	lastState  uint64
}

// A pass is one stay in the gate.
type pass struct {
	commit   bool
	servers  []string
	patience time.Duration
	admitted chan struct{}
	due      time.Time
	clock    uint64 // at admission
}

func newGate() *gate {
	return &gate{recoveryWanted: make(chan struct{}, 1), changed: make(chan struct{}), lastCommit: map[[2]string]uint64{}}
}

func (g *gate) clock() uint64 { return g.state.Load() >> 1 }

func (g *gate) askForRecovery() {
	select {
	case g.recoveryWanted <- struct{}{}:
	default:
	}
}

// calm returns a state that stays the same until a commit comes, if none is near.
func (g *gate) calm() (state uint64, ok bool) {
	state = g.state.Load()
	return state, state&1 == 0
}

// cool is called at intervals, and declares calm after one without commits.
func (g *gate) cool() {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := g.state.Load()
	if state == g.lastState && len(g.inside)+len(g.overdue)+len(g.unsettled) == 0 {
		g.state.Store(state &^ 1)
	}
	g.lastState = state
}

func (g *gate) enterCommit(servers []string) *pass {
	p := &pass{commit: true, servers: servers, patience: commitPatience}
	g.enter(p)
	return p
}

// enterRead returns a pass once no commit is half done on the servers, or else those that stay unsettled.
func (g *gate) enterRead(ctx context.Context, servers []string, patience time.Duration) (p *pass, unsettled []string) {
	for began := time.Now(); len(unsettled) == 0; unsettled = g.awaitSettled(ctx, servers, began) {
		p = &pass{servers: servers, patience: patience}
		g.enter(p)
		g.mu.Lock()
		free := !slices.ContainsFunc(servers, g.isUnsettled)
		g.mu.Unlock()
		if free {
			return p, nil
		}
		g.leave(p)
	}
	return nil, unsettled
}

func (g *gate) enter(p *pass) {
	g.mu.Lock()
	if len(g.waiting) == 0 && (len(g.inside) == 0 || g.inside[0].commit == p.commit) {
		g.admit(p)
		g.mu.Unlock()
		return
	}
	p.admitted = make(chan struct{})
	g.waiting = append(g.waiting, p)
	g.mu.Unlock()
	check := time.NewTicker(overdueCheck)
	defer check.Stop()
	for {
		select {
		case <-p.admitted:
			return
		case now := <-check.C:
			g.evict(now)
		}
	}
}

func (g *gate) admit(p *pass) {
	if p.commit {
		g.stampPairs(p.servers)
	}
	p.due, p.clock = time.Now().Add(p.patience), g.clock()
	g.inside = append(g.inside, p)
}

// admitNext lets in all of the kind that has waited longest, once the gate is empty.
func (g *gate) admitNext() {
	if len(g.inside) > 0 || len(g.waiting) == 0 {
		return
	}
	commits := g.waiting[0].commit
	g.waiting = slices.DeleteFunc(g.waiting, func(p *pass) bool {
		if p.commit == commits {
			g.admit(p)
			close(p.admitted)
		}
		return p.commit == commits
	})
}

func (g *gate) evict(now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside = slices.DeleteFunc(g.inside, func(p *pass) bool {
		if now.After(p.due) && p.commit {
			g.overdue = append(g.overdue, p)
		}
		return now.After(p.due)
	})
	g.admitNext()
}

// leave reports whether the stay was undisturbed, which for a reader that was put out it may not be.
func (g *gate) leave(p *pass) (undisturbed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.commit {
		g.stampPairs(p.servers)
	}
	if i := slices.Index(g.inside, p); i >= 0 {
		g.inside = slices.Delete(g.inside, i, i+1)
		g.admitNext()
		return true
	}
	if i := slices.Index(g.overdue, p); i >= 0 {
		g.overdue = slices.Delete(g.overdue, i, i+1)
		g.broadcast()
	}
	for i, a := range p.servers {
		if slices.ContainsFunc(p.servers[:i], func(b string) bool { return g.lastShared(a, b) > p.clock }) {
			return false
		}
	}
	return true
}

// tick advances the clock and ends any calm.
func (g *gate) tick() uint64 {
	now := g.clock() + 1
	g.state.Store(now<<1 | 1)
	return now
}

func (g *gate) stampPairs(servers []string) {
	now := g.tick()
	for i, a := range servers {
		for _, b := range servers[:i] {
			g.lastCommit[pair(a, b)] = now
		}
	}
}

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

func (g *gate) lastShared(a, b string) uint64 {
	return max(g.lastCommit[pair(a, b)], g.lastCommit[pair(a, "")], g.lastCommit[pair(b, "")])
}

// sharedSince reports whether a commit may have changed both servers after the clock read since.
func (g *gate) sharedSince(a, b string, since uint64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lastShared(a, b) > since
}

func (g *gate) setUnsettled(servers map[string]time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if maps.Equal(servers, g.unsettled) {
		return
	}
	now := g.tick()
	for server := range g.unsettled {
		g.lastCommit[pair(server, "")] = now
	}
	g.unsettled = servers
	g.broadcast()
}

func (g *gate) broadcast() {
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *gate) isUnsettled(server string) bool {
	_, found := g.unsettled[server]
	return found || slices.ContainsFunc(g.overdue, func(p *pass) bool { return slices.Contains(p.servers, server) })
}

// awaitSettled returns the servers that are still unsettled when waiting stops making sense.
func (g *gate) awaitSettled(ctx context.Context, servers []string, began time.Time) []string {
	ctx, cancel := context.WithDeadline(ctx, began.Add(settleTimeout))
	defer cancel()
	for {
		g.mu.Lock()
		left := slices.DeleteFunc(slices.Clone(servers), func(s string) bool { return !g.isUnsettled(s) })
		hopeful := slices.ContainsFunc(left, func(s string) bool { return g.unsettled[s].Before(began) })
		changed := g.changed
		g.mu.Unlock()
		if !hopeful || ctx.Err() != nil {
			return left
		}
		g.askForRecovery()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
