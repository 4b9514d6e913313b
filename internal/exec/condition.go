package exec

import (
	"slices"

	"myhub/internal/sqltext"
	"myhub/rules"
)

// Test is the kind of a Condition.
type Test uint8

const (
	AllOf Test = iota
	AnyOf
	Compare
	Between
	In
)

// A Condition is a test of one column against values.
type Condition struct {
	Test     Test
	Op       rules.Op // for Compare
	Operands []Operand
	Parts    []*Condition // for AllOf and AnyOf
}

// narrow adds the sub-tables in which the condition can hold.
func (c *Call) narrow(condition *Condition, table *Table, into *rules.Set, depth int) error {
	switch condition.Test {
	case AllOf:
		return c.narrowAll(condition.Parts, table, into, depth)
	case AnyOf:
		for _, part := range condition.Parts {
			if err := c.narrow(part, table, into, depth); err != nil {
				return err
			}
		}
		return nil
	}
	c.values = slices.Grow(c.values[:0], len(condition.Operands))
	for _, operand := range condition.Operands {
		c.values = append(c.values, c.Value(operand))
	}
	equality := condition.Test == In || condition.Test == Compare && condition.Op == rules.Equal
	if equality && c.values[0].Kind == sqltext.String {
		if done, err := c.narrowByWeight(table, into); done || err != nil {
			return err
		}
	}
	switch condition.Test {
	case Compare:
		table.Placement.Narrow(condition.Op, c.values[0], c.env, into)
	case Between:
		table.Placement.NarrowBetween(c.values[0], c.values[1], c.env, into)
	default:
		table.Placement.NarrowIn(c.values, c.env, into)
	}
	return nil
}

func (c *Call) narrowAll(parts []*Condition, table *Table, into *rules.Set, depth int) error {
	if len(c.sets) < 2*(depth+1) {
		c.sets = append(c.sets, rules.Set{}, rules.Set{})
	}
	// Copies, because deeper levels may move c.sets. They are put back to keep their memory.
	common, next := c.sets[2*depth], c.sets[2*depth+1]
	common.Reset(len(table.Parts))
	common.Fill()
	for _, part := range parts {
		next.Reset(len(table.Parts))
		if err := c.narrow(part, table, &next, depth+1); err != nil {
			return err
		}
		common.Intersect(&next)
	}
	into.Union(&common)
	c.sets[2*depth], c.sets[2*depth+1] = common, next
	return nil
}

// narrowByWeight places c.values under a collated key, whose hash only a server can work out.
func (c *Call) narrowByWeight(table *Table, into *rules.Set) (done bool, err error) {
	const mostWeights = 100
	if _, collated := table.Placement.WeightSQL("''"); !collated || len(c.values) > mostWeights || !c.env.UTF8 {
		return false, nil
	}
	query := "SELECT 0"
	for _, v := range c.values {
		if v.Kind != sqltext.String {
			return false, nil
		}
		weight, _ := table.Placement.WeightSQL(sqltext.QuoteString(string(v.Text)))
		query += "," + weight
	}
	result, err := table.Parts[0].Node.Server.Query(c.Borrower.Context(), query)
	if err != nil || result.OK.Warnings > 0 { // every sub-table is a right answer too
		return false, c.Borrower.Err()
	}
	for _, weight := range result.Rows[0][1:] {
		key, known := table.Placement.FromStored(weight)
		if part, placed := table.Placement.Locate(key); known && placed {
			into.Add(part)
		} else {
			into.Fill()
		}
	}
	return true, nil
}
