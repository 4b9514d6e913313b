package schema

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// MySQL's JSON has more types than its text shows: read back, the DECIMAL 1.50 is the DOUBLE 1.5, and a
// DATE is a string. So a document travels as its text, a NUL, and a list of the types of its strings
// and numbers. A cell without that list keeps the text alone.

// jsonRead lists the members of each object, and then the elements of each array. One path for both
// would take a time that grows with the square of their number. The cell is empty if it is too large.
const jsonRead = "IF(%s IS NULL,NULL,IFNULL(CONCAT(CAST(%s AS BINARY),X'00',IFNULL(CAST(IF(JSON_TYPE(%s) IN ('OBJECT','ARRAY','NULL','BOOLEAN'),(" +
	"SELECT JSON_ARRAYAGG(JSON_TYPE(IFNULL(_myhub_m,_myhub_e))) FROM JSON_TABLE(%s,_utf8mb4'$' COLUMNS(" +
	"NESTED PATH _utf8mb4'$**.*' COLUMNS(_myhub_m JSON PATH _utf8mb4'$'),NESTED PATH _utf8mb4'$**[*]' COLUMNS(_myhub_e JSON PATH _utf8mb4'$'))) AS _myhub_leaves" +
	" WHERE JSON_TYPE(IFNULL(_myhub_m,_myhub_e)) NOT IN ('OBJECT','ARRAY','NULL','BOOLEAN')),JSON_ARRAY(JSON_TYPE(%s))) AS BINARY),'')),''))"

// A JSONLeaf is a string or a number in a document.
type JSONLeaf struct {
	// Path is an SQL literal. Text has a string's quotes.
	Path, Text string
}

// JSONLeaves lists those of a document as MySQL prints it, in the order that a cell has their types.
func JSONLeaves(text []byte) []JSONLeaf {
	places := listPlaces(text)
	leaves := make([]JSONLeaf, len(places))
	for walk, i := (jsonWalk{text: text}), 0; walk.next(); i++ {
		leaves[places[i]] = JSONLeaf{walk.path(), string(walk.leaf())}
	}
	return leaves
}

// listPlaces has, for each leaf in the order of the text, its place in jsonRead's list.
func listPlaces(text []byte) []int {
	var parents, order []int
	for walk := (jsonWalk{text: text}); walk.next(); {
		parent := 0
		if last := len(walk.steps) - 1; last >= 0 {
			if parent = walk.steps[last].start; walk.steps[last].index >= 0 {
				parent += len(text)
			}
		}
		parents, order = append(parents, parent), append(order, len(order))
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(parents[a]-parents[b], a-b) })
	places := make([]int, len(order))
	for place, leaf := range order {
		places[leaf] = place
	}
	return places
}

// TypedJSON is the cell for a document, given what JSON_TYPE says of each leaf, or "" where that is unknown.
func TypedJSON(text []byte, kinds []string) wire.Cell {
	return slices.Concat(text, []byte("\x00"), []byte(strings.Join(kinds, ", ")))
}

// JSONText is the document in a cell. Plain says that storing this text gives the same document.
func JSONText(cell wire.Cell) (text []byte, plain bool) {
	text, _, _ = bytes.Cut(cell, []byte{0})
	d, err := splitJSON(cell)
	return text, err == nil && d.changes == nil
}

// A jsonWalk visits the leaves of a document.
type jsonWalk struct {
	text     []byte
	from, to int
	steps    []jsonStep
}

type jsonStep struct {
	key   []byte
	index int // or -1 in an object
	start int
}

func (w *jsonWalk) leaf() []byte { return w.text[w.from:w.to] }

func (w *jsonWalk) next() bool {
	for w.to < len(w.text) {
		c, last := w.text[w.to], len(w.steps)-1
		switch w.from, w.to = w.to, w.to+1; {
		case c == '"':
			for ; w.to < len(w.text) && w.text[w.to] != '"'; w.to++ {
				if w.text[w.to] == '\\' {
					w.to++
				}
			}
			if w.to = min(w.to+1, len(w.text)); last < 0 || !bytes.HasPrefix(w.text[w.to:], []byte(":")) {
				return true
			}
			w.steps[last].key = w.leaf()
		case c == '-' || '0' <= c && c <= '9':
			for w.to < len(w.text) && strings.IndexByte("0123456789+-.e", w.text[w.to]) >= 0 {
				w.to++
			}
			return true
		case c == '{':
			w.steps = append(w.steps, jsonStep{index: -1, start: w.from})
		case c == '[':
			w.steps = append(w.steps, jsonStep{start: w.from})
		case last < 0:
		case c == '}' || c == ']':
			w.steps = w.steps[:last]
		case c == ',' && w.steps[last].index >= 0:
			w.steps[last].index++
		}
	}
	return false
}

