package rules

import (
	"math"
	"strings"

	"myhub/internal/sqltext"
)

// doubleSlack exceeds the distance between two 64-bit integers that round to one double.
const doubleSlack = 4096

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "integer": 32, "bigint": 64}

// An integerColumn holds whole numbers: an integer type, or DECIMAL(n,0).
type integerColumn struct{ least, greatest Key }

func newIntegerColumn(t columnType) (*integerColumn, bool) {
	var below, above uint64
	if width, ok := integerBits[t.name]; ok {
		above = math.MaxUint64 >> (64 - width)
		if !t.unsigned {
			below, above = above/2+1, above/2
		}
	} else if t.name == "decimal" && t.scale == 0 {
		above, _ = digitsValue([]byte(strings.Repeat("9", t.size)))
		if !t.unsigned {
			below = above
		}
	}
	return &integerColumn{least: signedKey(true, below), greatest: IntegerKey(above)}, above > 0
}

func (c *integerColumn) traits() traits {
	return traits{signature: "integer", ordered: true, grouped: true, joinClass: "integer"}
}

// stored leaves values out of range to the server, which clamps or refuses them as its sql_mode says.
func (c *integerColumn) stored(v sqltext.Value, _ Env) (Key, bool) {
	n, ok := parseNumber(v)
	key, exact := n.rounded()
	floor, ceiling := n.neighbours()
	return key, ok && exact && floor.compare(c.least) >= 0 && ceiling.compare(c.greatest) <= 0
}

func (c *integerColumn) compared(v sqltext.Value, _ Env, mixed bool) (comparand, bool) {
	n, ok := parseNumber(v)
	floor, ceiling := n.neighbours()
	asDouble := mixed || !isExactNumber(v)
	switch {
	case c.mayFlipSign(n, asDouble):
		return comparand{}, false
	case asDouble && n.whole >= exactDoubles-1:
		return somewhereIn(floor.minus(doubleSlack), ceiling.plus(doubleSlack)), ok
	case n.fractional || n.overflows:
		// Keeping both neighbours allows for an index lookup that rounds the operand.
		return somewhereIn(floor, ceiling), ok
	}
	return comparand{low: floor, high: floor, highestBelow: floor.minus(1), lowestAbove: floor.plus(1)}, ok
}

// mayFlipSign reports whether a server may misread the operand's sign bit. Without an index, MySQL
// finds -1 IN (18446744073709551615, 0.5), and both servers find an unsigned 1 BETWEEN 1e19 AND 2.
func (c *integerColumn) mayFlipSign(n number, asDouble bool) bool {
	if c.least.negative {
		return !n.negative && n.whole > math.MaxInt64
	}
	return n.negative || asDouble && n.whole > math.MaxInt64-doubleSlack
}

func (c *integerColumn) storedSQL(column string) string { return utf8BytesSQL(column) }

func (c *integerColumn) fromStored(text []byte) (Key, bool) {
	n, ok := parseDecimal(text)
	return signedKey(n.negative, n.whole), ok && !n.overflows && !n.fractional
}
