package rules

import (
	"iter"
	"math/bits"
	"slices"
)

const wordBits = 64

// A Set holds part numbers. Reset it before use; it keeps its memory from one use to the next.
type Set struct {
	words []uint64
	size  int
}

// Reset empties the set and sizes it for part numbers below n.
func (s *Set) Reset(n int) {
	count := (n + wordBits - 1) / wordBits
	s.words, s.size = slices.Grow(s.words[:0], count)[:count], n
	clear(s.words)
}

// Fill adds every part.
func (s *Set) Fill() { s.addRun(0, s.size) }

// Add adds one part.
func (s *Set) Add(part int) { s.words[part/wordBits] |= 1 << (part % wordBits) }

// addRun adds the parts from first up to, but without, end.
func (s *Set) addRun(first, end int) {
	for first < end {
		shift := first % wordBits
		count := min(end-first, wordBits-shift)
		s.words[first/wordBits] |= ^uint64(0) >> (wordBits - count) << shift
		first += count
	}
}

// Has reports whether the set holds the part.
func (s *Set) Has(part int) bool { return s.words[part/wordBits]&(1<<(part%wordBits)) != 0 }

// Union adds the parts of o, a set of the same size.
func (s *Set) Union(o *Set) {
	for i, word := range o.words {
		s.words[i] |= word
	}
}

// Intersect keeps only the parts of o, a set of the same size.
func (s *Set) Intersect(o *Set) {
	for i, word := range o.words {
		s.words[i] &= word
	}
}

// Count returns how many parts the set holds.
func (s *Set) Count() int {
	count := 0
	for _, word := range s.words {
		count += bits.OnesCount64(word)
	}
	return count
}

// First returns the lowest part number, or -1 if the set is empty.
func (s *Set) First() int {
	for part := range s.All() {
		return part
	}
	return -1
}

// All yields the part numbers in ascending order.
func (s *Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(i*wordBits + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
