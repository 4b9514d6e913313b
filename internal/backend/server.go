package backend

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"myhub/conf"
)

// Connections outside maxOpenConns, so that a full pool cannot block them.
const (
	controlConns = 8 // ids, definitions, KILL and recovery
	spareConns   = 8 // temporary tables
)

// A Server is one MySQL or MariaDB server.
type Server struct {
	Name string
	// Order is the server's place in the configuration. Borrowing in this order cannot deadlock.
	Order int

	host           conf.Host
	log            *slog.Logger
	info           atomic.Pointer[Info]
	prepared       atomic.Int32 // statements open on all connections
	control, spare *pool
	// lateSpare serves those who already hold connections. If they shared spare, they could wait for
	// its holders while those wait for a node's pool.
	lateSpare *pool
}

func newServer(host conf.Host, order int, wait time.Duration, log *slog.Logger) *Server {
	s := &Server{Name: host.Name, Order: order, host: host, log: log}
	s.control = newPool(s, "", limits{open: controlConns, idle: 2, idleTime: time.Minute, wait: wait})
	s.spare = newPool(s, "", limits{open: spareConns, idle: 1, idleTime: time.Minute, wait: wait})
	s.lateSpare = newPool(s, "", limits{open: spareConns, idle: 1, idleTime: time.Minute, wait: wait})
	return s
}

// Info is nil until the server has been reached once.
func (s *Server) Info() *Info { return s.info.Load() }

// Control runs the hub's own statements on a reserved connection: autocommit, under OwnSettings,
// with no default database. If ctx ends first, the connection is closed under work. Work must leave
// no session state behind, or Close the connection, and must not wait for another reserved one.
func (s *Server) Control(ctx context.Context, work func(*Conn) error) error {
	c, err := s.control.take(ctx, Need{Settings: OwnSettings})
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, c.Close)
	defer func() {
		if !stop() {
			c.Close()
		}
		c.pool.put(c)
	}()
	return work(c)
}

// Query is Control for a single statement.
func (s *Server) Query(ctx context.Context, sql string) (result *Result, err error) {
	err = s.Control(ctx, func(c *Conn) error {
		result, err = c.Query(sql)
		return err
	})
	return result, err
}

// killQuery ends the statement that c is running. If the server cannot be told, c is closed.
func (s *Server) killQuery(c *Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), s.host.DownAfter)
	defer cancel()
	if _, err := s.Query(ctx, fmt.Sprint("KILL QUERY ", c.ID)); err != nil {
		s.log.Warn("cannot stop a statement", "host", s.Name, "cause", err)
		c.Close()
	}
}
