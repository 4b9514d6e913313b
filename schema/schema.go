package schema

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/rules"
)

// maxUnsharded bounds the definitions that one schema keeps of its unsharded tables.
const maxUnsharded = 2048

// A Schema is a database as clients see it.
type Schema struct {
	Name   string
	Config conf.Schema
	// Home holds the unsharded tables. It is nil without a proxyDataBase.
	Home *backend.Node
	// Nodes has one node for each server that holds any of its data, in Server.Order. Home stands for its server.
	Nodes []*backend.Node
	// Tables are the sharded and global ones, sorted by name.
	Tables []*Table

	catalog *Catalog
	// arriving are the nodes that it has only because a table is moving there.
	arriving []*backend.Node
	byName   names[*Table]
	objects  atomic.Pointer[map[string]object] // replaced under mu

	mu        sync.Mutex
	unsharded map[string]*reading
	forgotten uint64 // times that unsharded was emptied
}

func newSchema(c *Catalog, config conf.Schema) *Schema {
	s := &Schema{Name: config.Name, Config: config, catalog: c, unsharded: map[string]*reading{}}
	if home := c.named[config.ProxyNode]; home != nil {
		s.Home, home.homeOf = home.Node, append(home.homeOf, s)
	}
	standings := make([]standing, len(config.Tables))
	var inForce, targets []*rules.Rule
	for i, table := range config.Tables {
		standings[i] = c.standingOf(logicalName{schema: s.Name, table: table.Name}, table)
		inForce, targets = append(inForce, standings[i].rule), append(targets, standings[i].target)
	}
	var all []*backend.Node
	for _, name := range rules.NodesOf(config.ProxyNode, slices.Concat(inForce, targets)) {
		all = append(all, c.named[name].Node)
	}
	s.Nodes, s.arriving = slices.Clone(all), all[len(rules.NodesOf(config.ProxyNode, inForce)):]
	slices.SortStableFunc(s.Nodes, func(a, b *backend.Node) int { return a.Server.Order - b.Server.Order })
	s.Nodes = slices.CompactFunc(s.Nodes, func(a, b *backend.Node) bool { return a.Server == b.Server })
	for i, table := range config.Tables {
		t := newTable(s, table, standings[i], all)
		s.Tables = append(s.Tables, t)
		s.byName.add(t.Name, t)
	}
	slices.SortFunc(s.Tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
	return s
}

// Table returns a sharded or global table, and otherwise nil.
func (s *Schema) Table(name string) *Table { return s.byName.find(name, s.catalog.foldsNames) }

// Unsharded returns the definition of a table or view in Home. One that is hidden does not exist.
func (s *Schema) Unsharded(ctx context.Context, name string) (*Definition, error) {
	if s.Home == nil {
		return nil, wire.NoSuchTable(s.Name, name)
	}
	if err := s.catalog.Ready(ctx, s.Home); err != nil {
		return nil, err
	}
	if s.catalog.Hidden(s.Home, name) {
		return nil, wire.NoSuchTable(s.Name, name)
	}
	s.mu.Lock()
	cached, forgotten := s.unsharded[name], s.forgotten
	s.mu.Unlock()
	if cached != nil {
		return cached.definition, nil
	}
	fresh, err := s.catalog.nodes[s.Home].server.readTable(ctx, s.Home.Table(name))
	if isAbsent(err) {
		return nil, wire.NoSuchTable(s.Name, name)
	} else if err != nil {
		return nil, err
	}
	s.remember(name, fresh, forgotten)
	return fresh.definition, nil
}

// remember keeps a reading unless DDL has run since it began. Only what is kept is watched, so
// dropping anything makes plans stale.
func (s *Schema) remember(name string, fresh *reading, forgotten uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if forgotten != s.forgotten {
		s.catalog.changed()
		return
	}
	if len(s.unsharded) >= maxUnsharded {
		clear(s.unsharded)
		s.catalog.changed()
	}
	if s.unsharded[name] == nil {
		s.unsharded[name] = fresh
	}
}

// Changed is called after the hub has run DDL in Home.
func (s *Schema) Changed() {
	if s.Home != nil {
		for _, sharer := range s.catalog.nodes[s.Home].homeOf {
			sharer.mu.Lock()
			clear(sharer.unsharded)
			sharer.forgotten++
			sharer.mu.Unlock()
		}
	}
	s.catalog.changed()
	if next := s.catalog.successor(); next != nil && next.byName.exact[s.Name] != nil {
		next.byName.exact[s.Name].hearOfDDL(s.catalog)
	}
}

// keepers are the nodes that keep the records of the whole schema. They go by the order of the
// file, which hubs share.
func (s *Schema) keepers() []*backend.Node {
	place := func(n *backend.Node) int { return slices.Index(s.catalog.cluster.Servers, n.Server) }
	nodes := slices.SortedFunc(slices.Values(s.Nodes), func(a, b *backend.Node) int { return place(a) - place(b) })
	return nodes[:min(keepersPerSchema, len(nodes))]
}

func (s *Schema) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unsharded, name)
	s.catalog.changed()
}
