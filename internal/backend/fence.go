package backend

// Fence keeps all reads from replicas that lack what the primaries have now. It must follow any
// change to the tables' definitions or places.
func (c *Cluster) Fence() {
	for _, server := range c.Servers {
		server.source.raise(&server.source.fence)
		nudge(server.source.wanted)
	}
}

// NoteSharedCommit must follow a commit that spans servers, on each primary that it changed, before
// readers of several servers are let in again.
func (s *Server) NoteSharedCommit() {
	source := s.inForce().source
	source.raise(&source.shared)
}

// NoteRecovery must follow commits that no session waited for.
func (s *Server) NoteRecovery() { s.source.raise(&s.source.fence) }

// fence is the ticket that every read of a primary's replicas needs.
//
// A primary that is cut off gives no samples, so its replicas could pass no new fence. But this hub
// cannot have changed anything there since its last answer, and what covers that is enough.
func (s *Server) fence() uint64 {
	ticket := s.source.fence.Load()
	if s.isCutOff() {
		return min(ticket, s.source.lastWord.Load())
	}
	return ticket
}

func (s *Server) isCutOff() bool {
	if !s.health.has(failing) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns) == 0
}

// noteAnswers brings lastWord up to date, if the primary has answered anything since the last call.
func (s *Server) noteAnswers() {
	source, answered := s.source, s.usage().answered
	latest, _ := source.latest()
	source.mu.Lock()
	defer source.mu.Unlock()
	if answered > source.answered {
		source.answered = answered
		source.lastWord.Store(max(source.lastWord.Load(), source.fence.Load(), latest.number))
	}
}
