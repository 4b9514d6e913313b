package exec

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func randomText(r *rand.Rand, length int, pieces ...string) (text string) {
	for range length {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

// randomDecimal has few distinct digits, so that equal values and shared prefixes are common.
func randomDecimal(r *rand.Rand, whole, scale int) string {
	text := randomText(r, 1, "", "-") + randomText(r, whole, "0", "1", "9")
	if scale > 0 {
		text += "." + randomText(r, scale, "0", "5", "9")
	}
	return text
}

func exactValue(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text + "e0") // without the exponent, a leading 0 can mean octal
	return value
}

func comparePadded(a, b, pad string) int {
	return strings.Compare(a+strings.Repeat(pad, max(0, len(b)-len(a))/len(pad)), b+strings.Repeat(pad, max(0, len(a)-len(b))/len(pad)))
}

func TestKeysOrderAsTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	double := func(text string) float64 {
		x, _ := strconv.ParseFloat(text, 64)
		return x
	}
	for name, kind := range map[string]struct {
		ordering ordering
		value    func() string
		compare  func(a, b string) int
	}{
		"decimal": {
			ordering{kind: exactNumberKey},
			func() string { return randomDecimal(r, 1+r.IntN(1<<r.IntN(7)), r.IntN(4)) },
			func(a, b string) int { return exactValue(a).Cmp(exactValue(b)) },
		},
		"double": {
			ordering{kind: doubleKey},
			func() string {
				return randomText(r, 1, "", "-") + strconv.FormatFloat(float64(r.IntN(3))*math.Pow10(r.IntN(620)-320), 'g', -1, 64)
			},
			func(a, b string) int { return cmp.Compare(double(a), double(b)) },
		},
		"bytes": {
			ordering{kind: bytesKey},
			func() string { return randomText(r, r.IntN(4), "\x00", "\x01", "\xff") },
			strings.Compare,
		},
		"padded": {
			ordering{kind: bytesKey, pad: []byte(" ")},
			func() string { return randomText(r, r.IntN(5), "\x00", "\t", " ", " ", "a") },
			func(a, b string) int { return comparePadded(a, b, " ") },
		},
		"padded with wide weights": {
			ordering{kind: bytesKey, pad: []byte("\x02\x09")},
			func() string {
				return randomText(r, r.IntN(5), "\x02\x01", "\x02\x09", "\x02\x09", "\x01\x09", "\x09\x02")
			},
			func(a, b string) int { return comparePadded(a, b, "\x02\x09") },
		},
	} {
		for range 10000 {
			a, b := kind.value(), kind.value()
			keyA, keyB := kind.ordering.appendKey(nil, []byte(a)), kind.ordering.appendKey(nil, []byte(b))
			want := kind.compare(a, b)
			if got := bytes.Compare(keyA, keyB); got != want {
				t.Fatalf("%s: %q against %q is %d, want %d", name, a, b, got, want)
			}
			if want != 0 && bytes.HasPrefix(keyA, keyB) {
				t.Fatalf("%s: the key of %q starts that of %q, so a second column would decide", name, b, a)
			}
			if null := kind.ordering.appendKey(nil, nil); bytes.Compare(null, keyA) >= 0 || bytes.HasPrefix(keyA, null) {
				t.Fatalf("%s: NULL does not come before %q", name, a)
			}
		}
	}
}
