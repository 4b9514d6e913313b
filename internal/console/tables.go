package console

import (
	"time"

	"myhub/schema"
)

// profileBars is the most bars in the small picture of a table.
const profileBars = 48

// Tables are a tenant's sharded and global tables. Their sizes are the servers' estimates.
type Tables struct {
	Tenant string
	// Measured is zero until the sizes have been read.
	Measured time.Time `json:",omitzero"`
	// Problems name the servers that gave none.
	Problems []string
	Tables   []Table
	// SubTables are those of the one table that is Shown.
	Shown     string
	SubTables []SubTable
}

// A Table sums its sub-tables.
type Table struct {
	Name string
	// Kind is hash, range, date or global.
	Kind, Rule, Key string
	SubTables       int
	// Rows of a global table are those of its largest copy.
	Rows, Bytes int64
	// Skew is the rows of the largest sub-table over the mean, or 0 without rows.
	Skew float64
	// Profile has the most rows in each run of neighboring sub-tables.
	Profile []int64
}

// A SubTable is one physical table.
type SubTable struct {
	Name, Node, Server, Keys string
	// Known is false if its server did not list it.
	Known       bool
	Rows, Bytes int64
}

// describeTables shows the sub-tables of the named table, or else of the first.
func describeTables(tenant *schema.Schema, measured *survey, shown string) Tables {
	if measured == nil {
		measured = &survey{}
	}
	all := Tables{Tenant: tenant.Name, Measured: measured.at, Problems: measured.problems}
	for _, table := range tenant.Tables {
		if table.Dropped() {
			continue
		}
		if all.Tables = append(all.Tables, summarize(table, measured)); all.Shown == "" || table.Name == shown {
			all.Shown, all.SubTables = table.Name, subTablesOf(table, measured)
		}
	}
	return all
}

func summarize(table *schema.Table, measured *survey) Table {
	parts := len(table.Parts)
	t := Table{Name: table.Name, Kind: "global", SubTables: parts, Profile: make([]int64, min(parts, profileBars))}
	var largest, known int64
	for i, part := range table.Parts {
		if size, found := measured.sizes[nameOf(part.Node, part.Name)]; found {
			bar := &t.Profile[i*len(t.Profile)/parts]
			t.Rows, t.Bytes, *bar = t.Rows+size.rows, t.Bytes+size.bytes, max(*bar, size.rows)
			largest, known = max(largest, size.rows), known+1
		}
	}
	if table.Rule == nil {
		t.Rows = largest
		return t
	}
	if t.Kind, t.Rule, t.Key = table.Rule.Type.String(), table.Rule.Name, table.Config.RuleKey; t.Rows > 0 {
		t.Skew = float64(largest) * float64(known) / float64(t.Rows)
	}
	return t
}

func subTablesOf(table *schema.Table, measured *survey) []SubTable {
	list := make([]SubTable, len(table.Parts))
	for i, part := range table.Parts {
		size, known := measured.sizes[nameOf(part.Node, part.Name)]
		list[i] = SubTable{Name: part.Name, Node: part.Node.Name, Server: part.Node.Server.Name, Keys: "all rows", Known: known, Rows: size.rows, Bytes: size.bytes}
		if table.Rule != nil {
			list[i].Keys = table.Rule.PartSpan(i)
		}
	}
	return list
}
