package plan

import (
	"slices"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// A loose value may have more digits than its type holds: text made from a DOUBLE, or a time that
// a quotient was added to. A server sends it whole, but cuts or rounds it in a union or a temporary table.

// loosening are the words that can make a DOUBLE, even of a string, or a number with hidden digits.
var loosening = strings.Fields("+ - * / % MOD ABS ROUND FLOOR CEIL CEILING TRUNCATE GREATEST LEAST POW POWER SQRT DOUBLE REAL RAND SUM AVG FROM_UNIXTIME")

// wellTyped are the functions whose types hold all their values, unless those are loose, and the
// keywords that a parenthesis may follow. Servers give many others too short a type.
var wellTyped = strings.Fields(`COUNT SUM AVG MIN MAX BIT_AND BIT_OR BIT_XOR IF IFNULL COALESCE NULLIF ISNULL GREATEST LEAST
	CAST DECIMAL ABS SIGN ROUND TRUNCATE FLOOR CEIL CEILING MOD POW POWER SQRT RAND
	CONCAT CONCAT_WS LOWER UPPER LEFT RIGHT SUBSTR SUBSTRING SUBSTRING_INDEX TRIM LENGTH CHAR_LENGTH LOCATE INSTR CRC32 MD5 FIELD JSON_EXTRACT
	DATE YEAR QUARTER MONTH WEEK YEARWEEK DAY DAYOFMONTH DAYOFWEEK WEEKDAY HOUR MINUTE MONTHNAME DAYNAME EXTRACT DATE_FORMAT
	NOW DATE_ADD DATE_SUB INTERVAL DATEDIFF TIMESTAMPDIFF TO_DAYS UNIX_TIMESTAMP FROM_UNIXTIME
	SELECT DISTINCT FROM WHERE ON USING JOIN BY AND OR XOR NOT IN EXISTS ANY ALL BETWEEN LIKE CASE WHEN THEN ELSE`)

var choosing = strings.Fields("IF IFNULL COALESCE NULLIF CASE GREATEST LEAST")

// mistyped reports whether a span may compute a value that a column of its type would change. That
// includes a choice between bytes or a YEAR and other values, and what is a FLOAT or a DOUBLE by turns.
func (q *query) mistyped(span sqltext.Span) bool {
	for i := span.From; i < span.To; i++ {
		if q.Is(i+1, "(") && q.IsName(i) && !q.Is(i, wellTyped...) || q.Is(i, "DIV") || q.Is(i, "AS") && q.Is(i+1, "FLOAT", "TIME", "YEAR", "JSON") {
			return true
		}
	}
	chooses := q.mentions(span, choosing...)
	keepsFloat := chooses || q.mentions(span, "-", "ABS", "ROUND", "TRUNCATE")
	return slices.ContainsFunc(q.referencesIn(span), func(r *reference) bool {
		if r.source == nil {
			return false
		}
		c := r.definition()
		return chooses && slices.Contains([]schema.Class{schema.Bytes, schema.LongBytes, schema.Year}, c.Class()) || keepsFloat && c.Class() == schema.Float
	})
}

// sendsMistyped reports whether a block's columns may be such values.
func (q *query) sendsMistyped(b *block) bool {
	return q.mistyped(b.Body[syntax.OrderBy]) || slices.ContainsFunc(q.blocks, func(inner *block) bool {
		return (inner == b || b.tables.Holds(inner.All.From)) && (q.mistyped(inner.Body[syntax.Fields]) || q.choosesScale(inner))
	})
}

// choosesScale is true where MySQL may send a decimal with the places of the branch that gave it.
func (q *query) choosesScale(b *block) bool {
	return !q.Dialect.MariaDB && slices.ContainsFunc(b.fields, func(f field) bool {
		span := f.expression
		return q.mentions(span, choosing...) && !q.Is(span.From, "SUM", "COUNT", "AVG") &&
			(q.hasHole(span, sqltext.DecimalHole) || q.mentions(span, "/", "SUM", "AVG") ||
				slices.ContainsFunc(q.referencesIn(span), func(r *reference) bool { return r.source == nil || r.definition().Class() == schema.Decimal }))
	})
}

// loose is also true of what a derived table has computed.
func (q *query) loose(span sqltext.Span) bool {
	if r := q.referenceAt(span); r != nil && r.source != nil {
		return false
	}
	for i := span.From; i < span.To; i++ {
		if kind := q.HoleKind(i); q.Is(i, loosening...) || kind == sqltext.FloatHole || kind == sqltext.ParamHole || q.Kind(i) == sqltext.Variable {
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
