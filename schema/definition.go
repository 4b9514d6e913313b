package schema

import (
	"reflect"
	"slices"
	"strings"

	"myhub/rules"
)

// A Definition is the live shape of a table. It does not change.
type Definition struct {
	Columns []Column
	Indexes []Index
	// AutoIncrement and Key, the rule key, are indexes into Columns, or -1.
	AutoIncrement, Key int
	// Placement is nil unless the table is sharded.
	Placement *rules.Placement
	View      bool
}

// Column finds a column by its name in any case, or returns -1.
func (d *Definition) Column(name string) int {
	return slices.IndexFunc(d.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// GeneratesByZone reports whether a generated column may depend on the time zone of the session that
// wrote the row. A copy of the row then need not get the same value.
func (d *Definition) GeneratesByZone() bool {
	return slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Generates && c.Class() == Timestamp })
}

// placement is the signature of the way that rows are placed, or "" for a table without a rule.
func (d *Definition) placement() string {
	if d.Placement == nil {
		return ""
	}
	return d.Placement.Signature()
}

func (d *Definition) sameAs(o *Definition) bool {
	return d.View == o.View && slices.Equal(d.Columns, o.Columns) && reflect.DeepEqual(d.Indexes, o.Indexes)
}

// An Index is one key of a table.
type Index struct {
	Name            string
	Unique, Primary bool
	Parts           []IndexPart
	// Plain is set for a B-tree, as opposed to FULLTEXT, SPATIAL or a hash.
	Plain bool
}

// An IndexPart is one column of an index.
type IndexPart struct {
	// Column is an index into Definition.Columns, or -1 for an expression.
	Column int
	// Prefix is how much of the value is indexed, or 0 for all of it.
	Prefix int
}
