package syntax

import (
	"myhub/internal/sqltext"
)

// A Clause is one part of a SELECT, UPDATE or DELETE.
type Clause uint8

const (
	Fields Clause = iota
	From
	Set
	Where
	GroupBy
	Having
	Window
	OrderBy
	Limit
	Lock
	Into
	clauseCount
)

// Clauses locates the parts of a statement or of one SELECT within it.
type Clauses struct {
	// All is the whole of it.
	All sqltext.Span
	// Body has each clause after its keywords. Lock includes them. One that is absent is empty.
	Body [clauseCount]sqltext.Span
	// Keyword is where each clause that is present starts.
	Keyword [clauseCount]int
}

var selectOptions = []string{
	"ALL", "DISTINCT", "DISTINCTROW", "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT", "SQL_BIG_RESULT",
	"SQL_BUFFER_RESULT", "SQL_CACHE", "SQL_NO_CACHE", "SQL_CALC_FOUND_ROWS",
}

// ClausesAt reads the clauses that follow the verb at the given token, up to end at most. An
// ORDER BY or LIMIT after the last SELECT of a set operation is taken for that SELECT's.
func ClausesAt(s *sqltext.Source, verb, end int) Clauses {
	c := Clauses{All: sqltext.Span{From: verb}}
	current, body := Fields, verb+1
	for s.IsKeyword(body, selectOptions...) {
		body++
	}
	for {
		var next Clause
		var keywords int
		at := s.Find(sqltext.Span{From: body, To: end}, func(i int) bool {
			next, keywords = clauseAt(s, i)
			return keywords >= 0 && (current != Lock || next != Lock)
		})
		c.Body[current] = sqltext.Span{From: body, To: at}
		if at == end || s.Is(at, ")", "}") || next == clauseCount {
			c.All.To = at
			return c
		}
		current, body, c.Keyword[next] = next, at+keywords, at
	}
}

// clauseAt returns how many keywords start a clause at the token, or -1. What ends the SELECT
// altogether is clauseCount.
func clauseAt(s *sqltext.Source, i int) (Clause, int) {
	switch {
	case s.Kind(i) != sqltext.Word || s.Dotted(i):
	case s.Is(i, "FROM") && !s.Is(i+1, "FIRST", "LAST") || s.Is(i, "FROM") && !s.Is(i+2, "OVER", "RESPECT", "IGNORE"):
		return From, 1
	case s.Is(i, "SET"):
		return Set, 1
	case s.Is(i, "WHERE"):
		return Where, 1
	case s.Is(i, "GROUP") && s.Is(i+1, "BY") && !s.Is(i-1, "FOR"):
		return GroupBy, 2
	case s.Is(i, "HAVING"):
		return Having, 1
	case s.Is(i, "WINDOW") && s.Is(i+2, "AS"):
		return Window, 1
	case s.Is(i, "ORDER") && !s.Is(i-1, "FOR"):
		return OrderBy, 2
	case s.Is(i, "LIMIT"), s.Is(i, "FETCH"), startsOffset(s, i):
		return Limit, 1
	case s.Is(i, "FOR") && s.Is(i+1, "UPDATE", "SHARE"), s.Is(i, "LOCK") && s.Is(i+1, "IN"):
		return Lock, 0
	case s.Is(i, "INTO"):
		return Into, 1
	case s.Is(i, "UNION", "EXCEPT", "INTERSECT"), s.Is(i, "ON") && s.Is(i+1, "DUPLICATE") && s.Is(i+2, "KEY"):
		return clauseCount, 0
	}
	return 0, -1
}

// With is a clause with its keywords, or empty.
func (c *Clauses) With(clause Clause) sqltext.Span {
	if c.Body[clause].Empty() {
		return sqltext.Span{}
	}
	return sqltext.Span{From: c.Keyword[clause], To: c.Body[clause].To}
}

// Has reports whether the clause is present.
func (c *Clauses) Has(clause Clause) bool { return !c.Body[clause].Empty() }

// Of is the clause that a token lies in.
func (c *Clauses) Of(token int) Clause {
	for clause, body := range c.Body {
		if body.Holds(token) {
			return Clause(clause)
		}
	}
	return Fields
}

// ConditionEnd is where an ON condition that starts at the token ends.
func ConditionEnd(s *sqltext.Source, start int) int {
	return s.Find(sqltext.Span{From: start, To: len(s.Tokens)}, func(i int) bool {
		_, keywords := clauseAt(s, i)
		return keywords >= 0 || s.Is(i, ",") || s.IsKeyword(i, "JOIN", "INNER", "CROSS", "NATURAL", "STRAIGHT_JOIN", "ON", "USING") ||
			s.IsKeyword(i, "LEFT", "RIGHT") && !s.Is(i+1, "(")
	})
}
