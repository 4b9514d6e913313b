package schema

import (
	"context"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	copyBatchBytes = 256 << 10
	copyTimeout    = 10 * time.Minute
)

// Stored values must arrive as they are, whatever the rules under which they were written.
var fillSettings = copySettings.With("sql_mode", "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'")

// copyGlobal gives a new node its copy of a global table. It is filled under another name, so that
// no crash and no other hub finds a copy that lacks rows.
func (j creationJob) copyGlobal(ctx context.Context) error {
	target, final := j.node(j.part).server, j.place(j.part)
	scratch := place{location: final.location, name: scratchName()}
	if err := j.write(ctx, target, func(conn *backend.Conn) error { return j.template.create(conn, scratch) }); err != nil {
		return err
	}
	run := func(statement string) error {
		return j.write(ctx, target, func(conn *backend.Conn) error {
			if err := conn.Meet(backend.Need{Settings: fillSettings}); err != nil {
				return err
			}
			return conn.Exec(statement)
		})
	}
	err := j.live.server.within(ctx, copyTimeout, func(source *backend.Conn) error { return copyRows(source, j.live, scratch, run) })
	if err == nil {
		err = run("RENAME TABLE " + scratch.quoted() + " TO " + final.quoted())
	}
	if err != nil {
		_ = run("DROP TABLE " + scratch.quoted()) // if this fails too, its name hides it
	}
	if wire.Code(err) == mysql.ER_TABLE_EXISTS_ERROR { // another hub was quicker
		return nil
	}
	return err
}

func copyRows(source *backend.Conn, from *reading, to place, insert func(string) error) error {
	var names, values, introducers []string
	for _, c := range from.definition.Columns {
		if !c.Generated {
			value, introducer := c.exactValue()
			names, values, introducers = append(names, sqltext.QuoteName(c.Name)), append(values, value), append(introducers, introducer)
		}
	}
	if err := source.Post("SELECT " + strings.Join(values, ",") + " FROM " + from.quoted); err != nil {
		return err
	}
	columns, err := source.Next()
	head := "INSERT INTO " + to.quoted() + " (" + strings.Join(names, ",") + ") VALUES "
	var batch []byte
	for more := true; more && err == nil; {
		var row []byte
		var cells []wire.Cell
		row, err = source.Row()
		if more = row != nil; more {
			cells, err = wire.Text.SplitRow(columns, row, nil)
			batch = append(appendRow(batch, cells, introducers), ',')
		}
		if err == nil && len(batch) > 0 && (!more || len(batch) > copyBatchBytes) {
			err, batch = insert(head+string(batch[:len(batch)-1])), batch[:0]
		}
	}
	return err
}

// exactValue selects a column so that its text, after the introducer, stores the same value again.
func (c *Column) exactValue() (sql, introducer string) {
	name := sqltext.QuoteName(c.Name)
	switch class := c.Class(); {
	case class == Float: // as text it would lose digits
		return name + "+0e0", ""
	case c.Collation != "", class == Bytes, class == LongBytes, class == Bit, class == Geometry, c.typeName() == "vector":
		return "CAST(" + name + " AS BINARY)", "_binary"
	default:
		return name, ""
	}
}

func appendRow(b []byte, cells []wire.Cell, introducers []string) []byte {
	separator := byte('(')
	for i, cell := range cells {
		if b, separator = append(b, separator), ','; cell == nil {
			b = append(b, "NULL"...)
		} else {
			b = sqltext.AppendEscaped(append(b, introducers[i]...), cell)
		}
	}
	return append(b, ')')
}
