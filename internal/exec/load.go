package exec

import (
	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

// loadChunk is the size of each INSERT into a copy.
const loadChunk = 256 << 10

// A loader streams rows into a temporary table. The server stores one chunk while the next is read.
type loader struct {
	rowReader
	call      *Call
	workspace *workspace
	transfers []schema.Transfer
	prefix    string
	sums      []int // the columns that are exact partial sums
	// seen is told the cells of each row, and may be nil.
	seen func(cells []wire.Cell)

	chunk, sent []byte
}

func newLoader(c *Call, w *workspace, table string, cp *Copy, types []*schema.Column) *loader {
	l := &loader{call: c, workspace: w, rowReader: rowReader{format: c.Format}}
	for i, column := range types {
		if l.transfers = append(l.transfers, column.Transfer()); cp.Columns[i].Sum && column.Class() == schema.Decimal {
			l.sums = append(l.sums, i)
		}
	}
	l.prefix = "INSERT INTO " + w.node.Table(table) + " (" + cp.columnList() + ") VALUES "
	return l
}

func (l *loader) start(columns []wire.Column) error {
	l.columns = wire.CloneColumns(columns)
	return nil
}

func (l *loader) add(row []byte) error {
	cells, err := l.read(row)
	if err != nil {
		return err
	}
	for _, i := range l.sums {
		if overflows(cells[i]) {
			return errHugeSum
		}
	}
	if l.seen != nil {
		l.seen(cells)
	}
	return l.addRow(cells)
}

func (l *loader) addRow(cells []wire.Cell) error {
	start := len(l.chunk)
	if start == 0 {
		l.chunk = append(l.chunk, l.prefix...)
	} else {
		l.chunk = append(l.chunk, ',')
	}
	separator := byte('(')
	for i, cell := range cells {
		if err := l.transfers[i].Check(cell); err != nil {
			return err
		}
		l.chunk, separator = l.transfers[i].AppendValue(append(l.chunk, separator), cell), ','
	}
	switch l.chunk = append(l.chunk, ')'); {
	case len(l.chunk) < loadChunk:
		return nil
	case fitsPacket(l.workspace.Server, len(l.chunk)):
		return l.send()
	case start == 0:
		return errOversize
	}
	l.chunk = l.chunk[:start] // the row may fit alone
	if err := l.send(); err != nil {
		return err
	}
	return l.addRow(cells)
}

func (l *loader) send() error {
	if err := l.workspace.Drain(); err != nil || len(l.chunk) == 0 {
		return err
	}
	if err := l.call.move(len(l.chunk)); err != nil {
		return err
	}
	l.chunk, l.sent = l.sent[:0], l.chunk
	return l.workspace.Send(backend.Request{SQL: l.sent})
}

func (l *loader) finish() error {
	if err := l.send(); err != nil {
		return err
	}
	return l.workspace.Drain()
}
