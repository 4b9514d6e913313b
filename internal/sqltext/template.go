package sqltext

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxColumnName is where a server cuts the name that it gives an expression.
const maxColumnName = 255

// A Template is SQL to be completed with one statement's holes and with slots that the caller fills.
// Templates do not change; joining them makes a new one.
type Template []piece

type piece struct {
	text string
	name *Template
	slot Slot
	kind pieceKind
}

type pieceKind uint8

const (
	textPiece pieceKind = iota
	// holePiece is text, and then the hole with the slot's index.
	holePiece
	// shapePiece is a stretch of the shape, whose first hole has the slot's index.
	shapePiece
	slotPiece
	namePiece
)

// A Slot is a place that is filled at execution. Its meaning is the Filler's.
type Slot struct {
	Kind  uint8
	Index int32
}

// A Filler writes what belongs in a slot.
type Filler interface {
	Fill(out *Output, slot Slot)
}

// Output is SQL being put together, with the numbers of the parameters that it uses, in order.
type Output struct {
	SQL    []byte
	Params []uint16
	// Integers notes the bytes of SQL that each integer literal among the Watched holes takes.
	Watched  Span
	Integers []Span
}

// Text is a template of fixed SQL.
func Text(sql string) Template { return Template{{text: sql}} }

// Template is a template of just the slot.
func (s Slot) Template() Template { return Template{{kind: slotPiece, slot: s}} }

// Join puts templates one after another.
func Join(templates ...Template) Template { return slices.Concat(templates...) }

// List puts a separator between templates.
func List(separator string, templates []Template) (list Template) {
	for i, t := range templates {
		if i > 0 {
			list = append(list, piece{text: separator})
		}
		list = append(list, t...)
	}
	return list
}

// Format puts the templates in place of each %s, in order.
func Format(format string, templates ...Template) (result Template) {
	for _, t := range templates {
		var before string
		before, format, _ = strings.Cut(format, "%s")
		result = append(append(result, piece{text: before}), t...)
	}
	return append(result, piece{text: format})
}

// AsName is the quoted name that a server gives a column whose expression is t.
func (t Template) AsName() Template { return Template{{kind: namePiece, name: &t}} }

// Fixed returns the template's text, if that is all it has.
func (t Template) Fixed() (sql string, ok bool) {
	for _, p := range t {
		if p.kind != textPiece {
			return "", false
		}
		sql += p.text
	}
	return sql, true
}

// Render appends the template to out.
func (t Template) Render(out *Output, s *Statement, slots Filler) { t.RenderShifted(out, s, 0, slots) }

// RenderShifted is Render for another span of the same shape, whose holes come that much later.
func (t Template) RenderShifted(out *Output, s *Statement, shift int32, slots Filler) {
	for i := range t {
		switch p := &t[i]; p.kind {
		case textPiece:
			out.SQL = append(out.SQL, p.text...)
		case holePiece:
			out.SQL = append(out.SQL, p.text...)
			out.AppendHole(s, int(p.slot.Index+shift))
		case shapePiece:
			out.appendShape(s, p.text, int(p.slot.Index+shift))
		case slotPiece:
			slots.Fill(out, p.slot)
		case namePiece:
			var name Output
			p.name.RenderShifted(&name, s, shift, slots)
			out.SQL = s.Dialect.appendColumnName(out.SQL, name.SQL)
		}
	}
}

func (o *Output) appendShape(s *Statement, shape string, hole int) {
	for at := strings.IndexByte(shape, marker); at >= 0; at = strings.IndexByte(shape, marker) {
		o.SQL = append(o.SQL, shape[:at]...)
		o.AppendHole(s, hole)
		shape, hole = shape[at+2:], hole+1
	}
	o.SQL = append(o.SQL, shape...)
}

// AppendHole writes a literal as the client did, or a parameter's marker.
func (o *Output) AppendHole(s *Statement, hole int) {
	start := len(o.SQL)
	o.SQL = append(o.SQL, s.HoleText(hole)...)
	if h := s.Holes[hole]; h.Kind == ParamHole {
		o.Params = append(o.Params, h.Param)
	} else if h.Kind == IntegerHole && o.Watched.Holds(hole) {
		o.Integers = append(o.Integers, Span{From: start, To: len(o.SQL)})
	}
}

// appendColumnName goes by characters, so that none is cut or can swallow the closing quote.
func (d Dialect) appendColumnName(b, name []byte) []byte {
	b = append(b, '`')
	for i, width := 0, 0; i < len(name); i += width {
		valid := name[i] != 0
		if width = d.Charset.width(name[i:]); d.Charset == UTF8 {
			var r rune
			r, width = utf8.DecodeRune(name[i:])
			valid = valid && r != utf8.RuneError && width < 4
		} else if width == 1 && d.Charset.width([]byte{name[i], '`'}) == 2 {
			valid = false
		}
		switch {
		case i+width > maxColumnName:
			return append(b, '`')
		case !valid:
			b = append(b, '?')
		case name[i] == '`':
			b = append(b, "``"...)
		default:
			b = append(b, name[i:i+width]...)
		}
	}
	return append(b, '`')
}

// An Edit replaces a span. An empty span inserts after the token before it.
type Edit struct {
	Span
	With Template
}

// Template is a span of the source with the edits that lie in it. An edit inside another is ignored.
// Comments before the statement's first token count as part of it.
func (s *Source) Template(span Span, edits ...Edit) (t Template) {
	if span.From, span.To = max(span.From, 0), min(span.To, len(s.Tokens)); span.Empty() { // a statement may end too soon
		return nil
	}
	offered := len(edits)
	edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.From < span.From || e.To > span.To || e.To == span.From })
	slices.SortStableFunc(edits, func(a, b Edit) int {
		if a.Empty() || b.Empty() {
			return cmp.Or(a.From-b.From, a.To-b.To)
		}
		return cmp.Or(a.From-b.From, b.To-a.To)
	})
	at := s.before(span.From)
	if span == s.All() {
		at = position{}
	}
	for _, e := range edits {
		start, end := s.after(e.To-1), s.after(e.To-1)
		if !e.Empty() {
			start = s.before(e.From)
		}
		if start.offset >= at.offset {
			t, at = append(s.appendShape(t, at, start), e.With...), end
		}
	}
	t = s.appendShape(t, at, s.after(span.To-1))
	s.effort.spend(10*offered, len(t))
	return t
}

// A position is an offset in the shape and the number of holes before it.
type position struct{ offset, hole int32 }

func (s *Source) before(token int) position {
	return position{s.Tokens[token].start, s.Tokens[token].Hole}
}

func (s *Source) after(token int) position {
	t := s.Tokens[token]
	if t.Kind == Literal {
		return position{t.end, t.Hole + 1}
	}
	return position{t.end, t.Hole}
}

// appendShape adds two pieces at most, however many holes there are.
func (s *Source) appendShape(t Template, from, to position) Template {
	shape, first := s.shape[from.offset:to.offset], Slot{Index: from.hole}
	if holes := to.hole - from.hole; holes > 1 {
		s.effort.spend(0, int(holes)) // for what it renders
		return append(t, piece{kind: shapePiece, text: shape, slot: first})
	}
	if text, rest, found := strings.Cut(shape, "\x00"); found {
		t, shape = append(t, piece{kind: holePiece, text: text, slot: first}), rest[1:]
	}
	if shape != "" {
		t = append(t, piece{text: shape})
	}
	return t
}
