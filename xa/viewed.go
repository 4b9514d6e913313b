package xa

import "slices"

// HasSnapshot reports whether the transaction's plain reads are tied to some moment in the past.
func (t *Tx) HasSnapshot() bool {
	return slices.ContainsFunc(t.branches, func(b *branch) bool { return b.view != noView })
}
