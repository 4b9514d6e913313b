package syntax

import "myhub/internal/sqltext"

const (
	// maxDepth is beyond what MySQL's own parser takes.
	maxDepth = 4000
	// maxNesting bounds the sum of all tokens' depths in parentheses, since each level may be scanned.
	maxNesting = 100_000_000
	// fewTokens are not worth measuring.
	fewTokens = 400
)

// A Size is what decides the cost of planning a statement.
type Size struct {
	// Parsed is the most tokens that the parser is shown.
	Parsed  int
	Omitted Rows
}

// Measure fails for a statement that is past the limits. Ask before anything walks its tokens.
func Measure(s *sqltext.Source) (size Size, ok bool) {
	if size.Parsed = len(s.Tokens); size.Parsed <= fewTokens {
		return size, true
	}
	if tooDeep(s) {
		return size, false
	}
	span := s.All()
	if s.Is(0, "EXPLAIN") && s.Is(1, "ROUTE") {
		span.From = 2
	}
	var skip []sqltext.Span
	skip, size.Omitted = omissions(s, span)
	for _, skipped := range skip {
		size.Parsed -= skipped.To - skipped.From
	}
	return size, size.Parsed <= MaxTokens
}

func tooDeep(s *sqltext.Source) bool {
	var depth, sum int64
	for i := range s.Tokens {
		if text := s.Text(i); text == "(" || text == "{" {
			depth++
		} else if (text == ")" || text == "}") && depth > 0 {
			depth--
		}
		if sum += depth; depth > maxDepth || sum > maxNesting {
			return true
		}
	}
	return false
}
