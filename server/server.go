// Package server listens for clients, logs them in, and wires the hub's parts together.
package server

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/control"
	"myhub/internal/exec"
	"myhub/internal/move"
	"myhub/internal/session"
	"myhub/internal/unique"
	"myhub/xa"
)

// A Server is a running hub.
type Server struct {
	path     string
	hub      *session.Hub
	moves    *move.Manager
	reshards *move.Resharder
	log      *slog.Logger
	listener net.Listener
	control  *control.Listener
	greeter  atomic.Pointer[greeter]
	clients  atomic.Int64

	monitoring monitoring

	// reloading is held for a whole reload, and guards what is in force.
	reloading      sync.Mutex
	stopWatching   func()
	reloadRequests chan os.Signal

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start loads the file, creates what it needs on the servers, and returns once clients are accepted.
func Start(path string) (_ *Server, err error) {
	s := &Server{path: path, reloadRequests: make(chan os.Signal, 1), stopWatching: func() {}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	signal.Notify(s.reloadRequests, reloadSignals...)
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	next, err := s.load()
	if err != nil {
		return nil, err
	}
	if s.control, err = control.Listen(path); err != nil {
		return nil, err
	}
	if err = s.openLogs(next.Config); err != nil {
		return nil, err
	}
	cluster := backend.NewCluster(next.Config, s.log)
	next.assemble(cluster, &exec.Engine{Coordinator: xa.NewCoordinator(cluster, s.log), IDs: idgen.NewAllocator(s.log), UniqueKeys: unique.NewRegistry(s.log)}, s.log)
	s.hub = session.NewHub(next.Snapshot, s.monitoring.logs)
	s.moves = move.NewManager(s.hub.Snapshot, s.log)
	s.reshards = move.NewResharder(s.moves, s.hub)
	s.hub.Importing = s.moves.Importing
	if err = next.Engine.Catalog.Provision(s.ctx); err == nil {
		next.Engine.Coordinator.Start(s.ctx)
		next.Engine.AwaitReplicas(s.ctx)
		s.moves.Refresh(s.ctx)
		s.listener, err = net.Listen("tcp", next.Config.Listen)
	}
	if err == nil {
		if err = s.startMonitoring(next.Config); err != nil {
			_ = s.listener.Close()
		}
	}
	if err != nil {
		s.log.Error("cannot start", "cause", err)
		return nil, err
	}
	s.enforce(next)
	s.background.Go(func() { s.hub.Watch(s.ctx) })
	s.background.Go(func() { s.hub.Maintain(s.ctx) })
	s.background.Go(func() { s.control.Serve(s.ctx, s.commands()) })
	s.background.Go(func() { s.moves.Serve(s.ctx) })
	s.background.Go(func() { s.reshards.Serve(s.ctx) })
	s.background.Go(s.reloadOnRequest)
	s.background.Go(s.accept)
	s.log.Info("serving", "address", s.Addr())
	return s, nil
}

// Addr is where clients connect.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Stop accepts no more clients, and gives statements and transactions drainTimeout to finish.
func (s *Server) Stop() {
	_ = s.listener.Close()
	ctx, cancel := context.WithTimeout(context.Background(), s.hub.Snapshot().Config.DrainTimeout)
	defer cancel()
	s.hub.Drain(ctx)
	s.log.Info("stopped")
	s.release()
}

// release closes as much as Start has opened.
func (s *Server) release() {
	defer signal.Stop(s.reloadRequests)
	s.stop()
	s.background.Wait()
	if s.hub != nil {
		engine := s.hub.Snapshot().Engine
		engine.Coordinator.Close()
		engine.IDs.Close()
		engine.Cluster.Close()
	}
	if s.control != nil {
		_ = s.control.Close()
	}
	s.closeLogs()
}
