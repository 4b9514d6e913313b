package syntax

import "myhub/internal/sqltext"

// omissions are spans, in order, that the parser is not shown. None can name a table or needs an edit.
// They are syntax that it lacks, the rest of any list of plain values, and rows that are nothing new.
func omissions(s *sqltext.Source, span sqltext.Span) (skip []sqltext.Span, omitted Rows) {
	rows := rowReader{Source: s, next: -1}
	for i := span.From; i < span.To; i++ {
		from, to := i, i
		switch {
		case i == rows.next && s.Is(i, ","):
			to = rows.pass()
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
		case i > rows.next && s.IsKeyword(i, "VALUES", "VALUE") && s.Is(i+1, "(") && s.Is(span.From, "INSERT", "REPLACE") && (s.Is(i-1, ")") || s.IsName(i-1)):
			rows.start(i + 1)
		}
		if from < to && (len(skip) == 0 || skip[len(skip)-1].To <= from) {
			if skip = append(skip, sqltext.Span{From: from, To: to}); from == i {
				i = to - 1
			}
		}
	}
	return skip, rows.omitted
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
