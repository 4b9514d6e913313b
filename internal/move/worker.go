package move

import (
	"context"
	"maps"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// chunkBytes is how much a worker holds before it writes.
	chunkBytes = 1 << 20
	// keysPerStatement keeps a test within what a server's range optimizer will take.
	keysPerStatement = 500
)

// A worker reads rows and writes them, on connections of its own. It never opens its writing ones again.
type worker struct {
	ctx              context.Context
	plan             *Plan
	layout           *layout
	sources, targets links
	// asker is opened for keys that only a server can place.
	asker      *backend.Conn
	inspectors links
	// open are the targets that are in a transaction.
	open links
	// noLoad are the targets that refuse LOAD DATA LOCAL.
	noLoad map[*backend.Conn]bool
	// prepared has the statements of execute, by part.
	prepared map[int][]byte

	chunk  chunk
	sql    []byte
	params []wire.Param
	// refused are the rows that were duplicates, since the last commit.
	refused []refusal
}

type refusal struct {
	change
	cause string
}

// A chunk is rows in memory. They point into its buffers, which are reused.
type chunk struct {
	source int
	rows   [][]wire.Cell
	data   []byte
	cells  []wire.Cell
}

func (c *chunk) reset(source int) {
	if cap(c.data) > 4*chunkBytes {
		*c = chunk{}
	}
	c.source, c.rows, c.data, c.cells = source, c.rows[:0], c.data[:0], c.cells[:0]
}

// size counts the cells' headers too, since they outweigh small values.
func (c *chunk) size() int { return len(c.data) + 8*len(c.cells) }

func (c *chunk) add(columns []wire.Column, packet []byte) (row []wire.Cell, err error) {
	c.data = append(c.data, packet...)
	c.cells = slices.Grow(c.cells, len(columns))
	used := len(c.cells)
	row, err = wire.Text.SplitRow(columns, c.data[len(c.data)-len(packet):], c.cells[used:used])
	c.cells, c.rows = c.cells[:used+len(row)], append(c.rows, row)
	return row, err
}

func (w *worker) close() {
	w.sources.close()
	w.targets.close()
	w.inspectors.close()
	if w.asker != nil {
		w.asker.Close()
	}
}

// eachRow passes a query's rows to visit, undecoded.
func eachRow(conn *backend.Conn, sql string, visit func([]wire.Column, []byte) error) error {
	if err := conn.Post(sql); err != nil {
		return err
	}
	return schema.EachRow(conn, visit)
}

// begin gives the connection for a part, within a transaction.
func (w *worker) begin(part int) (*backend.Conn, error) {
	server := w.plan.Parts[part].Node.Server
	if conn := w.open[server]; conn != nil {
		return conn, nil
	}
	w.open[server] = w.targets[server]
	return w.open[server], w.open[server].Exec("BEGIN")
}

func (w *worker) finish(statement string) error {
	defer clear(w.open)
	return w.open.exec(statement)
}

// remove deletes the rows that start with the given cells, which are in the target's form.
func (w *worker) remove(part int, rows [][]wire.Cell) error {
	conn, err := w.begin(part)
	for some := range slices.Chunk(rows, keysPerStatement) {
		if err == nil {
			err = conn.Exec("DELETE FROM " + w.plan.Parts[part].Quoted + " WHERE " + matching(w.layout.to, some))
		}
	}
	return err
}

// convertChunk readies the rows that were read for store.
func (w *worker) convertChunk(from Source) error {
	if err := w.readyDocuments(from); err != nil || len(w.layout.converted) == 0 {
		return err
	}
	for _, row := range w.chunk.rows {
		if err := w.layout.convert(row); err != nil {
			return err
		}
	}
	return nil
}

// store writes the chunk over whatever the target has of its rows.
func (w *worker) store() error {
	if len(w.chunk.rows) == 0 {
		return nil
	}
	dealt, err := w.byPart(w.chunk.rows)
	if err != nil {
		return err
	} else if lost := dealt[nowhere]; lost != nil {
		return w.errNoPart(lost[0])
	}
	for _, part := range slices.Sorted(maps.Keys(dealt)) {
		if err := w.load(part, dealt[part]); err != nil {
			return err
		}
	}
	return nil
}
