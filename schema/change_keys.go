package schema

import (
	"fmt"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// newUniqueKeys lists the keys that the stored rows have not had to obey. With recomputed, generated
// columns may get other values.
func newUniqueKeys(before, after *Definition, recomputed bool) (fresh []Index) {
	for _, index := range after.Indexes {
		samePart := func(old, now IndexPart) bool {
			if old.Column < 0 || now.Column < 0 {
				return old == now && !recomputed
			}
			a, b := &before.Columns[old.Column], &after.Columns[now.Column]
			return old.Prefix == now.Prefix && a.Name == b.Name && a.Collation == b.Collation && keepsValues(a, b) && (!recomputed || !b.Generated)
		}
		held := func(old Index) bool { return old.Unique && slices.EqualFunc(old.Parts, index.Parts, samePart) }
		if index.Unique && !slices.ContainsFunc(before.Indexes, held) {
			fresh = append(fresh, index)
		}
	}
	return fresh
}

// spansParts reports whether two sub-tables could hold the same value of a key that must hold across them.
func (t *Table) spansParts(d *Definition, index Index) bool {
	if t.Rule == nil || t.Config.LocalUniqueKeys {
		return false
	}
	return !d.Placement.GroupsEqualValues() || !slices.Contains(index.Parts, IndexPart{Column: d.Key})
}

// A keyTable is a temporary table that takes one key's values from all parts, so that a server finds any duplicate.
type keyTable struct {
	place
	columns []Column
}

func (c *changer) makeKeyTables(d *Definition, indexes []Index) (tables []keyTable, err error) {
	for i, index := range indexes {
		table := keyTable{place: place{location: c.node(0).location, name: fmt.Sprint(trialPrefix, "keys", i)}}
		var columns, parts []string
		for _, part := range index.Parts {
			if part.Column < 0 {
				return nil, wire.Unsupported("a unique key on an expression, without the rule key", "put the key on a generated column")
			}
			column := d.Columns[part.Column]
			column.Generated = false // its values are wanted
			name, definition := sqltext.QuoteName(column.Name), column.Type
			if column.Collation != "" {
				definition += " COLLATE " + column.Collation
			}
			table.columns, columns = append(table.columns, column), append(columns, name+" "+definition+" NULL")
			if part.Prefix > 0 {
				name += fmt.Sprintf("(%d)", part.Prefix)
			}
			parts = append(parts, name)
		}
		key := "UNIQUE KEY " + sqltext.QuoteName(index.Name)
		if index.Primary {
			key = "PRIMARY KEY"
			for i := range columns {
				columns[i] = strings.TrimSuffix(columns[i], " NULL")
			}
		}
		if err := send(c.spare, fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s, %s (%s)) ENGINE=InnoDB",
			table.quoted(), strings.Join(columns, ","), key, strings.Join(parts, ","))); err != nil {
			return nil, err
		}
		tables, c.trials = append(tables, table), append(c.trials, table.name)
	}
	return tables, nil
}

func (c *changer) gatherKeys(part Part, tables []keyTable) error {
	for _, table := range tables {
		err := c.on(part.Node, fillSettings, func(source *backend.Conn) error {
			return copyRows(source, table.columns, part.Quoted, table.place, func(insert string) error { return send(c.spare, insert) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}
