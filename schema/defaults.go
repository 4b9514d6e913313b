package schema

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"myhub/internal/sqltext"
)

func (c *Column) hasValueDefault() bool {
	return c.DefaultKind == Literal || c.DefaultKind == Expression
}

// QuotedDefault is a Literal default, for a connection that the hub set up itself. MariaDB would
// garble a TEXT's if it were written in hex.
func (c *Column) QuotedDefault() string { return string(sqltext.AppendEscaped(nil, []byte(c.Default))) }

// readDefaults takes the defaults from the table's text. SHOW COLUMNS mangles bytes and expressions,
// and on MariaDB does not tell an expression from a string.
func readDefaults(text string, dialect sqltext.Dialect, columns []Column) {
	if header, _, _ := strings.Cut(text, "("); strings.Contains(header, ` TABLE "`) {
		dialect.Mode = sqltext.ANSIQuotes
	}
	statement, err := parseCreate(strings.Replace(text, "CREATE TEMPORARY ", "CREATE ", 1), "", dialect)
	if err != nil {
		return // in a character set that cannot be scanned, those of SHOW COLUMNS stand
	}
	for i := range columns {
		c := &columns[i]
		value, found := statement.defaultOf(i)
		if !found || !c.hasValueDefault() {
			continue
		}
		c.Default, c.DefaultKind = statement.readDefault(value, c)
	}
}

func (c *Column) isUTF8() bool { return strings.HasPrefix(c.Collation, "utf8mb4") }

func (c *createStatement) readDefault(value sqltext.Span, column *Column) (string, DefaultKind) {
	sql, last := c.sql(value), value.To-1
	if alone := last == value.From || last == value.From+1 && c.Is(value.From, "-"); !alone || c.Kind(last) != sqltext.Literal {
		return sql, Expression
	}
	switch c.HoleKind(last) {
	case sqltext.StringHole:
		text := c.word(last)
		if column.Collation == "" && !utf8.ValidString(text) {
			return sqltext.QuoteBytes([]byte(text)), Expression
		}
		return text, Literal
	case sqltext.BitsHole: // MySQL prints characters of four bytes so
		if text, err := hex.DecodeString(strings.TrimPrefix(sql, "0x")); err == nil && column.isUTF8() {
			return string(text), Literal
		}
		return sql, Expression
	default:
		return sql, Literal
	}
}
