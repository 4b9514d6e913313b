package rules

import (
	"time"

	"myhub/internal/sqltext"
)

const (
	firstYear       = 1000 // servers guess the century of shorter numbers
	fractionDigits  = 6
	dateDigits      = len("YYYYMMDD")
	dateTimeDigits  = len("YYYYMMDDhhmmss")
	yearDigits      = len("YYYY")
	otherFieldWidth = len("MM")
)

// fieldSeparators lists what may stand before the month, day, hour, minute and second.
var fieldSeparators = [...][2]byte{{'-', '/'}, {'-', '/'}, {' ', 'T'}, {':', ':'}, {':', ':'}}

// A datetime is a date and time as written. It need not exist in the calendar.
type datetime struct {
	packed   uint64 // YYYYMMDDhhmmss
	fraction []byte // the digits after the point
}

// parseRealDatetime accepts only values that exist in the calendar and that all servers read alike.
func parseRealDatetime(v sqltext.Value) (datetime, bool) {
	if v.Kind != sqltext.String && v.Kind != sqltext.Temporal && v.Kind != sqltext.Integer {
		return datetime{}, false
	}
	d, ok := parseDatetime(v.Text)
	return d, ok && d.real()
}

// parseDatetime reads YYYYMMDD, YYYYMMDDhhmmss and YYYY-M-D[ h:m[:s[.f]]].
func parseDatetime(text []byte) (d datetime, ok bool) {
	digits, rest := cutDigits(text)
	d.packed, _ = digitsValue(digits)
	switch len(digits) {
	case dateDigits:
		d.packed *= packedDay
		return d, len(rest) == 0
	case dateTimeDigits:
		return d, len(rest) == 0
	case yearDigits:
		return parseAfterYear(int(d.packed), rest)
	}
	return d, false
}

func parseAfterYear(year int, rest []byte) (d datetime, ok bool) {
	fields, count := [6]int{year}, 1
	for _, separators := range fieldSeparators {
		if len(rest) == 0 || rest[0] != separators[0] && rest[0] != separators[1] {
			break
		}
		var digits []byte
		if digits, rest = cutDigits(rest[1:]); len(digits) == 0 || len(digits) > otherFieldWidth {
			return d, false
		}
		value, _ := digitsValue(digits)
		fields[count] = int(value)
		count++
	}
	if count == len(fields) && len(rest) > 1 && rest[0] == '.' {
		d.fraction, rest = cutDigits(rest[1:])
	}
	d.packed = packFields(fields)
	const throughDay, throughMinute = 3, 5
	return d, len(rest) == 0 && (count == throughDay || count >= throughMinute)
}

func (d datetime) real() bool {
	t := unpack(d.packed)
	return t.Year() >= firstYear && pack(t) == d.packed
}

// hasDigitsBeyond reports whether a column with the given precision would lose part of the fraction.
func (d datetime) hasDigitsBeyond(precision int) bool {
	return len(d.fraction) > precision && !allDigitsAre('0', d.fraction[precision:])
}

// carries reports whether rounding to the given precision reaches the next second.
func (d datetime) carries(precision int) bool {
	return len(d.fraction) > precision && d.fraction[precision] >= '5' && allDigitsAre('9', d.fraction[:precision])
}

func packedKey(packed uint64) Key { return Key{kind: dateKey, magnitude: packed} }

func (k Key) shifted(by time.Duration) Key {
	if by == 0 {
		return k
	}
	return packedKey(pack(unpack(k.magnitude).Add(by)))
}

func (k Key) startOfDay() Key { return packedKey(k.magnitude / packedDay * packedDay) }
