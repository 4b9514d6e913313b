package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A gathering collects one catalog table's rows.
type gathering struct {
	*Reader
	table   *Table
	columns []wire.Column
	// query selects the name of the table or routine that a row belongs to, and then the columns.
	query string
}

// An ownedRow is a row with the logical name of what it belongs to.
type ownedRow struct {
	owner string
	cells []wire.Cell
}

// A site is what one node database holds of a schema.
type site struct {
	node *backend.Node
	// parts maps the physical tables to read to their logical tables.
	parts map[string]*schema.Table
	// unsharded is true if the schema's other objects are here, and wanted.
	unsharded bool
}

// gather reads the rows of the user's schemas, in order of schema and table.
func (r *Reader) gather(table *Table, columns []wire.Column, want selection) (*backend.Result, error) {
	fields := []string{cmp.Or(table.TableColumn, table.nameColumn, "''")}
	for i := range columns {
		fields = append(fields, sqltext.QuoteName(string(columns[i].Name)))
	}
	g := &gathering{r, table, columns, "SELECT " + strings.Join(fields, ",") + " FROM " + table.from(r.Dialect.MariaDB) + " WHERE " + table.SchemaColumns[0] + " = "}
	result := &backend.Result{Columns: columns}
	if want.schema == "" || IsInformationSchema(want.schema) {
		var err error
		if result.Rows, err = g.ownRows(want.table); err != nil {
			return nil, err
		}
	}
	for _, s := range r.schemas(want.schema) {
		rows, err := g.schemaRows(s, want.table)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(rows, func(a, b ownedRow) int { return strings.Compare(a.owner, b.owner) })
		for _, row := range rows {
			result.Rows = append(result.Rows, row.cells)
		}
	}
	return result, nil
}

// ownRows are those about information_schema itself.
func (g *gathering) ownRows(table string) (rows [][]wire.Cell, err error) {
	sql, names := g.query+sqltext.QuoteString(InformationSchema), servedNames()
	if table != "" {
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(name, table) })
	}
	switch name := g.table.Name; {
	case name == "SCHEMATA":
	case (name == "TABLES" || name == "COLUMNS") && len(names) > 0:
		sql += g.among(names)
	default:
		return nil, nil
	}
	result, err := g.askAny(sql)
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		rows = append(rows, row[1:])
	}
	return rows, nil
}

func (g *gathering) schemaRows(s *schema.Schema, table string) (rows []ownedRow, err error) {
	sums := newSums(g.table, g.columns)
	for _, site := range g.sites(s, table, sums != nil) {
		if err := g.Catalog.Ready(g.Borrower.Context(), site.node); err != nil {
			return nil, err
		}
		result, err := g.ask(site.node.Server, g.query+sqltext.QuoteString(site.node.Database)+g.narrowing(s, site, table))
		if err != nil {
			return nil, err
		}
		for _, cells := range result.Rows {
			physical := string(cells[0])
			names := renamer{Reader: g.Reader, schema: s, node: site.node, physical: physical, table: site.parts[physical]}
			if names.table == nil && (!site.unsharded || !g.visible(s, physical)) {
				continue
			}
			row := ownedRow{names.owner(), cells[1:]}
			if names.row(g.table, g.columns, row.cells); names.table == nil || !sums.absorb(row.cells) {
				rows = append(rows, row)
			}
		}
	}
	return append(rows, g.viewRows(s, table)...), nil
}

// visible reports whether an object in the schema's own database is the tenant's.
func (g *gathering) visible(s *schema.Schema, name string) bool {
	if g.table.TableColumn == "" {
		return !strings.HasPrefix(strings.ToLower(name), conf.ReservedPrefix)
	}
	return s.Table(name) == nil && s.View(name) == nil && !g.Catalog.Hidden(s.Home, name)
}

// sites lists what to read: one sub-table of each table, which are all alike, unless figures are summed.
func (g *gathering) sites(s *schema.Schema, table string, everyPart bool) (sites []*site) {
	at := func(node *backend.Node) *site {
		i := slices.IndexFunc(sites, func(s *site) bool { return s.node == node })
		if i < 0 {
			i, sites = len(sites), append(sites, &site{node: node, parts: map[string]*schema.Table{}})
		}
		return sites[i]
	}
	logical := s.Tables
	if table != "" {
		logical = slices.DeleteFunc([]*schema.Table{s.Table(table)}, func(t *schema.Table) bool { return t == nil })
	}
	if s.Home != nil && (table == "" || len(logical) == 0) {
		at(s.Home).unsharded = true
	} else if g.table.TableColumn == "" && g.table.nameColumn == "" && len(s.Nodes) > 0 {
		at(s.Nodes[0]).unsharded = true // its settings stand for the schema's
	}
	if g.table.TableColumn == "" {
		return sites
	}
	for _, t := range logical {
		for _, part := range presentParts(t, everyPart && t.Rule != nil) {
			at(part.Node).parts[part.Name] = t
		}
	}
	return sites
}

// presentParts lists a table's parts that exist, or just one, beside the schema's own database if possible.
func presentParts(t *schema.Table, all bool) (parts []schema.Part) {
	for i, part := range t.Parts {
		if t.Missing(i) != nil || t.Dropped() {
			continue
		}
		if !all && part.Node == t.Schema.Home {
			return []schema.Part{part}
		}
		if all || parts == nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// narrowing only spares the server work. What the user sees is decided from the rows.
func (g *gathering) narrowing(s *schema.Schema, site *site, table string) string {
	switch {
	case g.table.TableColumn == "":
		return ""
	case !site.unsharded:
		return g.among(slices.Sorted(maps.Keys(site.parts)))
	case table != "":
		return g.among([]string{table})
	}
	var unwanted []string
	for _, t := range s.Tables {
		for _, part := range t.Parts {
			if part.Node == site.node && site.parts[part.Name] == nil {
				unwanted = append(unwanted, part.Name)
			}
		}
	}
	if unwanted == nil {
		return ""
	}
	return " AND " + g.table.TableColumn + " NOT IN " + quotedList(unwanted)
}

// among uses = where it can, which lets MariaDB open one table without listing the folder.
func (g *gathering) among(names []string) string {
	if len(names) == 1 {
		return " AND " + g.table.TableColumn + " = " + sqltext.QuoteString(names[0])
	}
	return " AND " + g.table.TableColumn + " IN " + quotedList(names)
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqltext.QuoteString(name)
	}
	return "(" + strings.Join(quoted, ",") + ")"
}
