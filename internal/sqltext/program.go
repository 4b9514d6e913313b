package sqltext

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

const (
	// maxNesting bounds the recursion over a body's blocks.
	maxNesting = 200
	// maxProgramTokens bounds the search for a body's end.
	maxProgramTokens = 250_000
	// maxScopeNames bounds the sum, over all declarations, of the names that are then in scope.
	maxScopeNames = 2_000_000
)

// A Program is a statement that defines a procedure, function, trigger or event.
type Program struct {
	// Kind is the token PROCEDURE, FUNCTION, TRIGGER or EVENT.
	Kind    int
	Definer Span
	// Name may be qualified. Head is what stands between it and the body.
	Name, Head Span
	// Pieces are all of the body but its keywords of control, labels and handlers' conditions.
	Pieces []Piece
	// End is the first token after the statement.
	End int
}

// A Piece is a simple statement, or an expression that steers a compound one.
type Piece struct {
	Span
	Expression bool
	// Locals are the parameters and variables in scope, in lower case.
	Locals []string
}

type programReader struct {
	*Source
	Program
	at, depth int
	locals    []string
	// scopeNames counts towards maxScopeNames.
	scopeNames int
}

// DefinerAt spans a DEFINER clause, and is empty if none starts there.
func (s *Source) DefinerAt(at int) Span {
	if !s.Is(at, "DEFINER") || !s.Is(at+1, "=") {
		return Span{at, at}
	}
	end := at + 3
	if s.Kind(end) == Variable {
		end++
	} else if s.Is(end, "(") && s.Is(end+1, ")") {
		end += 2
	}
	return Span{at, min(end, len(s.Tokens))}
}

// ProgramKind is the Kind of a statement that creates, alters or drops a program, and otherwise -1.
func (s *Source) ProgramKind() (kind int, definer Span) {
	at := 1
	if s.Is(at, "OR") && s.Is(at+1, "REPLACE") {
		at += 2
	}
	if definer = s.DefinerAt(at); s.Is(0, "CREATE", "ALTER", "DROP") && s.Is(definer.To, "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT") {
		return definer.To, definer
	}
	return -1, definer
}

// Program reads the statement at the start of the source. It fails wherever a server might find a
// statement that is not at the start of a Piece.
func (s *Source) Program() (*Program, bool) {
	r := &programReader{Source: s}
	if r.Program.Kind, r.Definer = s.ProgramKind(); r.Program.Kind < 0 {
		return nil, false
	}
	r.at = r.Program.Kind + 1
	_ = r.take("IF", "NOT", "EXISTS") || r.take("IF", "EXISTS")
	name := Span{r.at, r.at + 1}
	if s.Is(name.To, ".") {
		name.To += 2
	}
	r.Program.Name, r.at = name, name.To
	if !s.IsName(name.From) || !s.IsName(name.To-1) {
		return nil, false
	}
	hasBody, ok := r.head()
	r.Head = Span{name.To, r.at}
	ok = ok && (!hasBody || r.statement())
	r.End = r.at
	return &r.Program, ok && r.scopeNames <= maxScopeNames && (r.at == len(s.Tokens) || s.Is(r.at, ";"))
}

func (r *programReader) take(words ...string) bool { return r.Take(&r.at, words...) }

func (r *programReader) takeAny(words ...string) bool {
	return slices.ContainsFunc(words, func(phrase string) bool { return r.take(strings.Fields(phrase)...) })
}

// rest spans the tokens up to the next semicolon.
func (r *programReader) rest() Span {
	end := r.at
	for end < len(r.Tokens) && !r.Is(end, ";") {
		end++
	}
	return Span{r.at, end}
}

func (r *programReader) head() (hasBody, ok bool) {
	rest := r.rest()
	switch kind := r.Program.Kind; {
	case r.Is(kind, "EVENT") && !r.Is(0, "DROP"):
		r.at = r.FindKeyword(rest, "DO")
		return r.take("DO"), !r.Is(r.at, "DO")
	case !r.Is(0, "CREATE"):
		r.at = rest.To
		return false, true
	case r.Is(kind, "TRIGGER"):
		r.at, r.locals = r.FindKeyword(rest, "FOR"), []string{"new"}
		ok = r.take("FOR", "EACH", "ROW")
		if r.Is(r.at, "FOLLOWS", "PRECEDES") && !r.Is(r.at+1, ":") {
			r.at += 2
		}
		return true, ok
	}
	return true, r.parameters() && r.characteristics()
}

func (r *programReader) parameters() bool {
	if !r.Is(r.at, "(") {
		return false
	}
	closing := r.Closing(r.at)
	for _, parameter := range r.Split(Span{r.at + 1, closing}) {
		if r.Is(parameter.From, "IN", "OUT", "INOUT") {
			parameter.From++
		}
		r.declare(parameter.From)
	}
	r.at = closing
	return r.take(")")
}

func (r *programReader) declare(token int) {
	if r.scopeNames += len(r.locals); r.scopeNames <= maxScopeNames {
		r.locals = append(slices.Clip(r.locals), strings.ToLower(r.Source.Name(token)))
	}
}

// characteristics also passes a function's type.
func (r *programReader) characteristics() bool {
	typed := r.take("RETURNS")
	if typed {
		r.at++
	}
	for !r.Is(r.at+1, ":") {
		switch {
		case typed && r.Is(r.at, "("):
			r.at = r.Closing(r.at) + 1
		case typed && r.takeAny("CHARSET", "CHARACTER SET", "CHAR SET", "COLLATE"), r.takeAny("COMMENT", "SQL SECURITY"):
			r.at++
		case typed && r.takeAny("UNSIGNED", "SIGNED", "ZEROFILL", "BINARY", "ASCII", "UNICODE", "BYTE", "PRECISION", "VARYING", "VARCHAR", "VARBINARY", "CHAR"):
		case !r.takeAny("LANGUAGE SQL", "DETERMINISTIC", "NOT DETERMINISTIC", "CONTAINS SQL", "NO SQL", "READS SQL DATA", "MODIFIES SQL DATA"):
			return r.at < len(r.Tokens)
		}
	}
	return true
}

// bodySemicolons counts those that lie inside the first statement of text, which has shape before its first.
func bodySemicolons(text, shape []byte, dialect Dialect) (count int) {
	for len(shape) > 1 && (shape[0] == marker || classes[shape[0]] == space || shape[0] == byte(CommentHole)) {
		shape = shape[1:]
	}
	if len(shape) < 6 || !bytes.EqualFold(shape[:6], []byte("CREATE")) && !bytes.EqualFold(shape[:5], []byte("ALTER")) {
		return 0
	}
	if kind, _ := readablePart(text, dialect, 0).ProgramKind(); kind < 0 {
		return 0
	}
	source := readablePart(text, dialect, math.MaxInt)
	program, ok := source.Program()
	for i := 0; ok && i < program.End; i++ {
		if source.Is(i, ";") {
			count++
		}
	}
	return count
}

// readablePart has the tokens before any fault, which may belong to a later statement.
func readablePart(text []byte, dialect Dialect, semicolons int) *Source {
	l := lexer{Statement: &Statement{Dialect: dialect}, text: text, source: &Source{Dialect: dialect}, semicolons: semicolons, maxTokens: maxProgramTokens}
	l.run()
	l.source.shape = string(l.Shape) + string(text[l.copied:max(l.copied, min(l.pos, len(text)))])
	return l.source
}

// Part is a span as a statement by itself.
func (s *Source) Part(span Span) *Source {
	part := *s
	part.Tokens = s.Tokens[span.From:span.To]
	return &part
}
