package rules

import (
	"errors"
	"fmt"
	"time"

	"myhub/conf"
)

// A rule with no end has sub-tables for periodsAhead periods after the current one, and
// for leastTimeAhead, which covers clients in any time zone when periods are short.
const (
	periodsAhead   = 3
	leastTimeAhead = 48 * time.Hour
)

// lastDayOfEveryMonth is the latest day from which months can be counted evenly.
const lastDayOfEveryMonth = 28

// A dateCompiler lays a date rule's periods end to end.
type dateCompiler struct {
	*compiler
	now     time.Time
	horizon time.Time // periods that end by then have expired
	reached time.Time // the end of the latest period
	expired Part      // the latest expired part
}

func (c *compiler) compileDate() {
	d := dateCompiler{compiler: c, now: unpack(pack(c.rule.now))}
	if c.source.Retain != "" {
		retain, err := parsePeriod("retain", c.source.Retain)
		if c.check(c.source.Pos, err) {
			c.rule.retains, d.horizon = true, retain.step(d.now, -1)
		}
	}
	if from := c.rule.bounds.From; from > 0 && unpack(from).After(d.horizon) {
		d.horizon = unpack(from)
	}
	var err error
	if c.rule.calendar, err = parseCalendar(c.source.Format); !c.check(c.source.Pos, err) {
		return
	}
	c.eachShard(d.addShard)
	if len(c.rule.parts) == 0 && len(c.faults) == 0 {
		// A table needs one sub-table to hold its definition.
		c.rule.parts, c.rule.expiredTo = []Part{d.expired}, d.expired.first
	}
}

func (d *dateCompiler) addShard(shard conf.Shard) error {
	if d.rule.openEnded {
		return errors.New("only the last shard may have no end")
	}
	start, end, err := d.parseSpan(shard.Between)
	if err != nil {
		return err
	}
	length, err := d.parseLength(shard.RowLimit, start)
	if err != nil {
		return err
	}
	if end.IsZero() {
		d.rule.openEnded, end = true, d.endAhead(start, length)
	}
	for start.Before(end) && start.Year() <= lastYear {
		d.reached = length.step(start, 1)
		if err := d.addPeriod(shard.Node, start); err != nil {
			return fmt.Errorf("%w, or set retain", err)
		}
		start = d.reached
	}
	return nil
}

func (d *dateCompiler) addPeriod(node string, start time.Time) error {
	part := Part{Node: node, Suffix: d.rule.calendar.suffix(start), first: pack(start), last: pack(d.reached) - 1}
	if d.reached.After(d.horizon) {
		return d.addPart(part)
	}
	if d.rule.expiredFrom == 0 {
		d.rule.expiredFrom = part.first
	}
	if d.expired, d.rule.expiredTo = part, part.last+1; d.onExpired != nil {
		d.onExpired(part)
	}
	return nil
}

// parseSpan returns a zero end for a shard that has none.
func (d *dateCompiler) parseSpan(between string) (start, end time.Time, err error) {
	format := d.rule.calendar
	startText, endText, found := cutBetween(between)
	start, startOK := format.parse(startText)
	end, endOK := format.parse(endText)
	switch {
	case !found || !startOK || !endOK && endText != "":
		example := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
		err = fmt.Errorf("between=%q must be two dates in the format %s, such as %s-%s; the second may be left out",
			between, d.source.Format, format.suffix(example), format.suffix(example.AddDate(1, 0, 0)))
	case endOK && !start.Before(end):
		err = emptySpan(between)
	case start.Before(d.reached):
		err = fmt.Errorf("between=%q must start at %s or later, where the last period of the shard before it ends",
			between, format.suffix(d.reached))
	}
	return start, end, err
}

func (d *dateCompiler) parseLength(rowLimit string, start time.Time) (period, error) {
	if rowLimit == "" {
		return period{count: 1, unit: d.rule.calendar}, nil
	}
	length, err := parsePeriod("rowLimit", rowLimit)
	switch {
	case err != nil:
	case length.unit > d.rule.calendar:
		err = fmt.Errorf("rowLimit=%q is finer than format=%q, so periods would share a name", rowLimit, d.source.Format)
	case length.unit <= months && start.Day() > lastDayOfEveryMonth:
		err = fmt.Errorf("rowLimit=%q cannot step from day %d, which some months lack", rowLimit, start.Day())
	}
	return length, err
}

// endAhead stands in for the end of a shard that has none.
func (d *dateCompiler) endAhead(start time.Time, length period) time.Time {
	end := length.step(d.now, periodsAhead)
	for _, least := range []time.Time{d.now.Add(leastTimeAhead), start, unpack(d.rule.bounds.Through)} {
		if least.After(end) {
			end = least
		}
	}
	return end.Add(time.Second)
}
