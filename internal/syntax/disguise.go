package syntax

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"

	"myhub/internal/sqltext"
)

// A disguise turns query syntax that the parser lacks into some that it has, and that involves the
// same tables, columns and calls. It maps a token to what stands in for it, which may be nothing.
// Only keywords, literals and the names that a query defines are ever hidden.
type disguise struct {
	*sqltext.Source
	tokens map[int]string
}

// freeOnMariaDB are words that the parser reserves, and that are ordinary names there.
var freeOnMariaDB = strings.Fields(`cume_dist dense_rank first_value generated groups lag last_value lateral lead nth_value
	ntile percent_rank rank stored until virtual`)

// otherCastTypes are the targets of CAST that the parser lacks.
var otherCastTypes = strings.Fields(`geomcollection geometrycollection inet4 inet6 int integer linestring multilinestring
	multipoint multipolygon point polygon uuid`)

func disguises(s *sqltext.Source, span sqltext.Span, skip []sqltext.Span) map[int]string {
	d := disguise{s, map[int]string{}}
	for i := span.From; i < span.To; i++ {
		switch _, hidden := d.tokens[i]; {
		case len(skip) > 0 && i == skip[0].From:
			i, skip = skip[0].To-1, skip[1:]
		case hidden:
		case s.Is(i, "(") && s.Is(i+1, "SELECT", "WITH", "VALUES", "TABLE", "(") && s.Is(i-1, "FROM", "JOIN", "STRAIGHT_JOIN", "LATERAL", ",", "("):
			d.columnList(s.Closing(i) + 1)
		case s.Kind(i) != sqltext.Word || s.Dotted(i):
		case s.Is(i, "VALUES") && s.Is(i+1, "(") && !s.Is(span.From, "INSERT", "REPLACE") &&
			(i == span.From || s.Is(i-1, "(", "UNION", "ALL", "DISTINCT", "EXCEPT", "INTERSECT")):
			d.rows(i + 1)
		case s.Is(i+1, "("):
			d.call(i)
		default:
			d.word(i)
		}
	}
	return d.tokens
}

func (d disguise) hide(from, to int) {
	for i := from; i < to; i++ {
		d.tokens[i] = ""
	}
}

// columnList hides the "(a, b)" of "(SELECT ...) AS d (a, b)".
func (d disguise) columnList(alias int) {
	if d.Is(alias, "AS") {
		alias++
	}
	if !d.IsName(alias) || !d.Is(alias+1, "(") || d.Is(alias, "ESCAPE", "MEMBER") ||
		slices.ContainsFunc(parser.Keywords, func(k parser.KeywordsType) bool { return k.Reserved && d.Is(alias, k.Word) }) {
		return
	}
	for i := alias + 2; d.IsName(i) && d.Is(i+1, ",", ")"); i += 2 {
		if d.Is(i+1, ")") {
			d.hide(alias+1, i+2)
			return
		}
	}
}

// rows gives MariaDB's "VALUES (1), (2)" the ROW that MySQL writes before each.
func (d disguise) rows(open int) {
	for more := true; more && d.Is(open, "("); {
		end := d.Closing(open)
		d.tokens[open], open, more = " ROW(", end+2, d.Is(end+1, ",")
	}
}

