package schema

import (
	"context"
	"maps"
	"slices"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
)

// A Takeover says how a catalog replaces one that is being served.
type Takeover struct {
	// Force agrees to a retain that drops more than before.
	Force bool
	// Hold returns once no statement or transaction can write to the tables, which are the served catalog's.
	Hold func(ctx context.Context, tables []*Table) (release func(), err error)
	// Publish puts the new catalog in service.
	Publish func()
}

// Renewed returns a catalog of the same configuration for another time, which is yet to TakeOver.
func (c *Catalog) Renewed(now time.Time) (*Catalog, error) {
	compiled := c.compiled
	if !now.Equal(c.now) {
		var err error
		if compiled, err = rules.Compile(c.config.Rules, now); err != nil {
			return nil, err
		}
	}
	next := NewCatalog(c.config, compiled, c.cluster, c.log)
	next.renewal = true
	return next, nil
}

// Aged reports whether the time would give some date rule other sub-tables.
func (c *Catalog) Aged(now time.Time) bool {
	return slices.ContainsFunc(c.config.Rules, func(source conf.Rule) bool {
		rule := c.compiled[source.Name]
		if !rule.FollowsClock() {
			return false
		}
		later, err := rules.CompileAt(source, now, rules.Bounds{})
		return err != nil || !later.SameParts(rule)
	})
}

// Epoch is greater in a catalog than in those that it has replaced.
func (t *Table) Epoch() uint64 { return t.Schema.catalog.epoch }

// successor is the catalog in force, or nil if that is c.
func (c *Catalog) successor() *Catalog {
	if latest := c.latest.Load(); latest != c {
		return latest
	}
	return nil
}

// table also serves for a nil catalog, which has none.
func (c *Catalog) table(name logicalName) *Table {
	if c == nil || c.byName.exact[name.schema] == nil {
		return nil
	}
	return c.byName.exact[name.schema].byName.exact[name.table]
}

// TakeOver is Provision for a catalog that replaces another while statements run on that. It looks
// only at what differs between them. After an error nothing has changed, and previous stays in service.
func (c *Catalog) TakeOver(ctx context.Context, previous *Catalog, how Takeover) error {
	previous.provisioning.Lock()
	defer previous.provisioning.Unlock()
	c.provisioning.Lock()
	defer c.provisioning.Unlock()
	c.previous, c.forced, c.epoch, c.ledger = previous, how.Force, previous.epoch+1, maps.Clone(previous.ledger)
	defer func() { c.previous = nil }()
	for _, s := range c.servers {
		if i := slices.IndexFunc(previous.servers, func(old *server) bool { return old.address == s.address }); i >= 0 {
			s.silent.Store(previous.servers[i].silent.Load())
		}
	}
	version := previous.Version()
	c.facts.merge(previous.facts.all())
	c.build()

	g := guard{Catalog: c, hold: how.Hold}
	defer g.release()
	p, err := g.decide(ctx, (*Table).needsPlan)
	if err != nil {
		return err
	}
	if p.apply(ctx); ctx.Err() != nil {
		return ctx.Err()
	}
	for _, plan := range p.plans {
		plan.alignGainedCopies(ctx)
	}
	c.inherit(p)
	c.warnOfFile()
	c.latest = previous.latest
	c.latest.Store(c) // from here on, DDL that ends on previous reports to c
	if previous.Version() != version {
		for _, s := range c.Schemas {
			s.hearOfDDL(previous)
		}
	}
	how.Publish()
	return nil
}

// sameNodes reports whether all that a pass does for nodes and schemas has been done by the previous catalog.
func (c *Catalog) sameNodes() bool {
	sameNode := func(a, b *backend.Node) bool {
		return a.Name == b.Name && c.nodes[a].location == c.previous.nodes[b].location
	}
	return c.previous != nil && slices.EqualFunc(c.cluster.Nodes, c.previous.cluster.Nodes, sameNode) &&
		slices.EqualFunc(c.Schemas, c.previous.Schemas, func(a, b *Schema) bool {
			return a.Name == b.Name && a.Config.ProxyNode == b.Config.ProxyNode && (c.renewal || slices.EqualFunc(a.Nodes, b.Nodes, sameNode))
		})
}

