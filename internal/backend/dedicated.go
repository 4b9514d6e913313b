package backend

import (
	"context"
	"fmt"
	"log/slog"

	"myhub/internal/wire"
)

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
	info.setVersion(string(row[0]))
	info.FoldsNames, info.MaxAllowedPacket = string(row[1]) != "0", wire.Number[int](row[2])
	return c, nil
}
