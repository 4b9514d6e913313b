// Package unique keeps a unique key that lacks the rule key unique across sub-tables.
//
// Each such key has a table of claims, which says for a value which sub-table took it last. A row's
// claim commits with the row. Deleting a row leaves its claim, so a claim proves nothing until that
// sub-table has been asked; a sweep removes the stale ones.
package unique

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync/atomic"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// Several is the holder of a value that any sub-table may have.
const Several = -1

// A Key is one unique index of a sharded table.
type Key struct {
	Name string
	// Columns are indexes into the definition's.
	Columns []int
	// Local is true if the rule key is among them, so that each sub-table's own index suffices.
	// A local key has no claims.
	Local bool
	// Node holds the claims.
	Node *backend.Node

	table      *schema.Table
	definition *schema.Definition
	transfers  []schema.Transfer
	claims     string // the name of their table
	filled     atomic.Bool
}

// A Value is a key's columns as their Transfers read them. It is nil where one is NULL, since
// such a row conflicts with none.
type Value []wire.Cell

// A Claim is a value and the part that is to hold it.
type Claim struct {
	Value Value
	Part  int
}

// keysOf lists a table's unique indexes in the order in which a server checks them. It returns
// nil if they are all local.
func keysOf(table *schema.Table, d *schema.Definition) ([]*Key, error) {
	var keys []*Key
	if table.Rule == nil || table.Config.LocalUniqueKeys || len(table.Parts) == 1 {
		return nil, nil
	}
	for _, index := range d.Indexes {
		if !index.Unique {
			continue
		}
		k := &Key{Name: index.Name, Node: table.Keeper(), table: table, definition: d}
		k.Local = d.Placement.GroupsEqualValues() && slices.Contains(index.Parts, schema.IndexPart{Column: d.Key})
		if k.describe(index) {
			keys = append(keys, k)
		} else if !k.Local {
			return nil, wire.Unsupported("writes to a table whose unique key '"+index.Name+"' lacks the rule key and is on a prefix, an expression or a generated column",
				`add the rule key to it, or set uniqueKeys="local"`)
		}
	}
	if !slices.ContainsFunc(keys, func(k *Key) bool { return !k.Local }) {
		return nil, nil
	}
	return keys, nil
}

func (k *Key) describe(index schema.Index) bool {
	identity := ownerOf(k.table)
	for _, part := range index.Parts {
		if part.Column < 0 || part.Prefix > 0 || !index.Plain || k.definition.Columns[part.Column].Generated {
			return false
		}
		column := &k.definition.Columns[part.Column]
		k.Columns, k.transfers = append(k.Columns, part.Column), append(k.transfers, column.Transfer())
		// MariaDB and MySQL print an integer's width differently.
		identity += "\x00" + strings.ToLower(column.Name) + "\x00" + typeWithoutWidth(column)
	}
	name := []rune(k.table.Name)
	k.claims = fmt.Sprintf("%sunique_%s_%08x", conf.ReservedPrefix, string(name[:min(len(name), 40)]), crc32.ChecksumIEEE([]byte(identity)))
	return true
}

// ownerOf tells a table's layouts apart, since a claim names a sub-table.
func ownerOf(table *schema.Table) string {
	if table.Generation() == "" {
		return table.String()
	}
	return table.String() + "@" + table.Generation()
}

func typeWithoutWidth(column *schema.Column) string {
	if column.Class() == schema.Integer {
		return fmt.Sprint(column.MaxInteger())
	}
	return column.TypeSQL()
}

// Filled reports whether the rows from before the key was first kept have their claims.
func (k *Key) Filled() bool { return k.filled.Load() }

// Has reports whether a column is part of the key.
func (k *Key) Has(column int) bool { return slices.Contains(k.Columns, column) }

// PartNamed is the part that a claim names, or Several.
func (k *Key) PartNamed(name wire.Cell) int {
	return slices.IndexFunc(k.table.Parts, func(p schema.Part) bool { return p.Name == string(name) })
}

// Text is a value as a duplicate's error shows it.
func (v Value) Text() string {
	texts := make([]string, len(v))
	for i, cell := range v {
		texts[i] = string(cell)
	}
	return strings.Join(texts, "-")
}

func (k *Key) quoted() string { return k.Node.Table(k.claims) }

func (k *Key) columnName(i int) string {
	return sqltext.QuoteName(k.definition.Columns[k.Columns[i]].Name)
}

func claimColumn(i int) string { return fmt.Sprint("k", i) }
