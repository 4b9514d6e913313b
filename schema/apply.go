package schema

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// Besides the database that holds a table, its record is kept by a node on each of the schema's
// first few servers, and by the first nodes of the file. So a database that is lost is missed.
const (
	keepersPerSchema = 3
	commonKeepers    = 2
)

// apply carries out the plans. What fails here is logged, and left for a later pass.
func (p *pass) apply(ctx context.Context) {
	p.onEachSite(ctx, func(s *site) bool { return !s.exists }, (*site).createDatabase, func(s *site, err error) { s.err = err })
	p.createTables(ctx)
	p.updateLedger()
	stored := p.storeFacts(ctx, p.freshFacts()) // first, since the records of a switch make sense only with them
	stored = p.storeLedger(ctx) && stored
	p.Catalog.ledger, p.served = p.ledger, true
	p.latestRecord.Store(p.ledger.latestRevision())
	for _, plan := range p.plans {
		plan.publishDispute(ctx)
		plan.publishOutcomes(stored && plan.Dispute() == "")
	}
	p.publishNodes()
}

// onEachSite runs work on the usable sites that are chosen, and passes its error to failed.
func (p *pass) onEachSite(ctx context.Context, chosen func(*site) bool, work func(*site, *backend.Conn) error, failed func(*site, error)) {
	sites := slices.DeleteFunc(slices.Collect(maps.Values(p.sites)), func(s *site) bool { return s.err != nil || !chosen(s) })
	eachByServer(sites, func(s *site) *server { return s.server }, func(s *site) {
		if err := p.write(ctx, s.server, func(conn *backend.Conn) error { return work(s, conn) }); err != nil {
			failed(s, err)
		}
	})
}

func (p *pass) write(ctx context.Context, s *server, work func(*backend.Conn) error) error {
	return p.reach(s, func() error { return s.write(ctx, work) })
}

type creationJob struct {
	*plan
	part int
}

func (p *pass) createTables(ctx context.Context) {
	var jobs, copies []creationJob
	for _, plan := range p.plans {
		for _, part := range plan.partsIn(wanted) {
			switch {
			case plan.refusal != nil:
			case plan.Rule == nil && plan.live != nil:
				copies = append(copies, creationJob{plan: plan, part: part})
			default:
				jobs = append(jobs, creationJob{plan: plan, part: part})
			}
		}
	}
	eachByServer(jobs, func(j creationJob) *server { return j.node(j.part).server }, func(j creationJob) {
		j.finish(p.write(ctx, j.node(j.part).server, func(conn *backend.Conn) error { return j.template.create(conn, j.place(j.part)) }))
	})
	for _, j := range copies {
		j.finish(j.copyGlobal(ctx))
	}
	if count := len(jobs) + len(copies); count > 0 {
		p.log.Info("made sub-tables", "count", count)
	}
}

func (j creationJob) finish(err error) {
	if j.outcomes[j.part].state = present; err != nil {
		j.postpone([]int{j.part}, err)
	}
}

func (p *pass) updateLedger() {
	retire := func(records []record) {
		for _, r := range records {
			r.retired = true
			p.ledger.put(r)
		}
	}
	for _, s := range p.sites {
		if s.err == nil {
			retire(p.earlierDatabases(s))
			p.ledger.put(record{place: place{location: s.location}, node: s.Name})
		}
	}
	accepted := slices.DeleteFunc(slices.Clone(p.plans), func(plan *plan) bool { return plan.refusal != nil })
	for _, plan := range accepted {
		retire(plan.retire)
	}
	for _, plan := range accepted {
		for i, o := range plan.outcomes {
			if at := plan.place(i); o.state == present && !plan.withholds(i) || o.state == gone || p.ledger.inUse(at) {
				p.ledger.put(plan.record(i, plan.knownSignature()))
			}
		}
	}
}

// knownSignature falls back on the records when no sub-table could be read.
func (p *plan) knownSignature() string {
	if p.signature == "" && len(p.old) > 0 && p.old[0].ruleKey == p.record(0, "").ruleKey {
		return p.old[0].placement
	}
	return p.signature
}

// storeLedger gives each node the records that it should keep and lacks, and reports whether all took them.
func (p *pass) storeLedger(ctx context.Context) bool {
	common := p.cluster.Nodes[:min(commonKeepers, len(p.cluster.Nodes))]
	due := map[*site][]record{}
	for _, s := range p.sites {
		keepsAll, schemas := slices.Contains(common, s.Node), p.schemasKeptBy(s)
		for at, r := range p.ledger {
			stored, has := s.revisions[at]
			if stored < r.revision && (has || keepsAll || at.location == s.location || schemas[r.owner.schema]) {
				due[s] = append(due[s], r)
			}
		}
	}
	return p.storeOnEach(ctx, "the layout records", func(s *site) bool { return len(due[s]) > 0 },
		func(s *site, conn *backend.Conn) error { return writeRecords(conn, s.node, due[s]) })
}

func (p *pass) storeOnEach(ctx context.Context, what string, chosen func(*site) bool, work func(*site, *backend.Conn) error) bool {
	var failed atomic.Bool
	p.onEachSite(ctx, chosen, work, func(s *site, err error) {
		p.log.Error("cannot store "+what, "node", s.Name, "cause", err)
		failed.Store(true)
	})
	return !failed.Load()
}

func (p *pass) schemasKeptBy(s *site) map[string]bool {
	schemas := map[string]bool{}
	for _, schema := range p.Schemas {
		if slices.Contains(schema.keepers(), s.Node) {
			schemas[schema.Name] = true
		}
	}
	return schemas
}

func (p *plan) publishOutcomes(stored bool) {
	if p.refusal != nil {
		p.log.Error("a table is out of service", "cause", tableFault(p.Config, p.refusal))
		p.refuse()
		return
	}
	p.accept(p.knownSignature())
	settled := stored
	for i, o := range p.outcomes {
		switch o.state {
		case present:
			p.setFault(i, nil)
		case gone:
			p.setFault(i, p.goneFault(i))
		case postponed:
			p.setFault(i, p.partFault(i, "could not be made yet: "+wire.AsError(o.cause).Message))
		case unseen, wanted:
		}
		settled = settled && p.site(i).err == nil && o.state != postponed
	}
	if p.settled.Store(settled); p.live != nil && p.answer.Load() == nil {
		p.publish(p.live)
	}
}

func (p *pass) publishNodes() {
	recorded := p.ledger.byLocation()
	for _, s := range p.sites {
		if s.noteFailure(s.clientError()); s.err == nil {
			s.owesPass.Store(false)
			p.hide(s.node, slices.Concat(s.own, recorded[s.location]))
		} else {
			p.log.Error("a node database cannot be used", "node", s.Name, "cause", s.err)
		}
	}
}
