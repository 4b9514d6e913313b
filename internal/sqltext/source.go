package sqltext

import (
	"slices"
	"strings"
)

// TokenKind is what sort of text a token is.
type TokenKind uint8

const (
	// End is what Source reports outside the statement.
	End TokenKind = iota
	// Word is a keyword or an unquoted name.
	Word
	QuotedName
	// Literal is a hole other than a comment.
	Literal
	// Variable is @name or @@name.
	Variable
	// Symbol is one byte of punctuation.
	Symbol
)

// A Token is a piece of a shape. Comments are not tokens.
type Token struct {
	start, end int32
	// Hole counts the holes before the token, so for a Literal it is its own number.
	Hole int32
	Kind TokenKind
}

// A Span runs from From up to, but not including, To. It counts tokens, unless its use says otherwise.
type Span struct{ From, To int }

// Empty reports whether the span has no tokens.
func (s Span) Empty() bool { return s.From >= s.To }

// Holds reports whether the token lies in the span.
func (s Span) Holds(token int) bool { return s.From <= token && token < s.To }

// A Source is a shape in tokens. It holds no literal's value, so what is derived from it is true of
// every statement of that shape.
type Source struct {
	Dialect Dialect
	Tokens  []Token
	// Hinted is true if there is an optimizer hint.
	Hinted bool
	shape  string
	effort *Effort
}

// Tokenize divides the shape of a scanned statement.
func (s *Statement) Tokenize() *Source {
	source := &Source{Dialect: s.Dialect, Tokens: make([]Token, 0, s.Tokens)}
	again := Statement{Shape: make([]byte, 0, len(s.Shape))}
	_, _ = again.scan(s.Text, s.Dialect, source, len(s.Text)) // it scanned before
	source.shape = string(again.Shape)
	return source
}

// All spans the whole statement.
func (s *Source) All() Span { return Span{0, len(s.Tokens)} }

// Kind is a token's kind.
func (s *Source) Kind(i int) TokenKind {
	if i < 0 || i >= len(s.Tokens) {
		return End
	}
	return s.Tokens[i].Kind
}

// Text is a token as it stands in the shape.
func (s *Source) Text(i int) string {
	if s.Kind(i) == End {
		return ""
	}
	return s.shape[s.Tokens[i].start:s.Tokens[i].end]
}

// Shape is a span that is not empty as it stands in the shape. Two with the same differ only in their holes' texts.
func (s *Source) Shape(span Span) string {
	return s.shape[s.Tokens[span.From].start:s.Tokens[span.To-1].end]
}

// Is reports whether a token is one of the given keywords or symbols, in any case.
func (s *Source) Is(i int, texts ...string) bool {
	if kind := s.Kind(i); kind != Word && kind != Symbol {
		return false
	}
	text := s.Text(i)
	for _, candidate := range texts {
		if len(text) == len(candidate) && strings.EqualFold(text, candidate) {
			return true
		}
	}
	return false
}

// Take moves at past the given keywords or symbols, if they all come next.
func (s *Source) Take(at *int, texts ...string) bool {
	for i, text := range texts {
		if !s.Is(*at+i, text) {
			return false
		}
	}
	*at += len(texts)
	return true
}

// IsKeyword is Is for a word that no dot turns into a name.
func (s *Source) IsKeyword(i int, texts ...string) bool { return s.Is(i, texts...) && !s.Dotted(i) }

// Dotted reports whether a token is joined to a dot, which makes even a reserved word a name.
func (s *Source) Dotted(i int) bool {
	return s.Is(i-1, ".") && !s.Spaced(i) || s.Is(i+1, ".") && !s.Spaced(i+1) && s.Kind(i+2) == Word && !s.Spaced(i+2)
}

// Spaced reports whether anything stands between a token and the one before.
func (s *Source) Spaced(i int) bool {
	return i > 0 && i < len(s.Tokens) && s.Tokens[i-1].end < s.Tokens[i].start
}

// IsName reports whether a token can be a name.
func (s *Source) IsName(i int) bool { return s.Kind(i) == Word || s.Kind(i) == QuotedName }

// Name is a token without its quotes; for a variable, also without its @ signs.
func (s *Source) Name(i int) string {
	text := s.Text(i)
	if s.Spend(len(text)); s.Kind(i) == Variable {
		if text = strings.TrimLeft(text, "@"); text == "" || classes[text[0]] != other || text[0] == '.' {
			return strings.ReplaceAll(text, "`", "")
		}
	} else if s.Kind(i) != QuotedName {
		return text
	}
	return string(s.Dialect.unquote([]byte(text), text[0] == '\'' && !s.Dialect.Mode.Has(NoBackslashEscapes)))
}

// HoleKind is the kind of a Literal token, and 0 for any other.
func (s *Source) HoleKind(i int) HoleKind {
	if s.Kind(i) != Literal {
		return 0
	}
	return HoleKind(s.shape[s.Tokens[i].start+1])
}

// Closing is the parenthesis that closes the one at open, or the end of the statement.
func (s *Source) Closing(open int) int {
	return s.Find(Span{open + 1, len(s.Tokens)}, func(int) bool { return false })
}

// Find is the first token of the span that matches outside any parentheses opened in the span. It
// stops at a parenthesis that closes an earlier one, and otherwise returns span.To.
func (s *Source) Find(span Span, match func(token int) bool) int {
	found := s.find(span, match)
	s.Spend(max(found-span.From, 0))
	return found
}

func (s *Source) find(span Span, match func(token int) bool) int {
	depth := 0
	for i := span.From; i < span.To; i++ {
		if depth == 0 && match(i) {
			return i
		}
		if t := s.Tokens[i]; t.Kind == Symbol {
			switch s.shape[t.start] {
			case '(', '{':
				depth++
			case ')', '}':
				if depth--; depth < 0 {
					return i
				}
			}
		}
	}
	return span.To
}

// FindKeyword is Find for one of the given keywords or symbols.
func (s *Source) FindKeyword(span Span, texts ...string) int {
	return s.Find(span, func(i int) bool { return s.Is(i, texts...) && (s.Kind(i) == Symbol || !s.Dotted(i)) })
}

// Split divides a span at its own commas.
func (s *Source) Split(span Span) (items []Span) {
	for span.From < span.To {
		if n := len(items); n >= manyItems && n == cap(items) { // room for the rest, if it is like these
			items = slices.Grow(items, 1+(span.To-span.From)/((span.From-items[0].From)/n))
		}
		comma := s.FindKeyword(span, ",")
		items = append(items, Span{span.From, comma})
		span.From = comma + 1
	}
	return items
}

// Same reports whether two spans have the same tokens and no literals, whose values may differ.
func (s *Source) Same(a, b Span) bool {
	if s.Spend(0); a == b {
		return true
	}
	for i := range a.To - a.From {
		if s.Kind(a.From+i) == Literal || !strings.EqualFold(s.Text(a.From+i), s.Text(b.From+i)) {
			return false
		}
	}
	return a.To-a.From == b.To-b.From
}
