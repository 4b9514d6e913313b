package wire

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// notFixedDecimals or more in Column.Decimals marks a float that is printed with all its digits.
const notFixedDecimals = 31

const maxFractionDigits = 6

// AppendAsText writes a non-NULL cell as text. Floats keep every digit, which the server's own
// text does not, and times lose a fraction of zero.
func (f Format) AppendAsText(b []byte, c *Column, cell Cell) []byte {
	if f == Text {
		return append(b, cell...)
	}
	d := decoder{rest: cell}
	switch {
	case isInteger(c.Type) || c.Type == mysql.MYSQL_TYPE_YEAR:
		n := d.fixed(uint64(len(cell)))
		if c.Unsigned() {
			return strconv.AppendUint(b, n, 10)
		}
		unused := 64 - 8*len(cell)
		return strconv.AppendInt(b, int64(n<<unused)>>unused, 10)
	case c.Type == mysql.MYSQL_TYPE_FLOAT:
		return strconv.AppendFloat(b, float64(math.Float32frombits(uint32(d.fixed(4)))), 'e', -1, 64)
	case c.Type == mysql.MYSQL_TYPE_DOUBLE:
		return strconv.AppendFloat(b, math.Float64frombits(d.fixed(8)), 'e', -1, 64)
	case c.Type == mysql.MYSQL_TYPE_TIME:
		if d.fixed(1) != 0 {
			b = append(b, '-')
		}
		return d.appendClock(b, 24*d.fixed(4))
	case isDate(c.Type):
		b = appendPadded(b, d.fixed(2), 4)
		b = appendPadded(append(b, '-'), d.fixed(1), 2)
		b = appendPadded(append(b, '-'), d.fixed(1), 2)
		if c.Type == mysql.MYSQL_TYPE_DATE {
			return b
		}
		return d.appendClock(append(b, ' '), 0)
	}
	return append(b, cell...)
}

// appendClock relies on the decoder's zeros, since binary times omit trailing zero fields.
func (d *decoder) appendClock(b []byte, hours uint64) []byte {
	b = appendPadded(b, hours+d.fixed(1), 2)
	b = appendPadded(append(b, ':'), d.fixed(1), 2)
	b = appendPadded(append(b, ':'), d.fixed(1), 2)
	if micros := d.fixed(4); micros != 0 {
		b = appendPadded(append(b, '.'), micros, maxFractionDigits)
	}
	return b
}

func appendPadded(b []byte, n uint64, width int) []byte {
	for next := uint64(10); width > 1; width, next = width-1, 10*next {
		if n < next {
			b = append(b, '0')
		}
	}
	return strconv.AppendUint(b, n, 10)
}

func hasClock(fieldType uint8) bool {
	return fieldType == mysql.MYSQL_TYPE_TIME || fieldType == mysql.MYSQL_TYPE_DATETIME || fieldType == mysql.MYSQL_TYPE_TIMESTAMP
}

// TextFollowsFromBinary reports whether AppendTextRow gives the server's own text for the column.
func (c *Column) TextFollowsFromBinary() bool {
	switch {
	case c.Flags&mysql.ZEROFILL_FLAG != 0 && !hasClock(c.Type):
		return false
	case hasClock(c.Type):
		return c.Decimals <= maxFractionDigits
	}
	return c.IsInteger() || isString(c.Type) || c.Type == mysql.MYSQL_TYPE_DATE || c.Type == mysql.MYSQL_TYPE_NEWDECIMAL ||
		c.Type == mysql.MYSQL_TYPE_JSON || c.Type == mysql.MYSQL_TYPE_BIT
}

func isDate(fieldType uint8) bool {
	return fieldType == mysql.MYSQL_TYPE_DATE || fieldType == mysql.MYSQL_TYPE_DATETIME || fieldType == mysql.MYSQL_TYPE_TIMESTAMP
}

// TextIsExact reports whether the server's text for the column holds all that its binary form does.
func (c *Column) TextIsExact() bool {
	return c.Type != mysql.MYSQL_TYPE_FLOAT && (c.Type != mysql.MYSQL_TYPE_DOUBLE || c.Decimals >= notFixedDecimals)
}

// AppendFromText writes the cell that the server's text for a value has in this format.
func (f Format) AppendFromText(b []byte, c *Column, text []byte) []byte {
	if f == Text {
		return append(b, text...)
	}
	switch {
	case isInteger(c.Type) || c.Type == mysql.MYSQL_TYPE_YEAR:
		digits, negative := bytes.CutPrefix(text, []byte("-"))
		n, _ := number(digits)
		if negative {
			n = -n
		}
		return little.AppendUint64(b, n)[:len(b)+int(fixedWidth(c.Type))]
	case c.Type == mysql.MYSQL_TYPE_FLOAT:
		x, _ := strconv.ParseFloat(string(text), 32)
		return little.AppendUint32(b, math.Float32bits(float32(x)))
	case c.Type == mysql.MYSQL_TYPE_DOUBLE:
		x, _ := strconv.ParseFloat(string(text), 64)
		return little.AppendUint64(b, math.Float64bits(x))
	case c.Type == mysql.MYSQL_TYPE_TIME:
		return appendBinaryTime(b, text)
	case isDate(c.Type):
		return appendBinaryDate(b, text)
	}
	return append(b, text...)
}

