// Package sandbox runs real, throwaway MariaDB and MySQL servers on loopback, for the demo and
// the tests. On Linux a server never outlives the process that started it.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Every server has this account, with all privileges and the right to grant them.
const (
	User     = "hub"
	Password = "hub"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute // generous: test packages start their servers side by side
	portAttempts = 5
)

// The account stays out of the binlog so that any server can become a replica of any other.
const createAccount = "SET sql_log_bin = 0;\n" +
	"CREATE USER IF NOT EXISTS " + User + "@'%' IDENTIFIED BY '" + Password + "';\n" +
	"GRANT ALL ON *.* TO " + User + "@'%' WITH GRANT OPTION;\n"

// Server is one database server and its data. It is safe for concurrent use.
type Server struct {
	flavor  Flavor
	program string
	options []string
	folder  *Folder
	port    int

	mu      sync.Mutex
	process *process
	stopped bool
}

// Start returns an empty server that accepts clients. Options such as "--read-only" override the
// defaults; those that only apply while a data folder is initialized cannot be used. The context
// bounds the start, not the server's life.
func Start(ctx context.Context, flavor Flavor, options ...string) (*Server, error) {
	program, err := Find(flavor)
	if err != nil {
		return nil, err
	}
	folder, err := NewFolder()
	if err != nil {
		return nil, err
	}
	s := &Server{flavor: flavor, program: program, options: options, folder: folder}
	if err := s.firstStart(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", flavor, err), folder.Remove())
	}
	return s, nil
}

// StartAll starts count servers side by side. If one fails, none is left running.
func StartAll(ctx context.Context, flavor Flavor, count int, options ...string) ([]*Server, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	servers := make([]*Server, count)
	var starts sync.WaitGroup
	for i := range servers {
		starts.Go(func() {
			var err error
			if servers[i], err = Start(ctx, flavor, options...); err != nil {
				cancel(err)
			}
		})
	}
	starts.Wait()
	if err := context.Cause(ctx); err != nil {
		started := slices.DeleteFunc(servers, func(s *Server) bool { return s == nil })
		return nil, errors.Join(err, StopAll(started))
	}
	return servers, nil
}

// StopAll stops every server, even if some fail to.
func StopAll(servers []*Server) error {
	var err error
	for _, s := range servers {
		err = errors.Join(err, s.Stop())
	}
	return err
}

func (s *Server) Flavor() Flavor { return s.flavor }

// Port is also the server's server_id.
func (s *Server) Port() int { return s.port }

// Addr is the server's host:port.
func (s *Server) Addr() string { return loopbackAddr(s.port) }

// Kill is kill -9: the server is gone when it returns, and the data stays for Restart.
func (s *Server) Kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.process.kill()
}

// Restart kills the server if it is running, and starts it again with the same port and data.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return fmt.Errorf("restarting %s: the server was stopped and its data is gone", s.flavor)
	}
	s.process.kill()
	if err := s.launch(ctx); err != nil {
		return fmt.Errorf("restarting %s: %w", s.flavor, err)
	}
	return nil
}

// Stop ends the server and removes its data. Further calls do nothing.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil
	}
	s.stopped = true
	s.process.kill()
	return s.folder.Remove()
}

func (s *Server) firstStart(ctx context.Context) error {
	image, err := emptyImage(ctx, s.flavor, s.program)
	if err != nil {
		return err
	}
	if err := image.writeTo(dataDir(s.folder)); err != nil {
		return err
	}
	initFile := filepath.Join(s.folder.Path, "account.sql")
	if err := os.WriteFile(initFile, []byte(createAccount), 0o600); err != nil {
		return err
	}
	// Another process can take a port between our choosing it and the server binding it.
	for range portAttempts {
		if s.port, err = FreePort(); err != nil {
			return err
		}
		err = s.launch(ctx, "--init-file="+initFile)
		if err == nil || ctx.Err() != nil || PortIsFree(s.port) {
			break
		}
	}
	return err
}

// launch learns of readiness from the server's log, since whatever answers on the port may be a stranger.
func (s *Server) launch(ctx context.Context, thisStartOnly ...string) error {
	args := slices.Concat(serveOptions(s.flavor, s.folder, s.port), thisStartOnly, s.options)
	p, err := startProcess(s.program, args)
	if err != nil {
		return err
	}
	s.process = p
	return p.await(ctx, p.log.ready)
}

func loopbackAddr(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
