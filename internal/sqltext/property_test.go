package sqltext

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var testDialects = []Dialect{
	{Version: 80402},
	{Version: 101111, MariaDB: true},
	{Version: 80402, Mode: ANSIQuotes | NoBackslashEscapes},
	{Version: 101111, MariaDB: true, Charset: GBK},
	{Version: 80402, Charset: ASCIISafe},
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// randomHole writes a literal, parameter or comment that every dialect reads as that kind.
func randomHole(r *rand.Rand, kind HoleKind) string {
	var body string
	for range r.IntN(5) {
		body += pick(r, "a", "''", `\\`, "?", ";", "-- ", "#", "/* ", `"`, "`", "1", "é ")
	}
	switch kind {
	case IntegerHole:
		return fmt.Sprint(r.Uint64() >> r.IntN(64))
	case DecimalHole:
		return fmt.Sprintf(pick(r, "%d.5", ".%d", "%d."), r.IntN(1000))
	case FloatHole:
		return fmt.Sprintf(pick(r, "%de3", "1.%dE-2", ".5e+%d"), r.IntN(100))
	case StringHole:
		return "'" + body + "'"
	case BitsHole:
		return pick(r, "0x1F", "x'00ff'", "X''", "b'101'", "0b1")
	case CommentHole:
		return fmt.Sprintf(pick(r, "/* %s */", "-- %s\n", "#%s\n"), body)
	}
	return "?"
}

// A skeleton is a statement's fixed text, with a kind of hole after each piece.
type skeleton struct {
	pieces []string
	kinds  []HoleKind
}

func randomSkeleton(r *rand.Rand) (s skeleton) {
	for range 1 + r.IntN(8) {
		s.pieces = append(s.pieces, pick(r, " t1.c2 = ", ",", " + ", " `a``?'1` (", ") AND 1st <=> ", " @v, @@session.x, @'1' IN (", "\n\tLIMIT "))
		s.kinds = append(s.kinds, HoleKind(1+r.IntN(int(CommentHole))))
	}
	return s
}

func (s skeleton) fill(r *rand.Rand) (text string, holes []string) {
	for i, piece := range s.pieces {
		holes = append(holes, randomHole(r, s.kinds[i]))
		text += piece + holes[i]
	}
	return "SELECT" + text + " END", holes
}

func mustScan(t *testing.T, text string, dialect Dialect) *Statement {
	t.Helper()
	s := new(Statement)
	if rest, err := s.Scan([]byte(text), dialect); err != nil || len(rest) > 0 {
		t.Fatalf("%q under %+v: rest %q, error %v", text, dialect, rest, err)
	}
	return s
}

func render(template Template, s *Statement) *Output {
	out := new(Output)
	template.Render(out, s, nil)
	return out
}

// The plan cache rests on this: a template made for one statement serves all of its shape.
func TestOneTemplateServesAShape(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 5000 {
		dialect, skeleton := testDialects[i%len(testDialects)], randomSkeleton(r)
		firstText, _ := skeleton.fill(r)
		text, holes := skeleton.fill(r)
		first, s := mustScan(t, firstText, dialect), mustScan(t, text, dialect)
		if !bytes.Equal(first.Shape, s.Shape) || len(s.Holes) != len(holes) {
			t.Fatalf("%q has shape %q, but %q has %q", firstText, first.Shape, text, s.Shape)
		}
		for i, want := range holes {
			if got := string(s.HoleText(i)); got != want || s.Holes[i].Kind != skeleton.kinds[i] {
				t.Fatalf("hole %d of %q is %q of kind %d, want %q", i, text, got, s.Holes[i].Kind, want)
			}
		}
		source := first.Tokenize()
		if got := render(source.Template(source.All()), s); string(got.SQL) != text || len(got.Params) != s.Params {
			t.Fatalf("%q came back as %q with %d parameters", text, got.SQL, len(got.Params))
		}
	}
}

func TestOneTemplateServesSpansOfAShape(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for i := range 2000 {
		skeleton := randomSkeleton(r)
		first, _ := skeleton.fill(r)
		second, holes := skeleton.fill(r)
		s := mustScan(t, first+" "+second, testDialects[i%len(testDialects)])
		source, half := s.Tokenize(), s.Tokens/2
		var out Output
		source.Template(Span{0, half}).RenderShifted(&out, s, int32(len(holes)), nil)
		if string(out.SQL) != second || source.Shape(Span{0, half}) != source.Shape(Span{half, s.Tokens}) {
			t.Fatalf("%q came back as %q", second, out.SQL)
		}
	}
}

func TestEditChangesOnlyItsToken(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	tokensOf := func(s *Statement) (tokens []string) {
		source := s.Tokenize()
		for i, token := range source.Tokens {
			if tokens = append(tokens, source.Text(i)); token.Kind == Literal {
				tokens[i] = string(s.HoleText(int(token.Hole)))
			}
		}
		return tokens
	}
	for i := range 5000 {
		dialect := testDialects[i%len(testDialects)]
		text, _ := randomSkeleton(r).fill(r)
		s := mustScan(t, text, dialect)
		source, want := s.Tokenize(), tokensOf(s)
		at := r.IntN(len(want))
		want[at] = "`edited`"
		edited := render(source.Template(source.All(), Edit{Span{at, at + 1}, Text(" `edited` ")}), s)
		if got := tokensOf(mustScan(t, string(edited.SQL), dialect)); !slices.Equal(got, want) {
			t.Fatalf("token %d of %q: got %q, want %q", at, text, got, want)
		}
	}
}

func TestWhatChangesAPlanChangesTheShape(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		"SELECT 1", "SELECT '1'", "SELECT 1.0", "SELECT 1e0", "SELECT 0x01", "SELECT ?", "SELECT -1", "SELECT NULL", "SELECT 1,1",
		"SELECT /*+ A */ 1", "SELECT /*+ B */ 1", "SELECT 1 /*! + a */", "SELECT t1", "SELECT t2", "SELECT T2", "SELECT `1`", "SELECT @1", "SELECT t.1",
	} {
		shape := string(mustScan(t, text, testDialects[0]).Shape)
		if other, taken := seen[shape]; taken {
			t.Errorf("%q and %q share a shape", other, text)
		}
		seen[shape] = text
	}
}

// Whatever a client sends, the text that is spliced from it scans to the same tokens.
func FuzzSplicingKeepsTokens(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 3))
	for i := range 300 {
		var text strings.Builder
		for range r.IntN(12) {
			text.WriteString(pick(r, "a", "1", ".", "e", "x", "'", `"`, "`", `\`, "-", " ", "\n", "#", "/*", "*/", "/*!", "/*M!", "/*!99999", "@", "?", "\xbf", "\x00"))
		}
		f.Add(text.String(), uint8(i))
	}
	f.Add("\xd4.1e1", uint8(4))
	f.Add("1--#", uint8(0))
	f.Add("`a`\xff`b`", uint8(4))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		dialect := testDialects[int(choice)%len(testDialects)]
		s := new(Statement)
		if _, err := s.Scan([]byte(text), dialect); err != nil {
			if _, ok := errors.AsType[*SyntaxError](err); !ok {
				t.Fatal(err)
			}
			return
		}
		source := s.Tokenize()
		spliced := render(source.Template(source.All()), s).SQL
		again := mustScan(t, string(spliced), dialect).Tokenize()
		for i := range max(len(source.Tokens), len(again.Tokens)) {
			if source.Text(i) != again.Text(i) {
				t.Fatalf("%q became %q, whose token %d is %q, not %q", text, spliced, i, again.Text(i), source.Text(i))
			}
		}
	})
}
