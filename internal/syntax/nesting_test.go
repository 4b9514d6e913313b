package syntax

import (
	"strings"
	"testing"

	"myhub/internal/sqltext"
)

func TestNestingIsBounded(t *testing.T) {
	for depth, want := range map[int]bool{maxDepth: true, maxDepth + 1: false} {
		var statement sqltext.Statement
		text := "SELECT " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth)
		if _, err := statement.Scan([]byte(text), sqltext.Dialect{}); err != nil {
			t.Fatal(err)
		}
		if _, got := Measure(statement.Tokenize()); got != want {
			t.Errorf("at depth %d: got %v, want %v", depth, got, want)
		}
	}
}
