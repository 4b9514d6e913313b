package sqltext

import (
	"encoding/hex"
	"strings"
)

// QuoteName writes an identifier in backticks.
func QuoteName(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// QuoteString writes UTF-8 text as a literal that means the same under every sql_mode and client
// character set.
func QuoteString(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\'' || r == '\\' }) {
		return "_utf8mb4 " + QuoteBytes([]byte(text))
	}
	return "'" + text + "'"
}

// QuoteBytes writes a hex literal.
func QuoteBytes(b []byte) string { return "X'" + hex.EncodeToString(b) + "'" }

// AppendEscaped writes bytes as a quoted string, for a connection that the hub set up itself: one
// with backslash escapes and a UTF-8 or binary character set.
func AppendEscaped(b, text []byte) []byte {
	b = append(b, '\'')
	start := 0
	for i, c := range text {
		if c == '\'' || c == '\\' {
			b, start = append(append(b, text[start:i]...), '\\'), i
		}
	}
	return append(append(b, text[start:]...), '\'')
}
