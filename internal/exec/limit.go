package exec

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// errEnough stops a step once LIMIT is met.
var errEnough = errors.New("enough rows")

// A Limit is a LIMIT clause.
type Limit struct {
	Count Operand
	// Offset may be nil.
	Offset *Operand
}

// A window is the rows that a limit lets through.
type window struct{ skip, take uint64 }

var everyRow = window{take: math.MaxUint64}

func (c *Call) window(limit *Limit) (w window, err error) {
	if limit == nil {
		return everyRow, nil
	}
	if w.take, err = c.rowCount(limit.Count); err == nil && limit.Offset != nil {
		w.skip, err = c.rowCount(*limit.Offset)
	}
	return w, err
}

func (c *Call) rowCount(o Operand) (uint64, error) {
	v := c.Value(o)
	if v.Kind == sqltext.Float { // as drivers of languages without integers send it
		if x, _ := strconv.ParseFloat(string(v.Text), 64); x >= 0 && x < math.MaxInt64 && x == math.Trunc(x) {
			return uint64(x), nil
		}
	}
	n, err := strconv.ParseUint(string(v.Text), 10, 64)
	switch {
	case err == nil:
		return n, nil
	case c.Statement.Holes[o.Hole].Kind != sqltext.ParamHole:
		return 0, wire.Syntax(v.Text)
	}
	return 0, wire.Errorf(mysql.ER_WRONG_ARGUMENTS, "Incorrect arguments to LIMIT")
}

// clause is the LIMIT under which each part still has all the rows that the window may need.
func (w window) clause() sqltext.Template {
	if w.take >= math.MaxInt64 || w.skip >= math.MaxInt64-w.take {
		return nil
	}
	return sqltext.Text(" LIMIT " + strconv.FormatUint(w.skip+w.take, 10))
}

// admit counts a row, and reports whether it is in the window.
func (w *window) admit() bool {
	switch {
	case w.skip > 0:
		w.skip--
		return false
	case w.take == 0:
		return false
	}
	w.take--
	return true
}

// move counts bytes that the statement copies or spills.
func (c *Call) move(bytes int) error {
	if c.moved += int64(bytes); c.moved > c.MaxMoveBytes {
		return wire.Errorf(mysql.ER_TOO_BIG_SELECT,
			"The statement would move more than %d MB between servers; narrow it, or raise maxMoveSize", c.MaxMoveBytes>>20)
	}
	return c.Borrower.Err()
}

// Limited applies a limit, which may be nil, to rows that the hub has.
func (c *Call) Limited(rows [][]wire.Cell, limit *Limit) ([][]wire.Cell, error) {
	w, err := c.window(limit)
	rows = rows[min(w.skip, uint64(len(rows))):]
	return rows[:min(w.take, uint64(len(rows)))], err
}
