package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/wire"
	"myhub/rules"
)

// clockSlack is how far the hub's clock may be ahead of a server's when it drops sub-tables.
const clockSlack = time.Hour

// Dropping and renaming give way to clients, who would queue behind them. On MariaDB they wait for
// a prepared XA branch within InnoDB, where KILL does not reach them.
var dropSettings = backend.OwnSettings.With("lock_wait_timeout", "1").With("innodb_lock_wait_timeout", "1")

func (t *Table) retain() string {
	if t.Rule == nil {
		return ""
	}
	return t.Rule.Source().Retain
}

// mayDrop reports whether the operator has agreed to the table's retain.
func (t *Table) mayDrop() bool {
	return t.retain() != "" && !rules.Shortens(t.retain(), t.Schema.catalog.facts.get(t.logicalName(), aboutRetain).state)
}

// expired lists the sub-tables that retain has taken out of the table, and that are still there.
func (p *plan) expired() (places []place) {
	if p.Rule == nil {
		return nil
	}
	for _, part := range p.Rule.ExpiredParts() {
		if s := p.sites[p.named[part.Node]]; s != nil && s.holds(part.TableName(p.Name)) {
			if at := (place{location: s.location, name: part.TableName(p.Name)}); !p.ledger[at].retired {
				places = append(places, at)
			}
		}
	}
	return places
}

// judgeRetain decides whether the file's retain is agreed to. Only a start or a reload speaks for the operator.
func (p *plan) judgeRetain() error {
	agreed := p.facts.get(p.logicalName(), aboutRetain)
	if p.renewal || p.served || p.retain() == agreed.state {
		return nil
	}
	isNew := len(p.old) == 0 && p.live == nil && len(p.partsIn(unseen)) == 0 && len(p.expired()) == 0
	if p.forced || isNew || !rules.Shortens(p.retain(), agreed.state) {
		p.agreement = new(agreed.next(p.retain()))
		return nil
	}
	if old := p.previous.table(p.logicalName()); p.previous != nil && (old == nil || rules.Shortens(p.retain(), old.retain())) {
		return fmt.Errorf("retain=%q would drop its old sub-tables with their rows, %d of them at once; if you mean that, run `myhub reload -force`",
			p.retain(), len(p.expired()))
	}
	return nil
}

// freshFacts are those that the pass has established.
func (p *pass) freshFacts() map[factKey]fact {
	fresh := map[factKey]fact{}
	for _, plan := range p.plans {
		if plan.refusal != nil || plan.Rule == nil {
			continue
		}
		if plan.agreement != nil {
			fresh[factKey{plan.logicalName(), aboutRetain}] = *plan.agreement
		}
		if plan.Rule.OpenEnded() && plan.outcomes[len(plan.Parts)-1].state == present {
			fresh[factKey{plan.logicalName(), throughSubject(plan.Rule.Source())}] = fact{revision: int64(plan.Rule.Bounds().Through)}
		}
	}
	return fresh
}

// WasDropped reports whether a name is that of a sub-table that retain has taken away for good.
func (t *Table) WasDropped(name string) bool {
	from := t.Schema.catalog.facts.get(t.logicalName(), aboutFrom).revision
	return t.Rule != nil && t.Rule.Expired(strings.TrimPrefix(name, t.Name+"_")) && uint64(from) >= t.Rule.Bounds().From
}

// keepRetention drops what has expired. Only a new catalog has more of that, so it returns when done.
func (c *Catalog) keepRetention(ctx context.Context) {
	due := slices.DeleteFunc(slices.Clone(c.tables), func(t *Table) bool {
		return t.Rule == nil || t.Rule.Bounds().From == 0 || t.swept.Load()
	})
	for wait := roundInterval / 4; len(due) > 0 && clock.Sleep(ctx, wait); wait = min(2*wait, 30*roundInterval) {
		// Every hub must have stopped reading them first.
		announced := slices.DeleteFunc(slices.Clone(due), func(t *Table) bool { return !t.announceExpiry(ctx) })
		if len(announced) > 0 && clock.Sleep(ctx, NoticeTime()) {
			c.dropExpired(ctx, announced)
		}
		due = slices.DeleteFunc(due, func(t *Table) bool { return t.swept.Load() })
	}
}

// NoticeTime is how long other hubs take to learn of a change.
func NoticeTime() time.Duration { return roundInterval + roundInterval/4 }

func (t *Table) announceExpiry(ctx context.Context) bool {
	c, from := t.Schema.catalog, int64(t.Rule.Bounds().From)
	if c.facts.get(t.logicalName(), aboutFrom).revision >= from {
		return true
	}
	keeper := c.nodes[t.Keeper()]
	err := c.askFacts(ctx, keeper, t.logicalName().condition())
	if !t.mayDrop() || t.isRefused() || t.Dispute() != "" {
		return false
	}
	if err == nil {
		err = keeper.server.read(ctx, c.checkClock)
	}
	if err == nil {
		err = t.spread(ctx, aboutFrom, fact{revision: from})
	}
	if err != nil && ctx.Err() == nil {
		c.log.Error("cannot drop expired sub-tables", "table", t.String(), "cause", err)
	}
	return err == nil
}

// checkClock keeps one wrong clock from dropping everything.
func (c *Catalog) checkClock(conn *backend.Conn) error {
	result, err := conn.Query("SELECT UNIX_TIMESTAMP()")
	if err != nil {
		return err
	}
	seconds := wire.Number[int64](result.Rows[0][0])
	if c.now.After(time.Unix(seconds, 0).Add(clockSlack)) {
		return errors.New("the hub's clock is ahead of the server's")
	}
	return nil
}

func (c *Catalog) dropExpired(ctx context.Context, tables []*Table) {
	p := c.newPass(c.nodesOf(tables...))
	p.survey(ctx)
	var dropped []record
	var finished []*Table
	for _, t := range tables {
		complete := !slices.ContainsFunc(t.Rule.Source().Shards, func(shard conf.Shard) bool { return p.sites[c.named[shard.Node]].err != nil })
		for _, at := range (&plan{pass: p, Table: t}).expired() {
			s := p.siteAt(at.location)
			err := p.write(ctx, s.server, func(conn *backend.Conn) error {
				if err := conn.Meet(backend.Need{Settings: dropSettings}); err != nil {
					return err
				}
				return conn.Exec("DROP TABLE IF EXISTS " + at.quoted())
			})
			if err != nil {
				c.log.Warn("cannot drop an expired sub-table yet", "table", t.String(), "subTable", at.String(), "cause", err)
				complete = false
				break
			}
			c.log.Warn("dropped an expired sub-table", "table", t.String(), "subTable", at.String(), "retain", t.retain())
			dropped = append(dropped, record{place: at, node: s.Name, owner: t.logicalName()})
		}
		if complete {
			finished = append(finished, t)
		}
	}
	c.provisioning.Lock()
	defer c.provisioning.Unlock()
	if c.successor() != nil { // its own upkeep does the rest
		return
	}
	for _, r := range c.ledger {
		p.ledger.merge(r)
	}
	for _, r := range p.ledger {
		if t := c.table(r.owner); slices.Contains(finished, t) && !r.retired && t.WasDropped(r.name) {
			dropped = append(dropped, r)
		}
	}
	for _, r := range dropped {
		r.retired = true
		p.ledger.put(r)
	}
	if c.ledger = p.ledger; p.storeLedger(ctx) {
		for _, t := range finished {
			t.swept.Store(true)
		}
	}
}
