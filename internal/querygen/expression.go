package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// A value is an expression. A scope is the columns that one may use.
type (
	value struct {
		sql  string
		kind *kind
	}
	scope []value
)

func (s scope) of(k *kind) scope {
	return slices.DeleteFunc(slices.Clone(s), func(v value) bool { return v.kind != k })
}

func (s scope) list() string {
	parts := make([]string, len(s))
	for i, v := range s {
		parts[i] = v.sql
	}
	return strings.Join(parts, ", ")
}

// forms make a value of a kind from others of that kind. None tells equal strings apart.
var forms = map[*kind][]string{
	integer: {"%s + %s", "%s - %s", "%s * 2", "ABS(%s)", "%s MOD 3", "COALESCE(%s, %s)", "NULLIF(%s, 2)", "GREATEST(%s, %s)", "(%s > %s)", "%s DIV 2"},
	decimal: {"%s + %s", "%s * 1.5", "ROUND(%s, 1)", "IFNULL(%s, 0)", "%s / 4", "0 - %s"},
	double:  {"%s + %s", "%s * 2", "COALESCE(%s, %s)"},
	text:    {"UPPER(%s)", "CONCAT('x', %s)", "COALESCE(%s, 'none')", "LEFT(%s, 1)", "NULLIF(%s, 'cat')"},
	moment:  {"%s + INTERVAL 1 DAY", "COALESCE(%s, %s)"},
}

// conversions make a value of one kind from another.
var conversions = []struct {
	form     string
	from, to *kind
}{
	{"MONTH(%s)", moment, integer}, {"YEAR(%s)", day, integer}, {"(%s + 0)", choice, double}, {"FLOOR(%s / 1000)", decimal, decimal},
	{"DATE(%s)", moment, day}, {"DATE_FORMAT(%s, '%Y-%m')", moment, standard}, {"HEX(%s)", raw, standard}, {"(%s IS NULL)", text, integer},
	{"TIME(%s)", moment, lapse}, {"(%s * 0.5)", integer, decimal},
}

func (g *generator) fill(form string, argument func() string) string {
	for range strings.Count(form, "%s") {
		form = strings.Replace(form, "%s", argument(), 1)
	}
	return form
}

// column prefers the kinds that have many forms.
func (g *generator) column(s scope) value {
	if v := pick(g, s); forms[v.kind] != nil || g.chance(70) {
		return v
	}
	return pick(g, s)
}

func (g *generator) expression(s scope) value {
	v := g.column(s)
	switch roll := g.random.IntN(100); {
	case v.kind == bits: // whether a server shows its digits or its bytes depends on the plan
		return value{"(" + v.sql + " + 0)", huge}
	case roll < 20 && forms[v.kind] != nil:
		return g.derive(v, s)
	case roll < 25 && forms[v.kind] != nil:
		return value{fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.test(s), v.sql, pick(g, s.of(v.kind)).sql), v.kind}
	case roll < 40:
		for _, c := range conversions {
			if c.from == v.kind && g.chance(50) {
				return value{g.fill(c.form, func() string { return v.sql }), c.to}
			}
		}
	}
	return v
}

func (g *generator) derive(v value, s scope) value {
	return value{"(" + g.fill(pick(g, forms[v.kind]), func() string { return pick(g, s.of(v.kind)).sql }) + ")", v.kind}
}

// literal may become a parameter.
func (g *generator) literal(k *kind) string {
	literal := pick(g, k.values)
	if k == integer && g.chance(50) {
		literal = fmt.Sprint(g.random.IntN(26))
	}
	if (k == integer || k == text || k == moment) && !strings.ContainsAny(literal, `\É`) && !strings.Contains(literal, "''") && g.parameters && g.chance(50) {
		return "?{" + literal + "}"
	}
	return literal
}

func (g *generator) literals(k *kind, count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = g.literal(k)
	}
	return strings.Join(list, ", ")
}

func (g *generator) comparison() string { return pick(g, values("=|=|<|<=|>|>=|<>|<=>")) }

// test is a condition without subqueries.
func (g *generator) test(s scope) string {
	v := g.column(s)
	not := g.maybe(25, "NOT ")
	switch roll := g.random.IntN(100); {
	case roll < 12:
		return v.sql + " IS " + g.maybe(60, "NOT ") + "NULL"
	case roll < 24:
		return fmt.Sprintf("%s %sIN (%s%s)", v.sql, not, g.literals(v.kind, pick(g, []int{1, 3, 10})), g.maybe(10, ", NULL"))
	case roll < 32:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", v.sql, not, g.literal(v.kind), g.literal(v.kind))
	case roll < 42:
		return fmt.Sprintf("%s %s %s", v.sql, g.comparison(), pick(g, s.of(v.kind)).sql)
	case roll < 54:
		return fmt.Sprintf("%s(%s %s %s)", not, g.test(s), pick(g, values("OR|OR|AND|XOR")), g.test(s))
	case roll < 64 && forms[v.kind] != nil:
		v = g.derive(v, s)
	case roll < 70 && v.kind == text:
		return v.sql + " " + not + "LIKE 'a%'"
	}
	return fmt.Sprintf("%s %s %s", v.sql, g.comparison(), g.literal(v.kind))
}

