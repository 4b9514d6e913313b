package test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

var mangledStatements = flag.Int("mangled", 1200, "statements in TestMangledStatements")

var (
	dataStatement = regexp.MustCompile(`(?m)^(?:\[(?:exact|unordered|untyped|text)\] )*((?:SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE|\().*)$`)
	caseParameter = regexp.MustCompile(`\?\{([^}]*)\}`)
	sqlToken      = regexp.MustCompile(`'(?:[^']|'')*'|[@\w.]+\(?|[<>=!:|&]+|\S`)
	// Mangling could make these slow, leave state behind, or draw ids that a rollback does not return.
	unsafeToMangle = regexp.MustCompile(`(?i)recursive|sleep|rand|uuid|@|tickets|messages|notes|users_1|_id\(|row_count|found_rows|user\(|/\*|--|#`)
	physicalName   = regexp.MustCompile(`_myhub|(users|orders|addresses|invoices|events|samples|tags)_\d`)
)

func seedStatements(t *testing.T) (seeds [][]string) {
	t.Helper()
	for _, name := range []string{"routing", "writes", "reads_merged", "reads_finished", "reads_syntax"} {
		text, err := os.ReadFile(filepath.Join("cases", name+".sql"))
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range dataStatement.FindAllStringSubmatch(string(text), -1) {
			if !unsafeToMangle.MatchString(match[1]) {
				seeds = append(seeds, sqlToken.FindAllString(caseParameter.ReplaceAllString(match[1], "$1"), -1))
			}
		}
	}
	return seeds
}

func mangle(r *rand.Rand, seeds [][]string) string {
	tokens, other := slices.Clone(seeds[r.IntN(len(seeds))]), seeds[r.IntN(len(seeds))]
	at, from := 1+r.IntN(len(tokens)-1), 1+r.IntN(len(other)-1)
	switch r.IntN(6) {
	case 0:
		tokens = slices.Delete(tokens, at, min(at+1+r.IntN(3), len(tokens)))
	case 1:
		tokens = tokens[:at]
	case 2:
		tokens[at] = tokens[1+r.IntN(len(tokens)-1)]
	case 3:
		tokens[at] = other[from]
	case 4:
		tokens = slices.Insert(tokens, at, other[from:min(from+1+r.IntN(3), len(other))]...)
	default:
		tokens = append(tokens, other[from:]...)
	}
	return strings.Join(tokens, " ")
}

// Statements with a slip in them must fail where a server fails them, and never harm the session.
func TestMangledStatements(t *testing.T) {
	seeds := seedStatements(t)
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		r, pair := rand.New(rand.NewPCG(9, uint64(*mangledStatements))), hub.Pair(t)
		for range *mangledStatements {
			statement := mangle(r, seeds)
			pair.Must("BEGIN")
			got, want := pair.Hub.Query(statement), pair.Reference.Query(statement)
			const refused, noSubTable, hubFault, lost = 1235, 1526, 1105, 2013
			switch code := got.Code(); {
			case code == lost:
				t.Errorf("%s\nended the session", statement)
				pair = hub.Pair(t)
			case code != 0 && (physicalName.MatchString(got.String()) || code == hubFault && want.Code() != hubFault):
				t.Errorf("%s\n%s", statement, got)
			case code == refused || code == noSubTable:
			case (code == 0) != (want.Err == nil), len(got.Rows) != len(want.Rows), len(got.Columns) != len(want.Columns):
				t.Errorf("%s\n got %.200s\nwant %.200s", statement, got, want)
			}
			pair.Must("ROLLBACK")
		}
	})
}
