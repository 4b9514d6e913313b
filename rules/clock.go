package rules

import (
	"errors"
	"slices"
	"time"

	"myhub/conf"
)

// Bounds are what all hubs must agree on of a date rule, whatever their clocks say. Both are times
// as YYYYMMDDhhmmss, or 0.
type Bounds struct {
	// From is where the periods that were dropped end.
	From uint64
	// Through is the start of the latest period that has a sub-table.
	Through uint64
}

// CompileAt is Compile for one rule, within the bounds.
func CompileAt(source conf.Rule, now time.Time, bounds Bounds) (*Rule, error) {
	c := newCompiler(source, now, bounds)
	if c.compile(); len(c.faults) == 0 && len(c.rule.parts) == 0 {
		c.check(source.Pos, errors.New("it has no known ruleType"))
	}
	if len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	return c.rule, nil
}

// Source is the rule as it was written.
func (r *Rule) Source() conf.Rule { return r.source }

// Now is the time for which the rule was compiled.
func (r *Rule) Now() time.Time { return r.now }

// OpenEnded reports a date rule whose last shard has no end.
func (r *Rule) OpenEnded() bool { return r.openEnded }

// Bounds are those that would give no fewer parts ahead than the rule has, and none that has expired.
func (r *Rule) Bounds() Bounds { return Bounds{From: r.expiredTo, Through: r.lastPart().first} }

// Within reports whether the bounds would leave the rule's parts as they are.
func (r *Rule) Within(b Bounds) bool {
	return r.Type != conf.RuleDate ||
		(r.parts[0].last >= b.From || len(r.parts) == 1) && (!r.openEnded || b.Through <= max(r.lastPart().first, r.bounds.Through))
}

// SameParts reports whether both rules give every table the same sub-tables, with the same keys.
func (r *Rule) SameParts(o *Rule) bool {
	return r.Type == o.Type && r.slots == o.slots && slices.Equal(r.parts, o.parts)
}

// Extends reports whether every part of o is one of r's, unless it has expired.
func (r *Rule) Extends(o *Rule) bool {
	return r.Type == o.Type && r.slots == o.slots && !slices.ContainsFunc(o.parts, func(part Part) bool {
		i := r.firstReaching(part.first)
		return (i == len(r.parts) || r.parts[i] != part) && !r.Expired(part.Suffix)
	})
}

// ExpiredParts lists the sub-tables that have left Parts, oldest first.
func (r *Rule) ExpiredParts() (expired []Part) {
	if r.expiredFrom < r.expiredTo {
		c := newCompiler(r.source, r.now, r.bounds)
		c.onExpired = func(part Part) {
			if part.first < r.expiredTo {
				expired = append(expired, part)
			}
		}
		c.compile()
	}
	return expired
}

// Shortens reports whether one value of retain keeps less than another. An empty one keeps everything.
func Shortens(retain, before string) bool {
	now, err := parsePeriod("retain", retain)
	if err != nil {
		return false
	}
	earlier, err := parsePeriod("retain", before)
	return err != nil || now.hours() < earlier.hours()
}

// hours takes years and months at their mean length.
func (p period) hours() float64 {
	return float64(p.count) * [...]float64{years: 8766, months: 730.5, days: 24, hours: 1}[p.unit]
}
