package exec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
)

// maxLinkKeys is the most values of one copy that are used to narrow another. Longer lists no
// longer make the servers use an index.
const maxLinkKeys = 20000

// A filling brings the rows of a statement's copies into their tables. It starts with a copy that
// has few rows, and asks the next only for rows that match those.
type filling struct {
	*Call
	workspace *workspace
	copies    []*Copy
	tables    []string
	types     [][]*schema.Column

	done []bool
	// values has, for each linked column of a copy that is done, its values if they are few.
	values map[linkSource]map[string]bool
	// matching is the links of the copy being read, for Fill.
	matching []matchList
}

type linkSource struct{ copy, column int }

// A matchList is the literals of one link: all, or by part where the link is on the rule key.
type matchList struct {
	all    []byte
	byPart map[int][]byte
}

// CopyTable names the temporary table of a copy.
func CopyTable(index int) string { return "_myhub_copy" + strconv.Itoa(index) }

func (f *filling) run() error {
	f.done, f.values = make([]bool, len(f.copies)), map[linkSource]map[string]bool{}
	f.local = f
	for range f.copies {
		next, err := f.choose()
		if err == nil {
			err = f.fetch(next)
		}
		if err != nil {
			return err
		}
		f.done[next] = true
	}
	return nil
}

// choose prefers a copy whose values can narrow another, and among those one with few rows.
func (f *filling) choose() (int, error) {
	var useful []int
	for i := range f.copies {
		if !f.done[i] && len(f.wantedColumns(i)) > 0 {
			useful = append(useful, i)
		}
	}
	if len(useful) == 0 {
		return slices.Index(f.done, false), nil
	}
	slices.SortStableFunc(useful, func(a, b int) int { return f.conditions(b) - f.conditions(a) })
	for _, most := range []uint64{100, maxLinkKeys} {
		for _, i := range useful {
			if len(useful) == 1 {
				break
			}
			if few, err := f.hasAtMost(i, most); few || err != nil {
				return i, err
			}
		}
	}
	return useful[0], nil
}

// wantedColumns lists the columns of a copy that others, still to be read, are linked to.
func (f *filling) wantedColumns(index int) (columns []int) {
	for i, other := range f.copies {
		for _, link := range other.Links {
			if !f.done[i] && link.Other == index && !slices.Contains(columns, link.OtherColumn) {
				columns = append(columns, link.OtherColumn)
			}
		}
	}
	return columns
}

func (f *filling) conditions(index int) (n int) {
	if f.copies[index].Where != nil {
		n++
	}
	for _, link := range f.copies[index].Links {
		if f.values[linkSource{link.Other, link.OtherColumn}] != nil {
			n++
		}
	}
	return n
}

func (f *filling) hasAtMost(index int, most uint64) (bool, error) {
	cp := f.copies[index]
	also, targets := f.narrowed(cp)
	if rows, _ := f.window(cp.Limit); targets == nil || rows.take <= most && rows.skip <= most {
		return true, nil
	}
	var total uint64
	reader := rowReader{format: f.Format}
	warnings, count := f.Warnings, f.OK.Warnings // the real read will raise them again
	defer func() { f.Warnings, f.OK.Warnings = warnings, count }()
	g := gather{
		unit: cp.Unit, targets: targets, access: cp.access(),
		sql: sqltext.Format("SELECT COUNT(*) FROM (SELECT 1 %s%s%s) AS few", cp.source(also), window{take: most + 1}.clause(), cp.Lock),
		columns: func(columns []wire.Column) error {
			reader.columns = wire.CloneColumns(columns)
			return nil
		},
		row: func(row []byte) error {
			cells, err := reader.read(row)
			if err == nil {
				n, _ := strconv.ParseUint(string(cells[0]), 10, 64)
				total += n
			}
			return err
		},
	}
	err := g.run(f.Call)
	return total <= most, err
}

