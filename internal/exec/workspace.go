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
	borrower *backend.Borrower
	node     *backend.Node
	tables   []string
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
	return &workspace{Conn: conn, borrower: c.Borrower, node: node}, nil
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
	if len(w.tables) > 0 && !w.Closed() && w.Exec("DROP TEMPORARY TABLE IF EXISTS "+strings.Join(w.tables, ",")) != nil {
		w.Close()
	}
	w.borrower.Return(w.Conn)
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