func appendBinaryDate(b, text []byte) []byte {
	year, text := number(text)
	month, text := number(text)
	day, text := number(text)
	hour, minute, second, micros := clock(text)
	start := len(b)
	b = append(little.AppendUint16(b, uint16(year)), byte(month), byte(day), byte(hour), byte(minute), byte(second))
	switch {
	case micros != 0:
		return little.AppendUint32(b, uint32(micros))
	case hour|minute|second != 0:
		return b
	case year|month|day != 0:
		return b[:start+4]
	}
	return b[:start]
}

func appendBinaryTime(b, text []byte) []byte {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	hours, minute, second, micros := clock(text)
	if hours|minute|second|micros == 0 {
		return b
	}
	if b = append(b, 0); negative {
		b[len(b)-1] = 1
	}
	b = append(little.AppendUint32(b, uint32(hours/24)), byte(hours%24), byte(minute), byte(second))
	if micros != 0 {
		b = little.AppendUint32(b, uint32(micros))
	}
	return b
}

func clock(text []byte) (hour, minute, second, micros uint64) {
	hour, text = number(text)
	minute, text = number(text)
	second, text = number(text)
	micros, _ = number(text)
	for range maxFractionDigits - len(text) {
		micros *= 10
	}
	return hour, minute, second, micros
}

// number reads leading digits and skips the separator after them.
func number(text []byte) (n uint64, rest []byte) {
	for i, c := range text {
		if c < '0' || c > '9' {
			return n, text[i+1:]
		}
		n = n*10 + uint64(c-'0')
	}
	return n, nil
}

// A Transcoder turns rows of one format into the other, reusing its memory.
type Transcoder struct {
	values []byte
	cells  []Cell
}

// AppendRow writes the text cells as a row of the given columns in format f.
func (t *Transcoder) AppendRow(b []byte, f Format, columns []Column, text []Cell) []byte {
	if f == Text {
		return f.AppendRow(b, columns, text)
	}
	t.values, t.cells = append(t.values[:0], 0), t.cells[:0] // never nil, so an empty cell is not NULL
	for i, cell := range text[:len(columns)] {
		if start := len(t.values); cell != nil {
			t.values = f.AppendFromText(t.values, &columns[i], cell)
			cell = t.values[start:]
		}
		t.cells = append(t.cells, cell)
	}
	return f.AppendRow(b, columns, t.cells)
}

// AppendTextRow writes a binary row as text.
func (t *Transcoder) AppendTextRow(b []byte, columns []Column, row []byte) (_ []byte, err error) {
	if t.cells, err = Binary.SplitRow(columns, row, t.cells); err != nil {
		return nil, err
	}
	t.values = t.values[:0]
	for i, cell := range t.cells {
		if c, start := &columns[i], len(t.values); cell != nil && (c.IsInteger() || isDate(c.Type) || hasClock(c.Type)) {
			if t.values = Binary.AppendAsText(t.values, c, cell); hasClock(c.Type) {
				t.values = withFraction(t.values, int(c.Decimals))
			}
			t.cells[i] = t.values[start:]
		}
	}
	return Text.AppendRow(b, columns, t.cells), nil
}

// withFraction gives the time with which b ends so many digits after its seconds.
func withFraction(b []byte, digits int) []byte {
	point := len(b) - maxFractionDigits - 1
	if b[point] != '.' {
		point, b = len(b), append(b, ".000000"...)
	}
	if digits == 0 {
		return b[:point]
	}
	return b[:point+1+digits]
}

// SameEncoding reports whether a cell of one column can stand as a cell of the other.
func SameEncoding(a, b *Column) bool {
	switch {
	case a.Type == mysql.MYSQL_TYPE_NULL:
		return !b.IsInteger() // a UNION calls a column of NULLs a string
	case isString(a.Type) && isString(b.Type):
		return a.Charset == b.Charset
	case a.IsInteger():
		return a.Type == b.Type && a.Unsigned() == b.Unsigned()
	}
	return a.Type == b.Type && (a.Decimals == b.Decimals || min(a.Decimals, b.Decimals) >= notFixedDecimals)
}

func isString(fieldType uint8) bool {
	return fieldType == mysql.MYSQL_TYPE_VARCHAR || fieldType >= mysql.MYSQL_TYPE_ENUM && fieldType <= mysql.MYSQL_TYPE_STRING
}
