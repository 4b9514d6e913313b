package backend

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"myhub/conf"
	"myhub/internal/wire"
)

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

// Dedicated opens a connection outside every pool, under OwnSettings, which lasts until it is closed
// or ctx ends. It also reaches MySQL 5.7, which can be read but not served. The connection's Server
// is a stand-in that has only a name and an Info without collations.
func (s *Server) Dedicated(ctx context.Context) (*Conn, error) {
	info := &Info{}
	standIn := &Server{Name: s.Name, Order: s.Order, log: slog.New(slog.DiscardHandler)}
	standIn.info.Store(info)
	standIn.host.Store(s.Host())
	c, err := standIn.open(ctx, s.Host(), "", false)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to host %q at %s: %w", s.Name, s.Host().Address, err)
	}
	context.AfterFunc(ctx, c.Close)
	result, err := c.Query("SELECT VERSION(), @@lower_case_table_names, @@max_allowed_packet")
	if err != nil {
		c.Close()
		return nil, err
	}
	row := result.Rows[0]
	var major, minor, patch uint32
	_, _ = fmt.Sscanf(string(row[0]), "%d.%d.%d", &major, &minor, &patch) // the caller refuses 0
	info.Greeting, info.Version = string(row[0]), major*10000+minor*100+patch
	info.MariaDB, info.FoldsNames = strings.Contains(info.Greeting, "MariaDB"), string(row[1]) != "0"
	info.MaxAllowedPacket = wire.Number[int](row[2])
	return c, nil
}
