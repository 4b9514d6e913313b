package catalog

import (
	"fmt"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// catalogCharset is that of the servers' catalogs. Beside a table's utf8mb4 column it gives way,
// where another utf8mb4 collation would be an illegal mix.
const catalogCharset = "utf8mb3"

// derivedTable writes rows as a subquery. Unlike a temporary table, it needs no connection of its
// own and may stand in any transaction. LIMIT has the server store and index the rows for a join.
func derivedTable(table *backend.Result, dialect sqltext.Dialect) []byte {
	backslash := `\\`
	if dialect.Mode.Has(sqltext.NoBackslashEscapes) {
		backslash = `\`
	}
	b := []byte("(SELECT * FROM JSON_TABLE(_utf8mb4'[")
	widths := make([]int, len(table.Columns))
	for n, row := range table.Rows {
		b = append(separated(b, n), '[')
		for i, cell := range row {
			b, widths[i] = appendJSON(separated(b, i), cell, backslash), max(widths[i], len(cell))
		}
		b = append(b, ']')
	}
	b = append(b, "]','$[*]' COLUMNS("...)
	for i := range table.Columns {
		column := &table.Columns[i]
		b = fmt.Appendf(separated(b, i), "%s %s PATH '$[%d]'", sqltext.QuoteName(string(column.Name)), sqlType(column, widths[i]), i)
	}
	return append(b, ")) AS catalog LIMIT 9223372036854775807)"...)
}

func separated(b []byte, item int) []byte {
	if item > 0 {
		return append(b, ',')
	}
	return b
}

// appendJSON writes only ASCII and no apostrophe, so no character set or value can end the literal.
func appendJSON(b []byte, cell wire.Cell, backslash string) []byte {
	if cell == nil {
		return append(b, "null"...)
	}
	b = append(b, '"')
	for _, r := range string(cell) {
		switch {
		case utf8.RuneLen(r) == utf8.UTFMax: // as the servers' own catalogs have it
			b = append(b, '?')
		case r < ' ' || r > '~' || r == '"' || r == '\'' || r == '\\':
			b = fmt.Appendf(b, "%su%04x", backslash, r)
		default:
			b = append(b, byte(r))
		}
	}
	return append(b, '"')
}

// sqlType is the type of a column that was sent as utf8mb4, whose longest value has the given bytes.
func sqlType(column *wire.Column, longest int) string {
	const longestVarchar = 512 // several of them must fit in a row
	width, sign := max(int(column.Length/utf8.UTFMax), longest, 1), ""
	if column.Unsigned() {
		sign = " UNSIGNED"
	}
	switch column.Type {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG:
		return "INT" + sign
	case mysql.MYSQL_TYPE_LONGLONG:
		return "BIGINT" + sign
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return fmt.Sprintf("DECIMAL(40,%d)", column.Decimals)
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		return "DOUBLE"
	case mysql.MYSQL_TYPE_DATETIME:
		return fmt.Sprintf("DATETIME(%d)", column.Decimals)
	case mysql.MYSQL_TYPE_TIMESTAMP:
		return fmt.Sprintf("TIMESTAMP(%d)", column.Decimals)
	}
	name, collation := fmt.Sprintf("VARCHAR(%d)", width), "_general_ci"
	if width > longestVarchar {
		name = "LONGTEXT"
	}
	if column.Flags&mysql.BINARY_FLAG != 0 {
		collation = "_bin"
	}
	return name + " CHARACTER SET " + catalogCharset + " COLLATE " + catalogCharset + collation
}
