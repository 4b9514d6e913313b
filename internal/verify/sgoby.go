package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"myhub/conf"
	"myhub/internal/unique"
	"myhub/rules"
	"myhub/xa"
)

// What sgoby/myhub leaves behind, besides rows in the wrong sub-table.

// placementByYears is how sgoby/myhub applied the rule, or nil if that is no different.
func (a *audit) placementByYears() (*rules.Placement, error) {
	at := slices.IndexFunc(a.Config.Rules, func(r conf.Rule) bool { return r.Name == a.table.Rule.Name && r.Type == conf.RuleDate })
	if at < 0 {
		return nil, nil
	}
	old, differs := a.Config.Rules[at], false
	old.Shards = slices.Clone(old.Shards)
	for i := range old.Shards {
		if number, found := strings.CutSuffix(strings.ToLower(old.Shards[i].RowLimit), "ym"); found {
			old.Shards[i].RowLimit, differs = number+"y", true
		}
	}
	compiled, _ := rules.Compile([]conf.Rule{old}, time.Now()) // it may be no valid rule
	if !differs || compiled[old.Name] == nil {
		return nil, nil
	}
	key := a.Definition.Columns[a.Definition.Key]
	return rules.NewPlacement(compiled[old.Name], a.table.Config.KeyType, rules.Column{Type: key.Type, Collation: key.Collation, Nullable: key.Nullable})
}

func (a *audit) liesBy(placement *rules.Placement, s sighting, part int) bool {
	home := homeUnder(placement, s.stored)
	return home != nowhere && placement.Rule().Parts()[home].TableName(a.table.Name) == a.table.Parts[part].Name
}

// checkNamesake looks where sgoby/myhub put the rows that had no sub-table.
func (a *audit) checkNamesake() error {
	part, obstacle, err := a.Namesake()
	if err != nil || part == nil {
		return err
	}
	from := holder{*part, nowhere}
	if first, err := part.Node.Server.Query(a.ctx, "SELECT 1 FROM "+part.Quoted+" LIMIT 1"); err != nil || len(first.Rows) == 0 {
		return err
	}
	if obstacle != "" {
		a.add(namesakeLeft, 1, part.Label()+" is unlike the sub-tables: "+obstacle)
		return nil
	}
	if a.identity != nil {
		if err := a.scan(from, func(page []sighting) error { return a.findOverlap(from, page) }); err != nil || a.counts[namesakeLeft] > 0 {
			return err
		}
	}
	// The first check holds back a table whose rows are in both. Any other namesake may be the original
	// of an import, which an application still uses.
	if a.table.Dispute() == "" || a.rows == 0 {
		a.add(namesakeLeft, 1, part.Label()+" was not found beside filled sub-tables, so it is taken for the original of an import")
		return nil
	}
	return a.scan(from, func(page []sighting) error { return a.judge(from, page, stray) })
}

// findOverlap tells a table that the sub-tables were once copied from. Its other rows may have been
// deleted since, and must not come back.
func (a *audit) findOverlap(from holder, page []sighting) error {
	byHome := map[int][]unique.Value{}
	for _, s := range page {
		byHome[a.home(s.stored)] = append(byHome[a.home(s.stored)], s.identity)
	}
	delete(byHome, nowhere)
	return a.transact(xa.ReadCommitted, func(tx transaction) error {
		for home, values := range byHome {
			part := a.table.Parts[home]
			if !a.wantsExample(namesakeLeft) {
				break
			}
			found, err := tx.probe(a.identity, a.identity.In(part, "1"), values, xa.Read)
			if err != nil {
				return err
			}
			for i, tag := range found {
				if tag != nil {
					a.add(namesakeLeft, 1, fmt.Sprintf("%s is in %s and in %s", a.describe(a.identity, values[i]), from.Label(), part.Label()))
				}
			}
		}
		return nil
	})
}
