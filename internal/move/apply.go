package move

import (
	"cmp"
	"maps"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// apply makes the rows in the target what the readers see of them.
func (r *Run) apply(changes []change, readers links, renamed []Source) error {
	w := r.crew[0]
	earlier := maps.Clone(r.waiting)
	for pass := 0; pass < 2 && len(changes) > 0; pass++ { // a later row may make room for one that was refused
		slices.SortFunc(changes, func(a, b change) int {
			return cmp.Or(cmp.Compare(len(a.row), len(b.row)), cmp.Compare(a.row, b.row), cmp.Compare(a.source, b.source))
		})
		for some := range slices.Chunk(slices.Compact(changes), changesPerCommit) {
			if err := r.rewrite(some, readers, renamed); err != nil {
				return err
			}
			if err := r.ping(); err != nil {
				return err
			}
		}
		for _, c := range changes {
			delete(r.waiting, c)
		}
		changes = nil
		for _, refused := range w.refused {
			changes = append(changes, refused.change)
		}
		r.noteRefused(w)
	}
	for c, w := range r.waiting {
		if old := earlier[c]; old != nil {
			w.tries = old.tries
		}
	}
	return nil
}

func (r *Run) noteRefused(w *worker) {
	for _, refused := range w.refused {
		r.waiting[refused.change] = &wait{cause: refused.cause}
	}
	w.refused = nil
}

// rewrite deletes the rows and inserts those that still exist, in one transaction on each server.
func (r *Run) rewrite(changes []change, readers links, renamed []Source) error {
	w, l := r.crew[0], r.layout
	var old [][]wire.Cell
	bySource := map[int][][]wire.Cell{}
	for _, c := range changes {
		// What cannot be converted is not in the target. It is an error only if the source still has it.
		if cells := c.row.cells(); l.convert(cells) == nil {
			old = append(old, cells)
		}
		for source := max(c.source, 0); source == c.source || c.source == anySource && source < len(r.plan.Sources); source++ {
			bySource[source] = append(bySource[source], c.row.cells())
		}
	}
	dealt, err := w.byPart(old)
	delete(dealt, nowhere)
	for part, rows := range dealt {
		if err == nil && len(rows) > 0 {
			err = w.remove(part, rows)
		}
	}
	for source, rows := range bySource {
		from := r.plan.Sources[source]
		conn := readers[from.Server]
		if renamed != nil {
			from = renamed[source]
		}
		for some := range slices.Chunk(rows, keysPerStatement) {
			if err == nil {
				err = w.transfer(source, from, conn, matching(l.from, some)+r.cursors[source].covered(l.from))
			}
		}
	}
	if err != nil {
		return err
	}
	return w.finish("COMMIT")
}

// transfer stores the rows that pass a test, a chunk at a time.
func (w *worker) transfer(source int, from Source, conn *backend.Conn, test string) error {
	flush := func() error {
		defer w.chunk.reset(source)
		if err := w.convertChunk(from); err != nil {
			return err
		}
		return w.store()
	}
	w.chunk.reset(source)
	err := eachRow(conn, "SELECT "+w.layout.fromReads+" FROM "+from.quoted()+" WHERE "+test, func(columns []wire.Column, packet []byte) error {
		if _, err := w.chunk.add(columns, packet); err != nil || w.chunk.size() < chunkBytes {
			return err
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
