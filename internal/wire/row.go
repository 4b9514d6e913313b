package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// Format is how rows are encoded: as text for COM_QUERY, in binary for prepared statements.
type Format uint8

const (
	Text Format = iota
	Binary
)

// A binary row has a header byte, then a NULL bitmap whose first two bits are unused.
const bitmapOffset = 2

// A Cell is one value of a row without its length prefix. Nil is NULL.
type Cell = []byte

// fixedWidth is the size of a binary value of this type, or 0 if it carries its own length.
func fixedWidth(fieldType uint8) uint64 {
	switch fieldType {
	case mysql.MYSQL_TYPE_TINY:
		return 1
	case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
		return 2
	case mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_FLOAT:
		return 4
	case mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_DOUBLE:
		return 8
	}
	return 0
}

func (d *decoder) binaryValue(fieldType uint8) []byte {
	if width := fixedWidth(fieldType); width > 0 {
		return d.take(width)
	}
	return d.text()
}

func appendBinaryValue(b []byte, fieldType uint8, value []byte) []byte {
	if fixedWidth(fieldType) > 0 {
		return append(b, value...)
	}
	return appendText(b, value)
}

// SplitRow finds the cells of a row, reusing the given slice. They point into row.
func (f Format) SplitRow(columns []Column, row []byte, cells []Cell) ([]Cell, error) {
	d := decoder{rest: row}
	cells = cells[:0]
	if f == Text {
		for range columns {
			if len(d.rest) > 0 && d.rest[0] == nullMarker {
				d.rest, cells = d.rest[1:], append(cells, nil)
			} else {
				cells = append(cells, d.text())
			}
		}
		return cells, d.err()
	}
	head := d.take(uint64(binaryHeadSize(len(columns))))
	if d.short {
		return nil, ErrMalformed
	}
	for i := range columns {
		if bit := i + bitmapOffset; head[1+bit/8]&(1<<(bit%8)) != 0 {
			cells = append(cells, nil)
		} else {
			cells = append(cells, d.binaryValue(columns[i].Type))
		}
	}
	return cells, d.err()
}

// AppendRow writes a row of the given columns. Further cells are left out.
func (f Format) AppendRow(b []byte, columns []Column, cells []Cell) []byte {
	cells = cells[:len(columns)]
	if f == Text {
		for _, cell := range cells {
			if cell == nil {
				b = append(b, nullMarker)
			} else {
				b = appendText(b, cell)
			}
		}
		return b
	}
	bitmap := len(b) + 1
	b = append(b, make([]byte, binaryHeadSize(len(columns)))...)
	for i, cell := range cells {
		if bit := i + bitmapOffset; cell == nil {
			b[bitmap+bit/8] |= 1 << (bit % 8)
		} else {
			b = appendBinaryValue(b, columns[i].Type, cell)
		}
	}
	return b
}

func binaryHeadSize(columns int) int { return 1 + (columns+bitmapOffset+7)/8 }
