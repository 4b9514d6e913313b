package exec

import (
	"slices"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

func wrap(format string, expression sqltext.Template) sqltext.Template {
	return sqltext.Format(format, slices.Repeat([]sqltext.Template{expression}, strings.Count(format, "%s"))...)
}

// A rowReader splits rows into cells of text, whatever their format.
type rowReader struct {
	format  wire.Format
	columns []wire.Column
	cells   []wire.Cell
	text    []byte
}

func (r *rowReader) read(row []byte) (cells []wire.Cell, err error) {
	if r.cells, err = r.format.SplitRow(r.columns, row, r.cells); err != nil || r.format == wire.Text {
		return r.cells, err
	}
	r.text = append(r.text[:0], 0) // never nil, so an empty cell is not NULL
	for i, cell := range r.cells {
		if start := len(r.text); cell != nil {
			r.text = r.format.AppendAsText(r.text, &r.columns[i], cell)
			r.cells[i] = r.text[start:]
		}
	}
	return r.cells, nil
}
