package backend

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/wire"
)

// dial opens a connection. Its error names the server but not its address or account, because
// tenants see it; the log has the rest.
func (s *Server) dial(ctx context.Context, p *pool, foundRows bool) (*Conn, error) {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.health.dials.Load().ctx, cancel)()
	if err := s.refusal(p); err != nil {
		return nil, err
	}
	c, err := s.open(attempt, s.Host(), p.database, foundRows)
	if proposed := s.proposed.Load(); err != nil && proposed != nil {
		c, err = s.open(attempt, proposed, p.database, foundRows)
	}
	if err == nil {
		c.pool = p
		s.track(c, true)
	}
	switch refusal := s.refusal(p); { // it may have come too late to be cut
	case refusal != nil:
		if err == nil {
			c.quit()
		}
		return nil, refusal
	case err == nil:
		if p == s.spare || p == s.lateSpare {
			c.allowCopies()
		}
		return c, nil
	case ctx.Err() != nil:
		return nil, wire.ErrInterrupted
	}
	if !s.health.has(failing) { // which is logged once
		s.log.Error("cannot connect", "host", s.Name, "address", s.Host().Address, "cause", err)
	}
	if wire.Code(err) == mysql.ER_BAD_DB_ERROR {
		return nil, s.MissingDatabase(p.database)
	}
	if why, unsupported := errors.AsType[unsupportedError](err); unsupported {
		return nil, s.unreachable(why.Error())
	}
	return nil, s.unreachable("cannot connect (see the hub's log)")
}

// MissingDatabase is the error for a node database that the server lacks.
func (s *Server) MissingDatabase(name string) error {
	return wire.Errorf(mysql.ER_BAD_DB_ERROR, "Node database '%s' is missing on server '%s'", name, s.Label())
}

// Probe runs work on a new connection outside the pools. Its error is the plain cause, for operators.
func (s *Server) Probe(ctx context.Context, work func(*Conn) error) error {
	return s.probeAs(ctx, s.Host(), work)
}

func (s *Server) probeAs(ctx context.Context, host *conf.Host, work func(*Conn) error) error {
	c, err := s.open(ctx, host, "", false)
	if err != nil {
		return err
	}
	defer c.quit()
	ctx, cancel := context.WithTimeout(ctx, host.DownAfter)
	defer cancel()
	defer context.AfterFunc(ctx, c.Close)()
	return work(c)
}

// allowCopies keeps temporary tables out of MariaDB's binlog, and lets MySQL's lack a primary key.
// Each takes a grant that the account may lack, and that a server's settings may make needless.
func (c *Conn) allowCopies() {
	if c.Server.Info().MariaDB {
		_ = c.Exec("SET SESSION binlog_format='ROW'")
	} else {
		_ = c.Exec("SET SESSION sql_require_primary_key=0")
	}
}

func (s *Server) open(ctx context.Context, host *conf.Host, database string, foundRows bool) (c *Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, host.DownAfter)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", host.Address)
	if err != nil {
		return nil, err
	}
	// The library's context covers only the dial, and it panics on a truncated greeting.
	stop := context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it does not speak the MySQL protocol: %v", cause)
		}
		if !stop() && err == nil {
			err = ctx.Err()
		}
		if err != nil {
			_ = socket.Close()
		}
	}()
	dialed := func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	session, err := client.ConnectWithDialer(ctx, "tcp", host.Address, host.User, host.Password, database, dialed,
		func(c *client.Conn) error { return configure(c, host, foundRows) })
	if err != nil {
		return nil, err
	}
	c = &Conn{Server: s, ID: session.GetConnectionID(), wire: wire.NewConn(session.Conn.Conn), socket: socket, host: host, database: database, foundRows: foundRows}
	if err := c.initialize(); err != nil || s.Info() != nil {
		return c, err
	}
	info, err := readInfo(c, session.GetServerVersion())
	if err == nil {
		s.info.CompareAndSwap(nil, info)
	}
	return c, err
}

// configure leaves multi-statements off: the server then runs only the statement that was checked.
func configure(c *client.Conn, host *conf.Host, foundRows bool) error {
	c.BufferSize = 4096 // used only for the handshake
	c.SetAttributes(map[string]string{"program_name": "myhub"})
	c.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES)
	err := errors.Join(c.SetCapability(mysql.CLIENT_MULTI_RESULTS), c.SetCapability(mysql.CLIENT_PS_MULTI_RESULTS), c.SetCapability(mysql.CLIENT_LOCAL_FILES))
	if foundRows {
		err = errors.Join(err, c.SetCapability(mysql.CLIENT_FOUND_ROWS))
	}
	config, tlsErr := TLSConfig(host)
	c.SetTLSConfig(config)
	return errors.Join(err, tlsErr)
}

// TLSConfig is nil if the host has no TLS.
func TLSConfig(host *conf.Host) (*tls.Config, error) {
	if !host.TLS {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	config.ServerName, _, _ = net.SplitHostPort(host.Address)
	if host.TLSCA != "" {
		authorities, err := os.ReadFile(host.TLSCA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	return config, nil
}
