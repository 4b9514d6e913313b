package exec

import (
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A transfer is how values of one type leave a server and enter another unchanged, whatever the
// client's character set and time zone.
type transfer struct {
	// read wraps the expression that is selected.
	read string
	// before and after surround the value in an INSERT under loadSettings.
	before, after string
	quoted        bool
}

func transferOf(column *schema.Column) transfer {
	switch column.Class() {
	case schema.Integer, schema.Decimal:
		return transfer{read: "%s"}
	case schema.Float, schema.Double: // a FLOAT's own text has only six digits
		return transfer{read: "(%s)+0e0", quoted: true}
	case schema.Bit, schema.Year, schema.Enum, schema.Set:
		return transfer{read: "CAST(%s AS UNSIGNED)"}
	case schema.Date, schema.DateTime, schema.Time:
		return transfer{read: "%s", quoted: true}
	case schema.Timestamp: // local time is ambiguous when the clocks go back
		return transfer{read: "IFNULL(UNIX_TIMESTAMP(%s),(%s)*0)", before: "IFNULL(FROM_UNIXTIME(NULLIF(", after: ",0)),'0000-00-00')"}
	case schema.JSON:
		return transfer{read: "CAST(%s AS BINARY)", before: "_utf8mb4", quoted: true}
	}
	return transfer{read: "CAST(%s AS BINARY)", before: "_binary", quoted: true}
}

func wrap(format string, expression sqltext.Template) sqltext.Template {
	return sqltext.Format(format, []sqltext.Template{expression, expression}[:strings.Count(format, "%s")]...)
}

// appendLiteral writes a value that was selected through t.read, given as text.
func (t *transfer) appendLiteral(b []byte, text wire.Cell) []byte {
	switch {
	case text == nil:
		return append(b, "NULL"...)
	case t.quoted:
		return sqltext.AppendEscaped(append(b, t.before...), text)
	}
	return append(append(append(b, t.before...), text...), t.after...)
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
