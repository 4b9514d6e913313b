// Package rules maps rule keys to sub-tables.
//
// A Rule knows which keys each sub-table takes. A Placement joins it to a column, and knows how
// the servers convert and compare that column's values. Both are immutable.
package rules

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"myhub/conf"
)

// MaxParts is the most sub-tables that a rule may have.
const MaxParts = 8192

// A Part is one sub-table of each table that follows a rule.
type Part struct {
	Node, Suffix string
	// first and last are included: keys, hash slots, or times as YYYYMMDDhhmmss.
	first, last uint64
}

// TableName returns the name of the logical table's sub-table in this part.
func (p Part) TableName(table string) string { return table + "_" + p.Suffix }

// A Rule is a checked sharding rule. It has at least one part.
type Rule struct {
	conf.Pos
	Name string
	Type conf.RuleType

	parts  []Part
	source conf.Rule
	now    time.Time
	bounds Bounds

	slots, slotsPerPart uint64 // hash rules

	calendar  calendar // date rules
	openEnded bool
	retains   bool
	// The parts that started in [expiredFrom, expiredTo) have outlived retain.
	expiredFrom, expiredTo uint64
}

// Parts lists the sub-tables in key order. An index into it is a part number.
func (r *Rule) Parts() []Part { return r.parts }

// FollowsClock reports whether compiling the rule later can give other parts:
// it has no end, or it has retain.
func (r *Rule) FollowsClock() bool { return r.openEnded || r.retains }

// Expired reports whether the suffix names a sub-table that retain has taken out of Parts.
func (r *Rule) Expired(suffix string) bool {
	start, ok := r.calendar.parse(suffix)
	return ok && r.expiredFrom <= pack(start) && pack(start) < r.expiredTo
}

// PartSpan describes the keys of one part.
func (r *Rule) PartSpan(i int) string { return r.describe(r.parts[i].first, r.parts[i].last) }

// Span describes all the keys that have a sub-table.
func (r *Rule) Span() string {
	text, first := "", r.parts[0].first
	for i, part := range r.parts[1:] {
		if before := r.parts[i]; part.first != before.last+1 {
			text, first = text+r.describe(first, before.last)+", and ", part.first
		}
	}
	return text + r.describe(first, r.lastPart().last)
}

func (r *Rule) describe(first, last uint64) string {
	switch {
	case r.Type == conf.RuleDate:
		return r.calendar.describe(first) + " until " + r.calendar.describe(last+1)
	case r.Type == conf.RuleRange:
		return fmt.Sprintf("keys %d to %d", first, last)
	case first == last:
		return fmt.Sprintf("slot %d of %d", first, r.slots)
	}
	return fmt.Sprintf("slots %d to %d of %d", first, last, r.slots)
}

// PartSignature is equal for two parts just when they take the same keys.
// Hubs store it, so its form must not change.
func (r *Rule) PartSignature(i int) string {
	part := r.parts[i]
	switch r.Type {
	case conf.RuleHash:
		return fmt.Sprintf("hash/%d:%d-%d", r.slots, part.first, part.last)
	case conf.RuleDate:
		return fmt.Sprintf("date:%d-%d", part.first, part.last+1)
	default:
		return fmt.Sprintf("range:%d-%d", part.first, part.last)
	}
}

// SameLayout reports whether both rules put every key in the same part number and node.
func (r *Rule) SameLayout(o *Rule) bool {
	return r.Type == o.Type && slices.EqualFunc(r.parts, o.parts, func(a, b Part) bool {
		return a.Node == b.Node && a.first == b.first && a.last == b.last
	})
}

// UsedFraction tells how far through the rule's span the key lies, from 0 to 1. A hash rule never
// fills. A date rule with no end fills only as it nears MaxParts, whatever the key.
func (r *Rule) UsedFraction(key Key) float64 {
	first, last := r.parts[0].first, r.lastPart().last
	switch {
	case r.openEnded:
		return float64(len(r.parts)) / MaxParts
	case r.Type == conf.RuleHash || !key.placeable() || key.negative || key.magnitude < first:
		return 0
	case key.magnitude > last:
		return 1
	case r.Type == conf.RuleDate:
		start := unpack(first).Unix()
		return min(1, float64(unpack(key.magnitude).Unix()-start)/float64(unpack(last+1).Unix()-start))
	}
	return (float64(key.magnitude) + 1) / (float64(last) + 1)
}

// UsedBefore is UsedFraction for the first key of a part.
func (r *Rule) UsedBefore(part int) float64 { return r.UsedFraction(IntegerKey(r.parts[part].first)) }

func (r *Rule) lastPart() Part { return r.parts[len(r.parts)-1] }

func (r *Rule) locate(key Key) (part int, ok bool) {
	switch {
	case !key.placeable():
		return 0, false
	case r.Type == conf.RuleHash:
		return r.partOfSlot(key.modulo(r.slots)), true
	case key.negative:
		return 0, false
	}
	part = r.firstReaching(key.magnitude)
	if part == len(r.parts) || key.magnitude < r.parts[part].first {
		return 0, false
	}
	return part, true
}

func (r *Rule) partOfSlot(slot uint64) int { return int(slot / r.slotsPerPart) }

// firstReaching returns the first part that does not end below n.
func (r *Rule) firstReaching(n uint64) int {
	return sort.Search(len(r.parts), func(i int) bool { return r.parts[i].last >= n })
}

// addSpan adds the parts that take any key from low to high.
func (r *Rule) addSpan(low, high Key, into *Set) {
	switch {
	case low.compare(high) > 0:
	case r.Type == conf.RuleHash:
		r.addSlots(low, high, into)
	case !high.negative:
		first := 0
		if !low.negative {
			first = r.firstReaching(low.magnitude)
		}
		into.addRun(first, sort.Search(len(r.parts), func(i int) bool { return r.parts[i].first > high.magnitude }))
	}
}

func (r *Rule) addSlots(low, high Key, into *Set) {
	from, to := low.modulo(r.slots), high.modulo(r.slots)
	switch {
	case low != high && low.plus(r.slots).compare(high) <= 0:
		into.Fill()
	case from <= to:
		into.addRun(r.partOfSlot(from), r.partOfSlot(to)+1)
	default:
		into.addRun(r.partOfSlot(from), len(r.parts))
		into.addRun(0, r.partOfSlot(to)+1)
	}
}
