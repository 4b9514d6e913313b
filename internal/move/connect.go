package move

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// fenceSeconds is how long a server keeps the locks of a hub that has gone silent.
const fenceSeconds = "30"

// rowSettings pass text through unconverted, and lift the limits that a server may put on sessions.
var rowSettings = schema.LoadSettings.With("character_set_results", "binary").With("foreign_key_checks", "0").With("unique_checks", "1").
	With("sql_select_limit", "18446744073709551615").With("sql_big_selects", "1").With("sql_safe_updates", "0").
	With("sql_quote_show_create", "1").With("wait_timeout", "28800")

// connect opens a connection that ends with ctx.
func connect(ctx context.Context, server *backend.Server, statements ...string) (*backend.Conn, error) {
	conn, err := server.Dedicated(ctx)
	if err != nil {
		return nil, err
	}
	settings := rowSettings.With("max_execution_time", "0")
	if info := conn.Server.Info(); info.MariaDB {
		settings = rowSettings.With("max_statement_time", "0")
	} else if info.Version >= 80030 { // a generated primary key is in the row events, shown or not
		settings = settings.With("show_gipk_in_create_table_and_information_schema", "1")
	}
	if err = conn.Meet(backend.Need{Settings: settings}); err == nil {
		err = conn.Exec(append(statements, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")...)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// links has one connection for each of some servers.
type links map[*backend.Server]*backend.Conn

func connectAll(ctx context.Context, servers []*backend.Server, statements ...string) (links, error) {
	all := links{}
	for _, server := range servers {
		conn, err := connect(ctx, server, statements...)
		if err != nil {
			all.close()
			return nil, err
		}
		all[server] = conn
	}
	return all, nil
}

// exec runs a statement on all the servers at once.
func (l links) exec(statement string) error {
	for _, conn := range l {
		if err := conn.Post(statement); err != nil {
			return err
		}
	}
	for _, conn := range l {
		if err := conn.Drain(); err != nil {
			return err
		}
	}
	return nil
}

func (l links) close() {
	for _, conn := range l {
		conn.Close()
	}
}

func (p *Plan) sourceServers() (servers []*backend.Server) {
	for _, source := range p.Sources {
		if !slices.Contains(servers, source.Server) {
			servers = append(servers, source.Server)
		}
	}
	return servers
}

func (p *Plan) targetServers() (servers []*backend.Server) {
	for _, part := range p.Parts {
		if part.Node != nil && !slices.Contains(servers, part.Node.Server) {
			servers = append(servers, part.Node.Server)
		}
	}
	return servers
}

// signature differs for two plans if a run of one cannot stand for a run of the other.
func (p *Plan) signature() string {
	var text strings.Builder
	for _, server := range slices.Concat(p.sourceServers(), p.targetServers()) {
		host := server.Host()
		fmt.Fprintln(&text, host.Name, host.Address, host.User, host.TLS, host.TLSCA)
	}
	for _, source := range p.Sources {
		fmt.Fprintln(&text, source)
	}
	for _, part := range p.Parts {
		if part.Node != nil {
			fmt.Fprintln(&text, part.Node.Server.Name, part.Quoted)
		}
	}
	if fmt.Fprintln(&text, p.Definition.Columns, p.Definition.Indexes); p.Definition.Placement != nil {
		fmt.Fprintln(&text, p.Definition.Placement.Signature(), p.Definition.Placement.Rule().Span())
	}
	return text.String()
}

// writerLock names the lock that a worker's connections hold. Two hosts may be one server.
func writerLock(token string, server, worker int) string {
	return sqltext.QuoteString(fmt.Sprintf("%s %d %d", token, server, worker))
}

// awaitWriters returns once the servers have ended every connection on which an earlier run could
// write. A run never opens one after it has lost its tenure, so none of its writes can come later.
func awaitWriters(ctx context.Context, token string, servers []*backend.Server, targets links) error {
	for i, server := range servers {
		tests := make([]string, maxWorkers)
		for worker := range tests {
			tests[worker] = "IS_FREE_LOCK(" + writerLock(token, i, worker) + ")"
		}
		err := poll(ctx, func() (bool, error) {
			result, err := targets[server].Query("SELECT " + strings.Join(tests, " AND "))
			return err == nil && wire.Number[int64](result.Rows[0][0]) == 1, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lockWriter marks a worker's connections for awaitWriters.
func lockWriter(token string, servers []*backend.Server, targets links, worker int) error {
	for i, server := range servers {
		result, err := targets[server].Query("SELECT GET_LOCK(" + writerLock(token, i, worker) + ", 0)")
		if err != nil {
			return err
		} else if wire.Number[int64](result.Rows[0][0]) != 1 {
			return fmt.Errorf("another hub still writes to host %q", server.Name)
		}
	}
	return nil
}
