package move

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	buckets      = 1 << 16
	namedRows    = 5
	openSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
)

// A Difference is a target that does not equal its source.
type Difference struct {
	SourceRows, TargetRows int64
	// Examples name some of the rows, by their keys in the target.
	Examples []string
}

func (d *Difference) Error() string {
	return fmt.Sprintf("the target differs from the source; they have %d and %d rows. For example:\n    %s",
		d.TargetRows, d.SourceRows, strings.Join(d.Examples, "\n    "))
}

// A comparison reads snapshots of the sources and of the target that must be equal. The move goes on meanwhile.
type comparison struct {
	run              *Run
	sources, targets links
	seed             maphash.Seed
	// doubts is the run's count when the snapshots were opened.
	doubts int
}

// A tally sums the hashes of rows, in buckets by their identity.
type tally struct {
	sums [buckets]atomic.Uint64
	rows atomic.Int64
}

// A scan is a physical table to read.
type scan struct {
	conn   *backend.Conn
	quoted string
	// source is anySource for a part of the target.
	source int
}

// A hashedRow is in the target's form.
type hashedRow struct {
	cells  []wire.Cell
	source int
	bucket int
	hash   uint64
}

// Compare fails with a *Difference unless the target has just the rows of the sources, byte for byte.
// It locks nothing.
func (r *Run) Compare(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := r.newComparison(ctx, r.requests)
	if err == nil {
		err = c.eachDifference(c.describe)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *Run) newComparison(ctx context.Context, queue chan func() error) (c *comparison, err error) {
	c = &comparison{run: r, seed: maphash.MakeSeed()}
	if c.sources, err = connectAll(ctx, r.plan.sourceServers()); err != nil {
		return nil, err
	}
	if c.targets, err = connectAll(ctx, r.plan.targetServers()); err != nil {
		return nil, err
	}
	for {
		if err := r.ask(ctx, queue, func() error { return c.freeze(ctx) }); !errors.Is(err, errUnsettled) {
			return c, err
		}
	}
}

// freeze runs in the loop. It opens the sources' snapshots, brings the target to just their state by
// reading from them every row that may have changed, and opens the target's. The changes stay in the
// feeds, since some of them came after the snapshots.
func (c *comparison) freeze(ctx context.Context) (err error) {
	r := c.run
	if err := r.catchUp(ctx, nil); err != nil {
		return err
	}
	if err := c.sources.exec(openSnapshot); err != nil {
		return err
	}
	goals := make([]mysql.GTIDSet, len(r.followers))
	for i, f := range r.followers {
		if goals[i], err = outerHorizon(r.crew[0].sources[f.server]); err != nil {
			return err
		}
	}
	if reached, err := r.awaitFeeds(ctx, goals); err != nil {
		return err
	} else if !reached {
		return errUnsettled
	}
	changes := slices.Collect(maps.Keys(r.waiting))
	for _, f := range r.followers {
		b := f.peek()
		if changes = append(changes, b.changes...); b.halt != nil || b.unknown {
			return errUnsettled
		}
	}
	if err := r.apply(changes, c.sources, nil); err != nil {
		return err
	}
	if c.doubts = r.doubts; !r.repairing && (len(r.waiting) > 0 || r.tenure.progress.Resync) {
		return errUnsettled
	}
	return c.targets.exec(openSnapshot)
}

// eachDifference compares the sources with the sub-tables together, or with each copy of a table that is not sharded.
func (c *comparison) eachDifference(handle func(sources, targets []scan, want, got *tally) error) error {
	plan := c.run.plan
	var sources, parts []scan
	for i, source := range plan.Sources {
		sources = append(sources, scan{c.sources[source.Server], source.quoted(), i})
	}
	for _, part := range plan.Parts {
		if part.Node != nil {
			parts = append(parts, scan{c.targets[part.Node.Server], part.Quoted, anySource})
		}
	}
	together := len(parts)
	if plan.Definition.Placement == nil {
		together = 1
	}
	var want *tally
	for targets := range slices.Chunk(parts, together) {
		got, scans := &tally{}, targets
		if want == nil {
			want, scans = &tally{}, slices.Concat(sources, targets)
		}
		err := c.read(scans, func(row hashedRow) error {
			into := got
			if row.source != anySource {
				into = want
				c.run.compared.Add(1)
			}
			into.sums[row.bucket].Add(row.hash)
			into.rows.Add(1)
			return nil
		})
		if err == nil && len(want.differing(got)) > 0 {
			err = handle(sources, targets, want, got)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) differing(other *tally) (differing []int) {
	for bucket := range t.sums {
		if t.sums[bucket].Load() != other.sums[bucket].Load() {
			differing = append(differing, bucket)
		}
	}
	return differing
}

// read calls visit from one goroutine for each connection.
func (c *comparison) read(scans []scan, visit func(hashedRow) error) (first error) {
	byConn := map[*backend.Conn][]scan{}
	for _, s := range scans {
		byConn[s.conn] = append(byConn[s.conn], s)
	}
	var readers sync.WaitGroup
	var failed sync.Once
	for _, own := range byConn {
		readers.Go(func() {
			for _, s := range own {
				if err := c.readTable(s, visit); err != nil {
					failed.Do(func() {
						first = err
						c.sources.close()
						c.targets.close()
					})
					return
				}
			}
		})
	}
	readers.Wait()
	return first
}

func (c *comparison) readTable(s scan, visit func(hashedRow) error) error {
	l := c.run.layout
	reads := l.fromReads
	if s.source == anySource {
		reads = l.toReads
	}
	var cells []wire.Cell
	var packed []byte
	return eachRow(s.conn, "SELECT "+reads+" FROM "+s.quoted, func(columns []wire.Column, packet []byte) (err error) {
		if cells, err = wire.Text.SplitRow(columns, packet, cells); err == nil && s.source != anySource {
			err = l.convert(cells)
		}
		if err != nil {
			return err
		}
		for _, i := range l.floats {
			if string(cells[i]) == "-0" { // MariaDB has no such number, so MySQL's arrives there as 0
				cells[i] = cells[i][1:]
			}
		}
		packed = appendCells(packed[:0], cells[:len(l.to)]...)
		bucket := int(maphash.Bytes(c.seed, packed) % buckets)
		packed = appendCells(packed, cells[len(l.to):]...)
		return visit(hashedRow{cells: cells, source: s.source, bucket: bucket, hash: maphash.Bytes(c.seed, packed)})
	})
}

// describe reads both sides again, to name the rows that differ in a few buckets.
func (c *comparison) describe(sources, targets []scan, want, got *tally) error {
	chosen := want.differing(got)
	chosen = chosen[:min(len(chosen), namedRows)]
	type found struct {
		inSource, inTarget int
		// balances have a sum for each column, which is 0 if the two sides agree.
		balances []uint64
	}
	var mu sync.Mutex
	rows := map[string]found{}
	err := c.read(slices.Concat(sources, targets), func(row hashedRow) error {
		if !slices.Contains(chosen, row.bucket) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		name := describe(c.run.layout.to, row.cells)
		f := rows[name]
		if f.balances == nil {
			f.balances = make([]uint64, len(row.cells))
		}
		for i, cell := range row.cells {
			if hash := maphash.Bytes(c.seed, appendCells(nil, cell)); row.source == anySource {
				f.balances[i] -= hash
			} else {
				f.balances[i] += hash
			}
		}
		if row.source == anySource {
			f.inTarget++
		} else {
			f.inSource++
		}
		rows[name] = f
		return nil
	})
	if err != nil {
		return err
	}
	d := &Difference{SourceRows: want.rows.Load(), TargetRows: got.rows.Load()}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		var columns []string
		for i, balance := range rows[name].balances {
			if balance != 0 {
				columns = append(columns, c.run.layout.columns[i].to.quoted)
			}
		}
		switch f := rows[name]; {
		case columns == nil || len(d.Examples) == namedRows:
		case f.inTarget == 0:
			d.Examples = append(d.Examples, name+" is missing from the target")
		case f.inSource == 0:
			d.Examples = append(d.Examples, name+" is only in the target")
		case f.inSource != f.inTarget:
			d.Examples = append(d.Examples, fmt.Sprintf("%s occurs %d times in the source, and %d in the target", name, f.inSource, f.inTarget))
		default:
			d.Examples = append(d.Examples, name+" has other values in "+strings.Join(columns, ", "))
		}
	}
	return d
}
