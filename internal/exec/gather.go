package exec

import (
	"slices"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// Bounds on one UNION ALL. A server's parts that do not fit follow in further statements.
const (
	unionParts  = 256
	unionBytes  = 1 << 20
	unionParams = 30000
)

// A gather reads a fragment from every part of a unit. Each server gets one statement for all its
// parts, which costs it half of what separate ones would and reads them from one snapshot.
type gather struct {
	unit    Unit
	targets []target
	sql     sqltext.Template
	access  xa.Access
	// comparands are the scope's, if sql has the statement's own select list.
	comparands sqltext.Span
	// separate sends a statement for each part, where a union would alter the values.
	separate bool
	// columns is called before the rows of each statement. With preview, it is also called for
	// each of the first ahead() statements before any row at all.
	columns func(columns []wire.Column) error
	preview bool
	row     func(row []byte) error
	// count, if set, is increased by the rows that were read.
	count *int
}

// A stream is the replies of one server.
type stream struct {
	requests []backend.Request
	conn     *backend.Conn
	columns  []wire.Column
	first    []byte // nil if there are no rows
}

func (g *gather) run(c *Call) error {
	streams, single := make([]stream, len(g.targets)), true
	for i, t := range g.targets {
		var err error
		if streams[i].requests, err = g.requests(c, t); err != nil {
			return err
		}
		single = single && len(streams[i].requests) == 1
	}
	c.bindFirst(g.unit, g.targets)
	if single && (g.access == xa.Read || len(streams) == 1) {
		return g.read(c, streams)
	}
	return c.consistently(g.access, func() error { return g.read(c, streams) })
}

func (g *gather) requests(c *Call, t target) (requests []backend.Request, err error) {
	for parts := t.parts; len(parts) > 0; {
		out, count := sqltext.Output{SQL: make([]byte, 0, 160*min(len(parts), 8)), Watched: g.comparands}, 0
		for count < len(parts) && (count == 0 || !g.separate && count < unionParts && len(out.SQL) < unionBytes && len(out.Params) < unionParams) {
			if count > 0 {
				out.SQL = append(out.SQL, " UNION ALL "...)
			}
			alone := count == 0 && (g.separate || len(parts) == 1)
			if !alone {
				out.SQL = append(out.SQL, '(')
			}
			if err := c.renderPart(&out, g.unit, g.sql, t.node.Server, parts[count]); err != nil {
				return nil, err
			}
			if count++; !alone {
				out.SQL = append(out.SQL, ')')
			}
		}
		if count == 1 && !g.separate && len(parts) > 1 { // one part was too long for a union
			out.SQL, out.Integers = out.SQL[1:len(out.SQL)-1], nil
		}
		requests, parts = append(requests, c.ownRequest(out)), parts[count:]
	}
	return requests, nil
}

// ahead is how many servers are asked at once. Locks are taken one server after another, so that
// two statements cannot deadlock over their order.
func (g *gather) ahead() int {
	if g.access == xa.Read {
		return len(g.targets)
	}
	return 1
}

func (g *gather) read(c *Call, streams []stream) error {
	conns, err := c.connect(nodesOf(g.targets), g.access, nil)
	if err != nil {
		return err
	}
	defer c.release(conns)
	for i := range streams {
		streams[i].conn = conns[i]
	}
	for together := range slices.Chunk(streams, g.ahead()) {
		if err := g.readTogether(c, together, conns); err != nil {
			return err
		}
	}
	return nil
}

func (g *gather) readTogether(c *Call, streams []stream, conns []*backend.Conn) (err error) {
	var done func()
	if len(streams) > 1 {
		done, err = c.Coordinator.ReadTogether(c.Borrower, c.Tx, conns, func() error { return start(streams) })
	} else {
		err = start(streams)
	}
	for i := 0; g.preview && err == nil && i < len(streams); i++ {
		err = g.columns(streams[i].columns)
	}
	for i := 0; err == nil && i < len(streams); i++ {
		err = g.drain(c, &streams[i])
	}
	if done != nil {
		for _, conn := range conns {
			_ = conn.Abandon() // a plain read that fails leaves its transaction whole
		}
		done()
	}
	return err
}

// start has all servers work at once, and returns when each has taken its snapshot.
func start(streams []stream) error {
	for i := range streams {
		if err := streams[i].conn.Send(streams[i].requests[0]); err != nil {
			return err
		}
	}
	for i := range streams {
		if err := streams[i].open(); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) open() (err error) {
	if s.columns, err = s.conn.Next(); err != nil {
		return err
	}
	if s.columns == nil {
		return wire.ErrMalformed
	}
	s.first, err = s.conn.Row()
	return err
}

func (g *gather) drain(c *Call, s *stream) error {
	for next := 1; ; next++ {
		if err := g.columns(s.columns); err != nil {
			return err
		}
		rows, err := s.passRows(g.row)
		if g.count != nil {
			*g.count += rows
		}
		if err != nil {
			return err
		}
		if err := c.collect(s.conn); err != nil || next == len(s.requests) {
			return err
		}
		if err := s.conn.Send(s.requests[next]); err != nil {
			return err
		}
		if err := s.open(); err != nil {
			return err
		}
	}
}

func (s *stream) passRows(take func(row []byte) error) (rows int, err error) {
	for row := s.first; row != nil && err == nil; rows++ {
		if err = take(row); err == nil {
			row, err = s.conn.Row()
		}
	}
	return rows, err
}
