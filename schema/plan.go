package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"myhub/internal/wire"
)

// A plan is what one pass decides, and then does, for one table.
type plan struct {
	*pass
	*Table
	refusal error
	doubt   doubt

	// old are the records in use of the table's physical tables.
	old []record
	// live is the definition of a physical table that exists, and created is its text.
	live    *reading
	created creation
	// unheard is the error of a server that may hold the definition.
	unheard error
	// signature is that of the placement, once the definition is known.
	signature string
	template  *template

	retire []record
	// reliesOnEmptiness is set if a row written meanwhile could end up in the wrong place.
	reliesOnEmptiness bool
	// agreement is the retain that is agreed to from now on, or nil.
	agreement *fact
	// existed marks the parts that have existed, there or under an earlier address.
	existed map[int]bool
	// outcomes holds, by part number, what the pass has to say of each part.
	outcomes []outcome
}

type outcome struct {
	state partState
	cause error // why it is postponed
}

type partState uint8

const (
	unseen partState = iota // its node cannot be used
	present
	gone
	wanted
	postponed
)

func (p *plan) site(part int) *site { return p.sites[p.node(part)] }

func (p *plan) partsIn(state partState) (parts []int) {
	for i, o := range p.outcomes {
		if o.state == state {
			parts = append(parts, i)
		}
	}
	return parts
}

func (p *plan) postpone(parts []int, cause error) {
	for _, i := range parts {
		p.outcomes[i] = outcome{state: postponed, cause: cause}
	}
}

// decide returns the reason to refuse the table, if there is one.
func (p *plan) decide(ctx context.Context) error {
	p.existed, p.outcomes = map[int]bool{}, make([]outcome, len(p.Parts))
	if err := p.judgeStanding(); err != nil {
		return err
	}
	p.gatherRecords()
	if err := p.readLive(ctx); err != nil {
		return err
	}
	if err := p.judgeChanges(ctx); err != nil {
		return err
	}
	for i, part := range p.Parts {
		switch s := p.site(i); {
		case s.holds(part.Name):
			p.outcomes[i].state = present
		case s.err != nil && !isAbsent(s.err):
		case p.existed[i]:
			p.outcomes[i].state = gone
		case s.err == nil:
			p.outcomes[i].state = wanted
		}
	}
	if err := p.judgeRetain(); err != nil {
		return err
	}
	p.examine(ctx)
	return p.prepareCreation(ctx)
}

// gatherRecords also takes over the records of a table that has left the file, as when its schema
// is renamed, if this one now uses its sub-tables.
func (p *plan) gatherRecords() {
	owners := map[logicalName]bool{p.logicalName(): true}
	for i := range p.Parts {
		if at := p.place(i); p.ledger.inUse(at) {
			p.existed[i] = true
			owner := p.ledger[at].owner
			if s := p.Schema.catalog.byName.exact[owner.schema]; s == nil || s.byName.exact[owner.table] == nil {
				owners[owner] = true
			}
		}
	}
	for owner := range owners {
		p.old = append(p.old, p.recordsOf[owner]...)
	}
	slices.SortFunc(p.old, compareRecords)
}

// readLive asks the configured sub-tables for the definition, and then those of an earlier layout.
func (p *plan) readLive(ctx context.Context) error {
	var places []place
	for i, part := range p.Parts {
		if p.site(i).holds(part.Name) {
			places = append(places, p.place(i))
		}
	}
	for _, r := range p.old {
		if s := p.siteAt(r.location); s == nil || s.err != nil || s.holds(r.name) {
			places = append(places, r.place)
		}
	}
	for _, at := range places {
		s := p.serverAt(at.address)
		if s == nil {
			continue
		}
		var live *reading
		err := p.reach(s, func() (err error) {
			live, p.created, err = s.readWithText(ctx, at.quoted())
			return err
		})
		if err == nil {
			p.live = live
			return p.checkLive(at)
		} else if !isAbsent(err) {
			p.unheard = err
		}
	}
	return nil
}

func (p *plan) checkLive(at place) error {
	statement, err := parseCreate(p.created.text, "", p.live.server.dialect())
	switch {
	case p.created.view:
		err = errors.New("it is a view")
	case err == nil:
		err = errors.Join(statement.checkEngine(), p.adopt(p.live.definition))
		p.template = liveTemplate(statement, p.live.definition)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	return nil
}

func (p *plan) adopt(physical *Definition) error {
	d, err := p.define(physical)
	if err == nil {
		p.signature = d.placement()
	}
	return err
}

// prepareCreation finds the statement for the parts that are new, and has every server concerned try it.
func (p *plan) prepareCreation(ctx context.Context) error {
	parts := p.partsIn(wanted)
	if len(parts) == 0 {
		return nil
	}
	if p.Dropped() {
		p.postpone(parts, errors.New("the table was dropped"))
		return nil
	}
	if p.live != nil {
		if err := checkParents(p.template.statement, p.Schema.Config); err != nil {
			return fmt.Errorf("%s cannot be made: %w", p.place(parts[0]), err)
		}
		return p.tryOnEachServer(ctx, parts, "its live definition")
	}
	if cause := p.whyNotFromCreateSQL(); cause != nil {
		p.postpone(parts, cause)
		return nil
	}
	if p.Config.CreateSQL == "" {
		return errors.New("none of its sub-tables exists, so it needs createSql")
	}
	first := p.site(parts[0])
	statement, err := parseCreateSQL(p.Schema.Config, p.Config, first.server.dialect())
	if err != nil {
		return err
	}
	p.template = configuredTemplate(statement, first.collation)
	return p.tryOnEachServer(ctx, parts, "createSql")
}

// whyNotFromCreateSQL returns nil if no live definition can be expected to outrank createSql.
func (p *plan) whyNotFromCreateSQL() error {
	away := p.partsIn(unseen)
	switch {
	case p.unheard != nil:
		return p.unheard
	case len(p.partsIn(gone)) > 0:
		return errors.New("the others are missing")
	case len(away) > 0 && (p.Config.CreateSQL == "" || len(p.existed) > 0):
		return p.site(away[0]).clientError()
	}
	return nil
}

func (p *plan) tryOnEachServer(ctx context.Context, parts []int, origin string) error {
	if p.previewing {
		return nil
	}
	byServer := map[*server][]int{}
	for _, i := range parts {
		byServer[p.node(i).server] = append(byServer[p.node(i).server], i)
	}
	for s, parts := range byServer {
		tried, err := p.try(ctx, p.site(parts[0]), p.template)
		if err == nil && p.live == nil {
			err = p.adopt(tried)
		}
		switch {
		case isPassing(err):
			p.postpone(parts, err)
		case wire.Code(err) != 0:
			return fmt.Errorf("server %q refuses %s: %w", s.Name, origin, err)
		case err != nil:
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return nil
}
