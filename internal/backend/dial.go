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

	"myhub/internal/wire"
)

// dial opens a connection. Its error names the server but not its address or account, because
// tenants see it; the log has the rest.
func (s *Server) dial(ctx context.Context, p *pool, foundRows bool) (*Conn, error) {
	c, err := s.open(ctx, p, foundRows)
	switch {
	case err == nil:
		if p == s.spare || p == s.lateSpare {
			c.allowCopies()
		}
		return c, nil
	case ctx.Err() != nil:
		return nil, wire.ErrInterrupted
	}
	s.log.Error("cannot connect", "host", s.Name, "address", s.host.Address, "cause", err)
	if wire.Code(err) == mysql.ER_BAD_DB_ERROR {
		return nil, wire.Errorf(mysql.ER_BAD_DB_ERROR, "Node database '%s' is missing on server '%s'", p.database, s.Name)
	}
	if _, network := errors.AsType[net.Error](err); network || wire.Code(err) != 0 {
		return nil, wire.Unreachable(s.Name, "cannot connect (see the hub's log)")
	}
	return nil, wire.Unreachable(s.Name, err.Error())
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

func (s *Server) open(ctx context.Context, p *pool, foundRows bool) (c *Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.host.DownAfter)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.host.Address)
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
	session, err := client.ConnectWithDialer(ctx, "tcp", s.host.Address, s.host.User, s.host.Password, p.database, dialed,
		func(c *client.Conn) error { return s.configure(c, foundRows) })
	if err != nil {
		return nil, err
	}
	c = &Conn{Server: s, ID: session.GetConnectionID(), wire: wire.NewConn(session.Conn.Conn), pool: p, database: p.database, foundRows: foundRows}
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
func (s *Server) configure(c *client.Conn, foundRows bool) error {
	c.BufferSize = 4096 // used only for the handshake
	c.SetAttributes(map[string]string{"program_name": "myhub"})
	c.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES)
	err := errors.Join(c.SetCapability(mysql.CLIENT_MULTI_RESULTS), c.SetCapability(mysql.CLIENT_PS_MULTI_RESULTS), c.SetCapability(mysql.CLIENT_LOCAL_FILES))
	if foundRows {
		err = errors.Join(err, c.SetCapability(mysql.CLIENT_FOUND_ROWS))
	}
	if err != nil || !s.host.TLS {
		return err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	config.ServerName, _, _ = net.SplitHostPort(s.host.Address)
	if s.host.TLSCA != "" {
		authorities, err := os.ReadFile(s.host.TLSCA)
		if err != nil {
			return err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	c.SetTLSConfig(config)
	return nil
}
