// Package wire reads and writes the MySQL client/server protocol after the handshake.
//
// Buffer lifetime: a slice that Conn.Read returns, and anything parsed from it, is valid only
// until the next Read or Trim on the same Conn.
package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"
)

const (
	headerSize = 4
	maxChunk   = 1<<24 - 1

	flushAt = bulkBuffer - 16<<10

	largePacket = 64 << 10
	// skipPatience bounds the reading of a packet that is refused.
	skipPatience = 5 * time.Second
)

// ErrTooLarge reports a packet above Conn.MaxPacket. The rest of it is still unread.
var ErrTooLarge = errors.New("packet too large")

// A Conn frames packets on a connection. It is not safe for concurrent use.
type Conn struct {
	// MaxPacket bounds a packet that is read; 0 is no bound.
	MaxPacket int
	// Admit, unless nil, is asked before a large packet is read, with the most that it may take.
	Admit func(bytes int) error

	net    net.Conn
	socket socket
	seq    uint8
	writes atomic.Uint32

	in, smallIn   []byte // in[unread:] is received and not yet returned
	unread        int
	out, smallOut []byte
	started       int // offset in out of the packet being built
}

// NewConn takes over a connection whose handshake is complete.
func NewConn(c net.Conn) *Conn {
	in, out := make([]byte, 0, smallBuffer), make([]byte, 0, smallBuffer)
	return &Conn{net: c, socket: newSocket(c), in: in, smallIn: in, out: out, smallOut: out}
}

// Close may be called from any goroutine; it ends a blocked Read or Flush.
func (c *Conn) Close() error { return c.net.Close() }

// Peer reports, without blocking or consuming anything, what the other end has done.
// It may be called from any goroutine.
func (c *Conn) Peer() PeerState { return c.socket.peer() }

// Read returns the next packet's payload.
func (c *Conn) Read() ([]byte, error) {
	// The packet's chunks are joined where they lie, over the headers between them.
	for joined, taken := 0, 0; ; {
		size, err := c.awaitChunk(taken, joined)
		if err != nil {
			return nil, err
		}
		packet := c.in[c.unread+headerSize:]
		if taken > 0 {
			copy(packet[joined:], packet[taken:taken+size])
		}
		if joined, taken = joined+size, taken+headerSize+size; size < maxChunk {
			c.unread += taken
			return packet[:joined:joined], nil
		}
	}
}

// awaitChunk reads until the chunk after the first skip unread bytes is there, and returns its size.
func (c *Conn) awaitChunk(skip, before int) (int, error) {
	if len(c.in)-c.unread < skip+headerSize {
		if err := c.fill(skip + headerSize); err != nil {
			return 0, err
		}
	}
	header := c.in[c.unread+skip:]
	size := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	c.seq = header[3] + 1
	if c.MaxPacket > 0 && before+size > c.MaxPacket {
		c.unread += skip
		return 0, ErrTooLarge
	}
	if size > largePacket && before == 0 && c.Admit != nil {
		most := size
		if size == maxChunk {
			most = c.MaxPacket
		}
		if err := c.Admit(most); err != nil {
			return 0, err
		}
	}
	if len(header) < headerSize+size {
		return size, c.fill(skip + headerSize + size)
	}
	return size, nil
}

// SkipRest drops the packet that Read has refused. Its sender reads no answer until it has sent all.
// The connection must be closed after that answer.
func (c *Conn) SkipRest() {
	_ = c.net.SetReadDeadline(time.Now().Add(skipPatience)) // if that fails, so do the reads
	rest := io.MultiReader(bytes.NewReader(c.in[c.unread:]), c.socket)
	for size := int64(maxChunk); size == maxChunk; {
		var header [headerSize]byte
		if _, err := io.ReadFull(rest, header[:]); err != nil {
			return
		}
		size, c.seq = int64(little.Uint32(header[:])&maxChunk), header[3]+1
		if _, err := io.CopyN(io.Discard, rest, size); err != nil {
			return
		}
	}
}

// fill reads until n bytes are unread.
func (c *Conn) fill(n int) error {
	for len(c.in)-c.unread < n {
		c.makeRoom(n)
		got, err := c.socket.Read(c.in[len(c.in):cap(c.in)])
		c.in = c.in[:len(c.in)+got]
		if got == 0 && err != nil {
			return err
		}
	}
	return nil
}

