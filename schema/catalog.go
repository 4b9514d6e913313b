// Package schema knows the logical schemas and tables of one configuration, and the physical tables
// behind them: it creates those, remembers their layout, and reads their live definitions.
package schema

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
)

// A Catalog is the logical schemas of one configuration.
type Catalog struct {
	// Schemas are sorted by name.
	Schemas []*Schema

	config   *conf.Config
	compiled map[string]*rules.Rule
	now      time.Time
	cluster  *backend.Cluster
	log      *slog.Logger
	byName   names[*Schema]
	tables   []*Table
	servers  []*server // in the order of the file
	nodes    map[*backend.Node]*node
	named    map[string]*node
	owners   owners
	version  atomic.Uint64
	facts    facts
	// latestRecord is the highest revision in the ledger.
	latestRecord atomic.Int64

	// latest is the catalog in force. It is shared with those that this one replaces, and that replace it.
	latest *atomic.Pointer[Catalog]
	epoch  uint64
	// renewal marks one that has the configuration of the catalog before it.
	renewal bool

	// provisioning is held for a whole pass, and guards the rest.
	provisioning sync.RWMutex
	ledger       ledger
	// previous is set while this catalog takes over from it, and forced if the operator has insisted.
	previous *Catalog
	forced   bool
	// served is set once the tables may be in use, after which their sub-tables stay as they are.
	served bool
	// previewing is set while a pass must change nothing, not even for a trial.
	previewing bool
}

// NewCatalog touches no server. Call Provision before anything is served.
func NewCatalog(cfg *conf.Config, compiled map[string]*rules.Rule, cluster *backend.Cluster, log *slog.Logger) *Catalog {
	c := &Catalog{config: cfg, compiled: compiled, now: time.Now(), cluster: cluster, log: log, ledger: ledger{}, latest: new(atomic.Pointer[Catalog])}
	c.latest.Store(c)
	for _, rule := range compiled {
		c.now = rule.Now()
	}
	for i, host := range cfg.Hosts {
		c.servers = append(c.servers, &server{Server: cluster.Servers[i], address: host.Address, patience: host.DownAfter})
	}
	c.build()
	return c
}

// build lays out the tables as the configuration and the known facts say.
func (c *Catalog) build() {
	c.Schemas, c.tables, c.byName, c.owners = nil, nil, names[*Schema]{}, owners{}
	c.nodes, c.named = map[*backend.Node]*node{}, map[string]*node{}
	for _, s := range c.servers {
		s.nodes = nil
	}
	for i, config := range c.config.Nodes {
		n := newNode(c.cluster.Nodes[i], config.Pos, c.servers[slices.Index(c.cluster.Servers, c.cluster.Nodes[i].Server)])
		c.nodes[n.Node], c.named[n.Name] = n, n
	}
	for _, config := range c.config.Schemas {
		s := newSchema(c, config)
		if c.previous != nil {
			s.learnFrom(c.previous)
		}
		c.Schemas, c.tables = append(c.Schemas, s), append(c.tables, s.Tables...)
		c.byName.add(s.Name, s)
	}
	slices.SortFunc(c.Schemas, func(a, b *Schema) int { return strings.Compare(a.Name, b.Name) })
	for _, t := range c.tables {
		c.owners.add(t)
		t.reserveNames()
	}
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
