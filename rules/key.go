package rules

import (
	"cmp"
	"math"
	"strconv"
)

type keyKind uint8

const (
	nullKey keyKind = iota
	integerKey
	dateKey     // the magnitude is YYYYMMDDhhmmss
	checksumKey // the magnitude is a CRC-32
	illegibleKey
)

// A Key is what a rule places a row by. The zero value stands for NULL, which no sub-table takes.
// Different column values may have one key, so a Key does not identify a row.
type Key struct {
	magnitude uint64
	negative  bool
	kind      keyKind
}

// lowestKey and highestKey close the open side of a comparison.
var lowestKey, highestKey = signedKey(true, math.MaxUint64), IntegerKey(math.MaxUint64)

// IntegerKey returns the key of a whole number.
func IntegerKey(n uint64) Key { return Key{kind: integerKey, magnitude: n} }

func signedKey(negative bool, magnitude uint64) Key {
	return Key{kind: integerKey, magnitude: magnitude, negative: negative && magnitude != 0}
}

// String describes the key for an error message.
func (k Key) String() string {
	digits := strconv.FormatUint(k.magnitude, 10)
	switch {
	case k.kind == nullKey:
		return "NULL"
	case k.kind == illegibleKey:
		return "(text that the rule cannot read)"
	case k.kind == dateKey:
		return formatPacked(k.magnitude)
	case k.kind == checksumKey:
		return "(text with CRC-32 " + digits + ")"
	case k.negative:
		return "-" + digits
	}
	return digits
}

func (k Key) placeable() bool { return k.kind != nullKey && k.kind != illegibleKey }

func (k Key) compare(o Key) int {
	switch {
	case k.negative && o.negative:
		return cmp.Compare(o.magnitude, k.magnitude)
	case k.negative:
		return -1
	case o.negative:
		return 1
	}
	return cmp.Compare(k.magnitude, o.magnitude)
}

// plus stops at highestKey.
func (k Key) plus(n uint64) Key {
	switch {
	case !k.negative:
		k.magnitude += min(n, math.MaxUint64-k.magnitude)
	case k.magnitude > n:
		k.magnitude -= n
	default:
		k.magnitude, k.negative = n-k.magnitude, false
	}
	return k
}

// minus stops at lowestKey.
func (k Key) minus(n uint64) Key { return k.negated().plus(n).negated() }

func (k Key) negated() Key {
	k.negative = !k.negative && k.magnitude != 0
	return k
}

// modulo is never negative.
func (k Key) modulo(n uint64) uint64 {
	rest := k.magnitude % n
	if k.negative && rest != 0 {
		return n - rest
	}
	return rest
}
