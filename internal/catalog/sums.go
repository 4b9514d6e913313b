package catalog

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/wire"
)

const rowsColumn, bytesColumn, averageColumn = "TABLE_ROWS", "DATA_LENGTH", "AVG_ROW_LENGTH"

// combiners put together the figures of two sub-tables. Neither is NULL.
var combiners = map[string]func(a, b wire.Cell) wire.Cell{
	rowsColumn: sum, bytesColumn: sum, "INDEX_LENGTH": sum, "DATA_FREE": sum, "CARDINALITY": sum,
	"AUTO_INCREMENT": greater, "UPDATE_TIME": greater, "CHECK_TIME": greater,
}

func sum(a, b wire.Cell) wire.Cell {
	return strconv.AppendUint(nil, wire.Number[uint64](a)+wire.Number[uint64](b), 10)
}

// greater suits both whole numbers and times.
func greater(a, b wire.Cell) wire.Cell {
	if len(b) > len(a) || len(b) == len(a) && bytes.Compare(b, a) > 0 {
		return b
	}
	return a
}

// sums makes one row of those that the sub-tables of a table have in common.
type sums struct {
	columns  []wire.Column
	identity []int
	first    map[string][]wire.Cell
}

// newSums returns nil if no column is a figure.
func newSums(table *Table, columns []wire.Column) *sums {
	if table.identity == nil || !slices.ContainsFunc(columns, func(c wire.Column) bool { return combiners[string(c.Name)] != nil }) {
		return nil
	}
	s := &sums{columns: columns, first: map[string][]wire.Cell{}}
	for _, name := range table.identity {
		s.identity = append(s.identity, columnOf(columns, name))
	}
	return s
}

// absorb adds a row to the first like it, and reports false if it is that first.
func (s *sums) absorb(row []wire.Cell) bool {
	if s == nil {
		return false
	}
	var key strings.Builder
	for _, i := range s.identity {
		key.Write(row[i])
		key.WriteByte(0)
	}
	total := s.first[key.String()]
	if total == nil {
		s.first[key.String()] = row
		return false
	}
	for i, cell := range row {
		switch combine := combiners[string(s.columns[i].Name)]; {
		case combine == nil || cell == nil:
		case total[i] == nil:
			total[i] = cell
		default:
			total[i] = combine(total[i], cell)
		}
	}
	if average := columnOf(s.columns, averageColumn); average >= 0 {
		if rows := wire.Number[uint64](total[columnOf(s.columns, rowsColumn)]); rows > 0 {
			total[average] = strconv.AppendUint(nil, wire.Number[uint64](total[columnOf(s.columns, bytesColumn)])/rows, 10)
		}
	}
	return true
}
