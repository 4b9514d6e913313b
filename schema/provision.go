package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"myhub/internal/wire"
)

// A pass brings the servers into line with the configuration. It first looks and decides, and
// changes nothing until every table has been judged.
type pass struct {
	*Catalog
	// ledger is the catalog's with this pass's changes.
	ledger ledger
	sites  map[*node]*site
	// down maps the servers that failed during the pass to their errors.
	down sync.Map
	// trials maps a trial to the function that runs it once.
	trials sync.Map
	// recordsOf holds the records in use, by table.
	recordsOf map[logicalName][]record
	plans     []*plan
}

// Provision creates what the configuration needs, on the servers that answer. If it returns an
// error, which gives FILE:LINE for each fault, it has changed nothing and c must not be served.
func (c *Catalog) Provision(ctx context.Context) error {
	c.provisioning.Lock()
	defer c.provisioning.Unlock()
	g := guard{Catalog: c}
	defer g.release()
	p, err := g.decide(ctx, func(*Table) bool { return true })
	if err != nil {
		return err
	}
	p.apply(ctx)
	c.warnOfFile()
	return ctx.Err()
}

// resume finishes what Provision had to leave, unless a pass that ran meanwhile has made that
// needless. A fault that shows only now takes its table or node out of service.
func (c *Catalog) resume(ctx context.Context, needed func() bool) {
	c.provisioning.Lock()
	defer c.provisioning.Unlock()
	if c.successor() != nil || !needed() {
		return
	}
	g := guard{Catalog: c}
	defer g.release()
	if p, err := g.decide(ctx, func(t *Table) bool { return !t.settled.Load() && !t.behind() }); err == nil {
		p.apply(ctx)
	}
}

func (p *pass) refusals() error {
	var faults []error
	for _, s := range p.sites {
		if isRefusal(s.err) {
			faults = append(faults, s.pos.Errorf("node database %q: %w", s.Name, s.err))
		}
	}
	for _, plan := range p.plans {
		faults = append(faults, tableFault(plan.Config, plan.refusal))
	}
	return inFileOrder(faults)
}

// newPass knows no record yet. It is for the given nodes, or with nil for all.
func (c *Catalog) newPass(nodes map[*node]bool) *pass {
	p := &pass{Catalog: c, ledger: ledger{}, sites: map[*node]*site{}, recordsOf: map[logicalName][]record{}}
	for _, n := range c.nodes {
		if nodes == nil || nodes[n] {
			p.sites[n] = &site{node: n}
		}
	}
	return p
}

// nodesOf gives those that a pass for the tables has to do with. Some of the tables may be another catalog's.
func (c *Catalog) nodesOf(tables ...*Table) map[*node]bool {
	nodes := map[*node]bool{}
	for _, t := range tables {
		for _, n := range t.factKeepers() {
			nodes[c.named[n.Name]] = true
		}
		for _, part := range t.Parts {
			nodes[c.named[part.Node.Name]] = true
		}
		for i := 0; t.Rule != nil && i < len(t.Rule.Source().Shards); i++ {
			nodes[c.named[t.Rule.Source().Shards[i].Node]] = true
		}
	}
	return nodes
}

// look surveys the servers, and lays the tables out again if what they have stored calls for that.
func (c *Catalog) look(ctx context.Context, chosen func(*Table) bool) (*pass, []*Table) {
	choose := func() []*Table {
		return slices.DeleteFunc(slices.Clone(c.tables), func(t *Table) bool { return !chosen(t) })
	}
	for mended := c.previewing; ; {
		p := c.newPass(c.nodesToVisit(choose()))
		p.ledger = maps.Clone(c.ledger)
		for _, s := range p.sites {
			if c.renewal && !c.served { // a switch may be waiting
				s.err = s.silence()
			}
		}
		p.survey(ctx)
		switch {
		case !c.served && c.Behind():
			c.build()
		case !mended && p.finishSwitches(ctx, choose()):
			mended = true
		default:
			return p, choose()
		}
	}
}

func (c *Catalog) decide(ctx context.Context, chosen func(*Table) bool) *pass {
	p, tables := c.look(ctx, chosen)
	for _, t := range tables {
		p.recordSwitch(t)
		p.plans = append(p.plans, &plan{pass: p, Table: t})
	}
	for _, r := range p.ledger {
		if !r.retired {
			p.recordsOf[r.owner] = append(p.recordsOf[r.owner], r)
		}
	}
	for _, s := range p.sites {
		if s.err == nil && !s.exists {
			s.err = p.whyNotCreate(s)
		}
	}
	each(p.plans, func(plan *plan) { plan.refusal = plan.decide(ctx) })
	return p
}

type movedHomeError struct{ from, to location }

func (e movedHomeError) Error() string {
	return fmt.Sprintf("its unsharded tables are in %s on %s, but %s on %s does not exist; "+
		"copy the database there (myhub reshard moves only sharded tables), or create it to start empty",
		e.from.database, e.from.address, e.to.database, e.to.address)
}

// isRefusal tells a node that the file is wrong about from one that is only out of order.
func isRefusal(err error) bool {
	_, newer := errors.AsType[newerFormatError](err)
	_, moved := errors.AsType[movedHomeError](err)
	return newer || moved
}

// whyNotCreate returns nil if a node database that does not exist is simply new.
func (p *pass) whyNotCreate(s *site) error {
	for at, r := range p.ledger {
		if at.location == s.location && !r.retired {
			return s.lostError()
		}
	}
	if earlier := p.earlierDatabases(s); len(earlier) > 0 && len(s.homeOf) > 0 {
		return movedHomeError{from: earlier[0].location, to: s.location}
	}
	return nil
}

// earlierDatabases finds the databases that a node of this name has stood for, and that no node does now.
func (p *pass) earlierDatabases(s *site) (earlier []record) {
	for _, r := range p.recordsOf[logicalName{}] {
		if r.node == s.Name && p.siteAt(r.location) == nil {
			earlier = append(earlier, r)
		}
	}
	return earlier
}

func (p *pass) serverAt(address string) *server {
	if i := slices.IndexFunc(p.servers, func(s *server) bool { return s.address == address }); i >= 0 {
		return p.servers[i]
	}
	return nil
}

func (p *pass) siteAt(l location) *site {
	for _, server := range p.servers {
		for _, n := range server.nodes {
			if n.location == l {
				return p.sites[n]
			}
		}
	}
	return nil
}

// reach runs work unless the server has already failed in this pass, so that one that hangs is waited for once.
func (p *pass) reach(s *server, work func() error) error {
	if err, down := p.down.Load(s); down {
		return err.(error)
	}
	err := work()
	if isUnreachable(err) {
		p.down.Store(s, err)
	}
	return err
}

// clientError keeps addresses, accounts and paths from tenants.
func (s *site) clientError() error {
	if s.err == nil || isPassing(s.err) || isAbsent(s.err) {
		return s.err
	}
	return wire.AsError(fmt.Errorf("node database '%s' cannot be used (see the hub's log)", s.Name))
}
