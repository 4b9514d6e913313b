package move

import (
	"encoding/binary"
	"slices"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// usableKey is the index by which a move tells rows apart and walks them, or nil.
func usableKey(d *schema.Definition) *schema.Index {
	for i, index := range d.Indexes { // the primary key comes first
		unfit := func(part schema.IndexPart) bool {
			if part.Column < 0 || part.Prefix > 0 {
				return true
			}
			c := &d.Columns[part.Column]
			return c.Nullable || c.Class() == schema.Float || c.Class() == schema.Double
		}
		if index.Unique && index.Plain && !slices.ContainsFunc(index.Parts, unfit) {
			return &d.Indexes[i]
		}
	}
	return nil
}

// An identity is the source's cells of a row's key, and then of the target's rule key if that is not
// among them. So it also says in which part the row lies, and a change of either makes another row.
type identity string

// A change names a row that may differ between a source and the target.
type change struct {
	// source is an index into Plan.Sources, or anySource.
	source int
	row    identity
}

const anySource = -1

func appendCells(b []byte, cells ...wire.Cell) []byte {
	for _, cell := range cells {
		if cell == nil {
			b = append(b, 0)
		} else {
			b = append(binary.AppendUvarint(b, uint64(len(cell))+1), cell...)
		}
	}
	return b
}

func (id identity) cells() (cells []wire.Cell) {
	for rest := []byte(id); len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		if rest = rest[n:]; size == 0 {
			cells = append(cells, nil)
		} else {
			cells, rest = append(cells, rest[:size-1]), rest[size-1:]
		}
	}
	return cells
}

// matching is a test for the rows that start with one of the lists of cells. Text must match byte for
// byte, since a rule may place apart what a collation calls equal.
func matching(sides []*side, rows [][]wire.Cell) string {
	tests := make([]string, len(rows))
	if only := sides[0]; len(sides) == 1 && !only.isText() {
		for i, row := range rows {
			tests[i] = only.Literal(row[0])
		}
		return only.quoted + " IN (" + strings.Join(tests, ",") + ")"
	}
	equal := make([]string, len(sides))
	for n, row := range rows {
		for i, s := range sides {
			switch equal[i] = s.quoted + "=" + s.Literal(row[i]); {
			case row[i] == nil:
				equal[i] = s.quoted + " IS NULL"
			case s.isText():
				equal[i] += " AND CAST(" + s.quoted + " AS BINARY)=" + sqltext.QuoteBytes(row[i])
			}
		}
		tests[n] = strings.Join(equal, " AND ")
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// ordered is a test for the keys after the given one, or with upTo for the others.
func ordered(sides []*side, key []wire.Cell, upTo bool) string {
	var tests []string
	same := ""
	for i, cell := range key {
		operator := ">"
		if upTo {
			if operator = "<"; i == len(key)-1 {
				operator = "<="
			}
		}
		literal := sides[i].Literal(cell)
		tests = append(tests, same+sides[i].quoted+operator+literal)
		same += sides[i].quoted + "=" + literal + " AND "
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}
