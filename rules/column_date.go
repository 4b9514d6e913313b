package rules

import (
	"time"

	"myhub/internal/sqltext"
)

const (
	// clockChange is the most that daylight saving moves a wall clock.
	clockChange = 2 * time.Hour
	// zoneDistance is the most that two time zones differ.
	zoneDistance = 28 * time.Hour

	// Every server can hold these times as a TIMESTAMP, in any time zone.
	firstSafeTimestamp, lastSafeTimestamp = 19700103000000, 20380117000000
	lastDatetime                          = 99991231235959
)

// A dateColumn is a DATE, DATETIME or TIMESTAMP. Its key is its value without the fraction of a second;
// for a TIMESTAMP, the value as it reads in the server's global time zone.
type dateColumn struct {
	rule                *Rule
	dateOnly, timestamp bool
	precision           int
}

func newDateColumn(t columnType, r *Rule) (*dateColumn, bool) {
	c := &dateColumn{rule: r, dateOnly: t.name == "date", timestamp: t.name == "timestamp", precision: t.size}
	return c, c.dateOnly || c.timestamp || t.name == "datetime"
}

func (c *dateColumn) traits() traits {
	if c.timestamp {
		// MySQL joins TIMESTAMPs by their reading in the session's zone, where an hour can repeat.
		return traits{signature: "timestamp", ordered: true, grouped: true}
	}
	return traits{signature: "datetime", ordered: true, grouped: true, joinClass: "datetime"}
}

func (c *dateColumn) stored(v sqltext.Value, env Env) (Key, bool) {
	d, ok := parseRealDatetime(v)
	if !ok {
		return Key{}, false
	}
	written := packedKey(d.packed)
	next := written
	if d.hasDigitsBeyond(c.precision) {
		next = written.shifted(time.Second)
	}
	if c.dateOnly {
		// Servers differ on whether a fraction is rounded before the time is dropped.
		return written.startOfDay(), written.startOfDay() == next.startOfDay()
	}
	key := written
	if env.RoundsFractions && d.carries(c.precision) {
		key = next
	}
	// Digits beyond the sixth may be rounded in two steps.
	exact := !d.hasDigitsBeyond(fractionDigits) && key.magnitude <= lastDatetime
	return key, exact && (!c.timestamp || c.keepsItsPart(key, env))
}

// keepsItsPart reports whether a TIMESTAMP written as key is sure to lie in that key's part.
// A time that daylight saving skips is stored as a later one.
func (c *dateColumn) keepsItsPart(key Key, env Env) bool {
	if !env.DefaultTimeZone || key.magnitude < firstSafeTimestamp || key.magnitude > lastSafeTimestamp {
		return false
	}
	part, found := c.rule.locate(key)
	later, foundLater := c.rule.locate(key.shifted(zoneSlack(env)))
	return part == later && found == foundLater
}

// zoneSlack is how far a TIMESTAMP operand may be from its reading in the global time zone.
func zoneSlack(env Env) time.Duration {
	switch {
	case !env.DefaultTimeZone:
		return zoneDistance + clockChange
	case !env.SteadyTimeZone:
		return clockChange
	}
	return 0
}

func (c *dateColumn) compared(v sqltext.Value, env Env, mixed bool) (comparand, bool) {
	d, ok := parseRealDatetime(v)
	if !ok || mixed {
		return comparand{}, false
	}
	// An index lookup may first convert the operand to the column's type, so allow for that too.
	low, high := packedKey(d.packed), packedKey(d.packed)
	if d.hasDigitsBeyond(c.precision) {
		high = high.shifted(time.Second)
	}
	if c.dateOnly {
		low = low.startOfDay()
	}
	if c.timestamp {
		low, high = low.shifted(-zoneSlack(env)), high.shifted(zoneSlack(env))
	}
	bounds := somewhereIn(low, high)
	if !d.hasDigitsBeyond(0) {
		bounds.highestBelow = high.minus(1)
	}
	return bounds, high.magnitude <= lastDatetime
}

func (c *dateColumn) storedSQL(column string) string {
	if !c.timestamp {
		return utf8BytesSQL(column)
	}
	// UNIX_TIMESTAMP reads the stored instant without passing through the session's zone.
	seconds := "FLOOR(UNIX_TIMESTAMP(" + column + "))"
	utc := "TIMESTAMP'1970-01-01 00:00:00' + INTERVAL " + seconds + " SECOND"
	return utf8BytesSQL("IF(" + seconds + " = 0, '0000-00-00', CONVERT(CONVERT_TZ(" + utc + ", '+00:00', @@global.time_zone), CHAR))")
}

func (c *dateColumn) fromStored(text []byte) (Key, bool) {
	d, ok := parseDatetime(text)
	return packedKey(d.packed), ok
}
