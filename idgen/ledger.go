package idgen

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	ledgerTable  = conf.ReservedPrefix + "ids"
	ledgerFormat = 1

	createLedger = `CREATE TABLE IF NOT EXISTS %s (
		schema_name VARBINARY(256) NOT NULL,
		table_name VARBINARY(256) NOT NULL,
		id_type VARBINARY(16) NOT NULL,
		format INT UNSIGNED NOT NULL,
		reserved BIGINT UNSIGNED NOT NULL,
		token BIGINT UNSIGNED NOT NULL,
		PRIMARY KEY (schema_name, table_name, id_type)
	) ENGINE=InnoDB`

	// serverTimeout is how long a server may be silent before it counts as down.
	serverTimeout = 5 * time.Second
)

// A claim is the numbers above after, up to and including through.
type claim struct{ after, through uint64 }

// An entry is one node's record of a column: the end of the latest claim, and its token.
type entry struct{ reserved, token uint64 }

// A ledger records a column's claims. One counts once every keeper has granted it, so two hubs
// exclude each other as long as they have one keeper in common.
type ledger struct{ column *Column }

// keepers are the nodes of the first and last sub-tables. The order of nodes in the file does not
// affect them, and appending a shard or dropping old periods changes only one.
func (l ledger) keepers() []*backend.Node {
	first, last := l.column.Parts[0].Node, l.column.Parts[len(l.column.Parts)-1].Node
	if first.Server.Name == last.Server.Name && first.Database == last.Database {
		return []*backend.Node{first}
	}
	return []*backend.Node{first, last}
}

// key is the primary key of the column's entries, as a list of literals.
func (l ledger) key() (schema, table, kind string) {
	c := l.column
	return sqltext.QuoteBytes([]byte(c.Schema)), sqltext.QuoteBytes([]byte(c.Table)), sqltext.QuoteString(c.Kind.String())
}

func (l ledger) where() string {
	schema, table, kind := l.key()
	return fmt.Sprintf("WHERE schema_name = %s AND table_name = %s AND id_type = %s", schema, table, kind)
}

// read returns each keeper's entry, after making any that is missing.
func (l ledger) read(ctx context.Context) (entries []entry, err error) {
	for _, node := range l.keepers() {
		err := promptly(ctx, node.Server, func(c *backend.Conn) error {
			e, err := l.readEntry(c, node)
			entries = append(entries, e)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (l ledger) readEntry(c *backend.Conn, node *backend.Node) (entry, error) {
	table := node.Table(ledgerTable)
	result, err := c.Query("SELECT format, reserved, token FROM " + table + " " + l.where())
	switch {
	case wire.Code(err) == mysql.ER_NO_SUCH_TABLE:
		err = c.Exec(fmt.Sprintf(createLedger, table))
	case err == nil && len(result.Rows) > 0:
		return l.parseEntry(result.Rows[0])
	}
	if err != nil {
		return entry{}, err
	}
	// If another hub inserts first, the empty entry is only out of date, which write detects.
	schema, name, kind := l.key()
	return entry{}, c.Exec(fmt.Sprintf(
		"INSERT INTO %s (schema_name, table_name, id_type, format, reserved, token) VALUES (%s, %s, %s, %d, 0, 0) ON DUPLICATE KEY UPDATE format = format",
		table, schema, name, kind, ledgerFormat))
}

func (l ledger) parseEntry(row []wire.Cell) (e entry, err error) {
	if format := string(row[0]); format != strconv.Itoa(ledgerFormat) {
		return e, fmt.Errorf("the ids of column '%s' are recorded in format %s, and this MyHub knows only format %d; upgrade it",
			l.column, format, ledgerFormat)
	}
	if e.reserved, err = parseNumber(row[1]); err == nil {
		e.token, err = parseNumber(row[2])
	}
	return e, err
}

// write asks each keeper for the claim. It is granted if it lies above all others, or if it
// replaces the latest, whose token is previous.
func (l ledger) write(ctx context.Context, c claim, previous, token uint64) (granted bool, err error) {
	for _, node := range l.keepers() {
		update := fmt.Sprintf("UPDATE %s SET reserved = %d, token = %d %s AND format = %d AND (reserved <= %d OR token = %d AND token <> 0)",
			node.Table(ledgerTable), c.through, token, l.where(), ledgerFormat, c.after, previous)
		err := promptly(ctx, node.Server, func(conn *backend.Conn) error {
			err := conn.Exec(update)
			granted = conn.OK.AffectedRows == 1
			return err
		})
		if err != nil || !granted {
			return false, err
		}
	}
	return true, nil
}

// promptly is Server.Control for work that takes no time on a healthy server.
func promptly(ctx context.Context, server *backend.Server, work func(*backend.Conn) error) error {
	limited, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	err := server.Control(limited, work)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return wire.Unreachable(server.Name, fmt.Sprintf("no answer about generated ids in %v", serverTimeout))
	}
	return err
}

// parseNumber reads NULL as 0.
func parseNumber(cell wire.Cell) (uint64, error) {
	if cell == nil {
		return 0, nil
	}
	return strconv.ParseUint(string(cell), 10, 64)
}
