package exec

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
	"myhub/schema"
)

// maxHeldBytes bounds the rows that holding keeps.
const maxHeldBytes = 1 << 20

var errTooMuchToHold = errors.New("too many rows to hold")

// mayZeroDates reports whether a union may alter a stored date. MySQL's turns one that the
// sql_mode would refuse, such as 2024-00-00, into zeros, and tells only by a warning after the rows.
func (g *gather) mayZeroDates(c *Call) bool {
	return !c.Dialect.MariaDB && !g.separate && partsIn(g.targets) > len(g.targets)
}

// runKeepingDates is run for columns of the given types.
func (g *gather) runKeepingDates(c *Call, types []*schema.Column) error {
	isDate := func(column *schema.Column) bool {
		return column != nil && (strings.HasPrefix(column.Type, "date") || strings.HasPrefix(column.Type, "timestamp"))
	}
	if g.mayZeroDates(c) && slices.ContainsFunc(types, isDate) {
		if passed, err := holding(c, *g, func(held gather) error { return held.run(c) }); passed || !errors.Is(err, errAltered) {
			return err
		}
		g.separate = true
	}
	return g.run(c)
}

// gatherKeepingDates is gatherAs that returns errAltered where a date may have been.
func gatherKeepingDates(c *Call, g gather, plain []wire.Column) (announced bool, err error) {
	isDate := func(column wire.Column) bool {
		return column.Type == mysql.MYSQL_TYPE_DATE || column.Type == mysql.MYSQL_TYPE_DATETIME || column.Type == mysql.MYSQL_TYPE_TIMESTAMP
	}
	if !g.mayZeroDates(c) || !slices.ContainsFunc(plain, isDate) {
		return gatherAs(c, g, plain)
	}
	return holding(c, g, func(held gather) error {
		_, err := gatherAs(c, held, plain)
		return err
	})
}

// holding passes the rows of run on only once they have all come without a warning. If they are too
// many or there was one, it passes on nothing and returns errAltered.
func holding(c *Call, g gather, run func(gather) error) (passed bool, err error) {
	announce, take := g.columns, g.row
	var columns []wire.Column
	var held []byte
	var ends []int
	g.columns = func(got []wire.Column) error {
		columns = wire.CloneColumns(got)
		return nil
	}
	g.row = func(row []byte) error {
		if len(held)+len(row) > maxHeldBytes {
			return errTooMuchToHold
		}
		held = append(held, row...)
		ends = append(ends, len(held))
		return nil
	}
	count, warnings := c.OK.Warnings, c.Warnings
	if err = run(g); errors.Is(err, errTooMuchToHold) || err == nil && c.OK.Warnings != count {
		c.OK.Warnings, c.Warnings, err = count, warnings, errAltered
	}
	if err != nil {
		return false, err
	}
	err = announce(columns)
	for i, start := 0, 0; err == nil && i < len(ends); i, start = i+1, ends[i] {
		err = take(held[start:ends[i]:ends[i]])
	}
	return true, err
}
