// Package idgen fills the AUTO_INCREMENT columns of sharded tables.
//
// A hub hands out only ids that it has first claimed in the node databases. A claim is a set of
// ids, not a stretch of time, so no clock, pause or crash can give two hubs the same one.
package idgen

import (
	"fmt"
	"math"
	"slices"

	"myhub/conf"
	"myhub/internal/backend"
)

// Kind is how a column's ids are made.
type Kind uint8

const (
	Snowflake Kind = iota
	Sequence
	BitReversed
)

// These names are stored in the node databases.
var kindNames = [...]string{Snowflake: "snowflake", Sequence: "sequence", BitReversed: "bit-reversed"}

func (k Kind) String() string { return kindNames[k] }

// Further picks, of two ids, the one that generated ids reach later. That is the larger, except
// among bit-reversed ids.
func (k Kind) Further(a, b uint64) uint64 {
	if k.position(b) > k.position(a) {
		return b
	}
	return a
}

// A bit-reversed counter stays below 2^40, so its ids end in 23 zero bits. Any other id cannot
// collide with them and is ignored; otherwise an explicit id 1 would use up half of the counter.
const (
	maxReversedCounter = 1<<40 - 1
	reversedZeroBits   = 1<<23 - 1
)

// position is how far the kind must count to reach the id, or 0 if it never does.
func (k Kind) position(id uint64) uint64 {
	switch {
	case k != BitReversed:
		return id
	case id&reversedZeroBits != 0 || id > math.MaxInt64:
		return 0
	}
	return Reverse(id)
}

// KindFor applies a table's idType to its column. rangeKey says that it is the key of a range rule.
func KindFor(configured conf.IDType, bigint, rangeKey bool) (Kind, error) {
	switch {
	case configured == conf.IDSequence, configured == conf.IDAuto && (rangeKey || !bigint):
		return Sequence, nil
	case !bigint:
		return Sequence, fmt.Errorf(`idType="%s" needs a BIGINT column; widen the column, or use idType="sequence"`, configured)
	case configured == conf.IDBitReversed:
		return BitReversed, nil
	}
	return Snowflake, nil
}

// A Column is the AUTO_INCREMENT column of a logical table.
type Column struct {
	Schema, Table, Name string
	Kind                Kind
	// Max is the largest value of the column's type.
	Max uint64
	// Parts is every sub-table, in part order.
	Parts []Part
}

// A Part is a sub-table.
type Part struct {
	Node *backend.Node
	// Quoted is `database`.`name`.
	Quoted string
}

func (c *Column) String() string { return c.Schema + "." + c.Table + "." + c.Name }

// sameStorage reports whether two descriptions, perhaps of different configurations, are of the
// same stored values.
func (c *Column) sameStorage(other *Column) bool {
	return c.Name == other.Name && c.Kind == other.Kind && c.Max == other.Max &&
		slices.EqualFunc(c.Parts, other.Parts, func(a, b Part) bool { return a.Quoted == b.Quoted && a.Node.Name == b.Node.Name })
}
