package sqltext

import (
	"bytes"
	"math"
	"slices"
)

type byteClass uint8

const (
	other byteClass = iota
	space
	digit
	letter // and whatever else an unquoted name may hold
)

var classes = func() (table [256]byteClass) {
	for c := range table {
		switch {
		case c == ' ' || c >= '\t' && c <= '\r':
			table[c] = space
		case c >= '0' && c <= '9':
			table[c] = digit
		case c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80:
			table[c] = letter
		}
	}
	return table
}()

// A lexer follows the servers' own scanner. Its methods return false at a syntax error.
type lexer struct {
	*Statement
	text       []byte
	start, pos int // of the current token
	copied     int // text before this is in the shape
	executable bool
	minus      bool    // the last token is one
	source     *Source // nil unless tokens are wanted in place of holes
	holes      int
	// semicolons is how many still belong to the statement.
	semicolons int
	maxTokens  int
}

func (l *lexer) tooLong() bool { return l.Tokens > l.maxTokens || l.holes > MaxHoles }

func (l *lexer) run() bool {
	for l.pos < len(l.text) {
		if l.text[l.pos] == ';' {
			if l.semicolons--; l.semicolons < 0 {
				break
			}
		}
		if classes[l.text[l.pos]] == space {
			l.pos++
		} else if l.start = l.pos; !l.next() || l.tooLong() {
			return false
		}
	}
	l.copyTo(l.pos)
	return !l.executable && !l.minus // a final "--" would make a comment of what is spliced after it
}

func (l *lexer) next() bool {
	c, after := l.text[l.pos], l.at(l.pos+1)
	switch {
	case classes[c] == letter:
		if after == '\'' && (c|0x20 == 'x' || c|0x20 == 'b') {
			return l.quotedBits()
		}
		return l.word()
	case classes[c] == digit, c == '.' && classes[after] == digit:
		return l.number()
	case c == '`', c == '"' && l.Dialect.Mode.Has(ANSIQuotes):
		return l.skipQuoted(false) && l.token(QuotedName)
	case c == '\'', c == '"':
		return l.skipQuoted(!l.Dialect.Mode.Has(NoBackslashEscapes)) && l.hole(StringHole)
	case c == '?':
		l.pos++
		return l.Params < math.MaxUint16 && l.hole(ParamHole)
	case c == '@':
		return l.variable()
	case c == '#', c == '-' && after == '-' && (l.at(l.pos+2) <= ' ' || l.at(l.pos+2) == 0x7f):
		return l.lineComment()
	case c == '/' && after == '*':
		return l.blockComment()
	case c == '*' && after == '/' && l.executable:
		l.pos, l.executable = l.pos+2, false
		return l.drop()
	}
	l.pos++
	if l.token(Symbol); c == '.' && classes[after] == letter {
		l.start = l.pos
		return l.word()
	}
	return c != marker
}

func (l *lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

// skipName passes an unquoted name, and reports whether it is all ASCII.
func (l *lexer) skipName() (ascii bool) {
	ascii = true
	for l.pos < len(l.text) && classes[l.text[l.pos]] >= digit {
		if l.text[l.pos] < 0x80 {
			l.pos++
		} else {
			l.pos, ascii = l.pos+l.Dialect.Charset.width(l.text[l.pos:]), false
		}
	}
	return ascii
}

func (l *lexer) word() bool {
	for quoted := false; ; {
		// After a quoted name and a dot, digits would be a number, so the rest is quoted too.
		if quoted = !l.skipName() && l.Dialect.Charset != UTF8 || quoted; !quoted {
			l.token(Word)
		} else if !l.quoteInShape(l.start, QuotedName) {
			return false
		}
		// Right after a name and a dot, digits are a name too.
		if l.at(l.pos) != '.' || classes[l.at(l.pos+1)] < digit || l.tooLong() {
			return true
		}
		l.start, l.pos = l.pos, l.pos+1
		l.token(Symbol)
		l.start = l.pos
	}
}

// quoteInShape puts backticks around a name from offset from. Outside UTF-8 a server may take some
// of its bytes for spaces, as it does 0xA0 in latin1, and so read another statement than the hub.
func (l *lexer) quoteInShape(from int, kind TokenKind) bool {
	if l.copyTo(l.start); bytes.HasSuffix(l.Shape, []byte("`")) { // two backticks would join two names
		l.Shape = append(l.Shape, ' ')
	}
	start := len(l.Shape)
	l.copyTo(from)
	quoted := lexer{Statement: l.Statement, text: append(append([]byte{'`'}, l.text[from:l.pos]...), '`')}
	l.Shape, l.copied = append(l.Shape, quoted.text...), l.pos
	if l.record(kind, start, len(l.Shape)); l.at(l.pos) == '`' {
		l.Shape = append(l.Shape, ' ')
	}
	return quoted.skipQuoted(false) && quoted.pos == len(quoted.text)
}

func (l *lexer) skipDigits() (found bool) {
	for classes[l.at(l.pos)] == digit {
		l.pos, found = l.pos+1, true
	}
	return found
}

func (l *lexer) skipExponent() bool {
	digits := l.pos + 1
	if sign := l.at(digits); sign == '+' || sign == '-' {
		digits++
	}
	if l.at(l.pos)|0x20 != 'e' || classes[l.at(digits)] != digit {
		return false
	}
	l.pos = digits
	return l.skipDigits()
}

func (l *lexer) number() bool {
	l.skipDigits()
	if l.at(l.pos) == '.' && l.at(l.pos+1) != '.' {
		l.pos++
		if l.skipDigits(); l.skipExponent() {
			return l.hole(FloatHole)
		}
		return l.at(l.pos)|0x20 != 'e' && l.hole(DecimalHole)
	}
	switch {
	case l.skipExponent():
		return l.hole(FloatHole)
	case classes[l.at(l.pos)] != letter:
		return l.hole(IntegerHole)
	}
	l.skipName()
	if word := l.text[l.start:l.pos]; len(word) > 2 && word[0] == '0' && word[1] >= 'a' && isBits(word[1], word[2:]) {
		return l.hole(BitsHole)
	}
	l.pos = l.start
	return l.word()
}

func isBits(base byte, digits []byte) bool {
	return base == 'x' && len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF")) == 0 ||
		base == 'b' && len(bytes.TrimLeft(digits, "01")) == 0
}

func (l *lexer) quotedBits() bool {
	digits, _, closed := bytes.Cut(l.text[l.pos+2:], []byte("'"))
	l.pos += len(digits) + 3
	return closed && isBits(l.text[l.start]|0x20, digits) && l.hole(BitsHole)
}

func (l *lexer) skipQuoted(backslashes bool) bool {
	quote, wide := l.text[l.pos], l.Dialect.Charset >= GBK
	for i := l.pos + 1; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == quote && l.at(i+1) != quote:
			l.pos = i + 1
			return true
		case c == quote, c == '\\' && backslashes, wide && l.Dialect.Charset.width(l.text[i:]) == 2:
			i++
		}
	}
	return false
}

