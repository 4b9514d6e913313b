package server

import (
	"myhub/conf"
	"myhub/internal/logs"
)

// monitoring is the logs and the web listener, which outlive any one configuration.
type monitoring struct {
	logs *logs.Logs
}

// openLogs sets s.log, which stays valid across reloads.
func (s *Server) openLogs(cfg *conf.Config) (err error) {
	if s.monitoring.logs, err = logs.Open(cfg); err == nil {
		s.log = s.monitoring.logs.Errors
	}
	return err
}

// startMonitoring runs until s.ctx ends.
func (s *Server) startMonitoring(_ *conf.Config) error {
	s.background.Go(func() { s.hub.Meter.Run(s.ctx) })
	return nil
}

// prepareMonitoring does all that can fail in applying cfg. Abandon does nothing after commit.
func (s *Server) prepareMonitoring(cfg *conf.Config) (commit, abandon func(), err error) {
	commit, err = s.monitoring.logs.Prepare(cfg)
	return commit, func() {}, err
}

func (s *Server) closeLogs() {
	if s.monitoring.logs != nil {
		_ = s.monitoring.logs.Close() // there is nowhere left to tell of it
	}
}