func (d disguise) call(name int) {
	arguments := func() sqltext.Span { return sqltext.Span{From: name + 2, To: d.Closing(name + 1)} }
	switch strings.ToUpper(d.Text(name)) {
	case "GROUP_CONCAT", "JSON_ARRAYAGG":
		span := arguments()
		if limit := d.FindKeyword(span, "LIMIT"); limit < span.To {
			d.hide(limit, d.Find(span, func(i int) bool { return i > limit && d.Kind(i) != sqltext.Literal && !d.Is(i, ",", "OFFSET") }))
		}
		if !d.Spaced(name+1) && !d.Is(span.To+1, "OVER") {
			d.tokens[name] = "GROUP_CONCAT"
		}
	case "JSON_VALUE":
		span := arguments()
		if path := d.FindKeyword(span, ",") + 1; d.Kind(path) == sqltext.Literal && d.Is(path+1, "RETURNING", "NULL", "ERROR", "DEFAULT") {
			d.hide(path+1, span.To)
		}
	case "JSON_TABLE": // a row of its arguments is a derived table that depends on the same columns
		span := arguments()
		columns := d.Find(span, func(i int) bool { return d.IsKeyword(i, "COLUMNS") && d.Is(i+1, "(") && d.Kind(i-1) == sqltext.Literal })
		if columns < span.To && d.Closing(columns+1) == span.To-1 {
			d.hide(columns, span.To)
			d.tokens[name], d.tokens[name+1], d.tokens[span.To] = "", "(VALUES ROW(", "))"
		}
	case "INTERVAL": // the parser takes a quantity in parentheses for the arguments of the function
		if span := arguments(); d.Is(span.From, "SELECT") || d.FindKeyword(span, ",") >= span.To {
			d.tokens[name+1] = "+("
		}
	case "MEDIAN":
		if !d.Spaced(name+1) && d.Is(arguments().To+1, "OVER") {
			d.tokens[name] = "SUM"
		}
	case "PERCENTILE_CONT", "PERCENTILE_DISC":
		d.percentile(name, arguments().To)
	case "CAST", "CONVERT":
		if end := arguments().To; d.Is(end-1, otherCastTypes...) && d.Is(end-2, "AS", ",") {
			d.tokens[end-1] = "SIGNED"
		}
	}
}

// percentile makes "f(p) WITHIN GROUP (ORDER BY x) OVER" into "SUM(p + x) OVER".
func (d disguise) percentile(name, closing int) {
	if !d.Is(closing+1, "WITHIN") || !d.Is(closing+3, "(") || !d.Is(closing+4, "ORDER") || d.Spaced(name+1) {
		return
	}
	d.hide(closing+1, closing+6)
	d.tokens[name], d.tokens[closing] = "SUM", "+"
	if end := d.Closing(closing + 3); d.IsKeyword(end-1, "ASC", "DESC") {
		d.hide(end-1, end)
	}
}

func (d disguise) word(i int) {
	switch {
	case startsOffset(d.Source, i):
		end := i + 3
		if d.Is(end, "FETCH") {
			end = min(d.FindKeyword(sqltext.Span{From: end, To: len(d.Tokens)}, "ONLY", "TIES")+1, end+6)
		}
		d.tokens[i] = "LIMIT"
		d.hide(i+2, end)
	case d.Is(i, "WITH") && d.Is(i+1, "TIES") && d.Is(i-1, "ROW", "ROWS"):
		d.tokens[i], d.tokens[i+1] = "ONLY", ""
	case d.Is(i, "AT") && d.Is(i+1, "TIME") && d.Is(i+2, "ZONE") && d.Kind(i+3) == sqltext.Literal:
		d.hide(i, i+4)
	case d.Is(i, "ESCAPE") && d.Kind(i+1) == sqltext.Literal:
		d.tokens[i+1] = "'1'"
	case d.Is(i, "ESCAPE") && (d.Kind(i+1) == sqltext.Variable || d.Is(i+1, "CHAR", "CHR", "UNHEX") && d.Is(i+2, "(")):
		d.tokens[i] = "="
	case d.Is(i, "MODE") && d.Is(i-1, "SHARE") && d.Is(i+1, "NOWAIT"):
		d.hide(i+1, i+2)
	case d.Is(i, "MODE") && d.Is(i-1, "SHARE") && (d.Is(i+1, "SKIP") && d.Is(i+2, "LOCKED") || d.Is(i+1, "WAIT") && d.Kind(i+2) == sqltext.Literal):
		d.hide(i+1, i+3)
	case d.Dialect.MariaDB && d.Is(i, freeOnMariaDB...) && d.Is(0, "SELECT", "WITH", "(", "INSERT", "REPLACE", "UPDATE", "DELETE", "EXPLAIN"):
		d.tokens[i] = anyName
	}
}

// startsOffset reports whether the token begins "OFFSET n ROWS".
func startsOffset(s *sqltext.Source, i int) bool {
	return s.Is(i, "OFFSET") && s.Kind(i+1) == sqltext.Literal && s.Is(i+2, "ROW", "ROWS")
}
