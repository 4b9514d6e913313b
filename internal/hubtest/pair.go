package hubtest

import (
	"regexp"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
)

// A Pair is a session on the hub and one on the reference, which get the same statements.
type Pair struct {
	Hub, Reference *Conn
	// Strictness applies to each comparison. A top-level ORDER BY adds Ordered.
	Strictness Strictness
}

// Pair connects to the first schema, on the hub as app.
func (h *Hub) Pair(t testing.TB, options ...client.Option) *Pair {
	t.Helper()
	return &Pair{Hub: h.Connect(t, options...), Reference: Direct(t, h.Reference, h.Schema, options...)}
}

// Close ends both sessions before the test does.
func (p *Pair) Close() {
	p.Hub.Close()
	p.Reference.Close()
}

// Must runs statements on both sides, and ends the test if one fails.
func (p *Pair) Must(statements ...string) {
	p.Hub.t.Helper()
	p.Reference.Must(statements...)
	p.Hub.Must(statements...)
}

// Compare sends a statement as text, fails the test if the replies differ, and returns the hub's.
func (p *Pair) Compare(statement string) *Result {
	p.Hub.t.Helper()
	return p.check(statement, p.Hub.Query(statement), p.Reference.Query(statement), p.strictnessFor(statement))
}

// ComparePrepared is Compare over the binary protocol.
func (p *Pair) ComparePrepared(statement string, args ...any) *Result {
	p.Hub.t.Helper()
	return p.check(statement, p.Hub.Prepared(statement, args...), p.Reference.Prepared(statement, args...), p.strictnessFor(statement))
}

func (p *Pair) strictnessFor(statement string) Strictness {
	s := p.Strictness
	s.Ordered = s.Ordered || IsOrdered(statement)
	return s
}

func (p *Pair) check(label string, got, want *Result, s Strictness) *Result {
	p.Hub.t.Helper()
	if diff := got.Diff(want, s); diff != "" {
		p.Hub.t.Errorf("%.1000s\n%s", label, diff)
	}
	return got
}

var (
	quoted        = regexp.MustCompile("(?s)'(?:[^'\\\\]|\\\\.)*'|\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")
	parenthesized = regexp.MustCompile(`\([^()]*\)`)
	orderBy       = regexp.MustCompile(`(?i)\bORDER\s+BY\b`)
)

// IsOrdered reports whether a query has an ORDER BY outside all parentheses. It does not use the
// hub's lexer, which is under test.
func IsOrdered(query string) bool {
	query = quoted.ReplaceAllString(query, " ")
	for parenthesized.MatchString(query) {
		query = parenthesized.ReplaceAllString(query, " ")
	}
	return orderBy.MatchString(query)
}
