package exec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

func (run *insertion) toOnePart(out Sink) error {
	t, assigns := run.targets[0], run.scope.Assigns
	if run.plan.SetsInsertID {
		run.settings, assigns = run.trackingInsertID(), append(slices.Clip(assigns), LastInsertIDVariable)
	}
	run.output.SQL, run.output.Params = run.output.SQL[:0], run.output.Params[:0]
	if err := run.render(&run.output, t.node.Server, t.parts[0]); err != nil {
		return err
	}
	conn, err := run.connectOne(t.node, run.scope.Access)
	if err != nil {
		return err
	}
	defer run.releaseOne(conn)
	if err := run.relayOn(conn, run.ownRequest(run.output), assigns, out); err != nil {
		return err
	}
	// The server takes the id for an explicit one, and reports it only if the row was inserted.
	if first := run.firstGenerated(); first != 0 && (len(run.rows) > 1 || run.OK.InsertID == first) {
		run.reportID(first)
	}
	return nil
}

// write stores the rows, inside a transaction.
func (run *insertion) write() error {
	run.total.records += uint64(len(run.rows))
	switch together, err := run.claimTogether(); {
	case err != nil:
		return err
	case together:
		return run.send()
	}
	return run.writeOneByOne()
}

// send sends each target its rows.
func (run *insertion) send() error {
	if run.plan.SetsInsertID || len(run.plan.Scope.Assigns) > 0 { // it has one row
		replaced := run.OK.AffectedRows
		err := run.toOnePart(Discard{})
		run.OK.AffectedRows += replaced
		return err
	}
	var duplicates, serverID uint64
	w := writing{targets: run.targets, render: run.render, renumber: run.renumber, copies: run.table().Placement == nil}
	w.parallel = run.plan.OnDuplicate <= Skip && !w.copies
	w.done = func(part int, ok *wire.OK) {
		if duplicates, serverID = duplicates+run.duplicates(ok), ok.InsertID; run.rowOf(part, run.count(part)-1) == len(run.rows)-1 {
			run.OK.InsertID = ok.InsertID
		}
	}
	if err := run.deliver(&w); err != nil {
		// MariaDB skips such a row only in a statement of several, and a sub-table may get just one.
		return checkIgnored(err, run.plan.Ignore && len(run.rows) > 1)
	}
	run.total.duplicates += duplicates
	if run.total.firstID != 0 || !slices.ContainsFunc(run.rows, func(row placedRow) bool { return row.generated }) {
		return nil
	}
	var err error
	switch {
	case run.plan.IDs == nil: // the table is unsharded, and its server has made the ids
		run.total.firstID = serverID
	case run.plan.OnDuplicate == Update || run.plan.OnDuplicate == Skip && duplicates > 0:
		run.total.firstID, err = run.firstInserted()
	default:
		run.total.firstID = run.firstGenerated()
	}
	return err
}

func (t *insertTotal) report(c *Call, withInfo bool) {
	if withInfo {
		c.OK.Info = fmt.Appendf(nil, "Records: %d  Duplicates: %d  Warnings: %d", t.records, t.duplicates, c.OK.Warnings)
	}
	if t.firstID != 0 {
		c.reportID(t.firstID)
	}
}

// duplicates works them out for a statement of one row, which has no info text.
func (run *insertion) duplicates(ok *wire.OK) uint64 {
	if numbers := infoNumbers(ok.Info); len(numbers) == 3 {
		return numbers[1]
	}
	if run.plan.OnDuplicate == Skip {
		return 1 - ok.AffectedRows
	}
	return max(ok.AffectedRows, 1) - 1
}

var rowNumber = regexp.MustCompile(` at row ([0-9]+)$`)

func (run *insertion) renumber(part int, message string) string {
	if match := rowNumber.FindStringSubmatch(message); match != nil {
		if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= run.count(part) {
			return message[:len(message)-len(match[1])] + strconv.Itoa(run.before+run.rowOf(part, n-1)+1)
		}
	}
	return message
}

func (run *insertion) firstGenerated() uint64 {
	for _, row := range run.rows {
		if row.generated {
			id, _ := strconv.ParseUint(row.id, 10, 64)
			return id
		}
	}
	return 0
}

// mayLoseFirstID reports whether it takes a read to learn which generated id was inserted first.
func (run *insertion) mayLoseFirstID() bool {
	return len(run.rows) > 1 && (run.plan.OnDuplicate == Skip || run.plan.OnDuplicate == Update) && run.firstGenerated() != 0 &&
		!run.plan.SetsInsertID
}

// firstInserted is the first generated id whose row was not a duplicate, or 0.
func (run *insertion) firstInserted() (uint64, error) {
	table, column := run.table(), sqltext.QuoteName(run.plan.Definition.Columns[run.plan.Definition.AutoIncrement].Name)
	ids := map[int][]string{}
	for _, row := range run.rows {
		if row.generated {
			ids[row.part] = append(ids[row.part], row.id)
		}
	}
	inserted := map[string]bool{}
	for _, row := range run.rows {
		if list := ids[row.part]; row.generated && list != nil {
			part := &table.Parts[row.part]
			conn, err := run.connectOne(part.Node, xa.Lock)
			if err != nil {
				return 0, err
			}
			result, err := conn.Query("SELECT " + column + "+0 FROM " + part.Quoted + " WHERE " + column + " IN (" + strings.Join(list, ",") + ")")
			if err != nil {
				return 0, err
			}
			for _, cells := range result.Rows {
				inserted[string(cells[0])] = true
			}
			delete(ids, row.part)
		}
		if row.generated && inserted[row.id] {
			return strconv.ParseUint(row.id, 10, 64)
		}
	}
	return 0, nil
}

func (c *Call) reportID(id uint64) {
	if c.OK.InsertID = id; c.Assigned == nil {
		c.Assigned = map[string]string{}
	}
	c.Assigned[LastInsertIDVariable] = strconv.FormatUint(id, 10)
}
