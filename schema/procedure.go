package schema

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// Effects are what a procedure may do to its session.
type Effects struct {
	// Variables are the user variables that it may set, in lower case.
	Variables       []string
	EndsTransaction bool
}

// A server prints a body without its escapes, so it cannot be scanned as it was written. These
// patterns also match in strings and comments, which errs on the safe side.
var (
	userVariable    = regexp.MustCompile("@[`'\"]?([a-z0-9_.$]{1,64})")
	endsTransaction = regexp.MustCompile(`\b(commit|rollback|start\s+transaction|truncate\s+[^(\s]|(create|drop|rename|alter|lock)\s+(or\s+replace\s+)?(table|index|view|unique)|autocommit|execute)`)
)

// ProcedureEffects reads the procedure as it is now, and those that it may call.
func (s *Schema) ProcedureEffects(ctx context.Context, name string) (effects Effects, err error) {
	result, err := s.Home.Server.Query(ctx, "SELECT LOWER(routine_name), routine_definition FROM information_schema.routines "+
		"WHERE routine_type = 'PROCEDURE' AND routine_schema = "+sqltext.QuoteString(s.Home.Database))
	if err != nil {
		return effects, err
	}
	bodies := map[string]string{}
	for _, row := range result.Rows {
		bodies[string(row[0])] = strings.ToLower(string(row[1]))
	}
	for due := []string{strings.ToLower(name)}; len(due) > 0; due = due[1:] {
		body := bodies[due[0]]
		delete(bodies, due[0])
		effects.EndsTransaction = effects.EndsTransaction || endsTransaction.MatchString(body)
		for _, match := range userVariable.FindAllStringSubmatch(body, -1) {
			effects.Variables = append(effects.Variables, match[1])
		}
		for other := range bodies {
			if strings.Contains(body, "call") && strings.Contains(body, other) {
				due = append(due, other)
			}
		}
	}
	slices.Sort(effects.Variables)
	effects.Variables = slices.Compact(effects.Variables)
	return effects, nil
}
