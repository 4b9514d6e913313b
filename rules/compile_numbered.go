package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"myhub/conf"
)

var numberFormat = regexp.MustCompile(`^\w*%(0\d{1,2})?d\w*$`)

// suffixFormat checks what range and hash rules have in common, and returns their format.
func (c *compiler) suffixFormat() string {
	if c.source.Retain != "" {
		c.check(c.source.Pos, errors.New("retain is for date rules only"))
	}
	format := cmp.Or(c.source.Format, "%d")
	if !numberFormat.MatchString(format) {
		c.check(c.source.Pos, fmt.Errorf("format=%q must print a decimal number, as %%d and %%04d do", format))
	}
	return format
}

func (c *compiler) compileRange() {
	format := c.suffixFormat()
	var nextNumber uint64
	c.eachShard(func(shard conf.Shard) error {
		from, to, err := parseBetween(shard.Between)
		if err != nil {
			return err
		}
		if from < nextNumber {
			return fmt.Errorf("between=%q must start at %d or later, where the shard before it ends", shard.Between, nextNumber)
		}
		nextNumber = to
		keys, err := parseRowLimit(shard.RowLimit)
		for number := from; number < to && err == nil; number++ {
			err = c.addRangePart(shard.Node, fmt.Sprintf(format, number), keys)
		}
		return err
	})
}

func (c *compiler) addRangePart(node, suffix string, keys uint64) error {
	part := Part{Node: node, Suffix: suffix, last: keys - 1}
	if len(c.rule.parts) > 0 {
		taken := c.rule.lastPart().last
		if keys > math.MaxUint64-taken {
			return errors.New("its keys go beyond the largest BIGINT UNSIGNED; lower rowLimit")
		}
		part.first, part.last = taken+1, taken+keys
	}
	return c.addPart(part)
}

func (c *compiler) compileHash() {
	format, rule := c.suffixFormat(), c.rule
	rule.slots = uint64(cmp.Or(c.source.MaxLen, conf.DefaultMaxLen))
	var nextSlot uint64
	slotsKnown := true // false after a between that cannot be read, to spare follow-on errors
	c.eachShard(func(shard conf.Shard) error {
		from, to, err := parseBetween(shard.Between)
		if err == nil && slotsKnown && from != nextSlot {
			err = fmt.Errorf("between=%q must start at slot %d: shards ascend from 0 without gaps or overlaps", shard.Between, nextSlot)
		}
		nextSlot, slotsKnown = to, to > 0
		if err == nil {
			err = c.checkSlots(shard, from, to)
		}
		for slot := from; slot < to && err == nil; slot += rule.slotsPerPart {
			suffix := fmt.Sprintf(format, rule.partOfSlot(slot))
			err = c.addPart(Part{Node: shard.Node, Suffix: suffix, first: slot, last: min(slot+rule.slotsPerPart, to) - 1})
		}
		return err
	})
	if len(c.faults) == 0 && nextSlot < rule.slots {
		c.check(c.source.Pos, fmt.Errorf("its shards end at slot %d, but maxLen is %d", nextSlot, rule.slots))
	}
}

// checkSlots lets the first shard set the rule's rowLimit.
func (c *compiler) checkSlots(shard conf.Shard, from, to uint64) error {
	width, err := parseRowLimit(cmp.Or(shard.RowLimit, "1"))
	if err != nil {
		return err
	}
	rule := c.rule
	rule.slotsPerPart = cmp.Or(rule.slotsPerPart, width)
	switch {
	case width != rule.slotsPerPart:
		return fmt.Errorf("rowLimit is %d here and %d before; the shards of a hash rule share one", width, rule.slotsPerPart)
	case to > rule.slots:
		return fmt.Errorf("between=%q goes beyond maxLen, which is %d", shard.Between, rule.slots)
	case from%width != 0 || to%width != 0 && to != rule.slots:
		return fmt.Errorf("the bounds of between=%q must be multiples of rowLimit, which is %d", shard.Between, width)
	}
	return nil
}

func parseBetween(text string) (from, to uint64, err error) {
	fromText, toText, _ := cutBetween(text)
	from, fromErr := strconv.ParseUint(fromText, 10, 63)
	to, toErr := strconv.ParseUint(toText, 10, 63)
	switch {
	case fromErr != nil || toErr != nil:
		return 0, 0, fmt.Errorf("between=%q must be two whole numbers, such as 0-4", text)
	case from >= to:
		return 0, 0, emptySpan(text)
	}
	return from, to, nil
}

func cutBetween(text string) (from, to string, found bool) {
	from, to, found = strings.Cut(text, "-")
	return strings.TrimSpace(from), strings.TrimSpace(to), found
}

func emptySpan(between string) error {
	return fmt.Errorf("between=%q must end above its start; the end is excluded", between)
}

func parseRowLimit(text string) (uint64, error) {
	limit, err := strconv.ParseUint(text, 10, 64)
	if err != nil || limit == 0 {
		return 0, fmt.Errorf("rowLimit=%q must be a whole number above 0", text)
	}
	return limit, nil
}
