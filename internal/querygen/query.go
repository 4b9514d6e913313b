package querygen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Query is one random SELECT.
type Query struct {
	// SQL has ?{} around the literals that may be sent as parameters.
	SQL string
	// Ordered is true if the order of the rows is determined.
	Ordered bool
	// Loose marks the columns in which any of the strings that compare equal is right.
	Loose []bool
}

type generator struct {
	random *rand.Rand
	names  int
	ctes   []relation
	keys   map[string]bool // the columns that are rule keys
	// parameters is false where a server has to see that two expressions are the same.
	parameters bool
}

// A relation is a query, or the name of one, with its columns.
type relation struct {
	sql     string
	columns []column
	ordered bool
}

// A request is what the surroundings ask of a query.
type request struct {
	outer scope
	depth int
	// kinds are those of its columns, or nil for any.
	kinds            []*kind
	oneRow, mayBeCut bool
	// outermost is true if nothing uses the names of its columns.
	outermost bool
}

// New returns the query that belongs to the seed.
func New(seed uint64) Query {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0)), keys: map[string]bool{}}
	depth := pick(g, []int{0, 0, 1, 1, 1, 2})
	var with []string
	for depth > 0 && len(with) < 2 && g.chance(20) {
		name, body := g.name("w"), g.query(request{depth: depth - 1, mayBeCut: true})
		with, g.ctes = append(with, name+" AS ("+body.sql+")"), append(g.ctes, relation{sql: name, columns: body.columns})
	}
	r := g.query(request{depth: depth, mayBeCut: true, outermost: true})
	q := Query{SQL: r.sql, Ordered: r.ordered}
	if with != nil {
		q.SQL = "WITH " + strings.Join(with, ", ") + " " + r.sql
	}
	for _, c := range r.columns {
		q.Loose = append(q.Loose, c.kind.loose)
	}
	return q
}

