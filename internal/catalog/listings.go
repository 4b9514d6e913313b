package catalog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// A Listing is a form of SHOW that is a table of information_schema under other headings.
type Listing struct {
	table string
	// headings is a statement that gives the server's own columns, and no rows.
	headings string
	// fields has the columns that are not named like their headings.
	fields map[string]string
	// kind, if set, is the ROUTINE_TYPE of the rows.
	kind string
	// LikeColumn is the one that LIKE applies to.
	LikeColumn int
	// OfSchema is true if it lists one schema's objects, and ByTable if LIKE applies to names of tables.
	OfSchema, ByTable bool
}

// Listings has them by their keywords.
var Listings = map[string]*Listing{
	"TABLE STATUS": {table: "TABLES", headings: "SHOW TABLE STATUS FROM information_schema LIKE '-'", OfSchema: true, ByTable: true, fields: map[string]string{
		"Name": "TABLE_NAME", "Rows": rowsColumn, "Collation": "TABLE_COLLATION", "Comment": "TABLE_COMMENT",
	}},
	"TRIGGERS": {table: "TRIGGERS", headings: "SHOW TRIGGERS FROM information_schema", OfSchema: true, ByTable: true, LikeColumn: 2, fields: map[string]string{
		"Trigger": "TRIGGER_NAME", "Event": "EVENT_MANIPULATION", "Table": "EVENT_OBJECT_TABLE", "Statement": "ACTION_STATEMENT", "Timing": "ACTION_TIMING",
	}},
	"EVENTS": {table: "EVENTS", headings: "SHOW EVENTS FROM information_schema", OfSchema: true, LikeColumn: 1, fields: map[string]string{
		"Db": "EVENT_SCHEMA", "Name": "EVENT_NAME", "Type": "EVENT_TYPE",
	}},
	"PROCEDURE STATUS":    routineListing("PROCEDURE"),
	"FUNCTION STATUS":     routineListing("FUNCTION"),
	"PACKAGE STATUS":      routineListing("PACKAGE"),
	"PACKAGE BODY STATUS": routineListing("PACKAGE BODY"),
}

func routineListing(kind string) *Listing {
	return &Listing{table: "ROUTINES", headings: "SHOW " + kind + " STATUS WHERE Db = '-'", kind: kind, LikeColumn: 1, fields: map[string]string{
		"Db": "ROUTINE_SCHEMA", "Name": "ROUTINE_NAME", "Type": "ROUTINE_TYPE", "Language": "EXTERNAL_LANGUAGE", "Modified": "LAST_ALTERED", "Comment": "ROUTINE_COMMENT",
	}}
}

// Source lists the objects of a schema, or with "" those of all the user's.
func (l *Listing) Source(schema string, like *Like) Source {
	return func(r *Reader) (*backend.Result, error) {
		shape, err := r.askAny(l.headings)
		if err != nil {
			return nil, err
		}
		columns, want := slices.Clone(shape.Columns), selection{schema: schema}
		for i := range columns {
			heading := string(columns[i].Name)
			columns[i].Name = []byte(cmp.Or(l.fields[heading], strings.ToUpper(strings.ReplaceAll(heading, " ", "_"))))
		}
		if l.ByTable {
			want.table = r.onlyName(like)
		}
		result, err := r.gather(tables[l.table], columns, want)
		if err != nil {
			return nil, err
		}
		if kind := columnOf(columns, "ROUTINE_TYPE"); kind >= 0 {
			result.Rows = slices.DeleteFunc(result.Rows, func(row []wire.Cell) bool { return string(row[kind]) != l.kind })
		}
		result.Columns = shape.Columns
		return result, nil
	}
}

// Tables is the Source of SHOW TABLES.
func Tables(schema string, full bool, like *Like) Source {
	count := 1
	if full {
		count = 2
	}
	return func(r *Reader) (*backend.Result, error) {
		result, err := r.gather(tables["TABLES"], textColumns("TABLE_NAME", "TABLE_TYPE")[:count], selection{schema, r.onlyName(like)})
		if err == nil {
			result.Columns = textColumns("Tables_in_"+schema, "Table_type")[:count]
		}
		return result, err
	}
}

// Databases is the Source of SHOW DATABASES.
func Databases(r *Reader) (*backend.Result, error) {
	rows := [][]wire.Cell{{[]byte(InformationSchema)}}
	for _, s := range r.schemas("") {
		rows = append(rows, []wire.Cell{[]byte(s.Name)})
	}
	slices.SortFunc(rows, func(a, b []wire.Cell) int { return bytes.Compare(a[0], b[0]) })
	return &backend.Result{Columns: textColumns("Database"), Rows: rows}, nil
}

// OpenTables is the Source of SHOW OPEN TABLES. That lists a server's cache of tables, and the hub has none.
func OpenTables(*Reader) (*backend.Result, error) {
	return &backend.Result{Columns: append(textColumns("Database", "Table"), wire.CountColumn("In_use"), wire.CountColumn("Name_locked"))}, nil
}
