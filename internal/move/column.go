package move

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"myhub/idgen"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A column is one that travels. Its cells are what its read selects under rowSettings.
type column struct {
	from, to side
	// ordinal is its place in the source's row events.
	ordinal int
	// convert and revert turn the source's cell into the target's, and back. They are nil if the two are the same.
	convert, revert func(wire.Cell) (wire.Cell, error)
}

// A side is a column as one of the tables has it.
type side struct {
	*schema.Column
	schema.Transfer
	class        schema.Class
	unsigned     bool
	quoted, read string
}

func sideOf(c *schema.Column) side {
	s := side{Column: c, Transfer: c.Transfer(), class: c.Class(), unsigned: c.Unsigned(), quoted: sqltext.QuoteName(c.Name)}
	switch s.read = s.quoted; s.class {
	case schema.Integer, schema.Decimal:
		if strings.Contains(c.Type, "zerofill") {
			s.read += "+0"
		}
	case schema.Float, schema.Double:
		s.read += "*1e0" // adding zero would lose the sign of -0
	case schema.Timestamp: // both ends are in UTC, where its text is exact and costs less than seconds do
		s.Transfer = (&schema.Column{Type: "datetime"}).Transfer()
	case schema.Bit, schema.Year, schema.Enum, schema.Set, schema.Other:
		s.read = s.ReadOf(s.quoted)
	}
	return s
}

func (s *side) isText() bool { return s.class == schema.Text || s.class == schema.LongText }

func (s *side) isBytes() bool { return s.class == schema.Bytes || s.class == schema.LongBytes }

func (s *side) travelsAsNumber() bool {
	return s.class == schema.Bit || s.class == schema.Year || s.class == schema.Enum || s.class == schema.Set
}

func (s *side) isFixed() bool {
	return strings.HasPrefix(s.Type, "char(") || strings.HasPrefix(s.Type, "binary(")
}

func (s *side) charset() string { return strings.Replace(s.Charset()+".", "utf8.", "utf8mb3.", 1) }

// capacity is in characters for CHAR and VARCHAR, and otherwise in bytes.
func (s *side) capacity() int64 {
	if s.class == schema.Text || s.class == schema.Bytes {
		return int64(s.Length())
	}
	for prefix, bytes := range map[string]int64{"tiny": 1<<8 - 1, "medium": 1<<24 - 1, "long": 1<<32 - 1, "json": 1<<32 - 1} {
		if strings.HasPrefix(s.Type, prefix) {
			return bytes
		}
	}
	return 1<<16 - 1
}

// newColumn fails unless the target can hold every value of the source unchanged.
func newColumn(from, to *schema.Column, ordinal int, reverse bool) (*column, error) {
	c := &column{from: sideOf(from), to: sideOf(to), ordinal: ordinal}
	switch {
	case reverse && (c.from.class != schema.Integer || to.MaxInteger() < math.MaxInt64):
		return nil, fmt.Errorf("column %s cannot be mirrored: it must be an integer in the source, and a BIGINT in the target", c.from.quoted)
	case reverse:
		c.convert, c.revert = c.mirror, c.mirror
	case c.from.isText() && c.from.Charset() == "latin1" && c.to.Charset() == "utf8mb4":
		c.convert, c.revert = fromLatin1, toLatin1
	}
	switch {
	case to.Generated && !from.Generated:
		return nil, fmt.Errorf("column %s is generated in the target, but not in the source", c.from.quoted)
	case !reverse && !c.fits():
		return nil, fmt.Errorf("column %s is %s in the source, and the target's %s may not hold its values unchanged", c.from.quoted, from.TypeSQL(), to.TypeSQL())
	case from.Nullable && !to.Nullable:
		return nil, fmt.Errorf("column %s allows NULL in the source, but not in the target", c.from.quoted)
	}
	return c, nil
}

