package session

import (
	"fmt"
	"time"

	"myhub/internal/backend"
	"myhub/internal/exec"
)

// A profiler times statements under SET profiling = 1. A server's own profiles are no use: they
// belong to a pooled connection, so they hold other tenants' statements.
type profiler struct {
	on      bool
	lastID  int
	history []exec.Profile
}

// follow starts afresh with a session that has no settings yet, as after a reset.
func (p *profiler) follow(old, settings *backend.Settings) {
	if old == nil {
		*p = profiler{}
	}
	p.on = settings.Get("profiling") == "1"
}

func (p *profiler) record(started time.Time, text []byte) {
	const historySize, textLength = 15, 300 // as the servers have them
	if !p.on {
		return
	}
	p.lastID++
	profile := exec.Profile{ID: p.lastID, Duration: time.Since(started), Statement: fmt.Sprintf("%.*s", textLength, text)}
	p.history = append(p.history[max(0, len(p.history)+1-historySize):], profile)
}

func (v viewer) Profiles() []exec.Profile { return v.session.profiler.history }
