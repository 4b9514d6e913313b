package exec

import (
	"bytes"
	"math/big"

	"myhub/internal/wire"
)

var errHugeSum = wire.Unsupported("a sum of 65 digits or more across sub-tables", "sum the values as DOUBLE, or cast them to fewer decimal places")

// overflows reports a partial sum that a union or a temporary table has cut to the largest DECIMAL, or would.
func overflows(sum []byte) bool {
	const mostDigits = 65
	if len(sum) < mostDigits {
		return false
	}
	digits := bytes.Replace(bytes.TrimPrefix(sum, []byte("-")), []byte("."), nil, 1)
	return len(digits) > mostDigits || bytes.Count(digits, []byte("9")) == mostDigits
}

// A decimalSum adds exact numbers given as a server's text, which all have one scale.
type decimalSum struct {
	seen  bool
	scale int
	// The total, without its point, is small plus large. Most never need the latter.
	small int64
	large big.Int
}

func (s *decimalSum) reset() {
	s.seen, s.small = false, 0
	s.large.SetInt64(0)
}

func (s *decimalSum) add(text []byte) {
	if text == nil {
		return
	}
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(digits, []byte("."))
	s.seen, s.scale = true, len(fraction)
	const safeDigits, safeTotal = 17, 1 << 62
	if len(whole)+len(fraction) > safeDigits || s.small > safeTotal || s.small < -safeTotal {
		var n big.Int
		n.SetString(string(bytes.Replace(text, []byte("."), nil, 1)), 10)
		s.large.Add(&s.large, &n)
		return
	}
	var n int64
	for _, c := range digits {
		if c != '.' {
			n = n*10 + int64(c-'0')
		}
	}
	if negative {
		n = -n
	}
	s.small += n
}

func (s *decimalSum) total() *big.Int {
	total := big.NewInt(s.small)
	return total.Add(total, &s.large)
}

func (s *decimalSum) appendTotal(b []byte) []byte { return appendDecimal(b, s.total(), s.scale) }

// appendMean divides as the servers do: they work out whole groups of nine digits, cut the rest,
// and then round half away from zero to the result's scale.
func (s *decimalSum) appendMean(b []byte, count *decimalSum, scale int) []byte {
	worked := (max(scale, s.scale) + 8) / 9 * 9
	mean := s.total()
	mean.Quo(mean.Mul(mean, powerOfTen(worked-s.scale)), count.total())
	if worked > scale {
		half := powerOfTen(worked - scale - 1)
		half.Mul(half, big.NewInt(5*int64(mean.Sign())))
		mean.Quo(mean.Add(mean, half), powerOfTen(worked-scale))
	}
	return appendDecimal(b, mean, scale)
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func appendDecimal(b []byte, n *big.Int, scale int) []byte {
	if n.Sign() < 0 {
		b = append(b, '-')
	}
	digits := n.Abs(n).Append(nil, 10)
	if scale == 0 {
		return append(b, digits...)
	}
	digits = append(bytes.Repeat([]byte("0"), max(0, scale+1-len(digits))), digits...)
	point := len(digits) - scale
	return append(append(append(b, digits[:point]...), '.'), digits[point:]...)
}