func (c *column) fits() bool {
	from, to := &c.from, &c.to
	switch {
	case from.class == schema.Integer:
		return to.MaxInteger() >= from.MaxInteger() && (from.unsigned || !to.unsigned)
	case from.class == schema.Year || from.class == schema.Geometry:
		return to.class == from.class
	case from.class == schema.JSON && to.isText():
		return to.Charset() == "utf8mb4" && to.capacity() >= from.capacity()
	case from.isText() && to.isText():
		widened := to.Charset() == "utf8mb4" && (c.convert != nil || from.Charset() == "ascii" || from.charset() == "utf8mb3.")
		needed := from.capacity()
		if to.class == schema.LongText && (from.class == schema.Text || c.convert != nil) {
			needed = min(needed*utf8.UTFMax, math.MaxUint32)
		}
		return (widened || from.charset() == to.charset()) && to.capacity() >= needed && (from.isFixed() || !to.isFixed())
	case from.isBytes() && to.isBytes() && !to.isFixed():
		return to.capacity() >= from.capacity()
	}
	return from.Type == to.Type
}

func (c *column) mirror(cell wire.Cell) (wire.Cell, error) {
	n, err := strconv.ParseUint(string(cell), 10, 63)
	if err != nil {
		return nil, Pausef("column %s has the value %s, and only 0 to %d can be mirrored", c.from.quoted, cell, int64(math.MaxInt64))
	}
	return strconv.AppendUint(nil, idgen.Reverse(n), 10), nil
}

// fromLatin1 is Windows-1252, except that the servers keep its five unassigned bytes as control characters.
func fromLatin1(cell wire.Cell) (wire.Cell, error) {
	text := make([]byte, 0, len(cell))
	for _, b := range cell {
		r := charmap.Windows1252.DecodeByte(b)
		if r == utf8.RuneError {
			r = rune(b)
		}
		text = utf8.AppendRune(text, r)
	}
	return text, nil
}

func toLatin1(cell wire.Cell) (wire.Cell, error) {
	text := make([]byte, 0, len(cell))
	for _, r := range string(cell) {
		b, known := charmap.Windows1252.EncodeRune(r)
		if !known {
			b = byte(r)
		}
		text = append(text, b)
	}
	return text, nil
}

// fromEvent gives the cell for a value of a row event. The decoder's types are these; it knows that
// a number is unsigned only where the server logs that.
func (s *side) fromEvent(value any) (wire.Cell, error) {
	var n int64
	switch v := value.(type) {
	case nil:
		return nil, nil
	case string:
		return s.fromText([]byte(v))
	case []byte:
		return s.fromText(append([]byte{}, v...))
	case uint8, uint16, uint32, uint64:
		return fmt.Append(nil, v), nil
	case int8:
		n = int64(v)
	case int16:
		n = int64(v)
	case int32:
		n = int64(v)
	case int64:
		n = v
	case int:
		n = int64(v)
	default:
		return nil, s.errOtherType()
	}
	switch {
	case s.class != schema.Integer:
		return strconv.AppendUint(nil, uint64(n), 10), nil
	case s.unsigned:
		return strconv.AppendUint(nil, uint64(n)&s.MaxInteger(), 10), nil
	}
	return strconv.AppendInt(nil, n, 10), nil
}

var (
	fixedSizes  = map[string]int{"uuid": 16, "inet6": 16, "inet4": 4}
	decimalText = regexp.MustCompile(`^-?\d*\.?\d+$`)
)

func (s *side) errOtherType() error {
	return stalef("the binlog has rows from before the source's columns changed: a value for %s is no %s", s.quoted, s.Type)
}

// fromText restores the zero bytes that the binlog drops from a value of fixed size. It refuses text
// for a number, which is written into statements without quotes.
func (s *side) fromText(cell wire.Cell) (wire.Cell, error) {
	if s.class == schema.Integer || s.travelsAsNumber() || s.class == schema.Decimal && !decimalText.Match(cell) {
		return nil, s.errOtherType()
	}
	size := fixedSizes[s.Type]
	if s.class == schema.Bytes && s.isFixed() {
		size = s.Length()
	}
	return append(cell, make([]byte, max(size-len(cell), 0))...), nil
}

func readsOf(sides []*side) string {
	reads := make([]string, len(sides))
	for i, s := range sides {
		reads[i] = s.read
	}
	return strings.Join(reads, ",")
}

// show writes a cell for a message.
func (s *side) show(cell wire.Cell) string {
	switch {
	case cell == nil:
		return "NULL"
	case s.class == schema.Integer || s.class == schema.Decimal:
		return string(cell)
	case len(cell) > 80:
		return s.show(cell[:64]) + "..."
	case utf8.Valid(cell) && strconv.CanBackquote(string(cell)):
		return "'" + string(cell) + "'"
	}
	return sqltext.QuoteBytes(cell)
}
