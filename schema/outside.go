package schema

import (
	"context"
	"slices"
	"strings"

	"myhub/internal/backend"
)

// ReadOutside reads the columns and indexes of any table, and its CREATE statement without the
// AUTO_INCREMENT counter. It needs only the right to select from it.
func ReadOutside(conn *backend.Conn, quotedTable string) (d *Definition, text string, err error) {
	created, err := creationFrom(conn.Query(showCreate(quotedTable)))
	if err != nil {
		return nil, "", err
	}
	d = &Definition{View: created.view, Key: -1, AutoIncrement: -1}
	d.Columns, err = readColumns(conn, quotedTable, func() (creation, error) { return created, nil })
	if err == nil && !d.View {
		err = d.readIndexes(conn, quotedTable)
	}
	return d, counterOption.ReplaceAllString(created.text, "$1"), err
}

// wideCharsets have characters that a definition prints as question marks.
var wideCharsets = []string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"}

// MendMembers recovers the members of ENUM and SET columns that ReadOutside got misprinted. If there
// may be any, it needs the right to create temporary tables.
func (d *Definition) MendMembers(ctx context.Context, server *backend.Server, quotedTable string) error {
	for i, c := range d.Columns {
		doubtful := c.isBinary() || strings.Contains(c.Type, "?") && slices.Contains(wideCharsets, c.Charset())
		if !doubtful || c.Class() != Enum && c.Class() != Set {
			continue
		}
		conn, err := server.Dedicated(ctx)
		if err != nil {
			return err
		}
		err = mendMisprints(conn, quotedTable, d.Columns[i:i+1])
		if conn.Close(); err != nil {
			return err
		}
	}
	return nil
}
