package schema

import (
	"context"
	"errors"
	"slices"
)

// Cancel marks the move as given up, unless it has switched.
func (t *Table) Cancel(ctx context.Context) error {
	current, err := t.amend(ctx, func(h history) (history, bool) {
		h.Cancelled = h.Move.ID
		return h.with(cancelled), h.Move.Phase != switched && h.Move.Phase != cancelled
	})
	if err != nil {
		return err
	}
	return t.restoreNames(ctx, current.history.Move)
}

// Conclude clears up after a move that is decided.
func (t *Table) Conclude(ctx context.Context) error {
	current, err := t.latest(ctx)
	m, c := current.history.Move, t.Schema.catalog
	if err != nil || m == nil || m.Phase != switched && m.Phase != cancelled {
		return err
	}
	if err := t.restoreNames(ctx, m); err != nil {
		return err
	}
	if m.Phase == switched {
		if c.resume(ctx, func() bool { return !t.settled.Load() }); t.behind() || !t.settled.Load() {
			return errors.New("the records of the new layout are not stored yet")
		}
		err = c.retire(ctx, m.Out)
	}
	if err == nil {
		err = errors.Join(t.dropStaging(ctx, m), t.forgetHubs(ctx, m))
	}
	if err == nil {
		_, err = t.amend(ctx, func(h history) (history, bool) {
			due := h.Move.ID == m.ID
			h.Move = nil
			return h, due
		})
	}
	return err
}

// finishSwitches does what a hub that died has left undone, and reports whether it changed anything.
// A hub that starts does not wait for an open attempt, which is most likely its own.
func (p *pass) finishSwitches(ctx context.Context, tables []*Table) (changed bool) {
	for _, t := range tables {
		m := t.history().Move
		pending := slices.ContainsFunc(m.due(), func(r renaming) bool {
			s := p.sites[p.named[r.Node]]
			return s != nil && s.holds(r.From)
		})
		var err error
		switch {
		case m != nil && m.Phase == switching && p.previous == nil && !p.served:
			err = t.Undo(ctx, m.Attempt)
		case pending:
			err = t.restoreNames(ctx, m)
		default:
			continue
		}
		if changed = true; err != nil {
			p.log.Error("cannot finish a reshard's switch yet", "table", t.String(), "cause", err)
		}
	}
	return changed
}

// recordSwitch adds the records that a switch implies. Every hub arrives at the same ones.
func (p *pass) recordSwitch(t *Table) {
	current := p.facts.get(t.logicalName(), aboutRule)
	m := current.history.Move
	if m == nil || m.Phase != switched || t.standing.generation != m.ID || t.standing.unfit != nil {
		return
	}
	merge := func(r renaming, retired bool) {
		if n := p.named[r.Node]; n != nil && r.Keys != "" {
			one := t.record(0, "")
			one.place, one.node, one.keys, one.retired, one.revision = place{location: n.location, name: r.To}, r.Node, r.Keys, retired, current.revision
			p.ledger.merge(one)
		}
	}
	mine := map[place]bool{}
	for i := range t.Parts {
		mine[t.place(i)] = true
	}
	for at, r := range p.ledger {
		if r.owner == t.logicalName() && !r.retired && !mine[at] {
			r.retired, r.revision = true, current.revision
			p.ledger.merge(r)
		}
	}
	for _, r := range m.Out {
		merge(r, true)
	}
	for _, r := range m.In {
		merge(r, false)
	}
}
