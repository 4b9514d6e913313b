// Package schema knows the logical schemas and tables of one configuration, and the physical tables
// behind them: it creates those, remembers their layout, and reads their live definitions.
package schema

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
)

// A Catalog is the logical schemas of one configuration.
type Catalog struct {
	// Schemas are sorted by name.
	Schemas []*Schema

	cluster *backend.Cluster
	log     *slog.Logger
	byName  names[*Schema]
	tables  []*Table
	servers []*server // by Server.Order
	nodes   map[*backend.Node]*node
	owners  owners
	version atomic.Uint64

	// provisioning is held for a whole pass, and guards ledger.
	provisioning sync.RWMutex
	ledger       ledger
}

// NewCatalog touches no server. Call Provision before anything is served.
func NewCatalog(cfg *conf.Config, compiled map[string]*rules.Rule, cluster *backend.Cluster, log *slog.Logger) *Catalog {
	c := &Catalog{cluster: cluster, log: log, nodes: map[*backend.Node]*node{}, owners: owners{}, ledger: ledger{}}
	for i, host := range cfg.Hosts {
		c.servers = append(c.servers, &server{Server: cluster.Servers[i], address: host.Address, patience: host.DownAfter})
	}
	byName := map[string]*node{}
	for i, config := range cfg.Nodes {
		n := newNode(cluster.Nodes[i], config.Pos, c.servers[cluster.Nodes[i].Server.Order])
		c.nodes[n.Node], byName[n.Name] = n, n
	}
	for _, config := range cfg.Schemas {
		s := newSchema(c, config, compiled, byName)
		c.Schemas, c.tables = append(c.Schemas, s), append(c.tables, s.Tables...)
		c.byName.add(s.Name, s)
	}
	slices.SortFunc(c.Schemas, func(a, b *Schema) int { return strings.Compare(a.Name, b.Name) })
	for _, t := range c.tables {
		c.owners.add(t)
		t.reserveNames(cfg.Rules, byName)
	}
	return c
}

// Schema returns nil if there is none of that name.
func (c *Catalog) Schema(name string) *Schema { return c.byName.find(name, c.foldsNames) }

// Version grows whenever a definition that was handed out, the hidden set, or the set of missing
// sub-tables changes. Read it before the things that a plan depends on.
func (c *Catalog) Version() uint64 { return c.version.Load() }

func (c *Catalog) changed() { c.version.Add(1) }

func (c *Catalog) foldsNames() bool {
	info := c.cluster.Info()
	return info != nil && info.FoldsNames
}

// names finds things the way that the servers find databases and tables.
type names[T comparable] struct{ exact, folded map[string]T }

func (n *names[T]) add(name string, value T) {
	if n.exact == nil {
		n.exact, n.folded = map[string]T{}, map[string]T{}
	}
	n.exact[name], n.folded[strings.ToLower(name)] = value, value
}

func (n *names[T]) find(name string, folds func() bool) T {
	value, found := n.exact[name]
	if !found && folds() {
		return n.folded[strings.ToLower(name)]
	}
	return value
}
