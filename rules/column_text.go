package rules

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"myhub/internal/sqltext"
)

// presentMark starts the result of storedSQL, so that an empty string differs from NULL.
const presentMark, presentMarkSQL = "=", "x'3D'"

// Characters that TEXT and BLOB types are sure to hold, at four bytes each.
const tinyTextCapacity, textCapacity = 255 / 4, 65535 / 4

var unicodeCharsets = []string{"utf8", "utf8mb3", "utf8mb4", "ucs2", "utf16", "utf16le", "utf32"}

// A textColumn is a string column whose key is a function of its UTF-8 text.
type textColumn struct {
	collation, charset string
	capacity           int  // in characters, or in bytes if binary
	binary             bool // holds bytes, not characters
	fixed              bool // CHAR drops trailing spaces, and BINARY adds NULs
	unicode            bool
	opaque             bool // only a server can tell what a literal becomes

	signature string
	keyOf     func(text []byte) Key
	grouped   bool
}

func newTextColumn(t columnType, collation string) (textColumn, bool) {
	c := textColumn{collation: strings.ToLower(collation), capacity: t.size, fixed: t.name == "char" || t.name == "binary"}
	c.charset, _, _ = strings.Cut(c.collation, "_")
	c.binary = strings.HasSuffix(t.name, "binary") || strings.HasSuffix(t.name, "blob")
	c.unicode = c.binary || slices.Contains(unicodeCharsets, c.charset)
	c.opaque = c.charset == "swe7" // the one character set that lacks part of ASCII
	switch t.name {
	case "char", "varchar", "binary", "varbinary":
	case "tinytext", "tinyblob":
		c.capacity = tinyTextCapacity
	case "text", "mediumtext", "longtext", "blob", "mediumblob", "longblob":
		c.capacity = textCapacity
	case "enum", "uuid":
		c.opaque = true
	default:
		return c, false
	}
	return c, true
}

// hashed keys the column by the checksum of its text.
func (c textColumn) hashed() *textColumn {
	byBytes := strings.HasSuffix(c.collation, "_bin")
	c.signature, c.keyOf = "crc32", keyOfQuoted
	// Under PAD SPACE 'a' equals 'a ', and only CHAR stores them alike.
	c.grouped = c.binary || byBytes && (c.fixed || isNoPad(c.collation))
	return &c
}

// spelling keys the column by the number or date that its text spells. Other text has no sub-table,
// and no collation calls two spellings of different keys equal.
func (c textColumn) spelling(signature string, keyOf func([]byte) Key) *textColumn {
	c.signature, c.keyOf, c.grouped = signature, keyOf, true
	return &c
}

func isNoPad(collation string) bool {
	return strings.Contains(collation, "_nopad_") || strings.Contains(collation, "_0900_")
}

func (c *textColumn) traits() traits {
	t := traits{signature: c.signature, grouped: c.grouped}
	if c.grouped && !c.opaque {
		t.joinClass = c.signature + " " + c.collation
	}
	return t
}

func (c *textColumn) stored(v sqltext.Value, env Env) (Key, bool) {
	if v.Kind != sqltext.String && !isPlainInteger(v) || !c.arrivesIntact(v.Text, env) {
		return Key{}, false
	}
	text := c.unpadded(v.Text)
	length := len(text)
	if !c.binary {
		length = utf8.RuneCount(text)
	}
	padded := c.binary && c.fixed && length < c.capacity
	return c.keyOf(text), length <= c.capacity && !padded
}

// isPlainInteger reports whether v is a number that a server prints just as it was written.
func isPlainInteger(v sqltext.Value) bool {
	digits := bytes.TrimPrefix(v.Text, []byte("-"))
	_, overflows := digitsValue(digits)
	return v.Kind == sqltext.Integer && len(digits) > 0 && !overflows && (digits[0] != '0' || len(v.Text) == 1)
}

func (c *textColumn) compared(v sqltext.Value, env Env, _ bool) (comparand, bool) {
	if !c.grouped || v.Kind != sqltext.String || !c.arrivesIntact(v.Text, env) {
		return comparand{}, false
	}
	key := c.keyOf(c.unpadded(v.Text))
	return somewhereIn(key, key), key.placeable()
}

// arrivesIntact reports whether text is UTF-8 that survives the conversions on its way to the column.
// Four-byte characters may not, since a session or column in utf8mb3 loses them.
func (c *textColumn) arrivesIntact(text []byte, env Env) bool {
	const fourByteLead = 0xF0
	var highest byte
	for _, b := range text {
		highest = max(highest, b)
	}
	return !c.opaque && (highest < utf8.RuneSelf || env.UTF8 && c.unicode && highest < fourByteLead && utf8.Valid(text))
}

func (c *textColumn) unpadded(text []byte) []byte {
	if c.fixed && !c.binary {
		return bytes.TrimRight(text, " ")
	}
	return text
}

func (c *textColumn) storedSQL(column string) string {
	if c.binary {
		return markedSQL(column)
	}
	return markedSQL(utf8BytesSQL(column))
}

func markedSQL(binary string) string { return "CONCAT(" + presentMarkSQL + ", " + binary + ")" }

// fromStored strips the spaces that PAD_CHAR_TO_FULL_LENGTH adds.
func (c *textColumn) fromStored(text []byte) (Key, bool) {
	text, marked := bytes.CutPrefix(text, []byte(presentMark))
	return c.keyOf(c.unpadded(text)), marked
}
