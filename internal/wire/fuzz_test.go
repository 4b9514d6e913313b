package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"reflect"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A trickle is a connection that delivers its bytes a few at a time.
type trickle struct {
	net.Conn
	rest []byte
	step int
}

func (c *trickle) Read(p []byte) (int, error) {
	n := copy(p[:min(len(p), c.step)], c.rest)
	if c.rest = c.rest[n:]; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// However a stream is cut up, Read gives the packets that its headers describe, and no header claims memory.
func FuzzPacketReader(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00a\x00\x00\x00\x01\x02\x00\x00\x02b"), uint16(1), uint16(0), false)
	f.Add([]byte("\xff\xff\xff\x00"), uint16(9), uint16(5000), true)
	f.Add([]byte("\x00\x11\x00\x00"), uint16(4500), uint16(4370), true)
	f.Fuzz(func(t *testing.T, stream []byte, step, padding uint16, trims bool) {
		const most = 1 << 20
		stream = slices.Concat(stream, bytes.Repeat([]byte{1, 0, 0, 0, 7}, int(padding)/5), stream)
		c := NewConn(&trickle{rest: stream, step: int(step) + 1})
		for c.MaxPacket = most; ; {
			got, err := c.Read()
			size := len(stream)
			if size >= headerSize {
				size = int(little.Uint32(stream) & maxChunk)
			}
			switch {
			case cap(c.in) > max(bulkBuffer, 4*len(stream)+bulkBuffer):
				t.Fatalf("%d bytes claimed a buffer of %d", len(stream), cap(c.in))
			case size > most || len(stream) < headerSize+size:
				if err == nil || errors.Is(err, ErrTooLarge) != (size > most) {
					t.Fatalf("a packet of %d bytes, with %d left, gave %v", size, len(stream), err)
				}
				return
			case err != nil || !bytes.Equal(got, stream[headerSize:headerSize+size]):
				t.Fatalf("a packet of %d bytes came as %d: %v", size, len(got), err)
			}
			if stream = stream[headerSize+size:]; trims {
				c.Trim()
			}
		}
	})
}

// Parameters that are accepted can be printed, and reach a server as they came.
func FuzzParameters(f *testing.F) {
	for _, p := range []Param{
		{Type: mysql.MYSQL_TYPE_LONGLONG, Unsigned: true, Value: make(Cell, 8)}, {Type: mysql.MYSQL_TYPE_STRING, Value: Cell("text")},
		{Type: mysql.MYSQL_TYPE_DATETIME, Value: Cell{0xe8, 7, 1, 2, 3}}, {Type: mysql.MYSQL_TYPE_TIME, Value: make(Cell, 12)},
		{Type: mysql.MYSQL_TYPE_FLOAT, Value: Cell{0, 0, 0xc0, 0x7f}}, {Type: mysql.MYSQL_TYPE_NULL},
	} {
		body := AppendExecute(nil, 1, []Param{p, p})[5:]
		f.Add(body, body[:len(body)-1], uint8(2))
	}
	f.Fuzz(func(t *testing.T, first, second []byte, count uint8) {
		params, typed := make([]Param, count%20), false
		for _, body := range [][]byte{first, second} {
			if _, err := ParseExecute(body, params, typed); err != nil {
				continue
			}
			typed = true
			for _, p := range params {
				if column := p.Column(); p.Value != nil && len(Binary.AppendAsText(nil, &column, p.Value)) > len(p.Value)+400 {
					t.Fatalf("%+v has an endless text", p)
				}
			}
			again := make([]Param, len(params))
			if _, err := ParseExecute(AppendExecute(nil, 1, params)[5:], again, false); err != nil || !reflect.DeepEqual(again, params) {
				t.Fatalf("%+v was sent on as %+v: %v", params, again, err)
			}
		}
	})
}
