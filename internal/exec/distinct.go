package exec

import (
	"errors"
	"strconv"
	"sync/atomic"

	"myhub/internal/sqltext"
)

// DISTINCT makes a server build a table for each part, which doubles the cost of reading a few rows.
// The hub removes duplicates anyway, so while a shape has fewer rows than this, its parts send them all.
const fewRows = 500

var errManyRows = errors.New("the parts have too many rows to leave DISTINCT to the hub")

// undistinct is a fragment without its DISTINCT, and what is known of its rows.
type undistinct struct {
	sql       sqltext.Template
	few, many atomic.Bool
}

func newUndistinct(body sqltext.Template) *undistinct {
	return &undistinct{sql: sqltext.Join(body, sqltext.Text(" LIMIT "+strconv.Itoa(fewRows)))}
}

// watch changes a gather to this fragment if its rows have been few. It then fails with errManyRows
// before any part can have been cut, and is not used again.
func (u *undistinct) watch(g *gather) {
	if u == nil || u.many.Load() {
		return
	}
	used, rows, take := u.few.Swap(true), 0, g.row
	if used {
		g.sql = u.sql
	}
	g.row = func(row []byte) error {
		if rows++; rows == fewRows {
			if u.many.Store(true); used {
				return errManyRows
			}
		}
		return take(row)
	}
}
