package rules

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"myhub/conf"
)

func randomNumberedRule(random *rand.Rand) string {
	width := 1 + random.IntN(4)
	if random.IntN(2) == 0 {
		return fmt.Sprintf("range a:0-%d/%d b:9-12/%d", 1+random.IntN(9), width, 1+random.IntN(9))
	}
	split := width * (1 + random.IntN(5))
	slots := split + 1 + random.IntN(9)
	return fmt.Sprintf("hash maxLen=%d a:0-%d/%d b:%[2]d-%[1]d/%[3]d", slots, split, width)
}

// For whole numbers, pruning is exact: it keeps the parts of the matching keys and no others.
func TestNarrowAgreesWithLocate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		rule := randomNumberedRule(random)
		p := mustPlace(t, rule, "int", conf.KeyAuto)
		a, b := random.IntN(90)-20, random.IntN(90)-20
		for operator, span := range map[string][2]int{
			"=": {a, a}, "<": {-200, a - 1}, "<=": {-200, a}, ">": {a + 1, 200}, ">=": {a, 200}, "BETWEEN": {a, b},
		} {
			want := map[int]bool{}
			for n := span[0]; n <= span[1]; n++ {
				key, _ := p.Stored(literal(strconv.Itoa(n)), session)
				if part, ok := p.Locate(key); ok {
					want[part] = true
				}
			}
			expectParts(t, fmt.Sprint(rule, ": ", operator, span), narrowed(p, session, operator, strconv.Itoa(a), strconv.Itoa(b)), want)
		}
	}
}

func expectParts(t *testing.T, what string, got *Set, want map[int]bool) {
	t.Helper()
	parts, first := slices.Sorted(maps.Keys(want)), -1
	if len(parts) > 0 {
		first = parts[0]
	}
	if !slices.Equal(slices.Collect(got.All()), parts) || got.Count() != len(parts) || got.First() != first {
		t.Fatalf("%s: got %v, want %v", what, slices.Collect(got.All()), parts)
	}
}

func TestSetAgreesWithMap(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var set, other Set
	for range 500 {
		size := 1 + random.IntN(200)
		first, end, single := random.IntN(size), random.IntN(size+1), random.IntN(size)
		set.Reset(size)
		other.Reset(size)
		other.addRun(first, end)
		run := map[int]bool{}
		for part := first; part < end; part++ {
			run[part] = true
		}
		set.Fill()
		if set.Count() != size {
			t.Fatalf("a full set of %d holds %d", size, set.Count())
		}
		set.Intersect(&other)
		expectParts(t, "intersection", &set, run)
		set.Reset(size)
		set.Add(single)
		set.Union(&other)
		run[single] = true
		expectParts(t, "union", &set, run)
	}
}
