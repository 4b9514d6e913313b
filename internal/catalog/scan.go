package catalog

import (
	"slices"
	"strings"
	"sync/atomic"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A Scan is one reference to a table of the catalog.
type Scan struct {
	Table *Table
	// Database is where the server has the table.
	Database string
	// Mentioned has the upper-case names in the statement, so other columns can be left out. Nil keeps all.
	Mentioned map[string]bool
	// Schema and TableName, if set, are what the statement requires those columns to equal.
	Schema, TableName *Name

	columns atomic.Pointer[[]wire.Column]
}

// A Name is a literal, a parameter or DATABASE().
type Name struct {
	Operand   exec.Operand
	IsDefault bool
}

// A selection narrows what is read. An empty name stands for all.
type selection struct{ schema, table string }

// Rows is a Source.
func (s *Scan) Rows(r *Reader) (*backend.Result, error) {
	columns, err := s.shape(r)
	switch {
	case err != nil:
		return nil, err
	case r.describing:
	case s.Table.rows != nil:
		return s.Table.rows(r, columns)
	case s.Table.SchemaColumns != nil:
		return r.gather(s.Table, columns, selection{r.value(s.Schema), r.value(s.TableName)})
	}
	return &backend.Result{Columns: columns}, nil
}

// shape asks a server for the columns, since they differ from one version to the next.
func (s *Scan) shape(r *Reader) ([]wire.Column, error) {
	if known := s.columns.Load(); known != nil {
		return *known, nil
	}
	name := s.Table.Name
	if !IsInformationSchema(s.Database) {
		name = strings.ToLower(name)
	}
	result, err := r.askAny("SELECT * FROM " + s.Database + "." + name + " LIMIT 0")
	if err != nil {
		return nil, err
	}
	columns := slices.DeleteFunc(slices.Clone(result.Columns), func(c wire.Column) bool {
		name := strings.ToUpper(string(c.Name))
		return s.Mentioned != nil && s.Table.SchemaColumns != nil && !s.Mentioned[name] && !s.Table.needs(name, s.Mentioned)
	})
	s.columns.Store(&columns)
	return columns, nil
}

// needs reports whether the hub itself reads a column, to make those that are mentioned.
func (t *Table) needs(column string, mentioned map[string]bool) bool {
	return column == t.SchemaColumns[0] || slices.Contains(t.identity, column) ||
		mentioned[averageColumn] && (column == rowsColumn || column == bytesColumn)
}

// value is "" for what the hub cannot compare as a server would.
func (r *Reader) value(name *Name) string {
	if name == nil {
		return ""
	} else if name.IsDefault {
		return r.Database
	}
	v := r.Value(name.Operand)
	if v.Kind != sqltext.String || !r.readable(v.Text) {
		return ""
	}
	return strings.TrimRight(string(v.Text), " ")
}

func (r *Reader) readable(text []byte) bool {
	return r.Dialect.Charset == sqltext.UTF8 || isASCII(text)
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b > '\x7f' })
}

// schemas lists those that the user may see, or the one of them that is named.
func (r *Reader) schemas(name string) []*schema.Schema {
	all := r.Catalog.Schemas
	if name != "" {
		all = []*schema.Schema{r.Catalog.Schema(name)}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s *schema.Schema) bool { return s == nil || !r.Viewer.MayUse(s.Name) })
}

// ask runs the hub's own queries outside the client's transaction, which they must not start or widen.
func (r *Reader) ask(server *backend.Server, sql string) (*backend.Result, error) {
	settings := backend.OwnSettings.With("time_zone", r.Settings.Get("time_zone"))
	const expiry = "information_schema_stats_expiry"
	if settings = settings.With(expiry, r.Settings.Get(expiry)); r.uncached && !r.Dialect.MariaDB {
		settings = settings.With(expiry, "0")
	}
	conn, err := r.Borrower.BorrowSpare(server, backend.Need{Settings: settings})
	if err != nil {
		return nil, err
	}
	defer r.Borrower.Return(conn)
	if err := conn.Send(backend.Request{SQL: []byte(sql), Format: wire.Text}); err != nil {
		return nil, err
	}
	return conn.Result(wire.Text)
}

// askAny is ask for what every server knows.
func (r *Reader) askAny(sql string) (*backend.Result, error) {
	node := r.AnyNode(r.Database)
	if node == nil {
		return nil, wire.ErrNoServer
	}
	return r.ask(node.Server, sql)
}