func (g *generator) condition(s scope, depth int) string {
	if depth == 0 || g.chance(65) {
		return g.test(s)
	}
	v, not := g.joinable(s), g.maybe(30, "NOT ")
	switch roll := g.random.IntN(100); {
	case roll < 35:
		return not + "EXISTS (" + g.selection(request{outer: s, depth: depth - 1}).sql + ")"
	case roll < 65:
		return fmt.Sprintf("%s %sIN (%s)", v.sql, not, g.selection(request{outer: g.sometimes(s), depth: depth - 1, kinds: []*kind{v.kind}}).sql)
	case roll < 75:
		inner := g.selection(request{outer: g.sometimes(s), depth: depth - 1, kinds: []*kind{v.kind}})
		return fmt.Sprintf("%s %s (%s)", v.sql, pick(g, values("> ALL|<= ANY|= ANY|<> ALL")), inner.sql)
	case roll < 85:
		return "(" + g.condition(s, depth) + " OR " + g.test(s) + ")"
	}
	return fmt.Sprintf("%s %s %s", v.sql, g.comparison(), g.scalar(s, v.kind, depth-1).sql)
}

func (g *generator) sometimes(s scope) scope {
	if g.chance(30) {
		return s
	}
	return nil
}

// joinable is a column of a kind that every table has, and most often one that may be a rule key.
func (g *generator) joinable(s scope) value {
	if texts := s.of(text); len(texts) > 0 && g.chance(20) {
		return pick(g, texts)
	}
	if integers := s.of(integer); len(integers) > 0 {
		return pick(g, integers)
	}
	return value{"3", integer}
}

// link equates a column of one scope with one of another.
func (g *generator) link(a, b scope) string {
	x := g.joinable(a)
	matches := b.of(x.kind)
	if len(matches) == 0 {
		return g.test(b)
	}
	if keys, others := g.ruleKeys(a), g.ruleKeys(b); len(keys) > 0 && len(others) > 0 && g.chance(60) {
		if x, y := pick(g, keys), pick(g, others); x.kind == y.kind {
			return x.sql + " = " + y.sql
		}
	}
	return x.sql + " " + pick(g, values("=|=|=|=|=|=|=|<=>")) + " " + pick(g, matches).sql
}

func (g *generator) ruleKeys(s scope) scope {
	return slices.DeleteFunc(slices.Clone(s), func(v value) bool { return !g.keys[v.sql] })
}

func (g *generator) scalar(outer scope, k *kind, depth int) value {
	return value{"(" + g.selection(request{outer: outer, depth: depth, kinds: []*kind{k}, oneRow: true}).sql + ")", k}
}

func (g *generator) aggregate(s scope) value {
	v := g.expression(s)
	number, distinct := v.kind == integer || v.kind == decimal || v.kind == double, g.maybe(15, "DISTINCT ")
	sum := decimal
	if v.kind == double {
		sum = double
	}
	switch roll := g.random.IntN(100); {
	case roll < 15:
		return value{"COUNT(*)", integer}
	case roll < 40 && (number || v.kind == huge):
		return value{"SUM(" + distinct + v.sql + ")", sum}
	case roll < 52 && number && v.kind != double:
		return value{"AVG(" + distinct + v.sql + ")", decimal}
	case roll < 58 && v.kind == integer:
		return value{fmt.Sprintf("GROUP_CONCAT(%s%s ORDER BY %[2]s)", distinct, pick(g, append(s.of(integer), v)).sql), prose}
	case roll < 62 && v.kind == integer:
		return value{pick(g, values("BIT_OR|BIT_AND|BIT_XOR")) + "(" + v.sql + ")", huge}
	case roll < 82:
		return value{pick(g, values("MIN|MAX")) + "(" + v.sql + ")", v.kind}
	}
	return value{"COUNT(" + g.maybe(40, "DISTINCT ") + v.sql + ")", integer}
}

// window uses only functions that give the same value to rows that tie.
func (g *generator) window(s scope) value {
	over := g.maybe(60, "PARTITION BY "+g.joinable(s).sql+" ") + "ORDER BY " + g.column(s).sql + g.maybe(30, " DESC")
	over = strings.NewReplacer("BY 3 ", "BY NULL ").Replace(over)
	if integers := s.of(integer); len(integers) > 0 && g.chance(40) {
		return value{fmt.Sprintf("SUM(%s) OVER (%s)", pick(g, integers).sql, over), decimal}
	}
	return value{pick(g, values("RANK()|DENSE_RANK()|COUNT(*)")) + " OVER (" + over + ")", integer}
}
