package exec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/idgen"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
)

// assignIDs gives an id to each row that asks for one, above those that the others bring.
func (run *insertion) assignIDs() error {
	plan := run.plan
	if plan.IDs == nil {
		return nil
	}
	idValue, err := run.idValues()
	if err != nil {
		return err
	}
	var furthest uint64
	wanted := 0
	for i := range run.rows {
		v := idValue(i)
		zero := strings.Trim(string(v.Text), "-0") == "" && !run.Dialect.Mode.Has(sqltext.NoAutoValueOnZero)
		if v.Kind == sqltext.Null || zero {
			run.rows[i].generated, wanted = true, wanted+1
		} else if n, err := strconv.ParseUint(string(v.Text), 10, 64); err == nil && n <= plan.Definition.Columns[plan.Definition.AutoIncrement].MaxInteger() {
			furthest = plan.IDKind.Further(furthest, n)
		}
	}
	ctx := run.Borrower.Context()
	if furthest > 0 {
		if err := plan.IDs.Observe(ctx, furthest); err != nil {
			return err
		}
	}
	if wanted == 0 {
		return nil
	}
	ids, err := run.nextIDs(plan.IDs, wanted)
	for i, n := 0, 0; err == nil && i < len(run.rows); i++ {
		if run.rows[i].generated {
			run.rows[i].id, n = strconv.FormatUint(ids.At(n), 10), n+1
		}
	}
	return err
}

func (c *Call) nextIDs(generator *idgen.Generator, count int) (idgen.IDs, error) {
	increment, _ := strconv.ParseUint(c.Settings.Get("auto_increment_increment"), 10, 64)
	offset, _ := strconv.ParseUint(c.Settings.Get("auto_increment_offset"), 10, 64)
	return generator.Next(c.Borrower.Context(), count, idgen.Step{Increment: cmp.Or(increment, 1), Offset: cmp.Or(offset, 1)})
}

// idValues gives each row's as an integer or NULL. A server converts any that are not written as such.
func (run *insertion) idValues() (func(row int) sqltext.Value, error) {
	asWritten := func(row int) sqltext.Value {
		if operand := run.idOperand(row); operand.Kind != DefaultKeyword {
			return run.Value(operand)
		}
		return sqltext.Value{Kind: sqltext.Null}
	}
	plain := true
	for row := 0; plain && row < len(run.rows); row++ {
		plain = isPlainID(asWritten(row))
	}
	if plain {
		return asWritten, nil
	}
	column := run.plan.Definition.Columns[run.plan.Definition.AutoIncrement]
	column.Nullable, column.Invisible = true, false
	stored, err := run.store(&column, ", "+columnDefinition(column.Name, &column, "")+")", "0", run.renderID)
	for i, cells := range stored {
		run.rows[i].id = string(cells[0])
	}
	return func(row int) sqltext.Value {
		if id := stored[row][0]; id != nil {
			return sqltext.Value{Kind: sqltext.Integer, Text: id}
		}
		return sqltext.Value{Kind: sqltext.Null}
	}, err
}

func isPlainID(v sqltext.Value) bool {
	if v.Kind != sqltext.String {
		return v.Kind == sqltext.Null || v.Kind == sqltext.Integer
	}
	_, err := strconv.ParseUint(string(v.Text), 10, 64)
	return err == nil
}

// place finds each row's part.
func (run *insertion) place() error {
	if run.placePlainly() {
		return nil
	}
	table, definition := run.table(), run.plan.Definition
	keys := make([]rules.Key, len(run.rows))
	exact := true
	for i := range keys {
		var known bool
		keys[i], known = table.Placement.Stored(run.keyValue(i), run.env)
		exact = exact && known
	}
	if !exact {
		column := &definition.Columns[definition.Key]
		name := sqltext.QuoteName(column.Name)
		stored, err := run.store(column, ") SELECT "+name+" FROM "+table.Parts[0].Quoted+" LIMIT 0", table.Placement.StoredSQL(name), run.renderKey)
		if err != nil {
			return err
		}
		run.keys = make([]string, len(stored))
		for i, cells := range stored {
			if keys[i], exact = table.Placement.FromStored(cells[1]); !exact {
				return noSubTable(table, definition, "'"+string(cells[0])+"'")
			}
			run.keys[i] = storedLiteral(column, cells[0])
		}
	}
	for i, key := range keys {
		var placed bool
		if run.rows[i].part, placed = table.Placement.Locate(key); !placed {
			return noSubTable(table, definition, key.String())
		}
	}
	run.group()
	return nil
}

