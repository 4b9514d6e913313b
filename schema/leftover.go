package schema

import (
	"cmp"
	"context"
	"slices"
)

// A Leftover is a physical table that no hub with this configuration uses. It stays, hidden, until the operator drops it.
type Leftover struct {
	// Table is the logical table, with its schema, whose rows it held.
	Table string
	// Host is the server's name in the file, and Quoted is `database`.`name`.
	Host, Quoted string
	Reason       string
}

// Leftovers asks the servers that answer, and sorts them by table.
func (c *Catalog) Leftovers(ctx context.Context) (all []Leftover) {
	p := c.newPass(nil)
	for _, s := range p.sites {
		s.err = s.silence()
	}
	p.survey(ctx)
	seen := map[place]bool{}
	add := func(owner logicalName, at place, reason string) {
		if s := p.siteAt(at.location); s != nil && s.holds(at.name) && !seen[at] {
			seen[at] = true
			all = append(all, Leftover{Table: owner.schema + "." + owner.table, Host: s.Server.Name, Quoted: at.quoted(), Reason: reason})
		}
	}
	for _, t := range c.tables {
		for i := range t.Parts {
			seen[t.place(i)] = true
		}
		for _, at := range (&plan{pass: p, Table: t}).expired() {
			add(t.logicalName(), at, "expired")
		}
	}
	for at, r := range p.ledger {
		if r.retired {
			add(r.owner, at, "retired")
		} else if c.table(r.owner) == nil {
			add(r.owner, at, "its table is not in the file")
		}
	}
	slices.SortFunc(all, func(a, b Leftover) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Quoted, b.Quoted))
	})
	return all
}
