package backend

import (
	"net"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// window bounds the bytes sent ahead of their replies. A server stops reading while its replies go
// unread, so without a bound both ends could block in a write.
const window = 32 << 10

// A Request is one statement. In binary format it is prepared, once per connection.
type Request struct {
	SQL    []byte
	Params []wire.Param
	Format wire.Format
	// Integers are the bytes of each literal that a parameter could replace, in a read in text.
	Integers []sqltext.Span
	// Files is set for LOAD DATA LOCAL.
	Files FileSource
}

// A Conn is a connection to a server. Send it requests, then read each reply with Next and Row.
// Only Close may be called from another goroutine.
type Conn struct {
	Server *Server
	// ID is the server's number for the connection.
	ID uint32
	// OK ended the last statement that succeeded.
	OK wire.OK

	wire      *wire.Conn
	socket    net.Conn   // beneath any TLS
	host      *conf.Host // with the account that it logged in with
	pool      *pool
	share     *share // of its borrower's user
	borrower  *Borrower
	settings  *Settings
	variables map[string]bool // the user variables that it has had
	database  string
	manual    bool
	parked    bool // pinned, and not in use
	foundRows bool
	tainted   bool
	wrote     bool   // see MayWrite
	uncounted uint64 // statements that its pool has yet to count
	// programsOf is the user whose triggers or stored functions may have run here.
	programsOf string
	idleFor    int // seconds, counted by the pool

	requests   []Request // from the last Send
	ids        []uint32  // their prepared statements
	sent, done int
	inRows     bool
	preceding  int      // replies owed to Precede
	failures   []uint16 // for TakeFailures
	// unsure is set by an error, whose packet does not say whether a transaction is open.
	unsure     bool
	columns    []wire.Column
	names      []byte // what columns point into
	statements statementCache
	promotion  promotion
	scratch    scratch

	closed   atomic.Bool
	killable atomic.Bool
	sends    atomic.Uint64
}

// Close ends the connection, and with it any transaction. A borrower must still return it.
func (c *Conn) Close() {
	if !c.closed.Swap(true) {
		_ = c.wire.Close()
		c.Server.track(c, false)
	}
}

// Closed reports whether the connection was closed or lost.
func (c *Conn) Closed() bool { return c.closed.Load() }

// InTransaction is what the server said with its last OK.
func (c *Conn) InTransaction() bool { return c.OK.Status&mysql.SERVER_STATUS_IN_TRANS != 0 }

// Pending reports whether a reply is still to be read.
func (c *Conn) Pending() bool { return c.done < len(c.requests) && !c.Closed() }

// Send starts a client's statements, which Borrower.Interrupt can stop. An error in one does not
// stop those after it. Their memory must stay unchanged until their replies are read.
func (c *Conn) Send(requests ...Request) error {
	c.sends.Add(1)
	c.statements.clock++
	c.killable.Store(true) // preparing can wait for a lock too
	err := c.send(requests)
	if err != nil {
		c.killable.Store(false)
	}
	return err
}

func (c *Conn) send(requests []Request) error {
	if len(requests) != 1 || len(requests[0].Integers) == 0 {
		if err := c.prepareAll(requests); err != nil {
			return err
		}
		return c.startUnlessInterrupted(requests...)
	}
	request, err := c.promote(requests[0])
	if err == nil {
		err = c.startUnlessInterrupted(request)
	}
	if err == nil && request.Format == wire.Binary {
		c.promotion.original = requests[0].SQL
	}
	return err
}

func (c *Conn) startUnlessInterrupted(requests ...Request) error {
	if c.killable.Store(true); c.borrower != nil && c.borrower.Interrupted() { // an error in preparing has cleared it
		return wire.ErrInterrupted
	}
	return c.start(requests...)
}

// Post is Send for the hub's own text statements, such as COMMIT, which nothing interrupts.
func (c *Conn) Post(statements ...string) error {
	if c.borrower != nil {
		c.borrower.awaitKills()
	}
	requests := make([]Request, len(statements))
	for i, sql := range statements {
		requests[i].SQL = []byte(sql)
	}
	return c.start(requests...)
}

func (c *Conn) start(requests ...Request) error {
	if c.Pending() {
		c.Close() // replies would be taken for those of the new requests
	}
	clear(c.requests)
	c.promotion.original = nil
	c.requests, c.sent, c.done = append(c.requests[:0], requests...), 0, 0
	return c.pump()
}

func (c *Conn) pump() error {
	for ahead := 0; c.sent < len(c.requests); c.sent++ {
		r := &c.requests[c.sent]
		if ahead += r.size(); ahead > window && c.sent > c.done {
			break
		}
		c.note(r.SQL, r.Params)
		c.wire.StartCommand()
		packet := c.wire.Begin()
		if r.Format == wire.Binary {
			packet = wire.AppendExecute(packet, c.ids[c.sent], r.Params)
		} else {
			packet = append(append(packet, mysql.COM_QUERY), r.SQL...)
		}
		if err := c.wire.End(packet); err != nil {
			return c.lost(err)
		}
	}
	return c.flush()
}

func (c *Conn) note(sql []byte, params []wire.Param) {
	if c.uncounted++; c.borrower != nil {
		c.borrower.Trail.Note(c.Server, sql, params)
	}
}

func (r *Request) size() int {
	size := 16 + len(r.SQL)
	for i := range r.Params {
		size += 8 + len(r.Params[i].Value)
	}
	return size
}

func (c *Conn) flush() error {
	if err := c.wire.Flush(); err != nil {
		return c.lost(err)
	}
	return nil
}

// Next reads the start of the next reply. It returns no columns for a statement without rows.
// The columns are valid until the next call.
func (c *Conn) Next() ([]wire.Column, error) {
	if c.promotion.original != nil {
		return c.nextPromoted()
	}
	return c.next()
}

func (c *Conn) next() ([]wire.Column, error) {
	if c.sent == c.done {
		if err := c.pump(); err != nil {
			return nil, err
		}
	}
	packet, err := c.read()
	if err != nil {
		return nil, err
	}
	if packet[0] == mysql.OK_HEADER {
		return nil, c.finish(packet)
	}
	if packet[0] == mysql.LocalInFile_HEADER {
		return c.upload(packet[1:])
	}
	count, err := wire.ColumnCount(packet)
	if err != nil {
		return nil, c.lost(err)
	}
	if err := c.readColumns(count); err != nil {
		return nil, err
	}
	c.inRows = true
	return c.columns, nil
}

func (c *Conn) readColumns(count int) error {
	c.columns, c.names = c.columns[:0], c.names[:0]
	for range count {
		packet, err := c.read()
		if err != nil {
			return err
		}
		c.names = append(c.names, packet...)
		column, err := wire.ParseColumn(c.names[len(c.names)-len(packet):])
		if err != nil {
			return c.lost(err)
		}
		c.columns = append(c.columns, column)
	}
	return nil
}

// Row returns the next row, valid until the next call, or nil after the last.
func (c *Conn) Row() ([]byte, error) {
	packet, err := c.read()
	switch {
	case err != nil:
		return nil, err
	case wire.IsEndOfRows(packet):
		return nil, c.finish(packet)
	case c.promotion.original != nil:
		return c.asText(packet)
	}
	return packet, nil
}

// read returns a packet that is not empty. An error packet ends the current reply.
func (c *Conn) read() ([]byte, error) {
	if c.preceding > 0 {
		if err := c.readPreceding(); err != nil {
			return nil, err
		}
	}
	packet, err := c.wire.Read()
	switch {
	case err != nil:
		return nil, c.lost(err)
	case len(packet) == 0:
		return nil, c.lost(wire.ErrMalformed)
	case !wire.IsError(packet):
		return packet, nil
	}
	failure := wire.ParseError(packet)
	c.unsure = true
	c.noteFailure(failure.Code)
	c.endReply()
	if endsConnection(failure.Code) {
		c.Close()
		if failure.Code != mysql.ER_NET_PACKET_TOO_LARGE {
			return nil, c.Server.unreachable(failure.Message)
		}
	}
	return nil, failure
}

func endsConnection(code uint16) bool {
	const mariaDBKilled, mySQLInactive = 1927, 4031
	return code == mysql.ER_SERVER_SHUTDOWN || code == mariaDBKilled || code == mySQLInactive ||
		code >= mysql.ER_ABORTING_CONNECTION && code <= mysql.ER_NET_WRITE_INTERRUPTED
}

func (c *Conn) finish(packet []byte) error {
	if err := c.OK.Parse(packet); err != nil {
		return c.lost(err)
	}
	if c.inRows, c.unsure = false, false; c.OK.Status&mysql.SERVER_MORE_RESULTS_EXISTS == 0 {
		c.endReply()
	}
	return nil
}

func (c *Conn) endReply() {
	c.inRows = false
	if c.done = min(c.done+1, len(c.requests)); c.done == len(c.requests) {
		c.killable.Store(false)
	}
}

func (c *Conn) lost(cause error) error {
	if !c.Closed() {
		c.Server.log.Warn("connection lost", "host", c.Server.Name, "cause", cause)
		c.Server.health.lost.Add(1)
		c.Close()
	}
	if c.Server.health.has(silent) {
		return c.Server.unreachable("it does not answer")
	}
	return c.Server.unreachable("the connection was lost")
}
