package exec

import (
	"hash/maphash"
	"maps"
	"slices"
	"strconv"

	"myhub/schema"
)

// Making and dropping its tables would be most of a small read's work. So it empties them instead,
// and leaves them on the connection under names that tell their definitions.
const (
	maxKeptTables = 16
	// maxKeptBytes is what a table takes in before it is dropped, since InnoDB keeps the deleted rows.
	maxKeptBytes = 32 << 10
)

var definitionSeed = maphash.MakeSeed()

func keptName(name, definition string) string {
	return name + "_" + strconv.FormatUint(maphash.String(definitionSeed, definition), 36)
}

// provide adds the statement that makes a table, unless it was kept.
func (w *workspace) provide(statements []string, name, definition string) []string {
	create := w.create(name) + definition
	if _, kept := w.kept[w.node.Table(name)]; kept {
		return statements
	}
	return append(statements, create)
}

// keep empties the tables that may stay, and returns those to drop.
func (w *workspace) keep(loaded int64) (spent []string) {
	if len(w.kept)+len(w.tables) > maxKeptTables {
		spent = slices.DeleteFunc(slices.Collect(maps.Keys(w.kept)), func(table string) bool { return slices.Contains(w.tables, table) })
	}
	var deletes []string
	for _, table := range w.tables {
		if w.kept[table] += loaded; w.kept[table] > maxKeptBytes || len(deletes) == maxKeptTables {
			spent = append(spent, table)
		} else {
			deletes = append(deletes, "DELETE FROM "+table)
		}
	}
	// The client's settings may have sql_safe_updates, and the next workspace starts with these anyway.
	if len(deletes) > 0 && (w.use(schema.LoadSettings) != nil || w.Exec(deletes...) != nil) {
		return slices.Collect(maps.Keys(w.kept))
	}
	return spent
}