func (f *filling) fetch(index int) error {
	cp := f.copies[index]
	rows, err := f.window(cp.Limit)
	if err != nil {
		return err
	}
	loader := newLoader(f.Call, f.workspace, f.tables[index], cp, f.types[index])
	wanted := f.wantedColumns(index)
	for _, column := range wanted {
		f.values[linkSource{index, column}] = map[string]bool{}
	}
	loader.seen = func(cells []wire.Cell) {
		for _, column := range wanted {
			f.remember(linkSource{index, column}, cells[column])
		}
	}
	also, targets := f.narrowed(cp)
	if targets == nil {
		return nil
	}
	settings := f.settings
	if cp.Grouped { // the finishing statement is what has to obey that mode
		settings = withoutModes(settings, "ONLY_FULL_GROUP_BY")
	}
	g := gather{unit: cp.Unit, targets: targets, sql: cp.fragment(f.types[index], also, rows), access: cp.access(), columns: loader.start, row: loader.add}
	before := len(f.Warnings)
	err = f.with(settings, func() error {
		if err := g.run(f.Call); err != nil {
			return err
		}
		return f.dropRepeats(before, g.unit, targets, g.sql, g.access)
	})
	if err = cmp.Or(err, checkOverflow(f.Warnings[before:])); err != nil {
		return err
	}
	if cp.Retested {
		f.workspace.retested = append(f.workspace.retested, f.Warnings[before:]...)
	}
	return loader.finish()
}

func (f *filling) remember(source linkSource, value wire.Cell) {
	const longestValue = 255
	if values := f.values[source]; values != nil && value != nil && !values[string(value)] {
		if values[string(value)] = true; len(values) > maxLinkKeys || len(value) > longestValue || isOddDate(f.types[source.copy][source.column], value) {
			delete(f.values, source)
		}
	}
}

// narrowed is the condition that the copy's links add, and the parts that are left. There are none
// if no row can match.
func (f *filling) narrowed(cp *Copy) (also sqltext.Template, targets []target) {
	f.matching = f.matching[:0]
	anchor := cp.Unit.Tables[0]
	var conditions []sqltext.Template
	for _, link := range cp.Links {
		values := f.values[linkSource{link.Other, link.OtherColumn}]
		if values == nil || !f.done[link.Other] {
			continue
		}
		list := f.listMatches(values, cp.Columns[link.Column].Definition, link.RuleKey, anchor)
		if len(values) == 0 || list.byPart != nil && f.parts[anchor].Count() == 0 {
			return nil, nil
		}
		slot := sqltext.Slot{Kind: KeySlot, Index: int32(len(f.matching))}
		f.matching = append(f.matching, list)
		conditions = append(conditions, sqltext.Format("%s IN (%s)", cp.Columns[link.Column].SQL, slot.Template()))
	}
	return sqltext.List(" AND ", conditions), f.targets(cp.Unit)
}

// listMatches also drops the parts that hold none of the values.
func (f *filling) listMatches(values map[string]bool, column *schema.Column, ruleKey bool, anchor int) (list matchList) {
	table := &f.scope.Tables[anchor]
	var one, all rules.Set
	transfer := column.Transfer()
	if ruleKey = ruleKey && column.Class() == schema.Integer; ruleKey {
		list.byPart = map[int][]byte{}
		all.Reset(len(table.Parts))
	}
	for _, value := range slices.Sorted(maps.Keys(values)) {
		literal := "," + transfer.Literal([]byte(value))
		if !ruleKey {
			list.all = append(list.all, literal...)
			continue
		}
		one.Reset(len(table.Parts))
		table.Placement.Narrow(rules.Equal, sqltext.Value{Kind: sqltext.Integer, Text: []byte(value)}, f.env, &one)
		all.Union(&one)
		for part := range one.All() {
			list.byPart[part] = append(list.byPart[part], literal...)
		}
	}
	if ruleKey {
		f.parts[anchor].Intersect(&all)
	}
	return list
}

// Linkable reports whether the values of one column can be written as literals that compare with
// the other exactly as the column does.
func Linkable(a, b *schema.Column) bool {
	switch a.Class() {
	case schema.Integer, schema.Decimal:
		return a.Class() == b.Class()
	case schema.Text, schema.Bytes, schema.Date, schema.DateTime:
		return a.Class() == b.Class() && a.Collation == b.Collation
	}
	return false
}

// Fill implements sqltext.Filler.
func (f *filling) Fill(out *sqltext.Output, slot sqltext.Slot) {
	literals := f.matching[slot.Index].all
	if literals == nil {
		literals = f.matching[slot.Index].byPart[f.part]
	}
	out.SQL = append(out.SQL, literals[1:]...)
}