func (w *jsonWalk) path() string {
	path := []byte("$")
	for _, step := range w.steps {
		if step.index < 0 {
			path = append(append(path, '.'), step.key...)
		} else {
			path = fmt.Appendf(path, "[%d]", step.index)
		}
	}
	return "_utf8mb4 " + strings.TrimPrefix(sqltext.QuoteString(string(path)), "_utf8mb4 ") // a path may not be binary
}

// A jsonDocument is text with a 0 for each leaf that text cannot express, and ",path,value" for each of those.
type jsonDocument struct {
	text, changes []byte
	// fragile says that a value depends on the sql_mode or the time zone.
	fragile bool
}

func splitJSON(cell wire.Cell) (d jsonDocument, err error) {
	text, list, _ := bytes.Cut(cell, []byte{0})
	if len(text) == 0 {
		return d, wire.Unsupported("copying a JSON document as large as max_allowed_packet between sub-tables", "raise that on the servers")
	}
	places, kinds, copied := listPlaces(text), strings.Split(strings.Trim(string(list), "[]"), ", "), 0
	if len(list) == 0 {
		kinds = make([]string, len(places))
	}
	if len(kinds) != len(places) {
		return d, errJSONKinds
	}
	for walk, i := (jsonWalk{text: text}), 0; walk.next(); i++ {
		value, err := d.valueOf(walk.leaf(), strings.Trim(kinds[places[i]], `"`))
		if err != nil {
			return jsonDocument{}, err
		}
		if value != "" {
			d.text, copied = append(append(d.text, text[copied:walk.from]...), '0'), walk.to
			d.changes = fmt.Appendf(d.changes, ",%s,%s", walk.path(), value)
		}
	}
	if bytes.Count(d.changes, []byte(typedQuery)) > maxTypedQueries {
		return jsonDocument{}, wire.Unsupported("copying a JSON document with so many BINARY, BLOB, BIT or TIMESTAMP values between sub-tables", "store them as strings")
	}
	if d.changes == nil {
		return jsonDocument{text: text}, nil
	}
	d.text = append(d.text, text[copied:]...)
	return d, nil
}

var errJSONKinds = wire.Unsupported("copying this JSON document between sub-tables, since the server's types do not match its text", "name one rule key")

// appendJSON writes the value of a cell. One that fails Check becomes empty text, which no JSON column takes.
func appendJSON(b []byte, cell wire.Cell, appendText func(b, text []byte) []byte) []byte {
	d, _ := splitJSON(cell)
	if d.changes == nil {
		return appendText(append(b, "_utf8mb4 "...), d.text)
	}
	return append(append(appendText(append(b, "JSON_REPLACE(_utf8mb4 "...), d.text), d.changes...), ')')
}

// valueOf is SQL for a leaf, or "" if its text will do.
func (d *jsonDocument) valueOf(leaf []byte, kind string) (string, error) {
	if leaf[0] != '"' {
		return jsonNumber(string(leaf), kind)
	}
	if kind == "" || kind == "STRING" {
		return "", nil
	}
	text := strings.Trim(string(leaf), `"`)
	switch kind {
	case "DATE", "DATETIME", "TIMESTAMP":
		day, _, _ := strings.Cut(text, " ")
		_, odd := time.Parse(time.DateOnly, day)
		d.fragile = d.fragile || odd != nil || kind == "TIMESTAMP"
		if kind == "TIMESTAMP" {
			return storedAs("TIMESTAMP(6)", sqltext.QuoteString(text)), nil
		}
		return "CAST(" + sqltext.QuoteString(text) + " AS " + strings.Replace(kind, "TIME", "TIME(6)", 1) + ")", nil
	case "TIME":
		return "CAST(" + sqltext.QuoteString(storedTime(text)) + " AS TIME(6))", nil
	}
	return jsonBytes(text)
}

