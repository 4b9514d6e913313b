package verify

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

const insertBytes = 256 << 10

// A row has every column as its Transfer reads it, and then its stored rule key.
type row = []wire.Cell

// A repair moves some rows of one table, in one transaction.
type repair struct {
	*audit
	transaction
	from      holder
	transfers []schema.Transfer
	// claimed are the keys whose claims must follow the rows.
	claimed []*unique.Key

	moved, ahead, twins int
}

func (a *audit) moveHome(from holder, sightings []sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	r := &repair{audit: a, from: from}
	for i := range a.Definition.Columns {
		r.transfers = append(r.transfers, a.Definition.Columns[i].Transfer())
	}
	var err error
	if a.counts[unkeptKey] == 0 {
		if r.claimed, err = a.Engine.UniqueKeys.Keys(a.ctx, a.table, a.Definition); err != nil {
			return err
		}
	}
	if a.identity == nil { // rows move together with all others of their key
		slices.SortFunc(sightings, func(x, y sighting) int { return bytes.Compare(x.stored, y.stored) })
		sightings = slices.CompactFunc(sightings, func(x, y sighting) bool { return bytes.Equal(x.stored, y.stored) })
	}
	before := a.counts[moved]
	err = divide(a, sightings, r.run, func(s sighting, cause error) error {
		a.note(unmovable, from, s, ", and belongs in "+a.table.Parts[a.home(s.stored)].Label()+": "+wire.AsError(cause).Message)
		return nil
	})
	if from.number == nowhere && a.counts[moved] > before { // generated ids must pass those of the newcomers
		err = errors.Join(err, a.Engine.IDs.Restart(a.ctx, a.table.Schema.Name, a.table.Name))
	}
	return err
}

func (r *repair) run(sightings []sighting) error {
	r.moved, r.ahead, r.twins = 0, 0, 0
	err := r.transact(xa.ReadCommitted, func(tx transaction) error {
		r.transaction = tx
		rows, err := r.lock(r.from.Part, r.matching(sightings))
		if err != nil {
			return err
		}
		byHome := map[int][]row{}
		for _, row := range rows { // a client may have changed the key since the scan
			if home := r.home(row[len(r.transfers)]); home != nowhere && home != r.from.number {
				byHome[home] = append(byHome[home], row)
			}
		}
		for _, home := range slices.Sorted(maps.Keys(byHome)) {
			if err := r.move(byHome[home], home); err != nil {
				return err
			}
		}
		return r.Commit()
	})
	if err == nil {
		r.add(moved, r.moved, "")
		r.add(twinDeleted, r.twins, "")
		if r.rows -= int64(r.ahead + r.twins); r.from.number == nowhere { // the scan counts a row where it stays
			r.rows += int64(r.moved + r.twins)
		}
	}
	return err
}

// matching is what follows the table in a statement on the rows.
func (r *repair) matching(sightings []sighting) string {
	values, keys := make([]unique.Value, len(sightings)), make([]string, len(sightings))
	for i, s := range sightings {
		values[i], keys[i] = s.identity, sqltext.QuoteBytes(s.stored)
	}
	if r.identity == nil {
		return " WHERE " + r.storedSQL() + " IN (" + strings.Join(keys, ",") + ")"
	}
	return " FORCE INDEX (" + sqltext.QuoteName(r.identity.Name) + ") WHERE " + r.identity.Matching(values...)
}

func (r *repair) sightingsOf(rows []row) []sighting {
	sightings := make([]sighting, len(rows))
	for i, row := range rows {
		if sightings[i].stored = row[len(r.transfers)]; r.identity != nil {
			sightings[i].identity = valueOf(r.identity, row)
		}
	}
	return sightings
}

// valueOf is nil if the row has a NULL in the key.
func valueOf(k *unique.Key, row row) (v unique.Value) {
	for _, column := range k.Columns {
		if row[column] == nil {
			return nil
		}
		v = append(v, row[column])
	}
	return v
}

func (r *repair) lock(part schema.Part, matching string) ([]row, error) {
	sql, lock := "SELECT ", lockAtOnce
	for i, column := range r.Definition.Columns {
		sql += r.transfers[i].ReadOf(sqltext.QuoteName(column.Name)) + ","
	}
	if r.identity == nil { // a scan would always meet some client's lock
		lock = " FOR UPDATE"
	}
	return r.read(part.Node, xa.Lock, sql+r.storedSQL()+" FROM "+part.Quoted+matching+lock)
}

