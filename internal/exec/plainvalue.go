package exec

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// plainValue is a key's value where each column will surely store its operand as it is written.
func (c *Call) plainValue(key *unique.Key, d *schema.Definition, operand func(column int) Operand) (value unique.Value, ok bool) {
	null := false
	for _, column := range key.Columns {
		cell, ok := c.storedAsWritten(operand(column), &d.Columns[column])
		if !ok {
			return nil, false
		}
		value, null = append(value, cell), null || cell == nil
	}
	if null {
		return nil, true
	}
	return value, true
}

func (c *Call) storedAsWritten(o Operand, column *schema.Column) (wire.Cell, bool) {
	v := c.Value(o)
	switch {
	case o.Kind == DefaultKeyword:
		return nil, column.DefaultKind == schema.Null
	case v.Kind == sqltext.Null:
		return nil, column.Nullable
	case column.Class() == schema.Integer && (v.Kind == sqltext.Integer || v.Kind == sqltext.String):
		digits, negative := bytes.CutPrefix(v.Text, []byte("-"))
		n, err := strconv.ParseUint(string(digits), 10, 64)
		return v.Text, err == nil && n <= column.MaxInteger() && (!negative || !column.Unsigned())
	case v.Kind != sqltext.String && v.Kind != sqltext.Temporal:
		return nil, false
	}
	text := append([]byte{}, v.Text...)
	switch column.Class() {
	case schema.Text:
		return text, c.fitsCharset(text, column.Charset()) && utf8.RuneCount(text) <= column.Length() && !bytes.HasSuffix(text, []byte(" "))
	case schema.Bytes:
		return text, c.fitsCharset(text, "utf8mb4") && (len(text) == column.Length() || len(text) < column.Length() && strings.HasPrefix(column.Type, "var"))
	case schema.Date:
		return text, isTime(text, time.DateOnly)
	case schema.DateTime:
		return text, isTime(text, time.DateOnly) || isTime(text, time.DateTime)
	}
	return nil, false
}

// fitsCharset reports whether the client's text has the same bytes in the character set.
func (c *Call) fitsCharset(text []byte, charset string) bool {
	if _, asciiSafe := sqltext.CharsetNamed(charset); !bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return asciiSafe
	}
	return c.env.UTF8 && utf8.Valid(text) && strings.HasPrefix(charset, "utf8") &&
		(charset == "utf8mb4" && c.Settings.Text("character_set_client") == charset || !bytes.ContainsFunc(text, func(r rune) bool { return r > 0xffff }))
}

func isTime(text []byte, layout string) bool {
	t, err := time.Parse(layout, string(text))
	return err == nil && len(text) == len(layout) && t.Year() > 0
}
