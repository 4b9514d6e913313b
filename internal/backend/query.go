package backend

import (
	"bytes"
	"cmp"
	"strconv"
	"time"

	"myhub/internal/wire"
)

// patience is how long Abandon reads unwanted rows before it has the server stop.
const patience = 20 * time.Millisecond

// A Result is a whole reply in memory, as text.
type Result struct {
	Columns []wire.Column
	Rows    [][]wire.Cell
	OK      wire.OK
}

// Query runs one of the hub's own statements.
func (c *Conn) Query(sql string) (*Result, error) {
	if err := c.Post(sql); err != nil {
		return nil, err
	}
	return c.Result(wire.Text)
}

// Exec runs the hub's own statements in one round trip, and returns the first error. An error
// does not stop the statements after it.
func (c *Conn) Exec(statements ...string) error {
	if err := c.Post(statements...); err != nil {
		return err
	}
	return c.Drain()
}

// Result reads the next reply whole, given the format of its request.
func (c *Conn) Result(format wire.Format) (*Result, error) {
	columns, err := c.Next()
	result := &Result{Columns: wire.CloneColumns(columns)}
	for err == nil && c.inRows {
		var row []byte
		if row, err = c.Row(); row != nil {
			var cells []wire.Cell
			cells, err = format.SplitRow(columns, bytes.Clone(row), nil)
			for i, cell := range cells {
				if cell != nil && format != wire.Text {
					cells[i] = format.AppendAsText([]byte{}, &columns[i], cell)
				}
			}
			result.Rows = append(result.Rows, cells)
		}
	}
	if err != nil {
		return nil, err
	}
	result.OK = c.OK
	result.OK.Info = bytes.Clone(c.OK.Info)
	return result, nil
}

// Drain reads and drops every pending reply, and returns the first error.
func (c *Conn) Drain() (first error) {
	c.promotion.original = nil // the rows need not be text
	for c.Pending() {
		var err error
		if c.inRows {
			_, err = c.Row()
		} else {
			_, err = c.Next()
		}
		first = cmp.Or(first, err)
	}
	if first == nil && c.done < len(c.requests) {
		return c.lost(nil)
	}
	return first
}

// Abandon stops the pending statements and drops their replies. An open transaction survives,
// unless the returned error, the first among the replies, says otherwise.
func (c *Conn) Abandon() error {
	if !c.Pending() {
		return nil
	}
	c.requests = c.requests[:max(c.sent, c.done)]
	drained, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-drained:
				return
			case <-time.After(patience):
				c.Server.killQuery(c)
			}
		}
	}()
	err := c.Drain()
	close(drained)
	<-stopped // a late KILL must not hit the next statement
	c.killable.Store(false)
	return err
}

// Warnings fetches those of the last statement.
func (c *Conn) Warnings() ([]wire.Warning, error) {
	result, err := c.Query("SHOW WARNINGS")
	if err != nil {
		return nil, err
	}
	warnings := make([]wire.Warning, len(result.Rows))
	for i, row := range result.Rows {
		code, _ := strconv.Atoi(string(row[1]))
		warnings[i] = wire.Warning{Level: string(row[0]), Code: uint16(code), Message: string(row[2])}
	}
	return warnings, nil
}

// command sends a command other than a statement, and reads its OK.
func (c *Conn) command(code byte, argument string) error {
	if err := c.write(code, []byte(argument)); err != nil {
		return err
	}
	packet, err := c.ask()
	if err != nil {
		return err
	}
	return c.finish(packet)
}

func (c *Conn) write(code byte, argument []byte) error {
	c.wire.StartCommand()
	if err := c.wire.End(append(append(c.wire.Begin(), code), argument...)); err != nil {
		return c.lost(err)
	}
	return nil
}

func (c *Conn) ask() ([]byte, error) {
	if err := c.flush(); err != nil {
		return nil, err
	}
	return c.read()
}
