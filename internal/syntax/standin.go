package syntax

import (
	"strings"

	"myhub/internal/sqltext"
)

const anyName = "n_"

var anyLiteral = [...]string{
	sqltext.IntegerHole: "1", sqltext.DecimalHole: "1.0", sqltext.FloatHole: "1e0",
	sqltext.StringHole: "'1'", sqltext.BitsHole: "0x01", sqltext.ParamHole: "?",
}

// standIn is what the parser reads in place of a token.
func standIn(s *sqltext.Source, i int) string {
	switch text := s.Text(i); {
	case s.Kind(i) == sqltext.Symbol:
		return text
	case namesCharset(s, i): // the parser knows only a few
		return "binary"
	case s.Kind(i) == sqltext.Literal:
		return anyLiteral[s.HoleKind(i)]
	case s.Kind(i) == sqltext.Variable:
		return text[:len(text)-len(strings.TrimLeft(text, "@"))] + "v "
	case text[0] == '_' && (s.HoleKind(i+1) == sqltext.StringHole || s.HoleKind(i+1) == sqltext.BitsHole):
		return "_binary"
	case s.Kind(i) == sqltext.QuotedName, s.Dotted(i), text[0] <= '9', !isASCII(text),
		s.Is(i, "ilike", "tablesample", "stats_extended", "tidb_current_tso"), s.Is(i, "array") && !s.Is(i+1, ")"):
		return anyName
	case s.Is(i, "VALUE") && s.Is(i+1, "(") && s.Is(i-1, "=", "+", "-", "(", ","): // MariaDB's VALUES()
		return "VALUES"
	case s.Is(i, "NCHAR", "VARCHAR") && s.Is(i-1, "AS"):
		return "CHAR"
	default:
		return text
	}
}

func namesCharset(s *sqltext.Source, i int) bool {
	return s.IsKeyword(i-1, "COLLATE") || s.Is(0, "LOAD") && s.Is(i-1, "SET") && s.Is(i-2, "CHARACTER") || s.Is(i+1, ")", "COLLATE") &&
		(s.IsKeyword(i-1, "USING") || s.Is(i-1, "SET") && s.Is(i-2, "CHARACTER", "CHAR") || s.Is(i-1, "CHARSET") && s.Is(i-2, "CHAR", ")") && s.Is(i-3, "AS") == s.Is(i-2, "CHAR"))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f })
}

// omissions are spans, in order, that the parser is not shown. None can name a table or call a
// function. They are syntax that it lacks, and the rest of any list of plain values.
func omissions(s *sqltext.Source, span sqltext.Span) (skip []sqltext.Span) {
	for i := span.From; i < span.To; i++ {
		from, to := i, i
		switch {
		case s.Kind(i) != sqltext.Word:
		case s.IsKeyword(i, "INTO") && s.Kind(i+1) == sqltext.Variable:
			for to = i + 2; s.Is(to, ",") && s.Kind(to+1) == sqltext.Variable; {
				to += 2
			}
		case s.IsKeyword(i, "SOUNDS") && s.Is(i+1, "LIKE"):
			to = i + 1
		case s.IsKeyword(i, "AS"):
			to = rowAliasEnd(s, i)
		case s.IsKeyword(i, "IN") && s.Is(i+1, "("):
			if end := s.Closing(i + 1); PlainValues(s, sqltext.Span{From: i + 2, To: end}) {
				from, to = s.FindKeyword(sqltext.Span{From: i + 2, To: end}, ","), end
			}
		case s.IsKeyword(i, "VALUES", "VALUE") && s.Is(i+1, "(") && s.Is(span.From, "INSERT", "REPLACE") && (s.Is(i-1, ")") || s.IsName(i-1)):
			from, to = plainRows(s, i+1)
		}
		if from < to && (len(skip) == 0 || skip[len(skip)-1].To <= from) {
			if skip = append(skip, sqltext.Span{From: from, To: to}); from == i {
				i = to - 1
			}
		}
	}
	return skip
}

// rowAliasEnd passes "AS new(a, b)" before ON DUPLICATE KEY UPDATE, or returns as.
func rowAliasEnd(s *sqltext.Source, as int) int {
	end := as + 2
	if !s.IsName(as+1) || !s.Is(0, "INSERT") {
		return as
	}
	if s.Is(end, "(") {
		for end++; s.IsName(end) && s.Is(end+1, ",", ")"); {
			end += 2
		}
	}
	if !s.Is(end, "ON") || !s.Is(end+1, "DUPLICATE") || s.FindKeyword(sqltext.Span{To: as}, "SELECT") < as {
		return as
	}
	return end
}

// plainRows spans the rows after the first, as long as they hold only plain values.
func plainRows(s *sqltext.Source, open int) (from, to int) {
	from = s.Closing(open) + 1
	for to = from; s.Is(to, ",") && s.Is(to+1, "("); {
		end := s.Closing(to + 1)
		if !s.Is(end, ")") || !PlainValues(s, sqltext.Span{From: to + 2, To: end}) {
			break
		}
		to = end + 1
	}
	return from, to
}

// PlainValues reports whether a span is a well-formed list of literals, parameters and rows of
// them. The parser does not see such a list, and a server may be sent only some of its items.
func PlainValues(s *sqltext.Source, span sqltext.Span) bool {
	depth, i := 0, span.From
	for ; i < span.To; i++ {
		for ; s.Is(i, "(", "-", "+"); i++ {
			if s.Is(i, "(") {
				depth++
			}
		}
		if s.Is(i, "_binary") && s.Kind(i+1) == sqltext.Literal {
			i++
		}
		if s.Kind(i) != sqltext.Literal && !s.Is(i, "NULL", "DEFAULT", "TRUE", "FALSE") {
			return false
		}
		for i++; i < span.To && depth > 0 && s.Is(i, ")"); i++ {
			depth--
		}
		if i >= span.To || !s.Is(i, ",") {
			return i == span.To && depth == 0
		}
	}
	return span.Empty()
}
