package syntax

import (
	"errors"
	"strings"
	"testing"

	"myhub/internal/sqltext"
)

func TestNestingIsBounded(t *testing.T) {
	for depth, want := range map[int]error{2000: nil, 50_000: ErrTooComplex} {
		var statement sqltext.Statement
		text := "SELECT " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth)
		if _, err := statement.Scan([]byte(text), sqltext.Dialect{}); err != nil {
			t.Fatal(err)
		}
		source := statement.Tokenize()
		if _, err := Parse(source, source.All()); !errors.Is(err, want) {
			t.Errorf("at depth %d: got %v, want %v", depth, err, want)
		}
	}
}
