package exec

import (
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A workspace is a spare connection and the temporary tables on it. It is outside the client's
// transaction, where MySQL allows no temporary tables.
type workspace struct {
	*backend.Conn
	call   *Call
	node   *backend.Node
	tables []string
	// kept is the connection's Scratch, if these tables may be among them. They all exist once ready is set.
	kept  map[string]int64
	ready bool
	// retested has the warnings of conditions that the finishing statement tests again.
	retested []wire.Warning
}

func (c *Call) openWorkspace(node *backend.Node, settings *backend.Settings) (*workspace, error) {
	if err := c.Catalog.Ready(c.Borrower.Context(), node); err != nil {
		return nil, err
	}
	conn, err := c.Borrower.BorrowSpare(node.Server, backend.Need{Settings: settings, Database: neutralDatabase, Counts: c.Counts})
	if err != nil {
		return nil, err
	}
	return &workspace{Conn: conn, call: c, node: node}, nil
}

// create is the start of the statement that makes a table, which close will drop.
func (w *workspace) create(name string) string {
	w.tables = append(w.tables, w.node.Table(name))
	return "CREATE TEMPORARY TABLE " + w.node.Table(name) + " "
}

func (w *workspace) use(settings *backend.Settings) error {
	return w.Meet(backend.Need{Settings: settings})
}

// run is Exec for a statement that may take long, or holds a client's values.
func (w *workspace) run(request backend.Request) error {
	if err := w.Send(request); err != nil {
		return err
	}
	return w.Drain()
}

func (w *workspace) close() {
	_ = w.Abandon()
	spent := w.tables
	if w.kept != nil && w.ready && !w.Closed() {
		spent = w.keep(w.call.moved)
	}
	for _, table := range spent {
		delete(w.kept, table)
	}
	if len(spent) > 0 && !w.Closed() && w.Exec("DROP TEMPORARY TABLE IF EXISTS "+strings.Join(spent, ",")) != nil {
		w.Close()
	}
	w.call.Borrower.Return(w.Conn)
}

// withoutModes returns the settings with some flags of sql_mode off. The modes that stand for
// several flags go too, since they would put them back.
func withoutModes(settings *backend.Settings, flags ...string) *backend.Settings {
	mode := "," + settings.Text("sql_mode") + ","
	for _, flag := range append(flags, "ANSI", "TRADITIONAL") {
		mode = strings.Replace(mode, ","+flag+",", ",", 1)
	}
	return settings.With("sql_mode", sqltext.QuoteString(strings.Trim(mode, ",")))
}
