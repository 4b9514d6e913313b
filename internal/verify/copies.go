package verify

import (
	"fmt"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/xa"
)

// digestSQL stands for a whole row. Each value is hashed alone, so that none is too long to join.
func (a *audit) digestSQL() string {
	var values []string
	for _, column := range a.Definition.Columns {
		if transfer := column.Transfer(); !column.Generated {
			values = append(values, "IFNULL(SHA2("+transfer.ReadOf(sqltext.QuoteName(column.Name))+", 256), '')")
		}
	}
	return "SHA2(CONCAT_WS(',', " + strings.Join(values, ", ") + "), 256)"
}

// compareCopies goes row by row only if the sums differ.
func (a *audit) compareCopies() error {
	sums, err := a.sumCopies(xa.Read, "")
	if err != nil || a.agree(sums) {
		return err
	}
	if a.identity == nil {
		return divide(a, []string{" LOCK IN SHARE MODE"}, func(lock []string) error {
			sums, err := a.sumCopies(xa.Lock, lock[0])
			if err == nil && !a.agree(sums) {
				a.add(unlikeCopies, 1, "the table has no primary key to name the rows by; "+a.versions(sums))
			}
			return err
		}, func(_ string, cause error) error { return cause })
	}
	m := &unique.Merge{Key: a.identity, Conn: a.Spare, Suspect: fmt.Sprintf("COUNT(*) < %d OR MIN(tag) <> MAX(tag)", len(a.table.Parts))}
	var all []int
	for i, part := range a.table.Parts {
		m.Listings, all = append(m.Listings, a.identity.In(part, a.digestSQL())), append(all, i)
	}
	m.Read = func(_, rows int) { a.progress("copies", rows) }
	m.Found = func(values []unique.Value, _ []int) error {
		return a.confirm(m, values, all, func(seen tags) bool { return !a.agree(seen) }, func(values []unique.Value, seen []tags) error {
			for i, v := range values {
				a.add(unlikeCopies, 1, a.describe(a.identity, v)+": "+a.versions(seen[i]))
			}
			return nil
		})
	}
	return m.Run(a.ctx)
}

func (a *audit) sumCopies(access xa.Access, lock string) (tags, error) {
	sums := tags{}
	return sums, a.transact(xa.RepeatableRead, func(tx transaction) error {
		for i, part := range a.table.Parts {
			rows, err := tx.read(part.Node, access, "SELECT COUNT(*), IFNULL(SUM(CAST(CONV(LEFT("+a.digestSQL()+", 16), 16, 10) AS UNSIGNED)), 0) FROM "+part.Quoted+lock)
			if err != nil {
				return err
			}
			if sums[i] = fmt.Appendf(nil, "%s", rows[0]); i == 0 {
				a.rows = wire.Number[int64](rows[0][0])
			}
		}
		return nil
	})
}

// groups lists the copies that are alike.
func (a *audit) groups(seen tags) (groups [][]int) {
	byTag := map[string]int{}
	for part := range a.table.Parts {
		at, known := byTag[string(seen[part])]
		if !known {
			at, byTag[string(seen[part])], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], part)
	}
	return groups
}

func (a *audit) agree(seen tags) bool { return len(a.groups(seen)) == 1 }

func (a *audit) versions(seen tags) string {
	var texts []string
	what := "one version"
	for _, group := range a.groups(seen) {
		if seen[group[0]] == nil {
			texts = append(texts, "none in "+a.labels(group))
		} else {
			texts, what = append(texts, what+" in "+a.labels(group)), "another"
		}
	}
	return strings.Join(texts, "; ")
}