func pick[T any](g *generator, from []T) T { return from[g.random.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func (g *generator) maybe(percent int, sql string) string {
	if g.chance(percent) {
		return sql
	}
	return ""
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) query(r request) relation {
	if r.depth == 0 || g.chance(80) {
		return g.selection(r)
	}
	r.depth, r.outermost = r.depth-1, false
	r.kinds = []*kind{integer, pick(g, []*kind{integer, text})}[:1+g.random.IntN(2)]
	var result relation
	for i := range 2 + g.random.IntN(2) {
		r.mayBeCut = g.chance(30)
		side := g.selection(r)
		if r.mayBeCut {
			side.sql = "(" + side.sql + ")"
		}
		if i == 0 {
			result = relation{sql: side.sql, columns: side.columns}
		} else {
			result.sql += " " + pick(g, values("UNION|UNION|UNION ALL|UNION ALL|EXCEPT|INTERSECT")) + " " + side.sql
		}
	}
	if g.chance(50) {
		g.order(&result, nil, nil)
	}
	return result
}

func (g *generator) source(depth int) (sql string, columns scope, table bool) {
	alias := g.name("t")
	var r relation
	switch {
	case len(g.ctes) > 0 && g.chance(45):
		r = pick(g, g.ctes)
	case depth > 0 && g.chance(30):
		r = g.query(request{depth: depth - 1, mayBeCut: true})
		r.sql = "(" + r.sql + ")"
	default:
		t := pick(g, slices.Concat(Tables, Tables[:2], Tables[:2]))
		r, table, g.keys[alias+"."+t.key] = relation{sql: t.Name, columns: t.columns()}, true, true
	}
	for _, c := range r.columns {
		columns = append(columns, value{alias + "." + c.name, c.kind})
	}
	return r.sql + " " + alias, columns, table
}

func (g *generator) from(depth int) (sql string, s scope) {
	sql, s, table := g.source(depth)
	for i := range pick(g, []int{0, 0, 0, 1, 1, 2, 2}) {
		next, columns, nextTable := g.source(depth)
		join := pick(g, values("JOIN|JOIN|JOIN|LEFT JOIN|LEFT JOIN|RIGHT JOIN|STRAIGHT_JOIN"))
		on := "ON " + g.link(s, columns)
		if g.chance(30) {
			on += " AND " + g.condition(slices.Concat(s, columns), 0)
		}
		if i == 0 && table && nextTable && join != "STRAIGHT_JOIN" && g.chance(15) {
			on = "USING (" + pick(g, values("id|k|s|k, n")) + ")"
		}
		if sql, s = fmt.Sprintf("%s %s %s %s", sql, join, next, on), slices.Concat(s, columns); g.chance(10) {
			sql = "(" + sql + ")"
		}
	}
	return sql, s
}

// unqualify drops the table from some of the columns whose names no other has.
func (g *generator) unqualify(s scope) scope {
	result := slices.Clone(s)
	for i, v := range s {
		_, name, _ := strings.Cut(v.sql, ".")
		if !slices.ContainsFunc(s, func(o value) bool { return o != v && strings.HasSuffix(o.sql, "."+name) }) && !g.keys[v.sql] && g.chance(30) {
			result[i].sql = name
		}
	}
	return result
}

func (g *generator) selection(r request) relation {
	defer func(before bool) { g.parameters = before }(g.parameters)
	g.parameters = true
	from, qualified := g.from(r.depth)
	var filters []string
	if r.outer != nil {
		filters = append(filters, g.link(r.outer, qualified))
	}
	for range pick(g, []int{0, 0, 0, 1, 1, 1, 2}) {
		filters = append(filters, g.condition(qualified, r.depth))
	}
	if filters != nil {
		from += " WHERE " + strings.Join(filters, " AND ")
	}
	g.parameters = false
	s := g.unqualify(qualified)
	var fields, sortable scope
	switch {
	case r.outermost && !strings.Contains(from, "USING") && g.chance(10):
		return g.star(qualified, from)
	case r.oneRow:
		if fields = (scope{g.fitted(s, r.kinds[0], pick(g, values("MIN(%s)|MAX(%s)")))}); r.kinds[0] == integer && g.chance(40) {
			fields[0].sql = "COUNT(*)"
		}
	case g.chance(40):
		fields, sortable, from = g.grouping(r, s, from)
	default:
		fields, sortable = g.fields(r, s, qualified), scope{g.expression(s)}
	}
	distinct := g.maybe(15, "DISTINCT ")
	if distinct != "" {
		sortable = nil
	}
	var result relation
	list := make([]string, len(fields))
	for i, f := range fields {
		name := g.name("c")
		if list[i] = f.sql + " AS " + name; r.outermost && len(f.sql) < 200 && g.chance(40) {
			list[i], name = f.sql, fmt.Sprint(i+1)
		}
		result.columns = append(result.columns, column{name, f.kind})
	}
	result.sql = "SELECT " + distinct + strings.Join(list, ", ") + " FROM " + from
	if r.mayBeCut && !strings.HasSuffix(from, "ROLLUP") && g.chance(55) {
		g.order(&result, fields, sortable)
	}
	return result
}

func (g *generator) star(s scope, from string) relation {
	result := relation{sql: "SELECT * FROM " + from}
	for _, v := range s {
		result.columns = append(result.columns, column{v.sql, v.kind})
	}
	if g.chance(50) {
		g.order(&result, nil, nil)
	}
	return result
}

// fitted is a form over a column of the kind, or over a literal if the scope has none.
func (g *generator) fitted(s scope, k *kind, form string) value {
	sql := "7"
	if k == text {
		sql = "'cat' COLLATE utf8mb4_general_ci"
	}
	if columns := s.of(k); len(columns) > 0 {
		sql = pick(g, columns).sql
	}
	return value{fmt.Sprintf(form, sql), k}
}

func (g *generator) fields(r request, s, qualified scope) (fields scope) {
	for _, k := range r.kinds {
		fields = append(fields, g.fitted(s, k, "%s"))
	}
	if fields != nil {
		return fields
	}
	for range 1 + g.random.IntN(3) {
		switch roll := g.random.IntN(100); {
		case roll < 8:
			fields = append(fields, g.window(s))
		case roll < 18 && r.depth > 0:
			fields = append(fields, g.scalar(qualified, g.joinable(s).kind, r.depth-1))
		default:
			fields = append(fields, g.expression(s))
		}
	}
	return append(fields, g.joinable(s))
}

func (g *generator) grouping(r request, s scope, from string) (fields, sortable scope, clauses string) {
	var keys scope
	for range pick(g, []int{0, 1, 1, 1, 2}) {
		key := g.expression(s)
		if ruleKeys := g.ruleKeys(s); len(ruleKeys) > 0 && g.chance(20) {
			key = pick(g, ruleKeys)
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, k := range r.kinds {
		if matching := keys.of(k); len(matching) > 0 {
			fields = append(fields, pick(g, matching))
		} else if k == integer && g.chance(50) {
			fields = append(fields, value{"COUNT(*)", k})
		} else {
			fields = append(fields, g.fitted(s, k, "MAX(%s)"))
		}
	}
	if fields == nil {
		fields = slices.Clone(keys[pick(g, []int{0, 0, 0, min(1, len(keys))}):])
		for range 1 + g.random.IntN(3) {
			a := g.aggregate(s)
			if forms[a.kind] != nil && g.chance(25) {
				a = g.derive(a, scope{a})
			}
			fields = append(fields, a)
		}
	}
	if keys != nil {
		from += " GROUP BY " + keys.list()
	}
	if keys != nil && r.outer == nil && g.chance(10) {
		from += " WITH ROLLUP"
	} else if g.chance(20) {
		from += " HAVING " + g.test(scope{g.aggregate(s), {"COUNT(*)", integer}})
	}
	return fields, append(keys, g.aggregate(s)), from
}

// order sorts by every column, so that rows which tie are the same rows, and may add a LIMIT.
func (g *generator) order(r *relation, fields, sortable scope) {
	var items []string
	if sortable != nil && g.chance(50) {
		items = append(items, pick(g, sortable).sql+g.maybe(40, " DESC"))
	}
	for _, i := range g.random.Perm(len(r.columns)) {
		item := r.columns[i].name
		if g.chance(30) {
			item = fmt.Sprint(i + 1)
		} else if fields != nil && !strings.Contains(fields[i].sql, "SELECT") && strings.Contains(fields[i].sql, "t") && g.chance(30) {
			item = fields[i].sql
		}
		items = append(items, item+g.maybe(30, " DESC"))
	}
	r.sql, r.ordered = r.sql+" ORDER BY "+strings.Join(items, ", "), true
	if g.chance(60) {
		r.sql += " LIMIT " + pick(g, values("1|3|?{5}|12|2, 4|?{6} OFFSET ?{3}|100 OFFSET 8"))
	}
}
