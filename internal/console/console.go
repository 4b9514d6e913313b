// Package console shows what a hub is doing: as one State value, as Prometheus metrics, and as a
// read-only web page.
package console

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"myhub/conf"
	"myhub/internal/move"
	"myhub/internal/session"
)

// maxConnections keeps the web listener from using up the files that clients need.
const maxConnections = 256

// A Console watches one hub. It listens only while the configuration says so.
type Console struct {
	hub    *session.Hub
	moves  *move.Manager
	sizes  sizes
	routes http.Handler
	guard  atomic.Pointer[guard]

	mu sync.Mutex
	// These three are nil unless it listens.
	address  *net.TCPAddr
	server   *http.Server
	listener net.Listener
	// closedBecause is set if the configuration has a webListen, and yet nothing listens.
	closedBecause string
	ended         bool
}

// New does not listen yet: see Prepare.
func New(hub *session.Hub, moves *move.Manager) *Console {
	c := &Console{hub: hub, moves: moves}
	c.routes = c.newRoutes()
	return c
}

// Run warns of what fills up until ctx ends, and then closes the listener.
func (c *Console) Run(ctx context.Context) {
	c.warnOfUsage(ctx)
	c.mu.Lock()
	c.ended = true
	c.stopListening()
	c.mu.Unlock()
	c.sizes.stop()
}

// Prepare takes the address that cfg asks for. Nothing changes until commit. Abandon gives the
// address back, and does nothing after commit.
func (c *Console) Prepare(cfg *conf.Config) (commit, abandon func(), err error) {
	var address *net.TCPAddr
	var listener net.Listener
	var closedBecause string
	if cfg.WebListen != "" {
		address, err = net.ResolveTCPAddr("tcp", cfg.WebListen)
	}
	if address != nil && !address.IP.IsLoopback() && isGuessable(cfg.WebPassword) {
		address, closedBecause = nil, cfg.WebListen+` is not a loopback address, and webPassword is empty or "admin"`
	}
	if address != nil {
		listener, err = c.reserve(address)
	}
	if err != nil {
		return nil, nil, cfg.At("webListen").Errorf("webListen: %w", err)
	}
	commit = func() {
		c.apply(address, listener, newGuard(cfg, c.hub), closedBecause)
		listener = nil
	}
	return commit, func() {
		if listener != nil {
			_ = listener.Close()
		}
	}, nil
}

// reserve returns no listener for the port that the console has now, which it must let go of first.
func (c *Console) reserve(address *net.TCPAddr) (net.Listener, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.address == nil || c.address.Port != address.Port {
		return net.Listen("tcp", address.String())
	}
	if c.address.String() == address.String() {
		return nil, nil
	}
	trial, err := net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP, Zone: address.Zone})
	if err != nil {
		return nil, err
	}
	return nil, trial.Close()
}

func (c *Console) apply(address *net.TCPAddr, listener net.Listener, guard *guard, closedBecause string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		address, closedBecause = nil, ""
	}
	if address.String() != c.address.String() {
		c.stopListening() // before a guard that may suit only the new address
	}
	c.guard.Store(guard)
	if address != nil && c.server == nil && listener == nil {
		var err error
		if listener, err = net.Listen("tcp", address.String()); err != nil {
			address, closedBecause = nil, err.Error()
		}
	}
	if address != nil && listener != nil {
		c.serve(address, listener)
	} else if listener != nil {
		_ = listener.Close()
	}
	if c.closedBecause = closedBecause; closedBecause != "" {
		c.hub.Log.Error("webListen stays closed", "cause", closedBecause)
	}
}

func (c *Console) serve(address *net.TCPAddr, listener net.Listener) {
	var open atomic.Int32
	server := &http.Server{
		Handler: c.routes, MaxHeaderBytes: 32 << 10, ErrorLog: slog.NewLogLogger(c.hub.Log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second,
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				open.Add(-1)
			} else if state == http.StateNew && open.Add(1) > maxConnections {
				_ = conn.Close()
			}
		},
	}
	c.address, c.server, c.listener = address, server, listener
	go func() { _ = server.Serve(listener) }() // it ends only by being closed
	c.hub.Log.Info("serving the console", "address", address)
}

func (c *Console) stopListening() {
	if c.server != nil {
		_ = c.server.Close()
		_ = c.listener.Close() // the server knows it only once Serve has begun
	}
	c.address, c.server, c.listener = nil, nil, nil
}
