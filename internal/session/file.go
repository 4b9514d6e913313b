package session

import (
	"errors"
	"io"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// errFileCutOff stands in for the end of the connection, which must not pass for the end of a file.
var errFileCutOff = errors.New("the client left in the middle of a file")

// RequestFile implements backend.FileSource.
func (r *reply) RequestFile(name []byte) error {
	r.Detach() // the statement's text is still needed
	if r.broken = r.End(append(append(r.Begin(), mysql.LocalInFile_HEADER), name...)); r.broken == nil {
		r.broken = r.Flush()
	}
	return r.broken
}

// NextChunk implements backend.FileSource.
func (r *reply) NextChunk() ([]byte, error) {
	chunk, err := r.Read()
	switch {
	case err != nil:
		r.broken = errFileCutOff
		return nil, r.broken
	case len(chunk) == 0:
		return nil, io.EOF
	}
	return chunk, nil
}
