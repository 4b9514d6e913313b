package move

import (
	"strings"
	"time"

	"myhub/internal/backend"
)

// save stores how far the target is known to be.
func (r *Run) save(phase Phase) error {
	t, p := r.tenure, &r.tenure.progress
	t.Phase, t.Cause, t.Lag, p.Feeds, p.Waiting = phase, "", 0, map[string]feedState{}, nil
	if t.stopped { // a command is at work on it
		t.Phase = Stopped
	}
	var positions []string
	for _, f := range r.followers {
		state, room := feedState{Position: f.applied.position.String(), Prepared: map[string][]storedChange{}}, storedBytes
		for x, set := range f.applied.prepared {
			if set.size <= room {
				room, state.Prepared[string(x)] = room-set.size, []storedChange{}
				for c := range set.changes {
					state.Prepared[string(x)] = append(state.Prepared[string(x)], r.storeChange(c))
				}
			}
		}
		if p.Feeds[f.server.Name] = state; len(r.followers) > 1 {
			state.Position = f.server.Name + "=" + state.Position
		}
		lag, err := f.lag(r.crew[0].sources[f.server])
		if err != nil {
			return err
		}
		positions, t.Lag = append(positions, state.Position), max(t.Lag, lag)
	}
	for c := range r.waiting {
		p.Waiting = append(p.Waiting, r.storeChange(c))
	}
	if t.Position = strings.Join(positions, " "); len(r.uncopied()) == 0 {
		t.Estimated = t.Copied
	}
	t.Estimated, r.saved = max(t.Estimated, t.Copied), time.Now()
	return t.save()
}

// lag is the age of the last transaction applied, by the server's clock, or 0 if the follower has all
// that there was when it last looked.
func (f *follower) lag(conn *backend.Conn) (time.Duration, error) {
	latest, now, err := horizon(conn)
	if err != nil {
		return 0, err
	}
	goal := f.lastHorizon
	if f.lastHorizon = latest; goal == nil || f.applied.loggedAt.IsZero() || f.applied.position.Contain(goal) {
		return 0, nil
	}
	return max(now.Sub(f.applied.loggedAt), 0), nil
}
