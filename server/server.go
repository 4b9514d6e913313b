// Package server listens for clients, logs them in, and wires the hub's parts together.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/blacklist"
	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/control"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/session"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

// A Server is a running hub.
type Server struct {
	hub      *session.Hub
	log      *slog.Logger
	logFile  io.Closer
	listener net.Listener
	control  *control.Listener
	greeter  *greeter

	clients    atomic.Int64
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start loads the file, creates what it needs on the servers, and returns once clients are accepted.
func Start(path string) (_ *Server, err error) {
	cfg, compiled, err := schema.Load(path, time.Now())
	if err != nil {
		return nil, err
	}
	if cfg.Workers > 0 {
		runtime.GOMAXPROCS(cfg.Workers)
	}
	lists, err := blacklist.Compile(cfg)
	if err != nil {
		return nil, err
	}
	s := &Server{}
	if s.control, err = control.Listen(path); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.control.Close()
		}
	}()
	if s.greeter, err = newGreeter(cfg); err != nil {
		return nil, err
	}
	if s.log, s.logFile, err = openLog(cfg); err != nil {
		return nil, err
	}
	cluster := backend.NewCluster(cfg, s.log)
	engine := &exec.Engine{
		Catalog: schema.NewCatalog(cfg, compiled, cluster, s.log), Cluster: cluster, MaxMoveBytes: cfg.MaxMoveBytes,
		Coordinator: xa.NewCoordinator(cluster, s.log), IDs: idgen.NewAllocator(s.log), UniqueKeys: unique.NewRegistry(s.log),
	}
	s.hub = session.NewHub(&session.Snapshot{Config: cfg, Blacklist: lists, Engine: engine, Plans: plan.NewCache(engine.Catalog)}, s.log)

	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	if err = engine.Catalog.Provision(ctx); err == nil {
		engine.Coordinator.Start(ctx)
		s.listener, err = net.Listen("tcp", cfg.Listen)
	}
	if err != nil {
		s.log.Error("cannot start", "cause", err)
		s.release()
		return nil, err
	}
	s.background.Go(func() { engine.Catalog.Maintain(ctx) })
	s.background.Go(func() { engine.UniqueKeys.Maintain(ctx) })
	s.background.Go(func() { s.hub.Watch(ctx) })
	s.background.Go(func() { s.control.Serve(ctx, s.commands()) })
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
	s.release()
}

func (s *Server) release() {
	s.stop()
	s.background.Wait()
	engine := s.hub.Snapshot().Engine
	engine.Coordinator.Close()
	engine.IDs.Close()
	engine.Cluster.Close()
	_ = s.logFile.Close()
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as too many open files, which passes as clients leave
			s.log.Error("cannot accept a client", "cause", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go s.serve(conn.(*net.TCPConn))
	}
}

func (s *Server) serve(conn *net.TCPConn) {
	defer conn.Close()
	defer s.clients.Add(-1)
	if s.clients.Add(1) > int64(s.hub.Snapshot().Config.MaxConnections) {
		refusal := wire.Replier{Conn: wire.NewConn(conn)}
		if refusal.WriteError(wire.Errorf(mysql.ER_CON_COUNT_ERROR, "Too many connections")) == nil {
			_ = refusal.Flush()
		}
		return
	}
	if client, socket := s.logIn(conn); client != nil {
		client.Serve(socket)
	}
}