func noSubTable(table *Table, d *schema.Definition, key string) error {
	return wire.Errorf(mysql.ER_NO_PARTITION_FOR_GIVEN_VALUE, "Table '%s' has no sub-table for %s = %s: its rule spans %s",
		table.Logical, d.Columns[d.Key].Name, key, table.Logical.Rule.Span())
}

// placePlainly succeeds if the hub can tell every row's part by itself.
func (run *insertion) placePlainly() bool {
	table := run.table()
	for i := 0; table.Placement != nil && i < len(run.rows); i++ {
		key, ok := table.Placement.Stored(run.keyValue(i), run.env)
		if ok {
			run.rows[i].part, ok = table.Placement.Locate(key)
		}
		if !ok {
			return false
		}
	}
	run.group()
	return true
}

func (run *insertion) keyIsID() bool {
	return run.plan.Definition.Key == run.plan.Definition.AutoIncrement
}

func (run *insertion) keyValue(row int) sqltext.Value {
	if id := run.rows[row].id; id != "" && run.keyIsID() {
		return run.keep(sqltext.Integer, append(run.digits, id...))
	}
	like, shift := run.written(row)
	return run.Value(like.Key.Shifted(shift))
}

func (run *insertion) group() {
	parts := run.table().Parts
	if run.byPart, run.targets = nil, nil; run.table().Placement == nil {
		run.targets = everyCopy(run.table())
		return
	}
	if len(run.rows) == 1 {
		run.targets = []target{{parts[run.rows[0].part].Node, []int{run.rows[0].part}}}
		return
	}
	run.byPart = map[int][]int{}
	for i, row := range run.rows {
		run.byPart[row.part] = append(run.byPart[row.part], i)
	}
	for _, part := range slices.Sorted(maps.Keys(run.byPart)) {
		run.targets = addTarget(run.targets, parts[part].Node, part)
	}
}

// store has a server put one value of each row into a column like the table's, which rest defines.
// It returns each stored value's bytes and the result of derived. The INSERT then carries those
// values, so a row lies where it was routed even if its expression would not repeat.
func (run *insertion) store(column *schema.Column, rest, derived string, value func(out *sqltext.Output, row int)) ([][]wire.Cell, error) {
	const name = "_myhub_values"
	node := run.bindSample()
	if run.table().Placement != nil {
		node = run.table().Parts[0].Node
		run.bindUnit(run.plan.Unit, node.Server, 0)
	}
	w, err := run.openWorkspace(node, schema.LoadSettings)
	if err != nil {
		return nil, err
	}
	defer w.close()
	run.copies = []copyName{{name, &Copy{Unit: run.plan.Unit}}}
	if err := w.Exec(w.create(name) + "(_myhub_row INT AUTO_INCREMENT PRIMARY KEY" + rest); err != nil {
		return nil, err
	}
	run.settings = run.spreadSettings() // the other values see the same time
	if err := w.use(run.settings.With(ReadOnlyVariable(run.Dialect.MariaDB), "")); err != nil {
		return nil, err
	}
	verb, quoted := "INSERT INTO ", sqltext.QuoteName(column.Name)
	if run.plan.Ignore {
		verb = "INSERT IGNORE INTO "
	}
	sql := sqltext.Output{SQL: []byte(verb + node.Table(name) + " (" + quoted + ") VALUES ")}
	for row := range run.rows {
		sql.SQL = append(sql.SQL, '(')
		value(&sql, row)
		sql.SQL = append(sql.SQL, "),"...)
	}
	sql.SQL = sql.SQL[:len(sql.SQL)-1]
	if err := w.run(run.ownRequest(sql)); err != nil {
		return nil, err
	}
	if err := run.collect(w.Conn); err != nil {
		return nil, err
	}
	result, err := w.Query("SELECT CAST(" + quoted + " AS BINARY), " + derived + " FROM " + node.Table(name) + " ORDER BY _myhub_row")
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

func storedLiteral(column *schema.Column, value wire.Cell) string {
	if column.Collation == "" && column.Class() != schema.Bytes {
		return sqltext.QuoteString(string(value))
	}
	return "_binary " + sqltext.QuoteBytes(value)
}
