package exec

import (
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Variables that are read back like the others, and then kept as facts of the session.
const (
	// LastInsertIDVariable is set on a connection only for a statement that may change it.
	LastInsertIDVariable = "last_insert_id"
	// FoundRowsVariable is read after SQL_CALC_FOUND_ROWS, and never set.
	FoundRowsVariable = "FOUND_ROWS()"
)

// readBack learns the values that a statement gave to variables, so that any connection can be
// given the same.
func (c *Call) readBack(conn *backend.Conn, names []string) error {
	const perVariable = 4
	var query strings.Builder
	for _, name := range names {
		if name[0] != '@' && name != FoundRowsVariable {
			name = "@@session." + name
		}
		query.WriteString(strings.ReplaceAll("IF(0,?,NULL),CAST(? AS BINARY),CHARSET(?),COLLATION(?),", "?", name))
	}
	result, err := conn.Query("SELECT " + query.String() + "0 LIMIT 1")
	if err != nil {
		conn.Close()
		return err
	}
	c.Assigned = map[string]string{}
	actual := c.settings
	for i, name := range names {
		cells := result.Rows[0][i*perVariable:]
		c.Assigned[name] = literal(name, &result.Columns[i*perVariable], cells[1], string(cells[2]), string(cells[3]))
		if name != FoundRowsVariable {
			actual = actual.With(name, c.Assigned[name])
		}
	}
	conn.Adopt(actual)
	return nil
}

func literal(name string, column *wire.Column, value []byte, charset, collation string) string {
	user, text := name[0] == '@', string(value)
	switch {
	case value == nil:
		return "NULL"
	case column.IsInteger() && text == "ON": // MariaDB casts a switch to its word
		return "1"
	case column.IsInteger() && text == "OFF":
		return "0"
	case column.IsInteger() && column.Unsigned() && user:
		return "(" + text + "|0)"
	case column.Type == mysql.MYSQL_TYPE_NEWDECIMAL && !strings.Contains(text, "."):
		return "CAST(" + text + " AS DECIMAL(65))"
	case column.Type == mysql.MYSQL_TYPE_DOUBLE && user && !strings.Contains(text, "e"):
		return text + "e0"
	case column.IsInteger(), column.Type == mysql.MYSQL_TYPE_NEWDECIMAL, column.Type == mysql.MYSQL_TYPE_DOUBLE:
		return text
	case !user:
		return sqltext.QuoteString(text)
	}
	return "_" + charset + " " + sqltext.QuoteBytes(value) + " COLLATE " + sqltext.QuoteName(collation)
}

// trackingInsertID are the settings for a statement whose effect on LAST_INSERT_ID() only the
// server can tell.
func (c *Call) trackingInsertID() *backend.Settings {
	return c.settings.With(LastInsertIDVariable, strconv.FormatUint(c.LastInsertID, 10))
}

func charsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}
