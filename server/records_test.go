package server

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func TestReadsStayWithinARecord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var stream []byte
	var ends []int
	for range 500 {
		length := random.IntN(1 << random.IntN(15))
		stream = append(stream, 23, 3, 3, byte(length>>8), byte(length))
		for range length {
			stream = append(stream, byte(random.Uint32()))
		}
		ends = append(ends, len(stream))
	}
	r, buffer := recordReader{from: bytes.NewReader(stream)}, make([]byte, 1<<16)
	for at := 0; at < len(stream); {
		n, err := r.Read(buffer[:1+random.IntN(1<<random.IntN(17))])
		if err != nil || n == 0 || at+n > ends[0] || !bytes.Equal(buffer[:n], stream[at:at+n]) {
			t.Fatalf("at %d, in a record that ends at %d: %d bytes, error %v", at, ends[0], n, err)
		}
		if at += n; at == ends[0] {
			ends = ends[1:]
		}
	}
	if n, err := r.Read(buffer); n != 0 || !errors.Is(err, io.EOF) || r.ahead != nil {
		t.Errorf("at the end: %d bytes, error %v, %d kept", n, err, cap(r.ahead))
	}
}
