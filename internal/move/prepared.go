package move

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	paramsPerInsert = 1500
	// maxPrepared bounds a worker's statements, each of which takes a server about a megabyte.
	maxPrepared = 64
)

// execute stores whole batches of the rows by a prepared INSERT, which a server parses only once.
// It returns the others, and all from the first batch that the server refuses.
func (w *worker) execute(conn *backend.Conn, part int, rows [][]wire.Cell) (rest [][]wire.Cell, err error) {
	batch := paramsPerInsert / max(len(w.layout.written), 1)
	for ; batch >= loadRows && len(rows) >= batch && w.bind(rows[:batch], statementLimit(conn)); rows = rows[batch:] {
		if err = conn.Send(backend.Request{SQL: w.preparedInsert(part, batch), Params: w.params, Format: wire.Binary}); err == nil {
			err = conn.Drain()
		}
		if endsTransaction(conn, err) {
			return nil, err
		} else if err != nil {
			break
		}
	}
	return rows, nil
}

func (w *worker) preparedInsert(part, rows int) []byte {
	if w.prepared[part] != nil {
		return w.prepared[part]
	}
	if len(w.prepared) == maxPrepared {
		clear(w.prepared)
		for _, conn := range w.targets {
			conn.CloseStatements()
		}
	}
	markers := make([]string, len(w.layout.written))
	for n, i := range w.layout.written {
		markers[n] = w.layout.columns[i].to.marker()
	}
	row := "(" + strings.Join(markers, ",") + ")"
	w.prepared[part] = []byte(w.insertHead(part) + row + strings.Repeat(","+row, rows-1))
	return w.prepared[part]
}

// marker keeps MySQL from giving a parameter the column's type, where that would change some values.
func (s *side) marker() string {
	switch {
	case s.class == schema.Integer, s.class == schema.Decimal, s.isText(), s.isBytes():
		return "?"
	case s.class == schema.JSON:
		return "CONVERT(CAST(? AS BINARY) USING utf8mb4)"
	case s.travelsAsNumber():
		return "CAST(? AS UNSIGNED)"
	}
	return "CAST(? AS BINARY)"
}

// bind makes w.params of the rows. It fails if they are too large, or one of them needs SQL.
func (w *worker) bind(rows [][]wire.Cell, limit int) bool {
	l, numbers := w.layout, w.buffer()
	w.params = w.params[:0]
	for _, row := range rows {
		if !l.isPlain(row) {
			return false
		}
		for _, i := range l.written {
			to, param := &l.columns[i].to, wire.Param{Type: mysql.MYSQL_TYPE_BLOB, Value: row[i]}
			switch {
			case to.class == schema.Decimal:
				param.Type = mysql.MYSQL_TYPE_NEWDECIMAL
			case to.class == schema.Integer || to.travelsAsNumber():
				if param.Type, param.Unsigned = mysql.MYSQL_TYPE_LONGLONG, to.unsigned || to.travelsAsNumber(); row[i] != nil {
					numbers = binary.LittleEndian.AppendUint64(numbers, bitsOf(row[i]))
					param.Value = numbers[len(numbers)-8:]
				}
			}
			if w.params, limit = append(w.params, param), limit-len(param.Value); limit < 0 {
				return false
			}
		}
	}
	w.sql = numbers
	return true
}

// bitsOf reads an integer of either sign, as a server has printed it.
func bitsOf(cell wire.Cell) uint64 {
	digits, negative := strings.CutPrefix(string(cell), "-")
	n, _ := strconv.ParseUint(digits, 10, 64)
	if negative {
		return -n
	}
	return n
}
