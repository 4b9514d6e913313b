package move

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// loadRows is the fewest rows for which LOAD DATA repays its extra round trip.
	loadRows = 8
	// uploadBytes is within any max_allowed_packet in use.
	uploadBytes = 256 << 10

	mySQLLocalDisabled, mariaDBLocalDisabled = 3948, 4166
)

// loadClause follows the table's name. Text that would not be read as the value passes through a variable.
func loadClause(l *layout) string {
	var fields, assignments []string
	for _, i := range l.written {
		to, variable := &l.columns[i].to, fmt.Sprint("@c", i)
		switch {
		case to.travelsAsNumber():
			fields, assignments = append(fields, variable), append(assignments, to.quoted+"=CAST("+variable+" AS UNSIGNED)")
		case to.class == schema.JSON:
			fields, assignments = append(fields, variable), append(assignments, to.quoted+"=CONVERT("+variable+" USING utf8mb4)")
		case to.class == schema.Other:
			fields, assignments = append(fields, variable), append(assignments, to.quoted+"="+variable)
		default:
			fields = append(fields, to.quoted)
		}
	}
	clause := " CHARACTER SET binary (" + strings.Join(fields, ",") + ")"
	if assignments != nil {
		clause += " SET " + strings.Join(assignments, ",")
	}
	return clause
}

// load stores rows by LOAD DATA, which a server need not parse as SQL. That turns errors into warnings,
// so after any warning the rows are left to insert. Where it is not allowed, execute takes its place.
func (w *worker) load(part int, rows [][]wire.Cell) error {
	conn, err := w.begin(part)
	if err != nil {
		return err
	}
	if w.noLoad[conn] {
		if rows, err = w.execute(conn, part, rows); err != nil {
			return err
		}
	}
	if len(rows) < loadRows || w.noLoad[conn] || !w.buildFile(rows) {
		return w.insert(part, rows, false)
	}
	sql := "LOAD DATA LOCAL INFILE 'rows' INTO TABLE " + w.plan.Parts[part].Quoted + w.layout.loadClause
	if err = conn.Send(backend.Request{SQL: []byte("SAVEPOINT before_load")}, backend.Request{SQL: []byte(sql), Files: &upload{w.sql}}); err == nil {
		err = conn.Drain()
	}
	switch code := wire.Code(err); {
	case err == nil && conn.OK.Warnings == 0 && conn.OK.AffectedRows == uint64(len(rows)):
		return nil
	case code == mysql.ER_NOT_ALLOWED_COMMAND || code == mySQLLocalDisabled || code == mariaDBLocalDisabled:
		w.noLoad[conn] = true
		return w.load(part, rows)
	case endsTransaction(conn, err):
		return err
	}
	if err := conn.Exec("ROLLBACK TO before_load"); err != nil {
		return err
	}
	return w.insert(part, rows, false)
}

var fileEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n'}

// buildFile writes the rows into w.sql. It fails if one of them needs SQL.
func (w *worker) buildFile(rows [][]wire.Cell) bool {
	l, file := w.layout, w.buffer()
	for _, row := range rows {
		if !l.isPlain(row) {
			return false
		}
		for _, i := range l.written {
			cell, start := row[i], 0
			if cell == nil {
				file = append(file, `\N`...)
			}
			for at, c := range cell {
				if escape := fileEscapes[c]; escape != 0 {
					file, start = append(append(file, cell[start:at]...), '\\', escape), at+1
				}
			}
			file = append(append(file, cell[start:]...), '\t')
		}
		file[len(file)-1] = '\n'
	}
	w.sql = file
	return true
}

// An upload is a file in memory.
type upload struct{ rest []byte }

func (*upload) RequestFile([]byte) error { return nil }

func (u *upload) NextChunk() (piece []byte, err error) {
	if len(u.rest) == 0 {
		return nil, io.EOF
	}
	size := min(len(u.rest), uploadBytes)
	piece, u.rest = u.rest[:size], u.rest[size:]
	return piece, nil
}
