package syntax

import "myhub/internal/sqltext"

// Rows counts the rows of an INSERT that the parser is not shown.
type Rows struct {
	Count, Holes int
	// Shapes is at least the number of different ones.
	Shapes int
}

// maxRemembered bounds the shapes by which rows are recognised.
const maxRemembered = 50_000

// A rowReader finds the rows after an INSERT's first from which the parser would learn nothing: those
// of plain values, and those that stand alone and have the shape of one that it is shown.
type rowReader struct {
	*sqltext.Source
	// next is the token after the last row that is shown.
	next int
	// repeatable says of each shape so far whether its further rows may be omitted.
	repeatable map[string]bool
	omitted    Rows
}

func (r *rowReader) start(open int) {
	r.next, r.repeatable = r.Closing(open)+1, nil
	if r.Is(r.next, ",") {
		r.repeatable = map[string]bool{}
		r.omits(sqltext.Span{From: open, To: r.next})
	}
}

// pass returns the end of the rows from r.next on that can be omitted.
func (r *rowReader) pass() (to int) {
	for to = r.next; r.Is(to, ",") && r.Is(to+1, "("); {
		row := sqltext.Span{From: to + 1, To: r.Closing(to+1) + 1}
		if !r.Is(row.To-1, ")") || !r.omits(row) {
			r.next = row.To
			break
		}
		r.omitted.Count++
		r.omitted.Holes += int(r.Tokens[row.To-1].Hole - r.Tokens[row.From].Hole)
		to = row.To
	}
	return to
}

func (r *rowReader) omits(row sqltext.Span) bool {
	shape := r.Shape(row)
	if repeatable, known := r.repeatable[shape]; known {
		return repeatable
	}
	plain := PlainValues(r.Source, sqltext.Span{From: row.From + 1, To: row.To - 1})
	if r.omitted.Shapes++; len(r.repeatable) < maxRemembered {
		r.repeatable[shape] = plain || r.standsAlone(row)
	}
	return plain
}

// standsAlone reports whether a row can go to a server as it is written: it has no table, sequence,
// qualifier or variable, and calls only built-in functions that know nothing of the session.
func (r *rowReader) standsAlone(row sqltext.Span) bool {
	for i := row.From; i < row.To; i++ {
		if r.Kind(i) == sqltext.Variable || r.Is(i, ".", "SELECT", "TABLE", "VALUES", "VALUE", "NEXTVAL", "LASTVAL", "SETVAL") {
			return false
		}
		if !r.IsName(i) {
			continue
		}
		effect := EffectAt(r.Source, i)
		if effect == Session || effect == Forbidden || r.Is(i+1, "(") && (effect == Stored || r.Kind(i) == sqltext.QuotedName) {
			return false
		}
	}
	return true
}
