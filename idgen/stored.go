package idgen

import (
	"context"
	"fmt"
	"math"
	"regexp"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// SHOW CREATE TABLE is live, whereas MySQL caches information_schema's copy of the option.
var autoIncrementOption = regexp.MustCompile(`(?m)^\) .*?ENGINE=\w+ AUTO_INCREMENT=(\d+)`)

func partsByServer(parts []Part) map[*backend.Server][]Part {
	groups := map[*backend.Server][]Part{}
	for _, part := range parts {
		groups[part.Node.Server] = append(groups[part.Node.Server], part)
	}
	return groups
}

// furthestStored returns the position that new ids must follow in one server's sub-tables, or 0.
func furthestStored(ctx context.Context, column *Column, server *backend.Server, parts []Part) (uint64, error) {
	var furthest uint64
	for _, part := range parts {
		number, err := storedNumber(ctx, column, server, part.Quoted)
		if err != nil {
			return 0, err
		}
		furthest = max(furthest, number)
	}
	return furthest, nil
}

// storedNumber is how far one sub-table's ids have counted.
func storedNumber(ctx context.Context, column *Column, server *backend.Server, table string) (number uint64, err error) {
	name := sqltext.QuoteName(column.Name)
	if column.Kind == BitReversed { // reads the whole index, so it has no time limit
		err = server.Control(ctx, func(c *backend.Conn) error {
			number, err = queryNumber(c, fmt.Sprintf(
				"SELECT MAX(CAST(CONV(REVERSE(LPAD(BIN(%[1]s), 63, '0')), 2, 10) AS UNSIGNED)) FROM %[2]s WHERE %[1]s BETWEEN 1 AND %[3]d AND %[1]s & %[4]d = 0",
				name, table, uint64(math.MaxInt64), reversedZeroBits))
			return err
		})
		return number, err
	}
	err = promptly(ctx, server, func(c *backend.Conn) error {
		largest, err := queryNumber(c, fmt.Sprintf("SELECT MAX(%[1]s) FROM %[2]s WHERE %[1]s > 0", name, table))
		if err != nil {
			return err
		}
		next, err := nextAutoIncrement(c, table)
		number = max(largest, max(next, 1)-1)
		return err
	})
	return number, err
}

func queryNumber(c *backend.Conn, sql string) (uint64, error) {
	result, err := c.Query(sql)
	if err != nil {
		return 0, err
	}
	return parseNumber(result.Rows[0][0])
}

// nextAutoIncrement is the table's own counter, which also remembers deleted rows; 0 if it has none.
func nextAutoIncrement(c *backend.Conn, table string) (uint64, error) {
	result, err := c.Query("SHOW CREATE TABLE " + table)
	if err != nil {
		return 0, err
	}
	if match := autoIncrementOption.FindSubmatch(result.Rows[0][1]); match != nil {
		return parseNumber(match[1])
	}
	return 0, nil
}
