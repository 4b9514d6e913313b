package rules

import (
	"bytes"
	"math"
	"strconv"

	"myhub/internal/sqltext"
)

// exactDoubles is the magnitude below which a double tells all whole numbers apart.
const exactDoubles = 1 << 53

// longestFraction is the most digits after the point that every server keeps in a literal.
const longestFraction = 30

// A number is a numeric value, read as far as its neighbouring whole numbers.
type number struct {
	negative   bool
	whole      uint64 // the magnitude without its fraction
	overflows  bool   // whole has stopped at its maximum
	fractional bool
	roundsAway bool // from zero
	// roundingUnsure marks values that servers or protocols may round either way.
	roundingUnsure bool
}

func parseNumber(v sqltext.Value) (number, bool) {
	switch v.Kind {
	case sqltext.Integer, sqltext.Decimal, sqltext.String:
		return parseDecimal(v.Text)
	case sqltext.Float:
		return parseDouble(v.Text)
	default:
		return number{}, false
	}
}

// parseDecimal reads digits with an optional sign and point, and nothing else.
func parseDecimal(text []byte) (n number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	whole, rest := cutDigits(text)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	n.whole, n.overflows = digitsValue(whole)
	if len(fraction) > 0 {
		n.fractional = !allDigitsAre('0', fraction)
		n.roundsAway = fraction[0] >= '5'
		n.roundingUnsure = len(fraction) > longestFraction
	}
	return n, len(rest) == 0 && len(whole)+len(fraction) > 0
}

func parseDouble(text []byte) (number, bool) {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(value) {
		return number{}, false
	}
	whole, fraction := math.Modf(math.Abs(value))
	if whole >= math.MaxUint64 {
		return number{negative: value < 0, whole: math.MaxUint64, overflows: true}, true
	}
	return number{
		negative:       value < 0,
		whole:          uint64(whole),
		fractional:     fraction != 0,
		roundsAway:     fraction > 0.5,
		roundingUnsure: fraction == 0.5 || whole >= exactDoubles,
	}, true
}

// neighbours returns the whole numbers next below and above n, or n twice if it is whole.
func (n number) neighbours() (floor, ceiling Key) {
	key := signedKey(n.negative, n.whole)
	switch {
	case !n.fractional:
		return key, key
	case n.negative:
		return key.minus(1), key
	}
	return key, key.plus(1)
}

func (n number) rounded() (key Key, exact bool) {
	magnitude := n.whole
	if n.roundsAway {
		magnitude++
	}
	return signedKey(n.negative, magnitude), !n.overflows && !n.roundingUnsure && magnitude >= n.whole
}

func cutDigits(text []byte) (digits, rest []byte) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

func digitsValue(digits []byte) (value uint64, overflows bool) {
	for _, c := range digits {
		digit := uint64(c - '0')
		if value > (math.MaxUint64-digit)/10 {
			return math.MaxUint64, true
		}
		value = value*10 + digit
	}
	return value, false
}

func allDigitsAre(digit byte, digits []byte) bool {
	return bytes.Count(digits, []byte{digit}) == len(digits)
}
