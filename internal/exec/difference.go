package exec

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

// A difference is what the statement did to one target's copy.
type difference struct {
	*storedRows
	workspace *workspace
	copy      int
	// identity is the columns that tell a row from the others in its sub-table. Without a key it is
	// all of them, and equal rows are interchangeable.
	identity []int
	keyed    bool

	// For each part: the rows to delete, and the UPDATEs of those that stay.
	deletes, updates map[int][]string
	queued           int
	moves            bool
}

func newDifference(c *Call, w *workspace, target RewriteTarget, ignore bool) *difference {
	diff := &difference{storedRows: newStoredRows(c, target.Insert, ignore), workspace: w, copy: target.Copy}
	d := target.Insert.Definition
	for _, index := range d.Indexes {
		usable := index.Unique && !slices.ContainsFunc(index.Parts, func(p schema.IndexPart) bool { return p.Column < 0 || d.Columns[p.Column].Nullable })
		for i := 0; usable && !diff.keyed && i < len(index.Parts); i++ {
			diff.identity = append(diff.identity, index.Parts[i].Column)
		}
		diff.keyed = diff.keyed || usable
	}
	for i := 0; !diff.keyed && i < len(d.Columns); i++ {
		diff.identity = append(diff.identity, i)
	}
	return diff
}

// apply deletes and updates first, and then inserts the rows that changed sub-table or key, so
// that no row meets its own old self.
func (diff *difference) apply() error {
	table := diff.workspace.node.Table(CopyTable(diff.copy))
	if err := diff.checkZone(diff.workspace, table); err != nil {
		return err
	}
	if err := diff.eachChange(diff.changeInPlace); err != nil {
		return err
	}
	if err := diff.sendChanges(); err != nil || !diff.moves && diff.target.IDs == nil {
		return err
	}
	if err := diff.prepareIDs(diff.workspace, table, false); err != nil || !diff.moves {
		return err
	}
	err := diff.eachChange(func(part int, before, after []wire.Cell) error {
		if moves, err := diff.mustMove(part, before, after); err != nil || !moves {
			return err
		}
		return diff.add(after, false)
	})
	if err != nil {
		return err
	}
	return diff.flush()
}

// eachChange passes on the rows that differ. After is nil for one that was deleted.
func (diff *difference) eachChange(take func(part int, before, after []wire.Cell) error) error {
	w, d := diff.workspace, diff.target.Definition
	same := make([]string, len(d.Columns))
	for i := range d.Columns {
		name := sqltext.QuoteName(d.Columns[i].Name)
		same[i] = diff.transfers[i].ReadOf("b."+name) + " <=> " + diff.transfers[i].ReadOf("a."+name)
	}
	sql := "SELECT b." + PartColumn + ", a." + RowColumn + ", " + diff.selectList("b") + ", " + diff.selectList("a") +
		" FROM " + w.node.Table(originalTable(diff.copy)) + " b LEFT JOIN " + w.node.Table(CopyTable(diff.copy)) + " a USING (" + RowColumn + ")" +
		" WHERE a." + RowColumn + " IS NULL OR NOT (" + strings.Join(same, " AND ") + ")"
	width := len(d.Columns) + 1
	return w.each(sql, func(cells []wire.Cell) error {
		part, _ := strconv.Atoi(string(cells[0]))
		if cells[1] == nil {
			return take(part, cells[2:2+width], nil)
		}
		return take(part, cells[2:2+width], cells[2+width:])
	})
}

// mustMove reports whether an updated row has to be deleted and inserted again: to reach another
// sub-table, or so that its new unique values are checked only once all the old ones are gone.
func (diff *difference) mustMove(part int, before, after []wire.Cell) (bool, error) {
	d := diff.target.Definition
	if after == nil || d.Placement == nil {
		return false, nil
	}
	changed := func(p schema.IndexPart) bool { return p.Column >= 0 && !sameCell(before[p.Column], after[p.Column]) }
	if slices.ContainsFunc(d.Indexes, func(index schema.Index) bool { return index.Unique && slices.ContainsFunc(index.Parts, changed) }) {
		return true, nil
	}
	if !changed(schema.IndexPart{Column: d.Key}) {
		return false, nil
	}
	destination, err := diff.partOf(after)
	return destination != part, err
}