// storedTime is a TIME that a stored document shows as text. MySQL shows each 32 of its hours as 24.
func storedTime(text string) string {
	digits := strings.TrimPrefix(text, "-")
	shown, rest, _ := strings.Cut(digits, ":")
	hours, _ := strconv.Atoi(shown)
	return fmt.Sprintf("%s%d:%s", text[:len(text)-len(digits)], hours+max(hours-8, 0)/24*8, rest)
}

func jsonNumber(text, kind string) (string, error) {
	const exactDigits = 15 // MySQL's JSON parser may misread a longer double
	whole := !strings.ContainsAny(text, ".e")
	switch kind {
	case "INTEGER", "UNSIGNED INTEGER":
		n, err := strconv.ParseUint(text, 10, 64)
		if readAsUnsigned := err == nil && n > math.MaxUint32; readAsUnsigned == (kind != "INTEGER") {
			return "", nil
		}
		if kind == "INTEGER" {
			return "CAST(" + text + " AS SIGNED)", nil
		}
		return "CAST(" + text + " AS UNSIGNED)", nil
	case "DECIMAL":
		if whole {
			return "CAST(" + text + " AS DECIMAL(65))", nil
		}
		return text, nil
	case "DOUBLE":
		if strings.Contains(text, "e") {
			return text, nil
		} else if len(text) > exactDigits {
			return text + "e0", nil
		}
		return "", nil
	case "": // a double where that prints alike, and otherwise a decimal
		x, _ := strconv.ParseFloat(text, 64)
		if whole && math.Abs(x) < math.MaxInt64 {
			return "", nil
		}
		if size := math.Abs(x); !whole && size < 1e15 && (size == 0 || size >= 1e-14) && strconv.FormatFloat(x, 'f', -1, 64) == strings.TrimSuffix(text, ".0") {
			return jsonNumber(text, "DOUBLE")
		}
		return text, nil
	}
	return "", errJSONKinds
}

// jsonBytes rebuilds "base64:type15:AP8=". The number is the type of the column that the bytes came from.
func jsonBytes(text string) (string, error) {
	number, encoded, _ := strings.Cut(strings.TrimPrefix(text, "base64:type"), ":")
	value, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, `\n`, ""))
	if err != nil || !strings.HasPrefix(text, "base64:type") {
		return "", errJSONKinds
	}
	literal := "_binary " + sqltext.QuoteBytes(value)
	if number == "15" {
		return literal, nil
	}
	columnType := map[string]string{
		"16": fmt.Sprintf("BIT(%d)", 8*len(value)), "254": fmt.Sprintf("BINARY(%d)", len(value)),
		"249": "TINYBLOB", "250": "MEDIUMBLOB", "251": "LONGBLOB", "252": "BLOB",
	}[number]
	if columnType == "" {
		return "", wire.Unsupported("copying a JSON document with a value of type "+number+" between sub-tables", "store that value as a string")
	}
	return storedAs(columnType, literal), nil
}

// Each typedQuery reserves megabytes on the server until its statement ends, and about 300 make that
// fail. Writers end a statement by its length, so spaces charge them for it.
const (
	typedQuery       = "(WITH RECURSIVE _myhub_typed(v) AS ("
	typedQueryLength = 16 << 10
	maxTypedQueries  = 128
)

// storedAs is a literal as JSON, by way of a column of a type that CAST lacks. Only a recursive
// query keeps its first row's type for the next.
func storedAs(columnType, literal string) string {
	return strings.Repeat(" ", typedQueryLength) + typedQuery + "SELECT v FROM JSON_TABLE(JSON_OBJECT(),_utf8mb4'$' COLUMNS(v " + columnType + " PATH _utf8mb4'$.a')) AS _myhub_type" +
		" UNION ALL SELECT " + literal + " FROM _myhub_typed WHERE v IS NULL) SELECT JSON_EXTRACT(JSON_ARRAY(v),_utf8mb4'$[0]') FROM _myhub_typed WHERE v IS NOT NULL)"
}

// NeedsLoadSettings reports whether a cell of a JSON column has a value that other settings may change.
func NeedsLoadSettings(cell wire.Cell) bool {
	d, _ := splitJSON(cell)
	return d.fragile
}
