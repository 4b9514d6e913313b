package server

import "myhub/internal/control"

// commands are what the myhub program can ask of a running hub.
func (s *Server) commands() map[string]control.Handler {
	return map[string]control.Handler{
		"reload": s.reloadCommand,
		"status": s.statusCommand,
	}
}
