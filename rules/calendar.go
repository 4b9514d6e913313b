package rules

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Times here are wall-clock readings, held in UTC so that arithmetic meets no daylight saving.

const lastYear = 9999

// unitLetters runs from the longest unit to the shortest. A date format is a prefix of it.
const unitLetters = "ymdh"

// A calendar is a date rule's format, held as its last unit.
type calendar int

const (
	years calendar = iota
	months
	days
	hours
)

var suffixLayouts = [...]string{years: "2006", months: "200601", days: "20060102", hours: "2006010215"}

func parseCalendar(format string) (calendar, error) {
	if format == "" || !strings.HasPrefix(unitLetters, strings.ToLower(format)) {
		return 0, fmt.Errorf("format=%q must be y, ym, ymd or ymdh", format)
	}
	return calendar(len(format) - 1), nil
}

func (c calendar) suffix(t time.Time) string { return t.Format(suffixLayouts[c]) }

func (c calendar) parse(suffix string) (time.Time, bool) {
	t, err := time.Parse(suffixLayouts[c], suffix)
	return t, err == nil && len(suffix) == len(suffixLayouts[c]) && t.Year() > 0
}

func (c calendar) describe(packed uint64) string {
	if c == hours {
		return unpack(packed).Format("2006-01-02 15:04")
	}
	return unpack(packed).Format(time.DateOnly)
}

// A period is a length of time such as 7d.
type period struct {
	count int
	unit  calendar
}

func parsePeriod(attribute, text string) (period, error) {
	lower := strings.ToLower(text)
	digits := strings.TrimRight(lower, unitLetters)
	letter := lower[len(digits):]
	if letter == "ym" {
		letter = "m"
	}
	count, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || count == 0 || len(letter) != 1 {
		return period{}, fmt.Errorf("%s=%q must be a period such as 6h, 7d, 2m or 1y", attribute, text)
	}
	return period{count: int(count), unit: calendar(strings.Index(unitLetters, letter))}, nil
}

// step moves t by n periods. A day that the month reached does not have becomes that month's last.
func (p period) step(t time.Time, n int) time.Time {
	count := p.count * n
	switch p.unit {
	case hours:
		return t.Add(time.Duration(count) * time.Hour)
	case days:
		return t.AddDate(0, 0, count)
	case years:
		count *= 12
	case months:
	}
	moved := t.AddDate(0, count, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// packedDay is the factor between YYYYMMDD and YYYYMMDDhhmmss.
const packedDay = 1e6

// pack writes t as the number YYYYMMDDhhmmss. That form orders dates as the servers do,
// including those that a lax sql_mode admits, such as 2018-05-00.
func pack(t time.Time) uint64 {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return packFields([6]int{year, int(month), day, hour, minute, second})
}

func packFields(fields [6]int) (packed uint64) {
	for _, field := range fields {
		packed = packed*100 + uint64(field)
	}
	return packed
}

func unpackFields(packed uint64) (fields [6]int) {
	for i := len(fields) - 1; i > 0; i-- {
		fields[i], packed = int(packed%100), packed/100
	}
	fields[0] = int(packed)
	return fields
}

func unpack(packed uint64) time.Time {
	f := unpackFields(packed)
	return time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], 0, time.UTC)
}

func formatPacked(packed uint64) string {
	f := unpackFields(packed)
	return fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", f[0], f[1], f[2], f[3], f[4], f[5])
}