func sameCell(a, b wire.Cell) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func (diff *difference) changeInPlace(part int, before, after []wire.Cell) error {
	moves, err := diff.mustMove(part, before, after)
	if err != nil {
		return err
	}
	for i := 0; after != nil && i < len(diff.transfers); i++ {
		if err := diff.transfers[i].Check(after[i]); err != nil {
			return err
		}
	}
	if diff.deletes == nil {
		diff.deletes, diff.updates = map[int][]string{}, map[int][]string{}
	}
	change := diff.identify(before)
	if diff.moves = diff.moves || moves; moves || after == nil {
		diff.deletes[part] = append(diff.deletes[part], change)
	} else {
		change = " SET " + diff.assign(before, after) + " WHERE " + change + " LIMIT 1"
		diff.updates[part] = append(diff.updates[part], change)
	}
	if diff.queued += len(change); diff.queued < writeBytes/8 {
		return nil
	}
	return diff.sendChanges()
}

func (diff *difference) identify(row []wire.Cell) string {
	var tests []string
	for _, i := range diff.identity {
		column, transfer := &diff.target.Definition.Columns[i], &diff.transfers[i]
		name, class := sqltext.QuoteName(column.Name), column.Class()
		if row[i] == nil {
			tests = append(tests, name+" IS NULL")
			continue
		}
		if class != schema.JSON && class != schema.Geometry {
			tests = append(tests, name+" = "+transfer.Literal(row[i]))
		}
		if !diff.keyed && strings.Contains(transfer.Read, "BINARY") { // equal under its collation is not enough
			tests = append(tests, transfer.ReadOf(name)+" = "+sqltext.QuoteBytes(row[i]))
		}
	}
	return strings.Join(tests, " AND ")
}

// assign also names the columns that would otherwise update themselves.
func (diff *difference) assign(before, after []wire.Cell) string {
	var list []byte
	for i, column := range diff.target.Definition.Columns {
		if !column.Generated && (column.OnUpdate || !sameCell(before[i], after[i])) {
			list = diff.transfers[i].AppendValue(append(list, ","+sqltext.QuoteName(column.Name)+"="...), after[i])
		}
	}
	return string(list[1:])
}

func (diff *difference) sendChanges() error {
	deletes, updates := diff.deletes, diff.updates
	diff.deletes, diff.updates, diff.queued = nil, nil, 0
	table := &diff.scope.Tables[diff.target.Unit.Tables[0]]
	parts := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(deletes)), maps.Keys(updates))))
	return diff.withOwnValues(func() error {
		for _, part := range slices.Compact(parts) {
			copies := table.Parts
			if table.Placement != nil {
				copies = copies[part : part+1]
			}
			for i := range copies {
				if err := diff.sendTo(&copies[i], deletes[part], updates[part]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (diff *difference) sendTo(part *schema.Part, deletes, updates []string) error {
	const rowsPerDelete = 200
	var requests []backend.Request
	size, limit := rowsPerDelete, ""
	if !diff.keyed {
		size, limit = 1, " LIMIT 1"
	}
	for rows := range slices.Chunk(deletes, size) {
		requests = append(requests, backend.Request{SQL: []byte("DELETE FROM " + part.Quoted + " WHERE " + strings.Join(rows, " OR ") + limit)})
	}
	for _, update := range updates {
		requests = append(requests, backend.Request{SQL: []byte("UPDATE " + part.Quoted + update)})
	}
	if slices.ContainsFunc(requests, func(r backend.Request) bool { return !fitsPacket(part.Node.Server, len(r.SQL)) }) {
		return errOversize
	}
	conn, err := diff.connectOne(part.Node, xa.Write)
	if err != nil {
		return err
	}
	defer diff.releaseOne(conn)
	if err := conn.Send(requests...); err != nil {
		return err
	}
	var changed uint64
	for range requests {
		if _, err := conn.Next(); err != nil {
			return err
		}
		changed += conn.OK.AffectedRows
	}
	if changed != uint64(len(deletes)+len(updates)) { // never leave a row half moved
		return wire.Unsupported("this write, because its rows cannot be found again by their values", "give the table a primary key")
	}
	return nil
}
