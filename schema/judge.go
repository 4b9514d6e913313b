package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"myhub/internal/backend"
)

// contents is what a physical table holds.
type contents uint8

const (
	empty contents = iota
	filled
	absent
)

// judgeChanges compares the configuration with the records, and fails if stored rows would lie in the wrong place.
func (p *plan) judgeChanges(ctx context.Context) error {
	byPlace := make(map[place]int, len(p.Parts))
	for i := range p.Parts {
		byPlace[p.place(i)] = i
	}
	for _, old := range p.old {
		part, stays := byPlace[old.place]
		if !stays {
			part = p.successor(old)
		}
		fits := part >= 0 && p.record(part, p.signature).admits(old)
		var err error
		switch {
		case fits && stays, p.hasExpired(old):
		case fits:
			err = p.judgeMove(ctx, old, part)
		default:
			err = p.judgeRemoval(ctx, old, stays)
		}
		if err != nil {
			return err
		}
	}
	return p.judgeRevivals(ctx)
}

// successor finds the part that now stands for a recorded table that it is not, or returns -1.
func (p *plan) successor(old record) int {
	return slices.IndexFunc(p.Parts, func(part Part) bool {
		return part.Name == old.name && (p.Rule != nil || part.Node.Name == old.node)
	})
}

func (p *plan) hasExpired(old record) bool {
	return p.Rule != nil && p.Rule.Expired(strings.TrimPrefix(old.name, p.Name+"_"))
}

// judgeMove is for a table that is now sought in another database. That is right after a failover
// or a restore elsewhere, and when there was nothing to move.
func (p *plan) judgeMove(ctx context.Context, old record, part int) error {
	s := p.site(part)
	arrived := s.holds(old.name) || s.ownRecord(old.place)
	if !arrived && p.isSpareCopy(old) {
		p.retire = append(p.retire, old)
		return nil
	}
	was, err := p.look(ctx, old.place)
	switch {
	case isPassing(s.err) && err != nil:
		p.existed[part] = true // judged when the node is back
		return nil
	case arrived && err == nil && was == filled:
		if now, err := p.look(ctx, p.place(part)); err != nil || now != filled {
			return p.stranded(old, fmt.Sprintf("has rows, and %s has none", p.place(part)))
		}
	case arrived:
	case err != nil:
		return p.unchecked(old, err)
	case was == filled:
		return p.stranded(old, fmt.Sprintf("has rows, and %s cannot be found", p.place(part)))
	case was == absent:
		return fmt.Errorf("%s is missing, and is not made afresh as %s; restore it there", old.place, p.place(part))
	}
	if p.retire = append(p.retire, old); arrived {
		p.existed[part] = true
	} else {
		p.reliesOnEmptiness = true
	}
	return nil
}

// judgeRemoval is for a table that loses its keys, whether or not it gets others.
func (p *plan) judgeRemoval(ctx context.Context, old record, stays bool) error {
	if !p.isSpareCopy(old) {
		was, err := p.look(ctx, old.place)
		if err != nil {
			return p.unchecked(old, err)
		} else if was == filled {
			return p.stranded(old, "has rows, placed by "+old.describeRule())
		}
		p.reliesOnEmptiness = p.reliesOnEmptiness || was == empty
	}
	if !stays {
		p.retire = append(p.retire, old)
	}
	return nil
}

// isSpareCopy reports a copy of a global table whose rows are also in one that stays.
func (p *plan) isSpareCopy(old record) bool {
	if p.Rule != nil || old.keys != wholeTable {
		return false
	}
	for i := range p.Parts {
		if s := p.site(i); p.existed[i] && (s.holds(p.Name) || isPassing(s.err)) {
			return true
		}
	}
	return false
}

// judgeRevivals keeps a retired table's rows, which have missed every write since, from being served again.
func (p *plan) judgeRevivals(ctx context.Context) error {
	for i, part := range p.Parts {
		at := p.place(i)
		if !p.ledger[at].retired || !p.site(i).holds(part.Name) || p.cameWithDatabase(i) {
			continue
		}
		if now, err := p.look(ctx, at); err != nil || now == filled || p.Rule == nil {
			return fmt.Errorf("%s is left from an earlier layout, and its rows are out of date; drop it first", at)
		}
	}
	return nil
}

// cameWithDatabase reports a part whose database knows it as in use under another address, as after a failback.
func (p *plan) cameWithDatabase(part int) bool {
	return slices.ContainsFunc(p.site(part).own, func(r record) bool { return r.name == p.Parts[part].Name && p.ledger.inUse(r.place) })
}

func (p *plan) look(ctx context.Context, at place) (contents, error) {
	s := p.serverAt(at.address)
	if s == nil {
		holder := p.holderOf(at)
		if holder == nil {
			return 0, errors.New("no host has that address")
		}
		s, at.location = holder.server, holder.location
	}
	found := empty
	err := p.reach(s, func() error {
		return s.read(ctx, func(conn *backend.Conn) error {
			result, err := conn.Query("SELECT 1 FROM " + at.quoted() + " LIMIT 1")
			if err == nil && len(result.Rows) > 0 {
				found = filled
			}
			return err
		})
	})
	if isAbsent(err) {
		return absent, nil
	}
	return found, err
}

// holderOf finds the database that was at the place's address before that changed.
func (p *pass) holderOf(at place) *site {
	for _, s := range p.sites {
		if s.ownRecord(at) {
			return s
		}
	}
	return nil
}

func (r record) describeRule() string {
	if r.keys == wholeTable {
		return "no rule, as a global table's"
	}
	return fmt.Sprintf("%s of %q as %s", r.keys, r.ruleKey, r.placement)
}

func (p *plan) stranded(old record, how string) error {
	return fmt.Errorf("this change would leave stored rows in the wrong place: %s %s; undo it, and move them with `myhub reshard %s RULE`",
		old.place, how, p.Table)
}

func (p *plan) unchecked(old record, cause error) error {
	return p.stranded(old, fmt.Sprintf("may have rows, and cannot be checked (%v)", cause))
}
