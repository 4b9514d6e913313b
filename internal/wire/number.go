package wire

import "strconv"

// Number reads a text cell that holds a whole number. NULL, and anything else, counts as 0.
func Number[T int | int64 | uint16 | uint32 | uint64](cell Cell) T {
	if n, err := strconv.ParseUint(string(cell), 10, 64); err == nil {
		return T(n)
	}
	n, _ := strconv.ParseInt(string(cell), 10, 64)
	return T(n)
}
