package schema

import (
	"fmt"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// LoadSettings store any value that a table can already hold, unchanged.
var LoadSettings = backend.OwnSettings.With("sql_mode", "'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'").With("lock_wait_timeout", "10")

// A Transfer is how values of one type leave a server and enter another unchanged, whatever the
// client's character set and time zone.
type Transfer struct {
	// Read is what to select, with %s for the expression.
	Read string

	before, after string
	quoted        bool
	// charset is set for strings of bytes, which are in that character set.
	charset string
	class   Class
}

// Transfer is the column's.
func (c *Column) Transfer() Transfer {
	switch c.Class() {
	case Integer, Decimal:
		return Transfer{Read: "%s"}
	case Float, Double: // a FLOAT's own text has only six digits, and adding zero would lose the sign of -0
		return Transfer{Read: "(%s)*1e0", quoted: true}
	case Bit, Year, Enum, Set:
		return Transfer{Read: "CAST(%s AS UNSIGNED)", class: c.Class()}
	case Date, DateTime: // as text, since a union may zero a date such as 2024-05-00
		return Transfer{Read: "CAST(%s AS BINARY)", quoted: true}
	case Time:
		return Transfer{Read: "%s", quoted: true}
	case Timestamp: // local time is ambiguous when the clocks go back
		return Transfer{Read: "IFNULL(UNIX_TIMESTAMP(%s),(%s)*0)", before: "IFNULL(FROM_UNIXTIME(NULLIF(", after: ",0)),'0000-00-00')"}
	case JSON:
		return Transfer{Read: jsonRead, class: JSON}
	case Text, LongText:
		return Transfer{Read: "CAST(%s AS BINARY)", before: "_binary", quoted: true, charset: c.Charset()}
	}
	return Transfer{Read: "CAST(%s AS BINARY)", before: "_binary", quoted: true, charset: "binary"}
}

// ReadOf is Read for an expression.
func (t *Transfer) ReadOf(expression string) string {
	return strings.ReplaceAll(t.Read, "%s", expression)
}

// Check refuses a value that was selected through Read, but that no SQL would store again.
func (t *Transfer) Check(text wire.Cell) (err error) {
	if t.class == JSON && text != nil {
		_, err = splitJSON(text)
	}
	return err
}

// AppendValue writes a value that was selected through Read, for an INSERT under LoadSettings.
func (t *Transfer) AppendValue(b []byte, text wire.Cell) []byte {
	switch {
	case text == nil:
		return append(b, "NULL"...)
	case t.class == JSON:
		return appendJSON(b, text, sqltext.AppendEscaped)
	case t.quoted:
		return sqltext.AppendEscaped(append(b, t.before...), text)
	}
	return append(append(append(b, t.before...), text...), t.after...)
}

// Literal is AppendValue for any settings. It is longer, and compares with the column by its collation.
func (t *Transfer) Literal(text wire.Cell) string {
	switch {
	case text == nil:
	case t.class == JSON:
		return string(appendJSON(nil, text, func(b, text []byte) []byte { return append(b, sqltext.QuoteBytes(text)...) }))
	case t.class == Set: // it compares as a signed number, which its 64th member makes negative
		members, _ := strconv.ParseUint(string(text), 10, 64)
		return strconv.FormatInt(int64(members), 10)
	case t.charset != "":
		return "_" + t.charset + " " + sqltext.QuoteBytes(text)
	}
	return string(t.AppendValue(nil, text))
}

// Charset is that of the column's collation.
func (c *Column) Charset() string {
	charset, _, _ := strings.Cut(c.Collation, "_")
	return charset
}

// Length is the first number in the column's type, or 0.
func (c *Column) Length() (n int) {
	_, size, _ := strings.Cut(c.Type, "(")
	_, _ = fmt.Sscanf(size, "%d", &n) // there may be none
	return n
}

// TypeSQL is the column's type with its collation.
func (c *Column) TypeSQL() string {
	if c.Collation == "" {
		return c.Type
	}
	return c.Type + " COLLATE " + sqltext.QuoteName(c.Collation)
}
