package server

import (
	"context"
	"log/slog"
	"runtime"
	"time"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/session"
	"myhub/rules"
	"myhub/schema"
)

// A setup is one reading of the file, on its way to being served.
type setup struct {
	*session.Snapshot
	rules   map[string]*rules.Rule
	greeter *greeter
	files   fingerprint
}

// load reads and checks all that needs no server.
func (s *Server) load() (*setup, error) {
	loaded, err := schema.Load(s.path, time.Now())
	if err != nil {
		return nil, err
	}
	cfg := loaded.Config
	next := &setup{Snapshot: &session.Snapshot{Config: cfg, Blacklist: loaded.Blacklist}, rules: loaded.Rules, files: fingerprintOf(cfg.Files)}
	next.greeter, err = newGreeter(cfg)
	return next, err
}

// assemble takes from lasting the parts that outlive a configuration.
func (next *setup) assemble(cluster *backend.Cluster, lasting *exec.Engine, log *slog.Logger) {
	next.Assemble(schema.NewCatalog(next.Config, next.rules, cluster, log), cluster, lasting)
}

// enforce serves a setup, and watches its files in place of those before it.
func (s *Server) enforce(next *setup) {
	if workers := next.Config.Workers; workers > 0 {
		runtime.GOMAXPROCS(workers)
	} else if s.hub.Snapshot().Config.Workers > 0 {
		runtime.SetDefaultGOMAXPROCS()
	}
	s.greeter.Store(next.greeter)
	s.hub.Publish(next.Snapshot)

	if s.stopWatching(); next.Config.AutoReload {
		ctx, stop := context.WithCancel(s.ctx)
		s.stopWatching = stop
		s.background.Go(func() { s.reloadOnChange(ctx, next) })
	}
}
