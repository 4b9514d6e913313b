package rules

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"myhub/conf"
)

// Whatever two hubs' clocks say, the one with the earlier clock gets the other's parts from its bounds.
func TestBoundsOutrankTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 1))
	kinds := [][4]string{{"y", "1y", "2020-", "2y"}, {"ym", "5m", "202303-", "7m"}, {"ymd", "7d", "20240229-", "40d"}, {"ymdh", "6h", "2024120103-", "30h"}}
	for range 200 {
		kind := kinds[random.IntN(len(kinds))]
		source := conf.Rule{Name: "r", Type: conf.RuleDate, Format: kind[0], Retain: kind[3], Shards: []conf.Shard{{Node: "n", RowLimit: kind[1], Between: kind[2]}}}
		compile := func(now time.Time, bounds Bounds) *Rule {
			rule, err := CompileAt(source, now, bounds)
			if err != nil {
				t.Fatal(err)
			}
			return rule
		}
		now := time.Date(2025, 1, 1, random.IntN(2000), 0, 0, 0, time.UTC)
		ahead := compile(now.Add(time.Duration(random.IntN(9000))*time.Hour), Bounds{})
		alone, bounded := compile(now, Bounds{}), compile(now, ahead.Bounds())
		if !bounded.SameParts(ahead) || !bounded.Within(ahead.Bounds()) || alone.Within(ahead.Bounds()) != alone.SameParts(ahead) || !ahead.Extends(alone) {
			t.Fatalf("%v at %v has %s, and within bounds %s; want %s", kind, now, alone.Span(), bounded.Span(), ahead.Span())
		}
		source.Retain = ""
		if all := compile(ahead.Now(), Bounds{}); !slices.Equal(slices.Concat(ahead.ExpiredParts(), ahead.Parts()), all.Parts()) {
			t.Fatalf("%v at %v: the expired parts and the others are not all of %s", kind, ahead.Now(), all.Span())
		}
	}
}

func TestShortens(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"24m", ""}: true, {"", "24m"}: false, {"", ""}: false, {"23m", "2y"}: true, {"24m", "2y"}: false, {"30d", "1m"}: true, {"25h", "1d"}: false,
	} {
		if Shortens(pair[0], pair[1]) != want {
			t.Errorf("Shortens(%q, %q) is not %t", pair[0], pair[1], want)
		}
	}
}
