package session

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// Bounds on one session's open cursors. Rows beyond the memory go to files, up to maxMoveSize in all.
const (
	cursorMemory = 256 << 10
	maxCursors   = 128
)

// cursorUse is what a session's open cursors take together.
type cursorUse struct {
	open         int
	memory, disk int64
}

// A cursor is a whole result that the client fetches in pieces. Like a server's, it is made at
// execution, so it holds no connection and outlasts its transaction.
type cursor struct {
	session *Session
	columns []wire.Column
	rows    uint64 // not yet fetched

	// Each row has its length before it. Those in memory come first.
	memory bytes.Buffer
	file   *os.File
	writer *bufio.Writer
	reader io.Reader
	use    cursorUse
	// taken is its part of the session's memory.
	taken int
}

func (c *cursor) Columns(columns []wire.Column) error {
	if c.columns != nil {
		return wire.Unsupported("a cursor over several results", "execute the statement without one")
	}
	c.columns, c.session.reply.hasRows = wire.CloneColumns(columns), true
	return nil
}

func (c *cursor) Row(row []byte) (err error) {
	var length [4]byte
	binary.LittleEndian.PutUint32(length[:], uint32(len(row)))
	all, size := &c.session.prepared.cursors, int64(len(length)+len(row))
	var to io.Writer = &c.memory
	switch most := c.session.snapshot.Config.MaxMoveBytes; {
	case c.file == nil && all.memory+size <= cursorMemory && c.hasRoom(size):
		all.memory, c.use.memory = all.memory+size, c.use.memory+size
	case all.disk+size > most:
		return wire.Errorf(mysql.ER_TOO_BIG_SELECT, "The session's cursors would hold more than %d MB; read without a cursor, or raise maxMoveSize", most>>20)
	default:
		all.disk, c.use.disk = all.disk+size, c.use.disk+size
		if to, err = c.spill(); err != nil {
			return err
		}
	}
	c.rows++
	if _, err = to.Write(length[:]); err == nil {
		_, err = to.Write(row)
	}
	return err
}

// hasRoom takes the session's memory in steps, since that needs a lock.
func (c *cursor) hasRoom(size int64) bool {
	if lacking := int(c.use.memory+size) - c.taken; lacking > 0 {
		step := max(lacking, c.taken, 1<<10)
		if !c.session.prepared.take(step) {
			return false
		}
		c.taken += step
	}
	return true
}

func (c *cursor) spill() (_ io.Writer, err error) {
	if c.file == nil {
		if c.file, err = os.CreateTemp("", "myhub-cursor-"); err != nil {
			return nil, err
		}
		_ = os.Remove(c.file.Name()) // where an open file can be removed, not even a crash leaves it behind
		c.writer = bufio.NewWriterSize(c.file, 32<<10)
	}
	return c.writer, nil
}

func (c *cursor) rewind() error {
	if c.reader = &c.memory; c.file == nil {
		return nil
	}
	err := c.writer.Flush()
	c.writer, c.reader = nil, io.MultiReader(&c.memory, bufio.NewReader(io.NewSectionReader(c.file, 0, c.use.disk)))
	return err
}

func (c *cursor) next(row []byte) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(c.reader, length[:]); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(length[:]))
	row = slices.Grow(row[:0], size)[:size]
	_, err := io.ReadFull(c.reader, row)
	c.rows--
	return row, err
}

func (all *preparedStatements) closeCursor(ps *preparedStatement) {
	c := ps.cursor
	if c == nil {
		return
	}
	if ps.cursor = nil; c.file != nil {
		_ = c.file.Close()
		_ = os.Remove(c.file.Name())
	}
	all.giveBack(c.taken)
	all.cursors = cursorUse{all.cursors.open - 1, all.cursors.memory - c.use.memory, all.cursors.disk - c.use.disk}
}

// openCursor is run for a query whose rows the client will fetch.
func (s *Session) openCursor(ps *preparedStatement) error {
	if s.prepared.cursors.open >= maxCursors {
		return wire.Errorf(mysql.ER_OUT_OF_RESOURCES, "A session can't have more than %d open cursors", maxCursors)
	}
	if err := s.permit(ps.plan); err != nil {
		return err
	}
	c := &cursor{session: s}
	ps.cursor, s.reply.hasRows = c, false
	s.prepared.cursors.open++
	err := s.limited(ps.plan, c)
	if err == nil {
		err = c.rewind()
	}
	if err != nil || c.columns == nil {
		if s.prepared.closeCursor(ps); err != nil {
			return err
		}
		return s.conclude(ps.plan, false)
	}
	s.reply.rows = c.rows
	s.succeeded(ps.plan)
	status := s.status() | mysql.SERVER_STATUS_CURSOR_EXISTS
	if s.reply.broken = s.reply.WriteColumns(c.columns, status); s.reply.broken == nil && s.reply.DeprecateEOF {
		s.reply.broken = s.reply.WriteEndOfRows(status, s.call.OK.Warnings)
	}
	return s.reply.broken
}

func (s *Session) fetch(body []byte) error {
	ps, rest, err := s.prepared.find(body, "mysqld_stmt_fetch")
	switch {
	case err != nil:
		return err
	case len(rest) < 4:
		return wire.ErrMalformed
	case ps.cursor == nil:
		return wire.Errorf(mysql.ER_STMT_HAS_NO_OPEN_CURSOR, "The statement (%d) has no open cursor.", binary.LittleEndian.Uint32(body))
	}
	wanted, left := uint64(binary.LittleEndian.Uint32(rest)), ps.cursor.rows
	var row []byte
	for range min(wanted, left) {
		if row, err = ps.cursor.next(row); err == nil {
			err = s.reply.Row(row)
		}
		if err != nil {
			s.prepared.closeCursor(ps)
			return err
		}
	}
	if wanted <= left { // a server, too, learns of the end only by reading past it
		return s.reply.WriteEndOfRows(s.status()|mysql.SERVER_STATUS_CURSOR_EXISTS, 0)
	}
	s.prepared.closeCursor(ps)
	return s.reply.WriteEndOfRows(s.status()|mysql.SERVER_STATUS_LAST_ROW_SEND, 0)
}
