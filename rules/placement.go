package rules

import (
	"myhub/conf"
	"myhub/internal/sqltext"
)

// Env is the part of a session's state that decides how a value is stored and compared.
type Env struct {
	// UTF8 is set when the client and connection character sets are utf8mb3 or utf8mb4.
	// Otherwise only ASCII strings can be trusted.
	UTF8 bool
	// DefaultTimeZone is set while the session uses the server's global time zone.
	DefaultTimeZone bool
	// SteadyTimeZone is set when the global time zone is known never to change its offset.
	// It lets TIMESTAMP keys near the edge of a sub-table be placed and pruned.
	SteadyTimeZone bool
	// RoundsFractions is set when surplus digits of a second are rounded, as by MySQL's default
	// and MariaDB's TIME_ROUND_FRACTIONAL. Otherwise they are cut off.
	RoundsFractions bool
	MariaDB         bool
}

// Op is a comparison with the key column on its left.
type Op uint8

// The comparisons that can exclude sub-tables.
const (
	Equal Op = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// A Placement applies a rule to one column.
type Placement struct {
	rule     *Rule
	reader   keyReader
	traits   traits
	nullable bool
}

// NewPlacement fails when the column cannot key the rule.
func NewPlacement(r *Rule, keyType conf.KeyType, c Column) (*Placement, error) {
	reader, err := newKeyReader(r, keyType, c)
	if err != nil {
		return nil, err
	}
	return &Placement{rule: r, reader: reader, traits: reader.traits(), nullable: c.Nullable}, nil
}

// Rule returns the rule that the placement applies.
func (p *Placement) Rule() *Rule { return p.rule }

// Signature names the way that the column's values become keys. If it changes, as a new keyType
// can make it, stored rows are in the wrong place. Hubs store it, so its form must not change.
func (p *Placement) Signature() string { return p.traits.signature }

// Stored returns the key of the value that the column will hold once v is written to it.
// When that is not certain, exact is false, and a server must store v and evaluate StoredSQL.
func (p *Placement) Stored(v sqltext.Value, env Env) (key Key, exact bool) {
	if v.Kind == sqltext.Null {
		// A NOT NULL column may put a default in its place.
		return Key{}, p.nullable
	}
	return p.reader.stored(v, env)
}

// StoredSQL returns an expression over the quoted column whose result FromStored takes.
// The result is a binary string that does not depend on the session's settings.
func (p *Placement) StoredSQL(column string) string { return p.reader.storedSQL(column) }

// FromStored reads a result of StoredSQL or WeightSQL, which is empty only when it is NULL.
// It fails for text that neither gives, and for a DECIMAL beyond 64 bits.
func (p *Placement) FromStored(text []byte) (Key, bool) {
	if len(text) == 0 {
		return Key{}, true
	}
	return p.reader.fromStored(text)
}

// WeightSQL returns an expression whose result FromStored turns into the key of the rows that equal
// operand, which must be a string without a COLLATE clause. It is for keyType="collated" only.
func (p *Placement) WeightSQL(operand string) (sql string, ok bool) {
	if collated, ok := p.reader.(*collatedColumn); ok {
		return collated.weightSQL(operand), true
	}
	return "", false
}

// Locate returns the number of the part that takes the key, if one does.
func (p *Placement) Locate(key Key) (part int, ok bool) { return p.rule.locate(key) }

// GroupsEqualValues reports whether values that the column calls equal always lie in one part,
// so that it can serve lookups, uniqueness, joins and grouping.
func (p *Placement) GroupsEqualValues() bool { return p.traits.grouped }

// Colocated reports whether rows with equal values in the two key columns have the same part number and node.
func (p *Placement) Colocated(o *Placement) bool {
	return p.traits.joinClass != "" && p.traits.joinClass == o.traits.joinClass && p.rule.SameLayout(o.rule)
}

// Narrow adds every part that may hold a row for which "column op v" is true.
// The set must be sized for the rule's parts.
func (p *Placement) Narrow(op Op, v sqltext.Value, env Env, into *Set) {
	p.narrow(op, v, env, false, into)
}

// NarrowIn is Narrow for "column IN (values)". Calling Narrow for each value is not enough,
// because one value's type can change how the others are compared.
func (p *Placement) NarrowIn(values []sqltext.Value, env Env, into *Set) {
	mixed := mixesKinds(values...)
	for _, v := range values {
		p.narrow(Equal, v, env, mixed, into)
	}
}

// NarrowBetween is Narrow for "column BETWEEN low AND high".
func (p *Placement) NarrowBetween(low, high sqltext.Value, env Env, into *Set) {
	if low.Kind == sqltext.Null || high.Kind == sqltext.Null {
		return
	}
	mixed := mixesKinds(low, high)
	from, fromKnown := p.reader.compared(low, env, mixed)
	to, toKnown := p.reader.compared(high, env, mixed)
	if !fromKnown || !toKnown || !p.traits.ordered {
		into.Fill()
		return
	}
	p.rule.addSpan(from.low, to.high, into)
}

func (p *Placement) narrow(op Op, v sqltext.Value, env Env, mixed bool, into *Set) {
	if v.Kind == sqltext.Null {
		return
	}
	c, known := p.reader.compared(v, env, mixed)
	if !known || op != Equal && !p.traits.ordered {
		into.Fill()
		return
	}
	low, high := lowestKey, highestKey
	switch op {
	case Equal:
		low, high = c.low, c.high
	case Less:
		high = c.highestBelow
	case LessOrEqual:
		high = c.high
	case Greater:
		low = c.lowestAbove
	case GreaterOrEqual:
		low = c.low
	}
	p.rule.addSpan(low, high, into)
}

// mixesKinds reports whether exact numbers stand beside values of another kind.
// A NULL counts as another kind, because a server may give it the type of a string.
func mixesKinds(values ...sqltext.Value) bool {
	exact := 0
	for _, v := range values {
		if isExactNumber(v) {
			exact++
		}
	}
	return exact > 0 && exact < len(values)
}

func isExactNumber(v sqltext.Value) bool {
	return v.Kind == sqltext.Integer || v.Kind == sqltext.Decimal
}
