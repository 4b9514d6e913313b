package exec

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDecimalSumsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var sum decimalSum
	for range 500 {
		sum.reset()
		whole, scale, want := 1+r.IntN(25), r.IntN(12), new(big.Rat)
		for range 1 + r.IntN(200) {
			text := randomDecimal(r, 1+r.IntN(whole), scale)
			sum.add([]byte(text))
			sum.add(nil)
			want.Add(want, exactValue(text))
		}
		if got := string(sum.appendTotal(nil)); got != want.FloatString(scale) {
			t.Fatalf("got %s, want %s", got, want.FloatString(scale))
		}
	}
}

func TestDecimalSumPassesSixtyFourBits(t *testing.T) {
	for _, sign := range []string{"", "-"} {
		var sum decimalSum
		for range 1000 {
			sum.add([]byte(sign + strings.Repeat("9", 17)))
		}
		if got, want := string(sum.appendTotal(nil)), sign+strings.Repeat("9", 17)+"000"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMeanRoundsAsAServerDoes(t *testing.T) {
	for _, c := range []struct {
		total, count string
		scale        int
		want         string
	}{
		{"2", "3", 4, "0.6667"},
		{"-2", "3", 4, "-0.6667"},
		{"1", "20000", 4, "0.0001"},
		{"-1", "20001", 4, "0.0000"},
		{"10.50", "4", 6, "2.625000"},
		{"2.00000", "3", 9, "0.666666666"}, // a whole group of nine digits is cut, not rounded
	} {
		var total, count decimalSum
		total.add([]byte(c.total))
		count.add([]byte(c.count))
		if got := string(total.appendMean(nil, &count, c.scale)); got != c.want {
			t.Errorf("%s / %s = %s, want %s", c.total, c.count, got, c.want)
		}
	}
}
