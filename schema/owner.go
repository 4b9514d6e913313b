package schema

import (
	"strings"

	"myhub/internal/backend"
)

// owners maps a real database's name, then a physical table's, to the tables that have one so named.
type owners map[string]map[string][]owner

type owner struct {
	table  *Table
	server *backend.Server
	// folded marks the entry for the lower-case spelling, which a server that folds names reports.
	folded bool
}

func (o owners) add(t *Table) {
	for _, part := range t.Parts {
		database, name := part.Node.Database, part.Name
		o.put(database, name, owner{table: t, server: part.Node.Server})
		if lowerDatabase, lowerName := strings.ToLower(database), strings.ToLower(name); lowerDatabase != database || lowerName != name {
			o.put(lowerDatabase, lowerName, owner{table: t, server: part.Node.Server, folded: true})
		}
	}
}

func (o owners) put(database, name string, entry owner) {
	if o[database] == nil {
		o[database] = map[string][]owner{}
	}
	o[database][name] = append(o[database][name], entry)
}

// Owner returns the logical table of a physical one, or nil. Two servers may use the same names
// for different tenants' tables, so prefer OwnerOn where the server is known.
func (c *Catalog) Owner(database, table []byte) *Table { return c.OwnerOn(nil, database, table) }

// OwnerOn is Owner for the tables of one server. Neither allocates.
func (c *Catalog) OwnerOn(server *backend.Server, database, table []byte) *Table {
	for _, o := range c.owners[string(database)][string(table)] {
		if (server == nil || server == o.server) && (!o.folded || c.foldsNames()) {
			return o.table
		}
	}
	return nil
}
