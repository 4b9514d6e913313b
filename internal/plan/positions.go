package plan

import (
	"slices"
	"sort"

	"myhub/internal/sqltext"
)

// sortedIndex is the first item at or after the token, among items in token order.
func sortedIndex[T any](items []T, token int, position func(T) int) int {
	return sort.Search(len(items), func(i int) bool { return position(items[i]) >= token })
}

// within is the items that start in the span, among items in token order.
func within[T any](items []T, span sqltext.Span, position func(T) int) []T {
	if span.Empty() {
		return nil
	}
	return items[sortedIndex(items, span.From, position):sortedIndex(items, span.To, position)]
}

// inOrder sorts items by position, and keeps one of any that the tree holds twice.
func inOrder[T any](items []T, position func(T) int) []T {
	slices.SortStableFunc(items, func(a, b T) int { return position(a) - position(b) })
	return slices.CompactFunc(items, func(a, b T) bool { return position(a) == position(b) })
}

// anyIn reports whether a token of any of the lists lies in the span.
func anyIn(span sqltext.Span, lists ...[]int) bool {
	return slices.ContainsFunc(lists, func(tokens []int) bool { return slices.ContainsFunc(tokens, span.Holds) })
}
