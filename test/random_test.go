package test

import (
	"flag"
	"fmt"
	"html"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/querygen"
)

var (
	firstSeed     = flag.Uint64("seed", 1, "the seed of the first random query")
	randomQueries = flag.Uint64("queries", 400, "how many random queries to compare on each flavor")
)

// sessionStyles are taken in turn by the seeds.
var sessionStyles = [][]string{
	{"SET sql_mode = 'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES'"},
	{"SET sql_mode = '', time_zone = '+05:30'"},
	{"SET sql_mode = ''", "BEGIN"},
}

func TestRandomQueries(t *testing.T) {
	config := hubtest.Config{Rules: fmt.Sprintf(querygen.Rules, "n1", "n2")}
	for _, table := range querygen.Tables {
		if table.Placement != "" {
			config.Tables += fmt.Sprintf(`<table name=%q %s createSql="%s"/>`, table.Name, table.Placement, html.EscapeString(table.Create()))
		}
	}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		loadRandomTables(hub.Pair(t))
		var pairs []*hubtest.Pair
		for _, style := range sessionStyles {
			pair := hub.Pair(t)
			pair.Must(style...)
			pairs = append(pairs, pair)
		}
		var answered uint64
		for seed := *firstSeed; seed < *firstSeed+*randomQueries; seed++ {
			if compareRandom(t, pairs[seed%uint64(len(pairs))], seed) {
				answered++
			}
		}
		if t.Logf("%d of %d queries had rows", answered, *randomQueries); answered < *randomQueries/2 {
			t.Error("too few queries have rows to compare")
		}
	})
}

func loadRandomTables(pair *hubtest.Pair) {
	for _, table := range querygen.Tables {
		if pair.Reference.Must(table.Create()); table.Placement == "" {
			pair.Hub.Must(table.Create())
		}
		pair.Must(table.Insert())
	}
}

// compareRandom reports whether the query has rows.
func compareRandom(t *testing.T, pair *hubtest.Pair, seed uint64) (answered bool) {
	query := querygen.New(seed)
	for _, prepared := range []bool{false, true} {
		got, want := pair.Hub.Step(query.SQL, prepared), pair.Reference.Step(query.SQL, prepared)
		foldLoose(got, query.Loose)
		foldLoose(want, query.Loose)
		untyped := strings.Contains(query.SQL, "YEAR(") // MySQL's type for it depends on the plan
		if diff := got.Diff(want, hubtest.Strictness{Ordered: query.Ordered, Untyped: untyped}); diff != "" {
			t.Errorf("-seed %d -queries 1 (prepared: %t): %s\n%s", seed, prepared, query.SQL, diff)
			break
		}
		answered = len(want.Rows) > 0
	}
	return answered
}

// foldLoose makes the strings that a collation of the tables calls equal into one.
func foldLoose(result *hubtest.Result, loose []bool) {
	for _, row := range result.Rows {
		for i := range row {
			if loose[i] {
				row[i] = strings.ReplaceAll(strings.ToLower(strings.TrimRight(row[i], " ")), "é", "e")
			}
		}
	}
}
