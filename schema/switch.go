package schema

import (
	"context"
	"errors"
	"slices"
	"time"

	"myhub/internal/clock"
	"myhub/internal/wire"
)

// An Attempt is one try at a switch.
type Attempt struct {
	ID string
	// Fenced has the names that Fence gives to the Leaving sub-tables.
	Fenced []Part

	table   *Table
	decider *node
	opened  fact
}

// Open tells every hub to hold the table. Those of the companions that exist are fenced too, and dropped after the switch.
func (m *Migration) Open(ctx context.Context, id string, companions []Part) (*Attempt, error) {
	t := m.Table
	if err := t.Undo(ctx, ""); err != nil {
		return nil, err
	}
	a := &Attempt{ID: id, table: t}
	var out, in []renaming
	for i, part := range t.Parts {
		if slices.Contains(m.Leaving, part) {
			a.Fenced = append(a.Fenced, labelled(RetiredPrefix, id, part, i))
			out = append(out, renaming{Node: part.Node.Name, From: part.Name, To: a.Fenced[len(a.Fenced)-1].Name, Keys: t.Rule.PartSignature(i)})
		}
	}
	for i, part := range companions {
		out = append(out, renaming{Node: part.Node.Name, From: part.Name, To: labelled(RetiredPrefix, id, part, len(t.Parts)+i).Name})
	}
	for i, part := range m.Staging {
		if part.Node != nil {
			in = append(in, renaming{Node: part.Node.Name, From: part.Name, To: m.Parts[i].Name, Keys: m.Rule.PartSignature(i)})
		}
	}
	opened, err := t.amend(ctx, func(h history) (history, bool) {
		due := h.Move.ID == m.ID && (h.Move.Phase == copying || h.Move.Phase == undone) && !t.behind()
		h = h.with(switching)
		h.Move.Attempt, h.Move.Out, h.Move.In = id, out, in
		return h, due
	})
	if err != nil {
		return nil, err
	} else if opened.history.Move == nil || opened.history.Move.Attempt != id {
		return nil, errOvertaken
	}
	a.opened = opened
	a.decider, err = t.decider(opened.history.Move)
	return a, err
}

// Fence renames the old sub-tables. It waits for the transactions that use them until ctx ends.
func (a *Attempt) Fence(ctx context.Context) error {
	return a.table.Schema.catalog.rename(ctx, a.opened.history.Move.Out, true)
}

// Commit makes the switch count. After an error it may still have counted; Settle finds out.
func (a *Attempt) Commit(ctx context.Context) error {
	t := a.table
	if _, err := t.latest(ctx); err != nil {
		return err
	} else if t.behind() {
		return errors.New("its rule has got other sub-tables meanwhile")
	}
	h := a.opened.history.with(switched)
	h.Former = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.Former, []string{t.Config.Rule, t.Rule.Name}))))
	h.Rule, h.Generation = &h.Move.To, h.Move.ID
	_, err := t.advance(ctx, a.decider, a.opened, h)
	return err
}

// Undo ends the attempt, or with "" any that is open, unless it has switched. Either way it then
// gives the sub-tables the names that are due.
func (t *Table) Undo(ctx context.Context, attempt string) error {
	current, err := t.amend(ctx, func(h history) (history, bool) {
		return h.with(undone), h.Move.Phase == switching && (attempt == "" || attempt == h.Move.Attempt)
	})
	if err != nil {
		return err
	}
	return t.restoreNames(ctx, current.history.Move)
}

// Settle is Table.Undo, and also takes back a fence that came after another hub had undone the attempt.
func (a *Attempt) Settle(ctx context.Context) error {
	err := a.table.Undo(ctx, a.ID)
	mine := a.opened.history.Move
	if h := a.table.history(); err != nil || h.Generation != a.table.standing.generation || h.Move != nil && h.Move.Attempt == a.ID {
		return err
	}
	return a.table.Schema.catalog.rename(ctx, reversed(mine.Out), false)
}

// due lists the renamings that the phase calls for. They may have been done.
func (m *move) due() []renaming {
	switch {
	case m == nil, m.Phase == switching:
		return nil
	case m.Phase == switched:
		return m.In
	}
	return reversed(m.Out)
}

func (t *Table) restoreNames(ctx context.Context, m *move) error {
	due := m.due()
	if due == nil {
		return nil
	}
	err := t.Schema.catalog.rename(ctx, due, false)
	for i := 0; err == nil && !t.behind() && i < len(t.Parts); i++ {
		t.setFault(i, nil) // it may have been missed while it had another name
	}
	return err
}

// AwaitOutcome returns once the attempt, or with "" the one that is open, has switched or been
// undone. It undoes one that takes too long.
func (t *Table) AwaitOutcome(ctx context.Context, attempt string) error {
	for began := time.Now(); ; {
		current, err := t.latest(ctx)
		m := current.history.Move
		switch {
		case err != nil:
			return err
		case m == nil || m.Phase != switching:
			return t.restoreNames(ctx, m)
		case attempt != "" && attempt != m.Attempt:
			return nil
		case time.Since(began) > attemptPatience+time.Duration(len(m.Out))*attemptPatiencePerTable:
			t.Schema.catalog.log.Error("undoing a switch whose hub is silent", "table", t.String())
			return t.Undo(ctx, m.Attempt)
		case !clock.Sleep(ctx, outcomePoll):
			return wire.ErrInterrupted
		}
		attempt = m.Attempt
	}
}

// AwaitSwitches is for a statement that has missed a table, perhaps because of a switch. The number
// that it returns changes with every step of a reshard, and is 0 if the schema has had none.
func (s *Schema) AwaitSwitches(ctx context.Context) (stamp int64, err error) {
	if len(s.Tables) > 0 {
		s.readFacts(ctx)
	}
	for _, t := range s.Tables {
		if err := t.AwaitOutcome(ctx, ""); err != nil {
			return 0, err
		}
		stamp += s.catalog.facts.get(t.logicalName(), aboutRule).revision
	}
	return stamp, nil
}
