package server

import (
	"bytes"
	"io"
)

const recordHeaderSize = 5

// A recordReader never hands over more than the rest of one TLS record. crypto/tls keeps its input
// buffer for as long as the client stays, and doubles it whenever a record starts too near its end.
type recordReader struct {
	from io.Reader
	// ahead is what arrived beyond the current record.
	ahead []byte
	// passed counts the bytes of the current record so far, and length is what its header has said.
	passed, length int
}

func (r *recordReader) Read(p []byte) (int, error) {
	if r.ahead != nil {
		n := r.pass(p[:copy(p, r.ahead)])
		if r.ahead = r.ahead[n:]; len(r.ahead) == 0 {
			r.ahead = nil
		}
		return n, nil
	}
	got, err := r.from.Read(p)
	n := r.pass(p[:got])
	if n < got {
		r.ahead = bytes.Clone(p[n:got])
	}
	return n, err
}

// pass returns how much of the data belongs to the current record.
func (r *recordReader) pass(data []byte) (n int) {
	for ; r.passed < recordHeaderSize; r.passed, n = r.passed+1, n+1 {
		if n == len(data) {
			return n
		}
		r.length = (r.length<<8 | int(data[n])) & 0xffff // the header ends with it
	}
	body := min(len(data)-n, recordHeaderSize+r.length-r.passed)
	if r.passed += body; r.passed == recordHeaderSize+r.length {
		r.passed = 0
	}
	return n + body
}
