package move

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"myhub/internal/backend"
)

// xaPatience is how long a new move waits for the XA transactions that were prepared before it.
const xaPatience = 2 * time.Second

// open connects, and picks up from the stored progress.
func (r *Run) open() error {
	if err := r.confirmPlan(); err != nil {
		return err
	}
	sources, err := connectAll(r.ctx, r.plan.sourceServers())
	if err != nil {
		return err
	}
	// Positions are read before definitions, so that DDL in between is met in the binlog.
	now, unready := currentPositions(r.ctx, sources)
	s, err := surveyPlan(r.ctx, r.plan, sources)
	if err = cmp.Or(err, unready); err != nil {
		return err
	}
	r.layout = s.layout
	if err := r.hire(sources); err != nil {
		return err
	}
	if err := r.restore(now); err != nil {
		return err
	}
	for workers := cmp.Or(r.job.Options.Workers, defaultWorkers); len(r.uncopied()) > 0 && len(r.crew) < workers; {
		if sources, err = connectAll(r.ctx, r.plan.sourceServers()); err == nil {
			err = r.hire(sources)
		}
		if err != nil {
			return err
		}
	}
	for i, server := range r.plan.sourceServers() {
		if err := r.startFollower(server, s.cascades[server], r.tenure.progress.ServerID+uint32(i)); err != nil {
			return err
		}
	}
	if err := r.begin(); err != nil {
		return err
	}
	if len(r.uncopied()) > 0 {
		return r.save(Copying)
	}
	return r.save(Starting)
}

func currentPositions(ctx context.Context, sources links) (map[string]feedState, error) {
	positions := map[string]feedState{}
	for server, conn := range sources {
		set, _, err := horizon(conn)
		if err == nil {
			err = awaitVisible(ctx, conn, set)
		}
		if err != nil {
			return nil, err
		}
		positions[server.Name] = feedState{Position: set.String()}
	}
	return positions, nil
}

// hire adds a worker. It may write only once the tenure is seen to have outlasted the taking of its locks.
func (r *Run) hire(sources links) (err error) {
	w := &worker{
		ctx: r.ctx, plan: r.plan, layout: r.layout, sources: sources,
		open: links{}, inspectors: links{}, noLoad: map[*backend.Conn]bool{}, prepared: map[int][]byte{},
	}
	r.crew = append(r.crew, w)
	servers := r.plan.targetServers()
	if w.targets, err = connectAll(r.ctx, servers, "SET wait_timeout = "+fenceSeconds); err != nil {
		return err
	}
	if len(r.crew) == 1 {
		if err := awaitWriters(r.ctx, r.tenure.token, servers, w.targets); err != nil {
			return err
		}
	}
	if err := lockWriter(r.tenure.token, servers, w.targets, len(r.crew)-1); err != nil {
		return err
	}
	return r.tenure.check()
}

// restore brings the stored progress in line with the plan, and does what it asks for.
func (r *Run) restore(now map[string]feedState) (err error) {
	t, p := r.tenure, &r.tenure.progress
	fresh := p.Feeds == nil
	reshaped := !fresh && p.Shape != r.layout.shape
	if reshaped && !p.Stale && !p.Clear {
		return stalef("the source was altered: its columns or key have changed. Make the same change to the target if it needs one")
	}
	complete := !slices.ContainsFunc(slices.Collect(maps.Values(p.Cursors)), func(c *cursor) bool { return !c.Done })
	switch {
	case fresh:
		*p = progress{ServerID: newServerID(), Feeds: now, Resync: p.Stale && r.job.Options.Start != ""}
		if start := r.job.Options.Start; start != "" && start != startLatest && !p.Resync {
			p.Feeds, p.Begun = map[string]feedState{r.plan.Sources[0].Server.Name: {Position: start}}, true
		}
	case p.Clear || reshaped && !complete:
		if err := r.clearTarget(); err != nil {
			return err
		}
		*p, t.Copied, t.Estimated = progress{ServerID: p.ServerID, Feeds: now}, 0, 0
	case p.Stale:
		p.Feeds, p.Waiting, p.Resync, p.Stale = now, nil, p.Begun, false
	}
	p.Shape = r.layout.shape
	for host, state := range now {
		if _, known := p.Feeds[host]; !known {
			p.Feeds[host], p.Resync = state, p.Begun
		}
	}
	stored := p.Cursors
	p.Cursors = map[string]*cursor{}
	for _, source := range r.plan.Sources {
		c := cmp.Or(stored[source.String()], &cursor{Done: fresh && r.job.Options.Start != ""})
		p.Cursors[source.String()], r.cursors = c, append(r.cursors, c)
		delete(stored, source.String())
	}
	p.Resync = p.Resync || len(stored) > 0 // the rows of a source that is gone
	for c := range r.loadChanges(p.Waiting).changes {
		r.waiting[c] = &wait{}
	}
	if len(r.uncopied()) > 0 {
		t.Estimated, err = estimate(r.plan.Sources, r.crew[0].sources)
	}
	return err
}

func (r *Run) clearTarget() error {
	for _, part := range r.plan.Parts {
		if part.Node != nil {
			if err := cmp.Or(r.crew[0].targets[part.Node.Server].Exec("TRUNCATE TABLE "+part.Quoted), r.ping()); err != nil {
				return err
			}
		}
	}
	return nil
}

// begin lets the XA transactions finish that were prepared before the move's first position. The
// binlog would tell only that they commit, and not which rows they changed.
func (r *Run) begin() error {
	if r.tenure.progress.Begun {
		return nil
	}
	patience, cancel := context.WithTimeout(r.ctx, xaPatience)
	defer cancel()
	for _, conn := range r.crew[0].sources {
		if err := outwait(patience, conn); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	err := r.catchUp(r.ctx, nil)
	r.tenure.progress.Begun = true
	return err
}

func outwait(ctx context.Context, conn *backend.Conn) error {
	var early map[xid]bool
	return poll(ctx, func() (bool, error) {
		listed, err := preparedXIDs(conn)
		if early == nil {
			early = listed
		}
		maps.DeleteFunc(early, func(x xid, _ bool) bool { return !listed[x] })
		return len(early) == 0, err
	})
}

func (r *Run) loadChanges(stored []storedChange) *changeSet {
	set := &changeSet{}
	for _, c := range stored {
		set.add(change{slices.IndexFunc(r.plan.Sources, func(s Source) bool { return s.String() == c.Source }), identity(c.Row)})
	}
	return set
}

func (r *Run) storeChange(c change) storedChange {
	if c.source == anySource {
		return storedChange{Row: []byte(c.row)}
	}
	return storedChange{Source: r.plan.Sources[c.source].String(), Row: []byte(c.row)}
}
