package verify

import (
	"fmt"
	"slices"
	"strings"

	"myhub/conf"
	"myhub/idgen"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/xa"
)

// tags are what some listings have for one value, by their numbers.
type tags map[int]wire.Cell

// probe returns each value's tag, or nil where the listing lacks it.
func (t transaction) probe(k *unique.Key, l unique.Listing, values []unique.Value, access xa.Access) ([]wire.Cell, error) {
	sql := k.ProbeSQL(l, values)
	if access == xa.Lock {
		sql += lockAtOnce
	}
	rows, err := t.read(l.Node, access, sql)
	found := make([]wire.Cell, len(values))
	for _, row := range rows {
		i := wire.Number[int](row[0])
		found[i] = row[1]
	}
	return found, err
}

// confirm passes on the suspects that are at fault. The snapshot spares clients the locks; only the
// locks rule out a commit of another hub that has reached some servers and not others.
func (a *audit) confirm(m *unique.Merge, suspects []unique.Value, listings []int, faulty func(tags) bool, found func([]unique.Value, []tags) error) error {
	look := func(values []unique.Value, access xa.Access) (kept []unique.Value, seen []tags, err error) {
		all := make([]tags, len(values))
		for i := range all {
			all[i] = tags{}
		}
		err = a.transact(xa.RepeatableRead, func(tx transaction) error {
			for _, listing := range listings {
				cells, err := tx.probe(m.Key, m.Listings[listing], values, access)
				if err != nil {
					return err
				}
				for i, tag := range cells {
					if tag != nil {
						all[i][listing] = tag
					}
				}
			}
			return nil
		})
		for i, v := range values {
			if err == nil && faulty(all[i]) {
				kept, seen = append(kept, v), append(seen, all[i])
			}
		}
		return kept, seen, err
	}
	return divide(a, suspects, func(values []unique.Value) (err error) {
		var seen []tags
		if values, _, err = look(values, xa.Read); len(values) > 0 {
			values, seen, err = look(values, xa.Lock)
		}
		if len(values) == 0 {
			return err
		}
		return found(values, seen)
	}, func(v unique.Value, _ error) error {
		a.add(unchecked, 1, fmt.Sprintf("%s is suspect, but stays locked", a.describe(m.Key, v)))
		return nil
	})
}

// checkKeys leaves out keys that hold the rule key, whose duplicates can only be among misplaced rows.
func (a *audit) checkKeys() error {
	for _, k := range a.keys {
		if len(a.table.Parts) == 1 || k.Local && a.rowsInPlace() || !k.Local && a.table.Config.LocalUniqueKeys {
			continue
		}
		if err := a.checkKey(k); err != nil {
			return err
		}
	}
	return nil
}

// A keyCheck merges the sub-tables, tagged with their names, and after them any claims.
type keyCheck struct {
	*audit
	merge *unique.Merge
	// claims is the number of their listing, if there is one.
	claims int
}

func (a *audit) checkKey(k *unique.Key) error {
	c := keyCheck{a, &unique.Merge{Key: k, Conn: a.Spare}, len(a.table.Parts)}
	m := c.merge
	for _, part := range a.table.Parts {
		m.Listings = append(m.Listings, k.In(part, sqltext.QuoteBytes([]byte(part.Name))))
	}
	m.Suspect = fmt.Sprintf("SUM(listing < %d) > 1", c.claims)
	if !k.Local && !a.hasSnowflake(k) {
		claims, err := k.Claims(a.ctx)
		if err != nil {
			return err
		} else if claims != nil { // one without a row is only waiting for the sweep
			m.Listings = append(m.Listings, *claims)
			m.Suspect += fmt.Sprintf(" OR MAX(listing) < %d OR MIN(tag) <> '' AND MIN(tag) <> MAX(tag)", c.claims)
		}
	}
	m.Read = func(_, rows int) { a.progress("key "+k.Name, rows) }
	m.Found = func(values []unique.Value, listings []int) error {
		if c.hasClaims() && !slices.Contains(listings, c.claims) {
			listings = append(listings, c.claims)
		}
		return a.confirm(m, values, listings, func(seen tags) bool { return len(c.holders(seen)) > 1 || c.misclaimed(seen) }, c.found)
	}
	return m.Run(a.ctx)
}

// hasSnowflake reports a key whose generated values go without claims.
func (a *audit) hasSnowflake(k *unique.Key) bool {
	d := a.Definition
	if !k.Has(d.AutoIncrement) {
		return false
	}
	kind, err := idgen.KindFor(a.table.Config.IDType, strings.HasPrefix(d.Columns[d.AutoIncrement].Type, "bigint"),
		d.Key == d.AutoIncrement && a.table.Rule.Type == conf.RuleRange)
	return err == nil && kind == idgen.Snowflake
}

func (c keyCheck) hasClaims() bool { return len(c.merge.Listings) > c.claims }

func (c keyCheck) holders(seen tags) (parts []int) {
	for listing := range seen {
		if listing != c.claims {
			parts = append(parts, listing)
		}
	}
	slices.Sort(parts)
	return parts
}

// misclaimed reports whether an insert of the value would overlook a row that has it.
func (c keyCheck) misclaimed(seen tags) bool {
	claim, holders := seen[c.claims], c.holders(seen)
	if !c.hasClaims() || len(holders) == 0 {
		return false
	}
	claimant := c.merge.PartNamed(claim)
	return claim == nil || claimant != unique.Several && !slices.Equal(holders, []int{claimant})
}

func (c keyCheck) found(values []unique.Value, seen []tags) error {
	k, wrong, restated := c.merge.Key, map[int][]unique.Value{}, 0
	for i, v := range values {
		if !c.misclaimed(seen[i]) {
			continue
		}
		for _, part := range c.holders(seen[i]) {
			wrong[part] = append(wrong[part], v)
		}
		restated++
	}
	if c.repair && restated > 0 {
		err := c.transact(xa.ReadCommitted, func(tx transaction) error {
			for part, values := range wrong {
				if _, err := tx.write(k.Node, k.RestateSQL(values, part)); err != nil {
					return err
				}
			}
			return tx.Commit()
		})
		if err != nil {
			return err
		}
		c.add(claimRestated, restated, "")
	}
	for i, v := range values {
		holders := c.holders(seen[i])
		where := c.describe(k, v) + " is in " + c.labels(holders)
		if len(holders) > 1 {
			c.add(duplicate, 1, where)
		}
		if claim := seen[i][c.claims]; c.repair || !c.misclaimed(seen[i]) {
			continue
		} else if claim == nil {
			c.add(badClaim, 1, where+", and has no claim")
		} else {
			c.add(badClaim, 1, where+", and is claimed for "+c.table.Parts[k.PartNamed(claim)].Label())
		}
	}
	return nil
}

func (a *audit) labels(parts []int) string {
	labels := make([]string, min(len(parts), maxExamples))
	for i := range labels {
		labels[i] = a.table.Parts[parts[i]].Label()
	}
	if len(parts) > len(labels) {
		labels = append(labels, fmt.Sprint(len(parts)-len(labels), " more"))
	}
	return strings.Join(labels, ", ")
}
