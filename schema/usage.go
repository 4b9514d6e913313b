package schema

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/sqltext"
	"myhub/rules"
)

const (
	// roundsPerMeasure lie between two looks at how full the rules are.
	roundsPerMeasure = 30
	partsPerProbe    = 100
)

// A Usage tells how far through its rule's span a table's furthest row lies, from 0 to 1.
type Usage struct {
	Schema, Table, Column string
	Used                  float64
}

// Usage covers the tables with a range or date rule, as they were about a minute ago. It touches no server.
func (c *Catalog) Usage() (all []Usage) {
	for _, t := range c.tables {
		if t.fills() {
			all = append(all, Usage{Schema: t.Schema.Name, Table: t.Name, Column: t.Config.RuleKey, Used: math.Float64frombits(t.used.Load())})
		}
	}
	return all
}

func (t *Table) fills() bool { return t.Rule != nil && t.Rule.Type != conf.RuleHash }

func (c *Catalog) keepMeasuring(ctx context.Context) {
	for wait := roundInterval; clock.Sleep(ctx, wait); wait = roundsPerMeasure * roundInterval {
		for _, t := range c.tables {
			if !t.fills() {
				continue
			}
			if used, err := t.measure(ctx); err == nil { // otherwise the last figure stands
				t.used.Store(math.Float64bits(used))
			}
		}
	}
}

func (t *Table) measure(ctx context.Context) (float64, error) {
	if t.Rule.OpenEnded() {
		return t.Rule.UsedFraction(rules.Key{}), nil
	}
	d, err := t.Definition(ctx)
	if err != nil {
		return 0, err
	}
	part, err := t.lastFilledPart(ctx)
	if err != nil || part < 0 {
		return 0, err
	}
	used := t.Rule.UsedBefore(part)
	// Without an index in the key's order, finding the greatest would read every row.
	if key := d.Columns[d.Key]; key.Collation == "" && slices.ContainsFunc(d.Indexes, func(index Index) bool {
		return index.Plain && index.Parts[0] == IndexPart{Column: d.Key}
	}) {
		name := sqltext.QuoteName(key.Name)
		greatest, err := t.askPart(ctx, part, "SELECT "+d.Placement.StoredSQL(name)+" FROM "+t.Parts[part].Quoted+" ORDER BY "+name+" DESC LIMIT 1")
		if stored, legible := d.Placement.FromStored(greatest); err == nil && legible {
			used = max(used, t.Rule.UsedFraction(stored))
		}
	}
	return used, nil
}

// lastFilledPart returns -1 for an empty table.
func (t *Table) lastFilledPart(ctx context.Context) (int, error) {
	for end := len(t.Parts); end > 0; {
		var tests []string
		last := end - 1
		for ; end > 0 && len(tests) < partsPerProbe && t.node(end-1).server == t.node(last).server; end-- {
			tests = append(tests, fmt.Sprintf("WHEN EXISTS (SELECT 1 FROM %s) THEN %d", t.Parts[end-1].Quoted, end-1))
		}
		found, err := t.askPart(ctx, last, "SELECT CASE "+strings.Join(tests, " ")+" END")
		if err != nil {
			return 0, err
		} else if found != nil {
			return strconv.Atoi(string(found))
		}
	}
	return -1, nil
}

// askPart returns the first cell of a query on a part's server, or nil.
func (t *Table) askPart(ctx context.Context, part int, sql string) (cell []byte, err error) {
	n := t.node(part)
	if err := n.silence(); err != nil {
		return nil, err
	}
	err = n.server.read(ctx, func(conn *backend.Conn) error {
		result, err := conn.Query(sql)
		if err == nil && len(result.Rows) > 0 {
			cell = result.Rows[0][0]
		}
		return err
	})
	return cell, err
}
