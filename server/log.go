package server

import (
	"myhub/conf"
	"myhub/internal/console"
	"myhub/internal/logs"
)

// monitoring is the logs and the web listener, which outlive any one configuration.
type monitoring struct {
	logs    *logs.Logs
	console *console.Console
}

// openLogs sets s.log, which stays valid across reloads.
func (s *Server) openLogs(cfg *conf.Config) (err error) {
	if s.monitoring.logs, err = logs.Open(cfg); err == nil {
		s.log = s.monitoring.logs.Errors
	}
	return err
}

// startMonitoring runs until s.ctx ends.
func (s *Server) startMonitoring(cfg *conf.Config) error {
	s.monitoring.console = console.New(s.hub, s.moves)
	listen, _, err := s.monitoring.console.Prepare(cfg)
	if err != nil {
		return err
	}
	listen()
	s.background.Go(func() { s.monitoring.console.Run(s.ctx) })
	s.background.Go(func() { s.hub.Meter.Run(s.ctx) })
	return nil
}

// prepareMonitoring does all that can fail in applying cfg. Abandon does nothing after commit.
func (s *Server) prepareMonitoring(cfg *conf.Config) (commit, abandon func(), err error) {
	commitLogs, err := s.monitoring.logs.Prepare(cfg)
	if err != nil {
		return nil, nil, err
	}
	commitConsole, abandon, err := s.monitoring.console.Prepare(cfg)
	return func() {
		commitLogs()
		commitConsole()
	}, abandon, err
}

// State is what the console shows, and what myhub status prints.
func (s *Server) State() console.State { return s.monitoring.console.State() }

func (s *Server) closeLogs() {
	if s.monitoring.logs != nil {
		_ = s.monitoring.logs.Close() // there is nowhere left to tell of it
	}
}
