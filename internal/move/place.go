package move

import (
	"fmt"
	"slices"

	"myhub/conf"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
)

const (
	// nowhere is the part of a row whose key has no sub-table.
	nowhere   = -1
	keysTable = conf.ReservedPrefix + "move_keys"
)

// place finds the part of each row, which is in the target's form.
func (w *worker) place(rows [][]wire.Cell) ([]int, error) {
	placement, key := w.plan.Definition.Placement, w.layout.to[w.layout.ruleKey]
	plainText := key.isBytes() || key.isText() && (key.charset() == "utf8mb3." || key.Charset() == "utf8mb4" || key.Charset() == "ascii")
	parts := make([]int, len(rows))
	var unsure []int
	for i, row := range rows {
		var k rules.Key
		cell, exact := row[w.layout.ruleKey], true
		switch {
		case cell == nil:
		case key.class == schema.Integer || key.class == schema.Date || key.class == schema.DateTime:
			k, exact = placement.FromStored(cell)
		case plainText:
			k, exact = placement.Stored(sqltext.Value{Kind: sqltext.String, Text: cell}, rules.Env{UTF8: true})
		default:
			exact = false
		}
		if parts[i] = w.locate(k); !exact {
			unsure = append(unsure, i)
		}
	}
	for some := range slices.Chunk(unsure, 1000) {
		if err := w.askPlaces(rows, some, parts); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (w *worker) locate(key rules.Key) int {
	if part, ok := w.plan.Definition.Placement.Locate(key); ok && w.plan.Parts[part].Node != nil {
		return part
	}
	return nowhere
}

// askPlaces has a server of the target store the keys, since only it knows their collation and its time zone.
func (w *worker) askPlaces(rows [][]wire.Cell, some, parts []int) error {
	placement, key := w.plan.Definition.Placement, w.layout.to[w.layout.ruleKey]
	node := w.plan.Parts[slices.IndexFunc(w.plan.Parts, func(p schema.Part) bool { return p.Node != nil })].Node
	table := node.Table(keysTable)
	if w.asker == nil {
		var err error
		if w.asker, err = connect(w.ctx, node.Server, "CREATE TEMPORARY TABLE "+table+" (n INT PRIMARY KEY, k "+key.TypeSQL()+" NULL) ENGINE=InnoDB"); err != nil {
			return err
		}
	}
	sql := []byte("REPLACE INTO " + table + " VALUES ")
	for n, i := range some {
		sql = append(key.AppendValue(fmt.Appendf(sql, "(%d,", n), rows[i][w.layout.ruleKey]), "),"...)
	}
	if err := w.asker.Exec(string(sql[:len(sql)-1])); err != nil {
		return err
	}
	result, err := w.asker.Query(fmt.Sprintf("SELECT %s FROM %s WHERE n < %d ORDER BY n", placement.StoredSQL("k"), table, len(some)))
	if err != nil {
		return err
	}
	for n, i := range some {
		parts[i] = nowhere
		if k, ok := placement.FromStored(result.Rows[n][0]); ok {
			parts[i] = w.locate(k)
		}
	}
	return nil
}

// byPart deals rows out to their parts. Those that have none come under nowhere.
func (w *worker) byPart(rows [][]wire.Cell) (map[int][][]wire.Cell, error) {
	dealt := map[int][][]wire.Cell{}
	if w.plan.Definition.Placement == nil {
		for part := range w.plan.Parts {
			dealt[part] = rows
		}
		return dealt, nil
	}
	parts, err := w.place(rows)
	for i, part := range parts {
		dealt[part] = append(dealt[part], rows[i])
	}
	return dealt, err
}

func (w *worker) errNoPart(row []wire.Cell) error {
	rule := w.plan.Definition.Placement.Rule()
	return Pausef("the row with %s has no sub-table: rule %q takes %s. Extend the rule, or change or delete the row in the source",
		describe(w.layout.to, row), rule.Name, rule.Span())
}
