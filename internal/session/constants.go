package session

import (
	"sync"

	"myhub/internal/exec"
	"myhub/internal/plan"
)

// Bounds on the outcomes that are remembered.
const (
	maxConstantSets  = 1024
	maxConstantBytes = 2 << 10
)

// constantSets remembers what statements such as SET NAMES did, which drivers send at every login.
type constantSets struct {
	mu       sync.RWMutex
	outcomes map[constantSet]map[string]string
}

type constantSet struct{ settings, text string }

func (s *Session) setConstants(p *plan.Plan, out exec.Sink) error {
	text, settings := s.call.Statement.Text, s.Settings.Key()
	if len(text)+len(settings) > maxConstantBytes {
		return s.transact(p, out)
	}
	known, key := &s.snapshot.constants, constantSet{settings, string(text)}
	known.mu.RLock()
	s.call.Assigned = known.outcomes[key]
	known.mu.RUnlock()
	if s.call.Assigned != nil {
		return s.adopt(p)
	}
	if err := s.transact(p, out); err != nil || s.call.OK.Warnings > 0 {
		return err
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.outcomes == nil || len(known.outcomes) == maxConstantSets {
		known.outcomes = map[constantSet]map[string]string{}
	}
	known.outcomes[key] = s.call.Assigned
	return nil
}
