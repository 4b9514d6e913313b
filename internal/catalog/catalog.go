// Package catalog answers SHOW and information_schema with logical names, for one user at a time.
//
// The hub reads the servers' own catalogs, keeps the rows that the user may see, renames and sums
// them, and hands them back to a server as a derived table. So any query over them has the server's
// own semantics, and no query can reach a row that was not handed over.
package catalog

import (
	"bytes"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/wire"
)

// InformationSchema is the one system schema that every user has.
const InformationSchema = "information_schema"

// IsInformationSchema compares as the servers do, which is without case for this name.
func IsInformationSchema(name string) bool { return strings.EqualFold(name, InformationSchema) }

// A Source produces rows, as UTF-8 text. It belongs to a plan, so it learns the user only from the reader.
type Source func(r *Reader) (*backend.Result, error)

// A Reader is one execution's view of the catalog.
type Reader struct {
	*exec.Call
	// describing is true while a statement is being prepared, when only its columns matter.
	describing bool
	// uncached has MySQL read figures afresh, which it otherwise keeps for a day.
	uncached bool
}

// A Query is a statement with an exec.DerivedSlot for each of the sources.
type Query struct {
	Sources []Source
	exec.Statement
}

// Run implements exec.Operator.
func (q *Query) Run(c *exec.Call, out exec.Sink) error {
	return q.withRows(&Reader{Call: c}, func() error { return q.Statement.Run(c, out) })
}

// Describe implements exec.Statement.
func (q *Query) Describe(c *exec.Call) (columns []wire.Column, err error) {
	err = q.withRows(&Reader{Call: c, describing: true}, func() error {
		columns, err = q.Statement.Describe(c)
		return err
	})
	return columns, err
}

func (q *Query) withRows(r *Reader, work func() error) error {
	tables := make([]*backend.Result, len(q.Sources))
	for i, source := range q.Sources {
		var err error
		if tables[i], err = source(r); err != nil {
			return err
		}
	}
	return r.withDerived(tables, work)
}

func (r *Reader) withDerived(tables []*backend.Result, work func() error) error {
	defer func() { r.Derived = nil }()
	const slack = 4 << 10 // for what planning adds to the client's text
	size := len(r.Statement.Text) + slack
	for _, table := range tables {
		sql := derivedTable(table, r.Dialect)
		r.Derived, size = append(r.Derived, sql), size+len(sql)
	}
	if size > r.Cluster.Info().MaxAllowedPacket {
		return wire.Unsupported("a query over more catalog rows than max_allowed_packet holds", "name one TABLE_SCHEMA, or select fewer columns")
	}
	defer r.dropOwnWarnings()
	return work()
}

// dropOwnWarnings removes what MySQL says about utf8mb3, which its own catalog is in.
func (r *Reader) dropOwnWarnings() {
	const deprecatedSyntax, deprecatedCollation = 1287, 3778
	if bytes.Contains(bytes.ToLower(r.Statement.Text), []byte(catalogCharset)) {
		return
	}
	before := len(r.Warnings)
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w wire.Warning) bool {
		return (w.Code == deprecatedSyntax || w.Code == deprecatedCollation) && strings.Contains(w.Message, catalogCharset)
	})
	if len(r.Warnings) < before {
		r.OK.Warnings = uint16(len(r.Warnings))
	}
}

// columnOf finds a column by its name in any case, or returns -1.
func columnOf(columns []wire.Column, name string) int {
	return slices.IndexFunc(columns, func(c wire.Column) bool { return strings.EqualFold(string(c.Name), name) })
}

// record makes a row from values by upper-case column name. Other columns are NULL.
func record(columns []wire.Column, values map[string]string) []wire.Cell {
	row := make([]wire.Cell, len(columns))
	for i := range columns {
		if value, found := values[strings.ToUpper(string(columns[i].Name))]; found {
			row[i] = []byte(value)
		}
	}
	return row
}

func textColumns(names ...string) []wire.Column {
	columns := make([]wire.Column, len(names))
	for i, name := range names {
		columns[i] = wire.TextColumn(name)
	}
	return columns
}
