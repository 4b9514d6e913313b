package wire

import (
	"encoding/binary"

	"github.com/go-mysql-org/go-mysql/mysql"
)

const nullMarker = 0xfb

// A decoder takes fields off a payload. Past the end it yields zeros and remembers the fault, so
// a caller checks once.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return nil
	}
	field := d.rest[:n:n]
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) fixed(size uint64) (n uint64) {
	for i, b := range d.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (d *decoder) length() uint64 {
	if len(d.rest) == 0 {
		d.short = true
		return 0
	}
	first := d.rest[0]
	d.rest = d.rest[1:]
	switch first {
	case 0xfc:
		return d.fixed(2)
	case 0xfd:
		return d.fixed(3)
	case 0xfe:
		return d.fixed(8)
	}
	return uint64(first)
}

func (d *decoder) text() []byte { return d.take(d.length()) }

func (d *decoder) err() error {
	if d.short {
		return ErrMalformed
	}
	return nil
}

func appendLength(b []byte, n uint64) []byte {
	if n < nullMarker {
		return append(b, byte(n))
	}
	return mysql.AppendLengthEncodedInteger(b, n)
}

func appendText(b, text []byte) []byte {
	return append(appendLength(b, uint64(len(text))), text...)
}

var little = binary.LittleEndian
