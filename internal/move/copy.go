package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	firstChunkRows  = 8
	deadlockRetries = 10
)

// A cursor is how far a source has been copied. Its keys are packed as identities are.
type cursor struct {
	// After is the last key copied. Last is the highest when the copy began: those above it arrive through the binlog.
	After []byte `json:"after,omitempty"`
	Last  []byte `json:"last,omitempty"`
	Done  bool   `json:"done,omitempty"`

	// mu is held while the next chunk is read.
	mu sync.Mutex
	// rows is how many the next chunk should have.
	rows int
}

// covered is a test for the rows that the copy will not come to, or "" if that is all of them.
func (c *cursor) covered(key []*side) string {
	switch {
	case c.Done:
		return ""
	case c.Last == nil:
		return " AND FALSE"
	case c.After == nil:
		return " AND " + ordered(key, identity(c.Last).cells(), false)
	}
	return " AND (" + ordered(key, identity(c.After).cells(), true) + " OR " + ordered(key, identity(c.Last).cells(), false) + ")"
}

func newLimiter(rowsPerSecond int) *rate.Limiter {
	if rowsPerSecond == 0 {
		return rate.NewLimiter(rate.Inf, 1<<16)
	}
	return rate.NewLimiter(rate.Limit(rowsPerSecond), min(max(rowsPerSecond/10, 1), 1<<16))
}

func (r *Run) uncopied() (sources []int) {
	for i, c := range r.cursors {
		if !c.Done {
			sources = append(sources, i)
		}
	}
	return sources
}

// copySome has the workers copy for a while. When it returns, the cursors say just what is committed.
func (r *Run) copySome(ctx context.Context) error {
	sources, deadline := r.uncopied(), time.Now().Add(saveTime)
	var copied atomic.Int64
	var group errgroup.Group
	for n, w := range r.crew {
		group.Go(func() error {
			// Workers start on different sources, and help each other at the end.
			first := n * len(sources) / len(r.crew)
			for _, source := range slices.Concat(sources[first:], sources[:first]) {
				for more := true; more && time.Now().Before(deadline); {
					count, err := w.copyChunk(source, r.cursors[source], r.limiter.Burst())
					if more = count > 0; err == nil {
						err = r.limiter.WaitN(ctx, count)
					}
					if copied.Add(int64(count)); err != nil {
						r.fail(err)
						return err
					}
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.tenure.Copied += copied.Load()
	for _, w := range r.crew {
		r.noteRefused(w)
	}
	return nil
}

// copyChunk copies the source's next rows. Only the reading is done in turn.
func (w *worker) copyChunk(source int, c *cursor, most int) (int, error) {
	if err := w.readChunk(source, c, most); err != nil {
		return 0, err
	}
	if err := w.convertChunk(w.plan.Sources[source]); err != nil {
		return 0, err
	}
	for try, refused := 0, len(w.refused); ; try++ {
		err := w.store()
		if err == nil {
			return len(w.chunk.rows), w.finish("COMMIT")
		}
		// Workers can deadlock over the gaps of a unique key.
		if w.refused = w.refused[:refused]; wire.Code(err) != mysql.ER_LOCK_DEADLOCK || try == deadlockRetries || w.finish("ROLLBACK") != nil {
			return 0, err
		}
	}
}

func (w *worker) readChunk(source int, c *cursor, most int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	w.chunk.reset(source)
	l, conn := w.layout, w.sources[w.plan.Sources[source].Server]
	key, from := l.from[:l.keyParts], " FROM "+w.plan.Sources[source].quoted()+" FORCE INDEX ("+l.index+")"
	if !c.Done && c.Last == nil {
		if err := c.findLast(conn, key, from); err != nil {
			return err
		}
	}
	if c.Done {
		return nil
	}
	where := ordered(key, identity(c.Last).cells(), true)
	if c.After != nil {
		where += " AND " + ordered(key, identity(c.After).cells(), false)
	}
	limit, read := min(cmp.Or(c.rows, firstChunkRows), most), 0
	sql := fmt.Sprintf("SELECT %s%s WHERE %s ORDER BY %s LIMIT %d", l.fromReads, from, where, orderBy(key, ""), limit)
	err := eachRow(conn, sql, func(columns []wire.Column, packet []byte) (err error) {
		if read++; w.chunk.size() < 2*chunkBytes { // rows that are much larger than expected are read again
			_, err = w.chunk.add(columns, packet)
		}
		return err
	})
	if err != nil {
		return err
	}
	rows := w.chunk.rows
	if c.Done = read < limit && read == len(rows); len(rows) > 0 {
		c.After = appendCells(nil, rows[len(rows)-1][:l.keyParts]...)
		c.rows = min(8*limit, max(len(rows)*chunkBytes/w.chunk.size(), 1))
	}
	if c.Done {
		c.After, c.Last = nil, nil
	}
	return nil
}

func (c *cursor) findLast(conn *backend.Conn, key []*side, from string) error {
	result, err := conn.Query("SELECT " + readsOf(key) + from + " ORDER BY " + orderBy(key, " DESC") + " LIMIT 1")
	if err != nil {
		return err
	}
	if c.Done = len(result.Rows) == 0; !c.Done {
		c.Last = appendCells(nil, result.Rows[0]...)
	}
	return nil
}

func orderBy(key []*side, direction string) string {
	names := make([]string, len(key))
	for i, s := range key {
		names[i] = s.quoted + direction
	}
	return strings.Join(names, ",")
}

// estimate adds up the servers' guesses of the sources' rows.
func estimate(sources []Source, conns links) (rows int64, err error) {
	for _, source := range sources {
		result, err := conns[source.Server].Query("SELECT table_rows FROM information_schema.tables WHERE table_schema = " +
			sqltext.QuoteString(source.Database) + " AND table_name = " + sqltext.QuoteString(source.Table))
		if err != nil {
			return 0, err
		}
		for _, row := range result.Rows {
			rows += wire.Number[int64](row[0])
		}
	}
	return rows, nil
}
