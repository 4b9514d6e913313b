package schema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/clock"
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
		if !clock.Sleep(ctx, outcomePoll) {
			return current, wire.ErrInterrupted
		}
	}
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