func (l *lexer) variable() bool {
	l.pos++
	if c := l.at(l.pos); c == '\'' || c == '"' || c == '`' {
		isString := c == '\'' || c == '"' && !l.Dialect.Mode.Has(ANSIQuotes)
		return l.skipQuoted(isString && !l.Dialect.Mode.Has(NoBackslashEscapes)) && l.token(Variable)
	}
	system := l.at(l.pos) == '@'
	if system {
		l.pos++
	}
	ascii := l.skipName()
	for l.at(l.pos) == '.' {
		l.pos++
		ascii = l.skipName() && ascii
	}
	switch {
	case system && l.at(l.pos) == '`':
		return ascii && l.skipQuoted(false) && l.token(Variable)
	case ascii || l.Dialect.Charset == UTF8:
		return l.token(Variable)
	}
	return !system && l.quoteInShape(l.start+1, Variable)
}

func (l *lexer) copyTo(end int) {
	l.Shape, l.copied = append(l.Shape, l.text[l.copied:end]...), end
}

// token leaves the current text in the shape.
func (l *lexer) token(kind TokenKind) bool {
	start := len(l.Shape) + l.start - l.copied
	l.record(kind, start, start+l.pos-l.start)
	return kind == Word || bytes.IndexByte(l.text[l.start:l.pos], marker) < 0
}

func (l *lexer) record(kind TokenKind, start, end int) {
	l.Tokens++
	if l.Empty, l.minus = false, l.text[l.start] == '-'; l.source != nil {
		l.source.Tokens = append(l.source.Tokens, Token{Kind: kind, start: int32(start), end: int32(end), Hole: int32(l.holes)})
	}
}

// hole puts a marker in the shape in place of the current text.
func (l *lexer) hole(kind HoleKind) bool {
	l.copyTo(l.start)
	if kind != CommentHole {
		l.record(Literal, len(l.Shape), len(l.Shape)+2)
	}
	if l.source == nil {
		if l.holes >= manyItems && l.holes == cap(l.Holes) {
			l.makeRoom()
		}
		l.Holes = append(l.Holes, Hole{Start: int32(l.start), End: int32(l.pos), Kind: kind, Param: uint16(l.Params)})
	}
	if l.holes++; kind == ParamHole {
		l.Params++
	}
	l.Shape, l.copied = append(l.Shape, marker, byte(kind)), l.pos
	return true
}

// manyItems is the length from which a list grows by a forecast of its end.
const manyItems = 1024

// makeRoom expects the rest of a long text to be like its start. Left to append, the scan would
// make four times its size in garbage.
func (l *lexer) makeRoom() {
	const mostGrowth, spare = 8, 1.05
	more := min(spare*float64(len(l.text))/float64(l.pos), mostGrowth, float64(MaxHoles+2)/float64(l.holes)) - 1
	l.Holes, l.Shape = slices.Grow(l.Holes, int(more*float64(l.holes))), slices.Grow(l.Shape, int(more*float64(len(l.Shape))))
}