// makeRoom grows the buffer only as bytes arrive, so that a length in a header cannot claim memory.
func (c *Conn) makeRoom(n int) {
	pending, full := c.in[c.unread:], len(c.in) == cap(c.in)
	switch {
	case full && cap(c.in) < bulkBuffer:
		c.moveInput(bulkBuffer)
	case len(pending) == cap(c.in):
		c.moveInput(min(n, 4*len(pending)))
	case c.unread > 0:
		c.in, c.unread = append(c.in[:0], pending...), 0
	}
}

func (c *Conn) moveInput(size int) {
	left := c.in
	c.in, c.unread = append(borrowBuffer(size), left[c.unread:]...), 0
	returnBuffer(left)
}

// Detach keeps what has been read so far valid through further reads, until Trim.
func (c *Conn) Detach() { c.in, c.unread = append(borrowBuffer(bulkBuffer), c.in[c.unread:]...), 0 }

// StartCommand makes the next packet the first of a command.
func (c *Conn) StartCommand() { c.seq = 0 }

// Begin starts a packet. Append its payload to the result and pass that to End.
func (c *Conn) Begin() []byte {
	if len(c.out) > smallBuffer-512 && cap(c.out) < bulkBuffer {
		c.out = append(borrowBuffer(bulkBuffer), c.out...)
	}
	c.started = len(c.out)
	return append(c.out, 0, 0, 0, 0)
}

// End queues the packet, and sends the queue once it is long.
func (c *Conn) End(out []byte) error {
	size := len(out) - c.started - headerSize
	if size >= maxChunk {
		c.out = out[:c.started]
		return c.writeChunks(out[c.started+headerSize:])
	}
	c.putHeader(out[c.started:], size)
	if c.out = out; len(out) >= flushAt {
		return c.Flush()
	}
	return nil
}

// Write queues one packet.
func (c *Conn) Write(payload []byte) error {
	if len(payload) >= bulkBuffer {
		return c.writeChunks(payload)
	}
	if len(c.out)+headerSize+len(payload) > bulkBuffer {
		if err := c.Flush(); err != nil {
			return err
		}
	}
	return c.End(append(c.Begin(), payload...))
}

// writeChunks sends a long payload from where it lies.
func (c *Conn) writeChunks(payload []byte) error {
	if err := c.Flush(); err != nil {
		return err
	}
	for {
		var header [headerSize]byte
		size := min(len(payload), maxChunk)
		c.putHeader(header[:], size)
		if err := c.send(header[:]); err != nil {
			return err
		}
		for piece := range slices.Chunk(payload[:size], bulkBuffer) {
			if err := c.send(piece); err != nil {
				return err
			}
		}
		if size < maxChunk {
			return nil
		}
		payload = payload[size:]
	}
}

func (c *Conn) putHeader(header []byte, size int) {
	header[0], header[1], header[2], header[3] = byte(size), byte(size>>8), byte(size>>16), c.seq
	c.seq++
}

// Flush sends what is queued.
func (c *Conn) Flush() error {
	if len(c.out) == 0 {
		return nil
	}
	err := c.send(c.out)
	c.out = c.out[:0]
	return err
}

func (c *Conn) send(b []byte) error {
	c.writes.Add(1)
	_, err := c.socket.Write(b)
	c.writes.Add(1)
	return err
}

// Writing numbers the write that is under way, or is 0. Any goroutine can tell from it that the
// other end has stopped reading.
func (c *Conn) Writing() uint32 {
	n := c.writes.Load()
	return n * (n & 1)
}

// Trim gives back the buffers that a long exchange needed. Call it between commands.
func (c *Conn) Trim() {
	if cap(c.in) > smallBuffer && len(c.in)-c.unread <= smallBuffer {
		bulk := c.in
		c.in, c.unread = c.smallIn[:copy(c.smallIn[:smallBuffer], bulk[c.unread:])], 0
		returnBuffer(bulk)
	}
	if cap(c.out) > smallBuffer && len(c.out) == 0 {
		returnBuffer(c.out)
		c.out = c.smallOut
	}
}

// PeerState is what can be told about the other end of a connection without reading from it.
type PeerState uint8

const (
	PeerQuiet PeerState = iota
	PeerSent
	PeerGone
)

type socket interface {
	io.ReadWriter
	peer() PeerState
}
