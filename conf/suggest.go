package conf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// suggest returns the end of a sentence that names the valid name nearest to a wrong one.
func suggest(wrong string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	distance := func(name string) int { return editDistance(strings.ToLower(wrong), strings.ToLower(name)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return fmt.Sprintf("; the nearest valid name is %q", nearest)
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
