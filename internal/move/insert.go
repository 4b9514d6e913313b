package move

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const statementBytes = 1 << 20

func statementLimit(conn *backend.Conn) int {
	return min(statementBytes, conn.Server.Info().MaxAllowedPacket/4)
}

// endsTransaction reports whether an error may have undone more than its statement.
func endsTransaction(conn *backend.Conn, err error) bool {
	return err != nil && (conn.Closed() || wire.Code(err) == mysql.ER_LOCK_DEADLOCK || wire.Code(err) == mysql.ER_LOCK_WAIT_TIMEOUT)
}

// insert narrows a duplicate down to its row, and refuses only that one. Removed says that the rows'
// earlier versions are known to be gone.
func (w *worker) insert(part int, rows [][]wire.Cell, removed bool) error {
	conn, err := w.begin(part)
	for len(rows) > 0 && err == nil {
		count := w.buildInsert(part, rows, statementLimit(conn))
		some := rows[:count]
		if limit := conn.Server.Info().MaxAllowedPacket; len(w.sql)+1 >= limit { // the server would only hang up
			return Pausef("the row with %s takes %d bytes as an INSERT; raise max_allowed_packet on host %q, which is %d",
				describe(w.layout.to, some[0]), len(w.sql), conn.Server.Name, limit)
		}
		if err = conn.Send(backend.Request{SQL: w.sql}); err == nil {
			err = conn.Drain()
		}
		switch rows = rows[count:]; {
		case wire.Code(err) == mysql.ER_DUP_ENTRY:
			err = w.resolve(part, some, removed, err)
		case wire.RefusesRow(err):
			err = Pausef("%s refuses a row: %s", w.plan.Parts[part].Quoted, wire.AsError(err).Message)
		}
	}
	return err
}

func (w *worker) resolve(part int, rows [][]wire.Cell, removed bool, duplicate error) error {
	switch {
	case !removed:
		if err := w.remove(part, rows); err != nil {
			return err
		}
		return w.insert(part, rows, true)
	case len(rows) > 1:
		if err := w.insert(part, rows[:len(rows)/2], true); err != nil {
			return err
		}
		return w.insert(part, rows[len(rows)/2:], true)
	}
	id, err := w.layout.identify(rows[0])
	cause := w.plan.Parts[part].Quoted + " refuses the row with " + describe(w.layout.to, rows[0]) + ": " + wire.AsError(duplicate).Message
	w.refused = append(w.refused, refusal{change{w.chunk.source, id}, cause})
	return err
}

// buffer is w.sql emptied, unless a large row has blown it up.
func (w *worker) buffer() []byte {
	if cap(w.sql) > 4*statementBytes {
		return nil
	}
	return w.sql[:0]
}

func (w *worker) insertHead(part int) string {
	return "INSERT INTO " + w.plan.Parts[part].Quoted + " (" + w.layout.names + ") VALUES "
}

// buildInsert writes a statement for the first rows into w.sql, and returns how many it took.
func (w *worker) buildInsert(part int, rows [][]wire.Cell, limit int) (count int) {
	l := w.layout
	sql := append(w.buffer(), w.insertHead(part)...)
	for _, row := range rows {
		start, separator := len(sql), byte('(')
		for _, i := range l.written {
			sql, separator = l.columns[i].to.AppendValue(append(sql, separator), row[i]), ','
		}
		if sql = append(sql, "),"...); len(sql) > limit && count > 0 {
			sql = sql[:start]
			break
		}
		count++
	}
	w.sql = sql[:len(sql)-1]
	return count
}
