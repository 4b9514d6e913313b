package verify

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/unique"
)

const (
	maxExamples  = 10
	maxCellBytes = 80
)

// A kind is a sort of thing to report. They print in this order.
type kind uint8

const (
	moved kind = iota
	twinDeleted
	claimRestated
	backInService

	firstFault
	unlikeDefinitions
	unkeptKey
	misplaced
	stray
	homeless
	unmovable
	namesakeLeft
	yearPeriods
	duplicate
	badClaim
	unlikeCopies
	outOfService
	unchecked
)

// wordings have %s where the count of nouns goes.
var wordings = map[kind]struct{ noun, text, advice string }{
	moved:         {"row", "moved %s to the right sub-table", ""},
	twinDeleted:   {"row", "deleted %s of which the right sub-table had an identical copy", ""},
	claimRestated: {"claim", "set %s right", ""},
	backInService: {"", "put the table into service", ""},

	unlikeDefinitions: {"definition", "%s unlike the others", "repeat the ALTER that stopped midway, or alter these tables on their servers"},
	unkeptKey:         {"", "a unique key that the hub can neither keep nor check", ""},
	misplaced:         {"row", "%s in the wrong sub-table", "run verify -repair"},
	stray:             {"row", "%s in the proxyDataBase's table of the same name", "run verify -repair"},
	homeless: {"row", "%s whose key has no sub-table",
		"widen the rule, reload and run verify -repair; or change or delete these rows on their servers"},
	unmovable: {"row", "%s that -repair did not move", "remove the cause on the servers, and run verify -repair"},
	namesakeLeft: {"", "the proxyDataBase has a table of the same name with rows that -repair does not take",
		"if that table is an old copy, rename or drop it; otherwise import it, or remove the cause there and run verify -repair"},
	yearPeriods: {"", `the rows lie as sgoby/myhub placed them, taking a rowLimit in "ym" for years`,
		`to leave them there, write "y" in place of "ym" in the rule's rowLimit, reload and verify again`},
	duplicate: {"value", "%s of unique keys in more than one sub-table",
		`change or delete one row of each, or set uniqueKeys="local" if the key need not hold across sub-tables`},
	badClaim:     {"value", "%s of unique keys with a missing or stale claim", "run verify -repair"},
	unlikeCopies: {"difference", "%s between the copies", "write the right row through the hub with REPLACE, or DELETE it there"},
	outOfService: {"", "the table is out of service until its rows are in place", ""},
	unchecked:    {"", "the table could not be checked in full", ""},
}

// A report counts everything, and keeps a few examples.
type report struct {
	rows     int64
	counts   [unchecked + 1]int64
	examples [unchecked + 1][]string
}

func (r *report) add(k kind, n int, example string) {
	if r.counts[k] += int64(n); example != "" && r.wantsExample(k) {
		r.examples[k] = append(r.examples[k], example)
	}
}

func (r *report) wantsExample(k kind) bool { return len(r.examples[k]) < maxExamples }

func (r *report) clean() bool { return slices.Max(r.counts[firstFault:]) == 0 }

func (r *report) rowsInPlace() bool { return slices.Max(r.counts[misplaced:namesakeLeft+1]) == 0 }

func (a *audit) print(out io.Writer) {
	var text strings.Builder
	verdict, parts := "clean", count(int64(len(a.table.Parts)), "sub-table")
	if !a.clean() {
		verdict = "NOT CLEAN"
	}
	if a.table.Rule == nil {
		parts = "each of " + count(int64(len(a.table.Parts)), "node database")
	}
	if fmt.Fprintf(&text, "%s: %s", a.table, verdict); a.counts[unchecked] == 0 {
		fmt.Fprintf(&text, ", %s in %s", count(a.rows, "row"), parts)
	}
	for k, n := range a.counts {
		wording, label := wordings[kind(k)], "found"
		if n == 0 {
			continue
		} else if kind(k) < firstFault {
			label = "done"
		}
		fmt.Fprintf(&text, "\n  %s: %s", label, strings.Replace(wording.text, "%s", count(n, wording.noun), 1))
		for _, example := range a.examples[k] {
			text.WriteString("\n      " + example)
		}
		if !a.wantsExample(kind(k)) && n > maxExamples {
			text.WriteString("\n      ...")
		}
		if wording.advice != "" {
			text.WriteString("\n    to do: " + wording.advice)
		}
	}
	fmt.Fprintln(out, text.String())
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// describe names a row by a key. Stored text is quoted, so that it cannot act on a terminal.
func (a *audit) describe(k *unique.Key, v unique.Value) string {
	pairs := make([]string, len(v))
	for i, cell := range v {
		text := string(cell[:min(len(cell), maxCellBytes)])
		if text == "" || strings.Trim(text, "-.0123456789") != "" {
			text = strconv.Quote(text)
		}
		pairs[i] = a.Definition.Columns[k.Columns[i]].Name + "=" + text
	}
	return strings.Join(pairs, ", ")
}
