package plan

import (
	"slices"
	"strings"

	"myhub/internal/sqltext"
	"myhub/schema"
)

// A loose value may have more digits than its type holds: text made from a DOUBLE, or a time made
// from a quotient. A server sends it whole, but cuts or rounds it in a union or a temporary table.

// loosening are the words that can make a DOUBLE, even of a string, or a number with hidden digits.
var loosening = strings.Fields(`+ - * / % MOD ABS ROUND TRUNCATE FLOOR CEIL CEILING GREATEST LEAST DOUBLE FLOAT REAL MATCH
	SQRT POW POWER EXP LN LOG LOG2 LOG10 RAND PI SIN COS TAN COT ASIN ACOS ATAN ATAN2 DEGREES RADIANS
	SUM AVG STD STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP SEC_TO_TIME FROM_UNIXTIME MAKETIME
	X Y AREA GLENGTH`)

// loose is also true of what a derived table has computed.
func (q *query) loose(span sqltext.Span) bool {
	if r := q.referenceAt(span); r != nil && r.source != nil {
		return false
	}
	for i := span.From; i < span.To; i++ {
		spatial := q.Is(i+1, "(") && q.IsName(i) && strings.HasPrefix(strings.ToUpper(q.Name(i)), "ST_")
		if kind := q.HoleKind(i); spatial || q.Is(i, loosening...) || kind == sqltext.FloatHole || kind == sqltext.ParamHole || q.Kind(i) == sqltext.Variable {
			return true
		}
	}
	return slices.ContainsFunc(q.referencesIn(span), func(r *reference) bool {
		return r.source == nil || isInexact(r.definition())
	})
}

func isInexact(c *schema.Column) bool { return c.Class() == schema.Float || c.Class() == schema.Double }

// looseOutputs is exec.Merge.Loose.
func (r rendering) looseOutputs(b *block) (loose []bool) {
	outputs, ok := r.outputs(b)
	if !ok {
		return []bool{true}
	}
	for _, t := range outputs {
		loose = append(loose, r.loose(t.span))
	}
	return loose
}
