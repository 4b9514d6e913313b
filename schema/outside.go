package schema

import "myhub/internal/backend"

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