// nodesToVisit is nil, for all, unless the pass is a takeover that concerns only some tables.
func (c *Catalog) nodesToVisit(tables []*Table) map[*node]bool {
	if !c.sameNodes() {
		return nil
	}
	for _, t := range tables {
		if old := c.previous.table(t.logicalName()); old != nil {
			tables = append(tables, old)
		}
	}
	return c.nodesOf(tables...)
}

func (t *Table) sameParts(other *Table) bool {
	for i := range min(len(t.Parts), len(other.Parts)) {
		if t.record(i, "") != other.record(i, "") {
			return false
		}
	}
	return len(t.Parts) == len(other.Parts)
}

// needsPlan is false for a table that the previous catalog has just as this one does.
func (t *Table) needsPlan() bool {
	c := t.Schema.catalog
	old := c.previous.table(t.logicalName())
	if old == nil || !t.sameParts(old) || old.standing.generation != t.standing.generation || old.retain() != t.retain() {
		return true
	}
	if c.renewal {
		return t.standing.unfit != nil && old.standing.unfit == nil
	}
	return old.Config.KeyType != t.Config.KeyType || !old.settled.Load() || old.isRefused() || t.standing.unfit != nil || c.forced && t.retain() != ""
}

// inherit gives the tables and nodes that the pass has left alone what the previous catalog knows of them.
func (c *Catalog) inherit(p *pass) {
	planned := map[*Table]bool{}
	for _, plan := range p.plans {
		planned[plan.Table] = true
	}
	for _, t := range c.tables {
		old := c.previous.table(t.logicalName())
		if old != nil && t.Rule != nil && old.Rule != nil && t.Rule.SameParts(old.Rule) {
			t.used.Store(old.used.Load())
		}
		if !planned[t] {
			t.inherit(old)
		}
	}
	var recorded map[location][]record
	for _, n := range c.nodes {
		old, visited := c.previous.named[n.Name], p.sites[n]
		if visited != nil && (!isUnreachable(visited.err) || !n.unchangedFrom(old, planned)) {
			continue
		}
		// One that is down stays as ready as it was, so that its replicas can still be read.
		n.owesPass.Store(visited != nil || old.owesPass.Load())
		n.failed, n.failure = old.lastFailure()
		if names := old.recorded.Load(); names != nil {
			if recorded == nil {
				recorded = c.ledger.byLocation()
			}
			n.recorded.Store(names)
			c.hide(n, recorded[n.location])
		}
	}
}

func (n *node) unchangedFrom(old *node, planned map[*Table]bool) bool {
	return old != nil && old.ready() && old.location == n.location &&
		slices.EqualFunc(n.homeOf, old.homeOf, func(a, b *Schema) bool { return a.Name == b.Name }) &&
		!slices.ContainsFunc(n.parts, func(p partOf) bool { return planned[p.table] })
}

func (t *Table) inherit(old *Table) {
	old.mu.Lock()
	placement, refused := old.placement, old.refused
	old.mu.Unlock()
	if t.accept(placement); refused {
		t.refuse()
	}
	for i := range t.faults {
		t.faults[i].Store(old.faults[i].Load())
	}
	t.dispute.cause.Store(old.dispute.cause.Load())
	t.settled.Store(old.settled.Load())
	t.swept.Store(old.swept.Load())
	if a := old.answer.Load(); a != nil && a.reading != nil {
		r := *a.reading
		r.server = t.node(0).server // its own would keep the old catalog alive
		t.publish(&r)
	}
}

func (s *Schema) learnFrom(previous *Catalog) {
	if old := previous.byName.exact[s.Name]; old != nil && old.Config.ProxyNode == s.Config.ProxyNode {
		for name, o := range old.knownObjects() {
			s.learn(name, o)
		}
	}
}

// hearOfDDL forgets what DDL that ran on an earlier catalog may have changed.
func (s *Schema) hearOfDDL(previous *Catalog) {
	s.learnFrom(previous)
	for _, t := range s.Tables {
		t.mu.Lock()
		if t.distrusted = time.Now(); !t.refused {
			t.answer.Store(nil)
		}
		t.mu.Unlock()
	}
	s.Changed()
}
