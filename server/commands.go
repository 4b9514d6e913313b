package server

import (
	"maps"

	"myhub/internal/control"
	"myhub/internal/verify"
)

// commands are what the myhub program can ask of a running hub.
func (s *Server) commands() map[string]control.Handler {
	handlers := map[string]control.Handler{
		"reload": s.reloadCommand,
		"status": s.statusCommand,
		"verify": verify.Command(s.hub.Snapshot, s.moves),
	}
	maps.Copy(handlers, s.moves.ImportCommands())
	maps.Copy(handlers, s.reshards.Commands())
	return handlers
}
