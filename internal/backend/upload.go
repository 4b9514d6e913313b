package backend

import (
	"errors"
	"io"

	"myhub/internal/wire"
)

// A FileSource is the client of a LOAD DATA LOCAL.
type FileSource interface {
	// RequestFile asks for the file. Then NextChunk returns its pieces, and at last io.EOF.
	RequestFile(name []byte) error
	NextChunk() ([]byte, error)
}

// upload answers a server's request for a file. Only a Request with Files may be asked for one.
func (c *Conn) upload(name []byte) ([]wire.Column, error) {
	files := c.requests[c.done].Files
	if files == nil {
		return nil, c.lost(wire.ErrMalformed)
	}
	var chunk []byte
	var lost error
	err := files.RequestFile(name)
	for err == nil {
		if chunk, err = files.NextChunk(); err == nil && lost == nil { // the client sends it all, whatever happens here
			lost = c.wire.Write(chunk)
		}
	}
	if !errors.Is(err, io.EOF) {
		c.Close() // the server must not take half a file for the whole
		return nil, err
	}
	if err := errors.Join(lost, c.wire.Write(nil), c.wire.Flush()); err != nil {
		return nil, c.lost(err)
	}
	return c.Next()
}
