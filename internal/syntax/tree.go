// Package syntax runs the TiDB parser over a shape, and ties the tree back to the shape's tokens.
//
// The parser never sees the client's text. It is given a stand-in with the same tokens, in which
// literals and quoted names are neutral, so character sets, escapes and oversized numbers cannot
// make it read a statement differently from the lexer.
package syntax

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser's own types for literals

	"myhub/internal/sqltext"
)

// MaxTokens bounds what the parser is given, which takes it about 350 bytes a token. What is
// omitted does not count.
const MaxTokens = 200_000

var (
	// ErrRejected says that the parser does not know the statement, though a server may.
	ErrRejected = errors.New("the parser rejected the statement")
	// ErrTooComplex says that the statement is past MaxTokens.
	ErrTooComplex = errors.New("the statement has too many tokens")
)

var parsers = sync.Pool{New: func() any { return parser.New() }}

// A Tree is a parsed span of a source.
type Tree struct {
	*sqltext.Source
	Root ast.StmtNode

	text    string
	offsets []int32 // in text, of the tokens that the parser saw
	tokens  []int32
}

// Parse reads a span as one statement. The source must have passed Measure.
func Parse(source *sqltext.Source, span sqltext.Span) (*Tree, error) {
	t := &Tree{Source: source}
	if t.writeStandIn(span); len(t.tokens) > MaxTokens {
		return nil, ErrTooComplex
	}
	p := parsers.Get().(*parser.Parser)
	defer parsers.Put(p)
	defer p.Reset() // or its next use writes to the nodes of this tree
	p.SetSQLMode(parserMode(source.Dialect.Mode))
	statements, _, err := p.ParseSQL(t.text)
	if err != nil || len(statements) != 1 {
		return nil, ErrRejected
	}
	if t.Root = statements[0]; len(t.tokens) > maxJoined {
		return t, checkSize(t.Root)
	}
	return t, nil
}

func parserMode(mode sqltext.Mode) (parsed tidb.SQLMode) {
	if mode.Has(sqltext.PipesAsConcat) {
		parsed |= tidb.ModePipesAsConcat
	}
	if mode.Has(sqltext.HighNotPrecedence) {
		parsed |= tidb.ModeHighNotPrecedence
	}
	if mode.Has(sqltext.IgnoreSpace) {
		parsed |= tidb.ModeIgnoreSpace
	}
	return parsed
}

// Start is the first token of an expression, or -1.
func (t *Tree) Start(node ast.Node) int { return t.TokenAt(node.OriginTextPosition()) }

// NameToken is the token of a name in the tree, or -1 if the parser made the name up. The tree
// records no positions for names, but each is a slice of the text that was parsed.
func (t *Tree) NameToken(name string) int {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(name))) - uintptr(unsafe.Pointer(unsafe.StringData(t.text)))
	if name == "" || offset >= uintptr(len(t.text)) {
		return -1
	}
	return t.TokenAt(int(offset))
}

// TokenAt is the token at an offset that the tree gives, or -1.
func (t *Tree) TokenAt(offset int) int {
	if i, found := slices.BinarySearch(t.offsets, int32(offset)); found {
		return int(t.tokens[i])
	}
	return -1
}

func (t *Tree) writeStandIn(span sqltext.Span) {
	var text strings.Builder
	skip, _ := omissions(t.Source, span)
	disguised := disguises(t.Source, span, skip)
	for i := span.From; i < span.To && len(t.tokens) <= MaxTokens; i++ {
		if len(skip) > 0 && i == skip[0].From {
			i, skip = skip[0].To-1, skip[1:]
			text.WriteByte(' ')
			continue
		}
		word, replaced := disguised[i]
		if !replaced {
			word = standIn(t.Source, i)
		} else if word == "" {
			text.WriteByte(' ')
			continue
		}
		if t.Spaced(i) || t.Kind(i) != sqltext.Symbol && t.Kind(i-1) != sqltext.Symbol && !t.Is(i-1, "N") {
			text.WriteByte(' ')
		}
		t.offsets, t.tokens = append(t.offsets, int32(text.Len())), append(t.tokens, int32(i))
		if i == span.From && t.Is(i, "WHERE") { // the condition of a SHOW, by itself
			word = "DO"
		}
		text.WriteString(word)
	}
	t.text = text.String()
}
