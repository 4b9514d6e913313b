package hubtest

import (
	"fmt"
	"strings"
	"testing"
)

// A fixtureTable is one table of the shared hub, with its rows.
type fixtureTable struct {
	schema, name string
	key, rule    string // empty for an unsharded or global table
	keyType      string
	global       bool
	columns      string
	rows         []string

	loaded *Result
}

func (f *fixtureTable) qualified() string { return f.schema + "." + f.name }

func (f *fixtureTable) insert() string {
	return fmt.Sprintf("INSERT INTO %s VALUES (%s)", f.qualified(), strings.Join(f.rows, "), ("))
}

func (f *fixtureTable) element() string {
	switch {
	case f.global:
		return GlobalTable(f.name, f.columns)
	case f.rule == "":
		return ""
	}
	return Table(f.name, f.key, f.rule, f.columns, fmt.Sprintf("keyType=%q", f.keyType))
}

func (h *Hub) adminPair(t testing.TB) *Pair {
	t.Helper()
	return &Pair{Hub: h.ConnectAs(t, "root", h.Schema), Reference: Direct(t, h.Reference, h.Schema)}
}

func (h *Hub) load(t testing.TB, tables []fixtureTable) {
	t.Helper()
	pair := h.adminPair(t)
	defer pair.Close()
	h.tables = tables
	for i := range h.tables {
		table := &h.tables[i]
		create := []string{"USE " + table.schema, createTable(table.name, table.columns)}
		pair.Reference.Must(create...)
		if table.element() == "" {
			pair.Hub.Must(create...)
		}
		pair.Must(table.insert())
		table.loaded = pair.Reference.Must("SELECT * FROM " + table.qualified())
	}
	h.restore(pair, "after loading")
}

// Restore fails the test if a table of the fixture differs from the reference's, and refills those
// that have changed. It writes through the hub, which keeps its own tables in step. Sessions with
// open transactions must be closed first.
func (h *Hub) Restore(t testing.TB) {
	t.Helper()
	pair := h.adminPair(t)
	defer pair.Close()
	h.restore(pair, "at the end")
}

func (h *Hub) restore(pair *Pair, when string) {
	pair.Hub.t.Helper()
	for _, table := range h.tables {
		query := "SELECT * FROM " + table.qualified()
		got, want := pair.Hub.Query(query), pair.Reference.Query(query)
		pair.check(when+": "+query, got, want, Strictness{})
		if got.Diff(table.loaded, Strictness{}) != "" || want.Diff(table.loaded, Strictness{}) != "" {
			pair.Must("DELETE FROM "+table.qualified(), table.insert())
		}
	}
}
