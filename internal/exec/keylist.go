package exec

import (
	"math/bits"
	"slices"

	"myhub/internal/sqltext"
	"myhub/rules"
)

// shortestPreparedSplit is the length from which a prepared list is worth statements of other lengths.
const shortestPreparedSplit = 16

// A KeyList is the list of "key IN (...)" where every item is a plain value.
type KeyList struct {
	Table    int
	Operands []Operand
	Whole    sqltext.Template
}

// placedKeys are a KeyList's values in one execution.
type placedKeys struct {
	// first has, for each part, 1 + the index of its first value, and next the same for the value
	// that follows each in its part. First is nil if the list must stay whole.
	first, next []int32
	// length is what a prepared list is padded to, since each length is a new statement.
	length int
}

// fillKeyList writes the values that lie in the current part. The others cannot match there.
func (c *Call) fillKeyList(out *sqltext.Output, index int) {
	for len(c.placedKeys) <= index {
		c.placedKeys = append(c.placedKeys, c.placeKeys(&c.scope.KeyLists[len(c.placedKeys)]))
	}
	list, placed := &c.scope.KeyLists[index], &c.placedKeys[index]
	if c.part < 0 || c.part >= len(placed.first) || placed.first[c.part] == 0 {
		list.Whole.Render(out, c.Statement, c)
		return
	}
	var operand Operand
	for at, written := placed.first[c.part], 0; at != 0 || written < placed.length; written++ {
		if at != 0 {
			operand, at = list.Operands[at-1], placed.next[at-1]
		}
		if operand.Kind == NegatedHole {
			out.SQL = append(out.SQL, '-')
		}
		out.AppendHole(c.Statement, int(operand.Hole))
		out.SQL = append(out.SQL, ',')
	}
	out.SQL = out.SQL[:len(out.SQL)-1]
}

// placeKeys leaves a list of mixed types whole, since one value can change how the others compare.
func (c *Call) placeKeys(list *KeyList) (placed placedKeys) {
	prepared := len(c.Params) > 0
	if prepared && len(list.Operands) < shortestPreparedSplit {
		return placed
	}
	table, kind := &c.scope.Tables[list.Table], c.Value(list.Operands[0]).Kind
	parts := len(table.Parts)
	links := make([]int32, 2*parts+len(list.Operands))
	first, counts, next := links[:parts], links[parts:2*parts], links[2*parts:]
	var set rules.Set
	for i := len(list.Operands) - 1; i >= 0; i-- {
		if c.placeOne(table, list.Operands[i], &set).Kind != kind || set.Count() > 1 {
			return placed
		}
		if part := set.First(); part >= 0 {
			next[i], first[part] = first[part], int32(i+1)
			counts[part]++
		}
	}
	if placed.first, placed.next = first, next; prepared {
		placed.length = min(roundedUp(int(slices.Max(counts))), len(list.Operands))
	}
	return placed
}

// placeOne makes set the sub-tables that may have a key, and returns its value.
func (c *Call) placeOne(table *Table, key Operand, set *rules.Set) sqltext.Value {
	c.values = append(c.values[:0], c.Value(key))
	set.Reset(len(table.Parts))
	table.Placement.NarrowIn(c.values, c.env, set)
	return c.values[0]
}

// roundedUp is the next of 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on.
func roundedUp(n int) int {
	step := 1 << max(bits.Len(uint(n))-2, 0)
	return (n + step - 1) / step * step
}
