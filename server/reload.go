package server

import (
	"context"
	"fmt"

	"myhub/conf"
	"myhub/internal/control"
)

// Reload loads the file again, and returns once it is in force. After an error nothing has changed.
func (s *Server) Reload(force bool) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	err := s.reload(force)
	if err != nil {
		s.log.Error("refused a reload", "cause", err)
	} else {
		s.log.Info("reloaded", "file", s.path)
	}
	return err
}

func (s *Server) reload(force bool) error {
	old := s.hub.Snapshot()
	next, err := s.load()
	if err != nil {
		return err
	}
	if err := needsRestart(old.Config, next.Config); err != nil {
		return err
	}
	commitMonitoring, abandon, err := s.prepareMonitoring(next.Config)
	if err != nil {
		return err
	}
	defer abandon()
	cluster := old.Engine.Cluster.Next(next.Config)
	next.assemble(cluster, old.Engine, s.log)
	if err = cluster.Check(s.ctx); err == nil {
		err = s.hub.Replace(s.ctx, next.Snapshot, force, func() {
			cluster.Commit()
			next.Engine.Coordinator.SetCluster(cluster)
			commitMonitoring()
			s.enforce(next)
		})
	}
	if err != nil {
		cluster.Discard()
	}
	return err
}

func needsRestart(old, next *conf.Config) error {
	if next.Listen != old.Listen {
		return next.At("serveListen").Errorf("serveListen changes only with a restart; to reload, put back %s", old.Listen)
	}
	return nil
}

func (s *Server) reloadCommand(_ context.Context, request control.Request, reply *control.Reply) error {
	err := s.Reload(request.Has("force"))
	if err == nil {
		fmt.Fprintln(reply, "Reloaded", s.path)
	}
	return err
}

// reloadOnRequest serves signals and autoReload, whose outcome shows in the log.
func (s *Server) reloadOnRequest() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.reloadRequests:
			_ = s.Reload(false)
		}
	}
}

func (s *Server) askForReload() {
	select {
	case s.reloadRequests <- reloadSignals[0]:
	default: // one is waiting already
	}
}
