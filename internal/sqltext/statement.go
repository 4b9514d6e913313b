// Package sqltext scans SQL into a shape and its literals, and splices statements back together.
//
// A statement's shape is its text with a two-byte marker in place of each literal, parameter and
// comment. Executable comments are resolved while scanning, so a server never has to be trusted to
// read one as the hub did.
package sqltext

import (
	"bytes"
	"errors"
	"fmt"
)

// Bounds on one statement, which keep its scan and its plan in proportion to the hub's memory.
const (
	MaxHoles  = 4_000_000
	MaxTokens = 12_000_000
)

// ErrTooLong is Scan's error past either bound.
var ErrTooLong = fmt.Errorf("the statement has more than %d values or %d tokens; divide it", MaxHoles, MaxTokens)

// marker starts a hole in a shape. No token may contain it.
const marker = 0

// HoleKind is what stands in a hole.
type HoleKind uint8

const (
	IntegerHole HoleKind = iota + 1
	DecimalHole
	FloatHole
	StringHole
	// BitsHole is a hex or bit literal.
	BitsHole
	ParamHole
	CommentHole
)

// A Hole is the place of a literal, a parameter or a comment in a statement's text.
type Hole struct {
	Start, End int32
	// Param numbers the parameters from 0.
	Param uint16
	Kind  HoleKind
}

// A Statement is scanned text. Scan reuses its memory.
type Statement struct {
	Text    []byte
	Dialect Dialect
	Shape   []byte
	Holes   []Hole
	Params  int
	Tokens  int
	// Empty is true if there is nothing but space and comments.
	Empty bool
}

// A SyntaxError is text that no server accepts, such as a string without its end.
type SyntaxError struct{ Near []byte }

func (e *SyntaxError) Error() string {
	return "syntax error near '" + string(e.Near[:min(len(e.Near), 80)]) + "'"
}

// Scan reads the first statement of text, and returns what follows its semicolon. The
// semicolons in the body of a stored program do not end it.
func (s *Statement) Scan(text []byte, dialect Dialect) (rest []byte, err error) {
	if rest, err = s.scan(text, dialect, nil, 0); len(s.Text) < len(text) && !errors.Is(err, ErrTooLong) {
		if inside := bodySemicolons(text, s.Shape, dialect); inside > 0 {
			return s.scan(text, dialect, nil, inside)
		}
	}
	return rest, err
}

func (s *Statement) scan(text []byte, dialect Dialect, source *Source, semicolons int) ([]byte, error) {
	*s = Statement{Dialect: dialect, Shape: s.Shape[:0], Holes: s.Holes[:0], Empty: true}
	l := lexer{Statement: s, text: text, source: source, semicolons: semicolons, maxTokens: MaxTokens}
	if !l.run() {
		if l.tooLong() {
			return nil, ErrTooLong
		}
		return nil, &SyntaxError{Near: text[l.start:]}
	}
	s.Text = text[:l.pos]
	return text[min(l.pos+1, len(text)):], nil
}

const bytesPerHole = 12

// Memory is what the scan holds beside the text, in bytes.
func (s *Statement) Memory() int { return cap(s.Shape) + bytesPerHole*cap(s.Holes) }

// MostMemory is about the most that the scan of a text can hold: a hole with its separator takes two
// bytes, and a shape can be twice as long as its text.
func MostMemory(text []byte) int { return 2*len(text) + bytesPerHole*min(len(text)/2, MaxHoles) }

// HoleText is a hole as the client wrote it.
func (s *Statement) HoleText(hole int) []byte { return s.Text[s.Holes[hole].Start:s.Holes[hole].End] }

// Redacted is the start of the statement for a log, with ? for each literal and without comments.
func (s *Statement) Redacted() string {
	const most = 1000
	var text []byte
	for i := 0; i < min(len(s.Shape), most); i++ {
		if s.Shape[i] != marker {
			text = append(text, s.Shape[i])
		} else if i++; HoleKind(s.Shape[i]) != CommentHole {
			text = append(text, '?')
		}
	}
	return string(text)
}

// Literal decodes a hole that is not a parameter.
func (s *Statement) Literal(hole int) Value {
	text := s.HoleText(hole)
	switch s.Holes[hole].Kind {
	case IntegerHole:
		return Value{Integer, text}
	case DecimalHole:
		return Value{Decimal, text}
	case FloatHole:
		return Value{Float, text}
	case StringHole:
		return Value{String, s.Dialect.unquote(text, !s.Dialect.Mode.Has(NoBackslashEscapes))}
	}
	return Value{}
}

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

func (d Dialect) unquote(quoted []byte, backslashes bool) []byte {
	quote, body := quoted[0], quoted[1:len(quoted)-1]
	if bytes.IndexByte(body, quote) < 0 && bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	text := make([]byte, 0, len(body))
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case d.Charset.width(body[i:]) == 2:
			text = append(text, c, body[i+1])
			i++
		case c == quote:
			text = append(text, c)
			i++
		case c != '\\' || !backslashes:
			text = append(text, c)
		default:
			i++
			if meaning, ok := escapes[body[i]]; ok {
				text = append(text, meaning...)
			} else {
				text = append(text, body[i])
			}
		}
	}
	return text
}
