package exec

import (
	"bytes"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// maxHeldBytes is the most rows that wait for the end of a union with dates.
const maxHeldBytes = 256 << 10

func isDate(column *wire.Column) bool {
	return column.Type == mysql.MYSQL_TYPE_DATE || column.Type == mysql.MYSQL_TYPE_DATETIME || column.Type == mysql.MYSQL_TYPE_TIMESTAMP
}

// hasZeroDate tells a row that cannot be trusted if it comes from a union. That stores each date
// anew, so one that the sql_mode would not admit, such as 2024-05-00, becomes zero.
func hasZeroDate(format wire.Format, columns []wire.Column, cells []wire.Cell) bool {
	for i := range columns {
		if cell := cells[i]; cell != nil && isDate(&columns[i]) && (len(cell) == 0 || format == wire.Text && !bytes.ContainsAny(cell, "123456789")) {
			return true
		}
	}
	return false
}

func joinsDates(g *gather, columns []wire.Column) bool {
	return !g.separate && partsIn(g.targets) > len(g.targets) && slices.ContainsFunc(columns, func(column wire.Column) bool { return isDate(&column) })
}

// gatherHeld reads all rows before it announces or passes any. It gives errAltered if they are too
// many for that, or if one has a zero date.
func gatherHeld(c *Call, g gather, columns []wire.Column, announce func() error) error {
	var (
		held  []byte
		ends  []int
		cells []wire.Cell
	)
	pass, warnings, count := g.row, c.Warnings, c.OK.Warnings
	g.row = func(row []byte) (err error) {
		if cells, err = c.Format.SplitRow(columns, row, cells); err != nil || len(held)+len(row) > maxHeldBytes || hasZeroDate(c.Format, columns, cells) {
			return errAltered
		}
		held = append(held, row...)
		ends = append(ends, len(held))
		return nil
	}
	err := g.run(c)
	if err != nil {
		c.Warnings, c.OK.Warnings = warnings, count
		return err
	}
	err = announce()
	for i, start := 0, 0; err == nil && i < len(ends); i, start = i+1, ends[i] {
		err = pass(held[start:ends[i]])
	}
	return err
}