func (r *repair) move(rows []row, home int) error {
	to := r.table.Parts[home]
	if err := errors.Join(r.refuseTriggers(r.from.Part), r.refuseTriggers(to)); err != nil {
		return err
	}
	matching, fresh := r.matching(r.sightingsOf(rows)), rows
	if r.identity != nil {
		present, err := r.lock(to, matching)
		if err != nil {
			return err
		}
		if fresh = r.notAmong(rows, present); len(rows)-len(fresh) < len(present) {
			return obstacle{errors.New("a different row has the same key there")}
		}
	}
	if err := r.insert(to, fresh); err != nil {
		return err
	}
	if r.Definition.GeneratesByZone() {
		arrived, err := r.lock(to, matching)
		if err != nil {
			return err
		} else if len(r.notAmong(fresh, arrived)) > 0 {
			return obstacle{errors.New("a column generated from a TIMESTAMP would get another value; insert it there under the time_zone that wrote it")}
		}
	}
	if err := r.claim(rows, home); err != nil {
		return err
	}
	// Only this form of DELETE takes an index hint, and its table may not be named by an alias alone.
	deleted, err := r.write(r.from.Node, "DELETE "+r.from.Quoted+" FROM "+r.from.Quoted+matching)
	if err == nil && deleted != uint64(len(rows)) {
		return obstacle{fmt.Errorf("%d rows have its key now, not %d", deleted, len(rows))}
	}
	if r.moved, r.twins = r.moved+len(fresh), r.twins+len(rows)-len(fresh); home > r.from.number && r.from.number != nowhere {
		r.ahead += len(fresh)
	}
	return err
}

// refuseTriggers keeps a move from passing for an insert and a delete.
func (r *repair) refuseTriggers(part schema.Part) error {
	has, known := r.triggered[part.Quoted]
	if !known {
		found, err := r.read(part.Node, xa.Lock, "SELECT 1 FROM information_schema.triggers WHERE event_manipulation <> 'UPDATE' AND event_object_schema = "+
			sqltext.QuoteString(part.Node.Database)+" AND event_object_table = "+sqltext.QuoteString(part.Name))
		if err != nil {
			return err
		}
		has = len(found) > 0
		r.triggered[part.Quoted] = has
	}
	if has {
		return obstacle{fmt.Errorf("that would fire a trigger of %s", part.Label())}
	}
	return nil
}

// notAmong lists the rows of which the others have no identical copy.
func (r *repair) notAmong(rows, others []row) []row {
	byZone := r.Definition.GeneratesByZone()
	identical := func(a, b row) bool {
		for i := range r.Definition.Columns {
			if (byZone || !r.Definition.Columns[i].Generated) && (!bytes.Equal(a[i], b[i]) || (a[i] == nil) != (b[i] == nil)) {
				return false
			}
		}
		return true
	}
	return slices.DeleteFunc(slices.Clone(rows), func(mine row) bool {
		return slices.ContainsFunc(others, func(theirs row) bool { return identical(mine, theirs) })
	})
}

func (r *repair) insert(to schema.Part, rows []row) error {
	var stored []int
	var names []string
	for i, column := range r.Definition.Columns {
		if !column.Generated {
			stored, names = append(stored, i), append(names, sqltext.QuoteName(column.Name))
		}
	}
	for len(rows) > 0 {
		sql := []byte("INSERT INTO " + to.Quoted + " (" + strings.Join(names, ",") + ") VALUES ")
		for first := true; len(rows) > 0 && (first || len(sql) < insertBytes); rows, first = rows[1:], false {
			separator := byte('(')
			for _, i := range stored {
				if err := r.transfers[i].Check(rows[0][i]); err != nil {
					return obstacle{err}
				}
				sql, separator = r.transfers[i].AppendValue(append(sql, separator), rows[0][i]), ','
			}
			sql = append(sql, "),"...)
		}
		if len(sql) >= to.Node.Server.Info().MaxAllowedPacket {
			return obstacle{fmt.Errorf("it is larger than the max_allowed_packet of %s", to.Node.Server.Name)}
		}
		if _, err := r.write(to.Node, string(sql[:len(sql)-1])); wire.Code(err) == mysql.ER_DUP_ENTRY || wire.RefusesRow(err) {
			return obstacle{fmt.Errorf("%q", wire.AsError(err).Message)}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *repair) claim(rows []row, home int) error {
	for _, k := range r.claimed {
		var values []unique.Value
		for _, row := range rows {
			if v := valueOf(k, row); v != nil && !k.Local {
				values = append(values, v)
			}
		}
		if len(values) == 0 {
			continue
		}
		var former []int
		if r.from.number != nowhere {
			former = append(former, r.from.number)
		}
		if _, err := r.write(k.Node, k.RestateSQL(values, home, former...)); err != nil {
			return err
		}
	}
	return nil
}
