package wire

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
)

// socketPair returns the two ends of a loopback connection.
func socketPair(t *testing.T) (near, far net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		far, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		near.Close()
		far.Close()
	})
	return near, far
}

// awkwardPayloads has sizes at the edge of each buffer and of the protocol's chunk, among random ones.
func awkwardPayloads() (payloads [][]byte) {
	r := rand.New(rand.NewPCG(1, 1))
	noise := make([]byte, 2*maxChunk+100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	sizes := []int{0, maxChunk - 1, maxChunk, maxChunk + 1, 2 * maxChunk}
	for _, edge := range []int{smallBuffer, flushAt, bulkBuffer} {
		for size := edge - 6; size <= edge+2; size++ {
			sizes = append(sizes, size)
		}
	}
	for range 600 {
		sizes = append(sizes, r.IntN(1<<r.IntN(17)))
	}
	for _, i := range r.Perm(len(sizes)) {
		payloads = append(payloads, noise[r.IntN(100):][:sizes[i]])
	}
	return payloads
}

// framed is the protocol's framing, written plainly.
func framed(payloads [][]byte) (stream []byte) {
	var sequence byte
	for _, payload := range payloads {
		for size := maxChunk; size == maxChunk; sequence++ {
			size = min(len(payload), maxChunk)
			stream = append(append(stream, byte(size), byte(size>>8), byte(size>>16), sequence), payload[:size]...)
			payload = payload[size:]
		}
	}
	return stream
}

func TestPacketsAreFramed(t *testing.T) {
	payloads := awkwardPayloads()
	want := framed(payloads)
	for name, write := range map[string]func(*Conn, []byte) error{
		"Write": (*Conn).Write,
		"End":   func(c *Conn, payload []byte) error { return c.End(append(c.Begin(), payload...)) },
	} {
		near, far := socketPair(t)
		written := make(chan error, 1)
		go func() {
			var err error
			c := NewConn(near)
			for _, payload := range payloads {
				err = errors.Join(err, write(c, payload))
				c.Trim()
			}
			written <- errors.Join(err, c.Flush(), c.Close())
		}()
		got, err := io.ReadAll(far)
		if err := errors.Join(err, <-written); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s sent %d bytes that differ from the %d expected: %v", name, len(got), len(want), err)
		}
	}
}

func TestPacketsAreReadHoweverTheyArrive(t *testing.T) {
	payloads := awkwardPayloads()
	near, far := socketPair(t)
	go func() {
		defer far.Close()
		r := rand.New(rand.NewPCG(2, 2))
		for stream := framed(payloads); len(stream) > 0; {
			n, err := far.Write(stream[:min(len(stream), 1+r.IntN(1<<r.IntN(20)))])
			if stream = stream[n:]; err != nil {
				return
			}
		}
	}()
	c := NewConn(near)
	for i, want := range payloads {
		if got, err := c.Read(); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("packet %d of %d bytes was read as %d: %v", i, len(want), len(got), err)
		}
		if i%3 == 0 {
			c.Trim()
		}
	}
	if _, err := c.Read(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last packet: %v", err)
	}
}

func TestHeaderCannotClaimMemory(t *testing.T) {
	for _, limit := range []int{0, 1 << 20} {
		near, far := socketPair(t)
		if _, err := far.Write(slices.Concat([]byte{0xff, 0xff, 0xff, 0}, []byte("and no more"))); err != nil {
			t.Fatal(err)
		}
		far.Close()
		c := NewConn(near)
		c.MaxPacket = limit
		if _, err := c.Read(); err == nil || errors.Is(err, ErrTooLarge) != (limit > 0) || cap(c.in) > bulkBuffer {
			t.Errorf("with MaxPacket %d: %v, and a buffer of %d", limit, err, cap(c.in))
		}
	}
}
