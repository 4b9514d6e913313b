package catalog

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/wire"
	"myhub/schema"
)

// Sample is the part that speaks for a table, or the error of one that has none.
func Sample(t *schema.Table) (schema.Part, error) {
	parts := presentParts(t, false)
	if parts == nil {
		return schema.Part{}, wire.NoSuchTable(t.Schema.Name, t.Name)
	}
	return parts[0], nil
}

// renamerOf is for the reply to a route about one physical table, or about a database's other objects.
func (r *Reader) renamerOf(route *exec.Route) renamer {
	table := &route.Scope.Tables[0]
	return renamer{Reader: r, schema: table.Schema, node: table.Parts[0].Node, physical: table.Parts[0].Name, table: table.Logical}
}

// Indexes is the Source of SHOW INDEX.
func Indexes(show *exec.Route) Source {
	return func(r *Reader) (*backend.Result, error) {
		result, err := r.collect(show)
		names := r.renamerOf(show)
		if err != nil || names.table == nil {
			return result, err
		}
		columns := textColumns("TABLE_NAME", "INDEX_NAME", "SEQ_IN_INDEX", "CARDINALITY")
		totals, err := r.gather(tables["STATISTICS"], columns, selection{names.schema.Name, names.owner()})
		if err != nil {
			return nil, err
		}
		const table, key, position, cardinality = 0, 2, 3, 6
		for _, row := range result.Rows {
			row[table], row[key] = []byte(names.owner()), []byte(names.constraint(string(row[key])))
			for _, total := range totals.Rows {
				if bytes.Equal(total[1], row[key]) && bytes.Equal(total[2], row[position]) {
					row[cardinality] = total[3]
				}
			}
		}
		return result, nil
	}
}

// Definition is the Source of SHOW CREATE, for any kind of object.
func Definition(show *exec.Route) Source {
	return func(r *Reader) (*backend.Result, error) {
		charset := "utf8mb4"
		if r.takesAnyBytes() { // a dump wants binary defaults as they are
			charset = "binary"
		}
		result, err := r.collectIn(charset, show)
		if err != nil || len(result.Rows) == 0 {
			return result, err
		}
		names, row := r.renamerOf(show), result.Rows[0]
		text := slices.IndexFunc(result.Columns, func(c wire.Column) bool {
			return bytes.HasPrefix(c.Name, []byte("Create ")) || bytes.HasSuffix(c.Name, []byte(" Statement"))
		})
		if text < 0 || row[text] == nil {
			return result, nil
		}
		if string(result.Columns[0].Name) == "Database" {
			row[0], names.wholeDatabase = []byte(names.schema.Name), true
		}
		if row[text] = names.definition(row[text]); names.table != nil {
			row[0] = []byte(names.owner())
			row[text], err = names.withCounter(row[text])
		}
		return result, err
	}
}

var (
	counterColumn = regexp.MustCompile(`(?m)^  .* AUTO_INCREMENT\b`)
	counterOption = regexp.MustCompile(`(?m)^(\) ENGINE=\w+)( AUTO_INCREMENT=[0-9]+)?`)
)

// withCounter gives a sharded table the highest AUTO_INCREMENT of its sub-tables.
func (n renamer) withCounter(definition []byte) ([]byte, error) {
	if n.table.Rule == nil || !counterColumn.Match(definition) {
		return definition, nil
	}
	fresh := &Reader{Call: n.Call, uncached: true}
	totals, err := fresh.gather(tables["TABLES"], textColumns("TABLE_NAME", "AUTO_INCREMENT"), selection{n.schema.Name, n.table.Name})
	if err != nil || len(totals.Rows) == 0 || wire.Number[uint64](totals.Rows[0][1]) <= 1 {
		return definition, err
	}
	return counterOption.ReplaceAll(definition, slices.Concat([]byte("$1 AUTO_INCREMENT="), totals.Rows[0][1])), nil
}

// Trigger is Definition for a trigger, which is hidden with its table.
func Trigger(show *exec.Route, name string) Source {
	return func(r *Reader) (*backend.Result, error) {
		visible, err := r.gather(tables["TRIGGERS"], textColumns("TRIGGER_NAME"), selection{schema: show.Scope.Tables[0].Schema.Name})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(visible.Rows, func(row []wire.Cell) bool { return string(row[0]) == name }) {
			return nil, wire.Errorf(mysql.ER_TRG_DOES_NOT_EXIST, "Trigger does not exist")
		}
		return Definition(show)(r)
	}
}
