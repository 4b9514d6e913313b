package exec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

type keyKind uint8

const (
	exactNumberKey keyKind = iota
	doubleKey
	bytesKey
)

// An ordering turns values of one type into bytes that sort as a server sorts the values.
type ordering struct {
	// read wraps the expression, unless that is "%s" and its own value serves.
	read string
	kind keyKind
	// pad is the weight of a space, under a collation that pads with them.
	pad []byte
}

// A padding is how a collation treats trailing spaces.
type padding struct {
	weight []byte
	// simple is false for a collation of several levels, whose weights cannot be padded.
	simple bool
}

// orderingOf fails for types that only a server can order.
func (c *Call) orderingOf(column *schema.Column, server *backend.Server) (o ordering, ok bool, err error) {
	switch column.Class() {
	case schema.Integer, schema.Decimal, schema.Bit, schema.Year, schema.Enum, schema.Timestamp:
		return ordering{read: column.Transfer().Read}, true, nil
	case schema.Set: // MySQL sorts a 64th member as a sign
		return ordering{read: column.Transfer().Read}, strings.Count(column.Type, ",") < 63, nil
	case schema.Float, schema.Double:
		return ordering{read: column.Transfer().Read, kind: doubleKey}, true, nil
	case schema.Time: // without the cast, MariaDB drops the sign of a rounded time
		return ordering{read: "CAST(%s AS TIME(6))+0"}, true, nil
	case schema.Date, schema.DateTime, schema.Bytes:
		return ordering{read: "%s", kind: bytesKey}, true, nil
	case schema.Text:
		padding, err := c.paddingOf(column.Collation, server)
		return ordering{read: "WEIGHT_STRING(%s)", kind: bytesKey, pad: padding.weight}, padding.simple, err
	}
	return ordering{}, false, nil
}

func (c *Call) paddingOf(collation string, server *backend.Server) (padding, error) {
	if known, ok := c.paddings.Load(collation); ok {
		return known.(padding), nil
	}
	text := func(s string) string {
		return fmt.Sprintf("CONVERT('%s' USING %s) COLLATE %s", s, sqltext.QuoteName(charsetOf(collation)), sqltext.QuoteName(collation))
	}
	result, err := server.Query(c.Borrower.Context(), fmt.Sprintf("SELECT %s = %s, WEIGHT_STRING(%[1]s), WEIGHT_STRING(%[3]s), WEIGHT_STRING(%s)",
		text(" "), text(""), text("a"), text("a  ")))
	if err != nil {
		return padding{}, err
	}
	row, p := result.Rows[0], padding{simple: true}
	if string(row[0]) == "1" {
		p = padding{weight: row[1], simple: len(row[1]) > 0 && string(row[3]) == string(row[2])+string(row[1])+string(row[1])}
	}
	c.paddings.Store(collation, p)
	return p, nil
}

// appendKey writes a key that is no prefix of another, so keys can be joined. NULL comes first.
func (o *ordering) appendKey(b []byte, text wire.Cell) []byte {
	switch {
	case text == nil:
		return append(b, 0)
	case o.kind == exactNumberKey:
		return appendNumberKey(b, text)
	case o.kind == doubleKey:
		x, _ := strconv.ParseFloat(string(text), 64)
		bits := math.Float64bits(x) | 1<<63
		if x < 0 {
			bits = ^bits
		}
		return binary.BigEndian.AppendUint64(append(b, 1), bits)
	case o.pad != nil:
		return appendPaddedKey(append(b, 1), text, o.pad)
	}
	b = append(b, 1)
	for _, c := range text {
		if b = append(b, c); c == 0 {
			b = append(b, 1)
		}
	}
	return append(b, 0, 0)
}

// appendNumberKey writes the sign, the count of whole digits, then the digits two to a byte.
func appendNumberKey(b, text []byte) []byte {
	const negative, zero, positive = 1, 2, 3
	text, minus := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if len(whole)+len(fraction) == 0 {
		return append(b, zero)
	}
	start, half := len(b), false
	b = append(b, positive, byte(len(whole)))
	for _, digits := range [...][]byte{whole, fraction} {
		for _, c := range digits {
			if nibble := c - '0' + 1; half {
				b[len(b)-1] |= nibble
			} else {
				b = append(b, nibble<<4)
			}
			half = !half
		}
	}
	if !half { // a zero nibble ends the digits
		b = append(b, 0)
	}
	if minus {
		invert(b[start:])
		b[start] = negative
	}
	return b
}

// appendPaddedKey orders weights as if spaces followed them for ever. Each space says whether the
// next other weight is below or above a space, and the end sorts between the two.
func appendPaddedKey(b, weights, pad []byte) []byte {
	const below, end, above = 0, 1, 2
	width := len(pad)
	for len(weights) >= width {
		run := firstSpace(weights, pad)
		b, weights = append(b, weights[:run]...), weights[run:]
		spaces := 0
		for ; bytes.HasPrefix(weights, pad); spaces++ {
			weights = weights[width:]
		}
		if len(weights) == 0 {
			break
		}
		next := byte(above)
		if bytes.Compare(weights, pad) < 0 {
			next = below
		}
		for range spaces {
			b = append(append(b, pad...), next)
		}
	}
	return append(append(b, pad...), end)
}

// firstSpace is the offset of the first weight that is pad, or the end of the whole weights.
func firstSpace(weights, pad []byte) int {
	width := len(pad)
	whole := weights[:len(weights)-len(weights)%width]
	for from := 0; ; from += width {
		i := bytes.IndexByte(whole[from:], pad[width-1])
		if i < 0 {
			return len(whole)
		}
		if from += i - i%width; bytes.HasPrefix(whole[from:], pad) {
			return from
		}
	}
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// A sortKey is one column of a row's key.
type sortKey struct {
	ordering
	column     int
	descending bool
}

// A keyMaker makes the keys of rows.
type keyMaker struct {
	format    wire.Format
	columns   []wire.Column
	key, text []byte
}

// of returns memory that the next call overwrites.
func (k *keyMaker) of(cells []wire.Cell, keys ...sortKey) []byte {
	k.key = k.key[:0]
	for i := range keys {
		start := len(k.key)
		if k.key = keys[i].appendKey(k.key, k.asText(cells, keys[i].column)); keys[i].descending {
			invert(k.key[start:])
		}
	}
	return k.key
}

func (k *keyMaker) asText(cells []wire.Cell, column int) wire.Cell {
	if k.format == wire.Text || cells[column] == nil {
		return cells[column]
	}
	k.text = k.format.AppendAsText(append(k.text[:0], 0), &k.columns[column], cells[column])
	return k.text[1:]
}
