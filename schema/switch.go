package schema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// A reshard switches by renaming the old sub-tables, so that no hub, however late it learns, can use
// them. One row on one node, the decider, says whether an attempt counts. Any hub may undo an
// attempt that is still open, and any hub finishes one that has switched.

// The phases of a move.
const (
	copying   = "copying"
	switching = "switching" // an attempt is open, and may have renamed the old sub-tables
	undone    = "undone"    // that attempt can no longer count, and copying goes on
	switched  = "switched"
	cancelled = "cancelled"
)

const (
	// An attempt that stays open for this long is taken to have lost its hub.
	attemptPatience, attemptPatiencePerTable = 3 * time.Second, 50 * time.Millisecond
	outcomePoll                              = 10 * time.Millisecond
)

var (
	// ErrOutdated is for a statement that has done nothing, and can be planned again on a later catalog.
	ErrOutdated = wire.Errorf(mysql.ER_TABLE_DEF_CHANGED, "The table's layout has changed; try again")

	errOvertaken = errors.New("another hub has changed the state of the reshard")
)

// IsOutdated reports ErrOutdated, or a copy of it.
func IsOutdated(err error) bool {
	return wire.Code(err) == ErrOutdated.Code && wire.AsError(err).Message == ErrOutdated.Message
}

// A move is a reshard that has not ended.
type move struct {
	ID      string     `json:"id"`
	To      storedRule `json:"to"`
	Decider string     `json:"decider"`
	Phase   string     `json:"phase"`
	// The rest is of the latest attempt.
	Attempt string     `json:"attempt,omitempty"`
	Out     []renaming `json:"out,omitempty"`
	In      []renaming `json:"in,omitempty"`
}

func (h history) with(phase string) history {
	h.Move = new(*h.Move)
	h.Move.Phase = phase
	return h
}

func (t *Table) decider(m *move) (*node, error) {
	c := t.Schema.catalog
	if n := c.named[m.Decider]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("its reshard is recorded in node database %q, which the file lacks", m.Decider)
}

// advance replaces the history on the decider, unless another hub has done so since it was read.
func (t *Table) advance(ctx context.Context, decider *node, from fact, h history) (fact, error) {
	state, err := json.Marshal(h)
	if err != nil {
		return fact{}, err
	}
	next := from.next(string(state))
	next.history = h
	if h.Move != nil && h.Move.Phase == switched { // the records of the switch get this revision
		next.revision = max(next.revision, t.Schema.catalog.latestRecord.Load()+1)
	}
	err = decider.server.read(ctx, func(conn *backend.Conn) error {
		err := conn.Exec(fmt.Sprintf("UPDATE %s SET revision = %d, state = %s WHERE %s AND subject = %s AND revision = %d",
			decider.Table(factsTable), next.revision, literal(next.state), t.logicalName().condition(), literal(aboutRule), from.revision))
		if err == nil && conn.OK.AffectedRows == 0 {
			return errOvertaken
		}
		return err
	})
	if err != nil {
		return fact{}, err
	}
	t.Schema.catalog.learn(map[factKey]fact{{t.logicalName(), aboutRule}: next})
	_ = t.spread(ctx, aboutRule, next) // the copies are only hints, and a later pass mends them
	return next, nil
}

// latest asks the decider of the move that is known, if there is one.
func (t *Table) latest(ctx context.Context) (fact, error) {
	c := t.Schema.catalog
	known := c.facts.get(t.logicalName(), aboutRule)
	if known.history.Move == nil {
		return known, nil
	}
	decider, err := t.decider(known.history.Move)
	if err == nil {
		err = c.askFacts(ctx, decider, fmt.Sprintf("%s AND (subject <> %s OR revision > %d)", t.logicalName().condition(), literal(aboutRule), known.revision))
	}
	return c.facts.get(t.logicalName(), aboutRule), err
}

// amend applies a change to the latest history of a move, if it returns true.
func (t *Table) amend(ctx context.Context, change func(history) (history, bool)) (fact, error) {
	for {
		current, err := t.latest(ctx)
		if err != nil || current.history.Move == nil {
			return current, err
		}
		h, due := change(current.history)
		if !due {
			return current, nil
		}
		decider, err := t.decider(current.history.Move)
		if err != nil {
			return current, err
		}
		if next, err := t.advance(ctx, decider, current, h); !errors.Is(err, errOvertaken) {
			return next, err
		}
		if !pause(ctx, outcomePoll) {
			return current, wire.ErrInterrupted
		}
	}
}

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

// A Phase is what a hub must know of a table's reshard.
type Phase struct {
	// Move is the id of the reshard that has not ended, or "". Rule is where it is going.
	Move, Rule string
	// Attempt is the id of the switch that is being tried, or "".
	Attempt string
	// Decided is set once the move has switched or is cancelled, and has only to be concluded.
	Decided bool
	// Switched and Cancelled are the ids of the latest moves that did so.
	Switched, Cancelled string
}

// Phase touches no server.
func (t *Table) Phase() Phase {
	h := t.history()
	p := Phase{Switched: h.Generation, Cancelled: h.Cancelled}
	if m := h.Move; m != nil {
		if p.Move, p.Rule, p.Decided = m.ID, m.To.Name, m.Phase == switched || m.Phase == cancelled; m.Phase == switching {
			p.Attempt = m.Attempt
		}
	}
	return p
}

// Moving lists the tables whose reshard has not ended. It touches no server.
func (c *Catalog) Moving() (moving []*Table) {
	for _, t := range c.tables {
		if t.history().Move != nil {
			moving = append(moving, t)
		}
	}
	return moving
}

// ReadPhase asks the servers.
func (t *Table) ReadPhase(ctx context.Context) (Phase, error) {
	var err error
	if c := t.Schema.catalog; t.history().Move == nil {
		err = c.askFacts(ctx, c.nodes[t.Keeper()], t.logicalName().condition())
	}
	if err == nil {
		_, err = t.latest(ctx)
	}
	return t.Phase(), err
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
		case !pause(ctx, outcomePoll):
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
