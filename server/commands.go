package server

import (
	"maps"

	"myhub/internal/control"
)

// commands are what the myhub program can ask of a running hub.
func (s *Server) commands() map[string]control.Handler {
	handlers := map[string]control.Handler{
		"reload": s.reloadCommand,
		"status": s.statusCommand,
	}
	maps.Copy(handlers, s.moves.ImportCommands())
	maps.Copy(handlers, s.reshards.Commands())
	return handlers
}
