package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"myhub/internal/backend"
)

// How long the making of a table's new sub-tables waits for DDL on it: at a start or reload, and
// where it will be tried again.
const ddlWait, briefDDLWait = 10 * time.Second, time.Second

// A guard keeps writes and DDL from undoing what a pass has found, until the pass has taken effect.
type guard struct {
	*Catalog
	hold func(context.Context, []*Table) (func(), error)
	held map[logicalName]bool
	// locked has the outcome of each attempt to lock out DDL.
	locked   map[logicalName]error
	lockers  map[*server]*backend.Conn
	releases []func()
}

func (g *guard) release() {
	for _, release := range slices.Backward(g.releases) {
		release()
	}
}

// decide looks first without disturbing anyone, so that a refusal costs clients nothing.
func (g *guard) decide(ctx context.Context, chosen func(*Table) bool) (*pass, error) {
	g.held, g.locked, g.lockers = map[logicalName]bool{}, map[logicalName]error{}, map[*server]*backend.Conn{}
	for {
		p := g.Catalog.decide(ctx, chosen)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := g.refusals(p); err != nil {
			return nil, err
		}
		locked, err := g.lockOutDDL(ctx, p)
		if err != nil {
			return nil, err
		}
		if held, err := g.holdWrites(ctx, p); err != nil || !locked && !held {
			return p, err
		}
	}
}

// refusals are those that end the pass. Any other takes its table out of service.
func (g *guard) refusals(p *pass) error {
	switch {
	case g.served:
		return nil
	case !g.renewal:
		return p.refusals()
	}
	for _, plan := range p.plans { // the clock can wait, but a reshard has happened already
		if plan.refusal != nil && !g.now.Equal(g.previous.now) && !g.previous.table(plan.logicalName()).isRefused() {
			return tableFault(plan.Config, plan.refusal)
		}
	}
	return nil
}

// lockOutDDL is for new sub-tables, which would otherwise miss an ALTER that is under way.
func (g *guard) lockOutDDL(ctx context.Context, p *pass) (more bool, err error) {
	for _, plan := range p.plans {
		wanted := plan.partsIn(wanted)
		if plan.refusal != nil || plan.live == nil || len(wanted) == 0 {
			continue
		}
		name := plan.logicalName()
		if _, tried := g.locked[name]; !tried {
			g.locked[name], more = g.lock(ctx, p, cmp.Or(g.previous.table(name), plan.Table)), true
		}
		if errors.Is(g.locked[name], errDDLRunning) {
			if g.previous != nil {
				return false, tableFault(plan.Config, errDDLRunning)
			}
			plan.postpone(wanted, errDDLRunning)
		}
	}
	return more, nil
}

var errDDLRunning = errors.New("its new sub-tables cannot be made while DDL or `myhub verify` runs on it; try again afterwards")

// lock fails for another cause only if the keeper is out of reach, and then no DDL can run either.
func (g *guard) lock(ctx context.Context, p *pass, t *Table) error {
	s := p.serverAt(t.Schema.catalog.nodes[t.Keeper()].location.address)
	if s == nil {
		return nil
	}
	wait := ddlWait
	if g.renewal || g.served {
		wait = briefDDLWait
	}
	return p.reach(s, func() error {
		bounded, cancel := context.WithTimeout(ctx, s.patience+wait)
		defer cancel()
		conn := g.lockers[s]
		if conn == nil {
			borrower := backend.NewBorrower()
			defer context.AfterFunc(bounded, borrower.Interrupt)()
			var err error
			if conn, err = borrower.BorrowSpare(s.Server, backend.Need{Settings: backend.OwnSettings}); err != nil {
				return err
			}
			g.lockers[s], g.releases = conn, append(g.releases, borrower.ReturnAll)
		}
		defer context.AfterFunc(bounded, conn.Close)()
		result, err := conn.Query(fmt.Sprintf("SELECT GET_LOCK(%s, %.0f)", t.ddlLock(), wait.Seconds()))
		if err == nil && string(result.Rows[0][0]) != "1" {
			return errDDLRunning
		}
		return err
	})
}

func (g *guard) holdWrites(ctx context.Context, p *pass) (more bool, err error) {
	fragile := map[*Table]bool{}
	for _, plan := range p.plans {
		gained, _ := plan.gainedCopies()
		fragile[plan.Table] = plan.refusal == nil && (plan.reliesOnEmptiness || gained != nil || plan.Rule == nil && plan.live != nil && len(plan.partsIn(wanted)) > 0)
	}
	var due []*Table
	for _, t := range g.tables {
		old := g.previous.table(t.logicalName())
		if old != nil && !g.held[t.logicalName()] && (fragile[t] || t.claimsOtherwise(old)) {
			g.held[t.logicalName()], due = true, append(due, old)
		}
	}
	if len(due) == 0 {
		return false, nil
	}
	release, err := g.hold(ctx, due)
	if err != nil {
		return false, tableFault(g.table(due[0].logicalName()).Config, fmt.Errorf("this change needs a pause in its writes, but %w", err))
	}
	g.releases = append(g.releases, release)
	return true, nil
}

// claimsOtherwise reports whether writers under the two would not exclude each other's unique
// values. A reshard has its own fence for that.
func (t *Table) claimsOtherwise(old *Table) bool {
	return t.Rule != nil && old.Rule != nil && t.standing.generation == old.standing.generation &&
		(t.Config.LocalUniqueKeys != old.Config.LocalUniqueKeys ||
			t.hasUniqueKeys(old) && ((len(t.Parts) == 1) != (len(old.Parts) == 1) || t.Keeper().Name != old.Keeper().Name))
}

func (t *Table) hasUniqueKeys(old *Table) bool {
	a := old.answer.Load()
	return a == nil || a.definition == nil || slices.ContainsFunc(a.definition.Indexes, func(index Index) bool {
		return index.Unique && t.spansParts(a.definition, index)
	})
}
