package exec

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// Maintain is ANALYZE, CHECK, CHECKSUM, OPTIMIZE or REPAIR TABLE. It reports on each table as one.
type Maintain struct {
	undescribed
	Scope Scope
	// SQL has the statement for each table of the scope.
	SQL      []sqltext.Template
	Checksum bool
	// Views has, for CHECK TABLE, the test of each table that is a view of the hub's.
	Views map[int]func(*Call) error
}

// Run implements Operator.
func (m *Maintain) Run(c *Call, out Sink) error {
	if err := c.enter(&m.Scope); err != nil {
		return err
	}
	var columns []wire.Column
	var rows [][]wire.Cell
	for i := range m.Scope.Tables {
		table := &m.Scope.Tables[i]
		var reports [][]wire.Cell
		for part := range table.Parts {
			c.bound[i] = &table.Parts[part]
			result, err := m.ask(c, i)
			if err != nil {
				return c.logicalError(err)
			}
			columns, reports = result.Columns, append(reports, result.Rows...)
		}
		if check := m.Views[i]; check != nil { // the server's reply gives only the form
			reports = viewReport(check(c))
			if err := c.enter(&m.Scope); err != nil {
				return err
			}
		}
		for _, row := range reports {
			row[0] = []byte(table.Schema.Name + "." + table.Name)
		}
		if m.Checksum {
			rows = append(rows, addChecksums(reports, table.Logical != nil && table.Logical.Rule != nil))
		} else {
			rows = append(rows, c.mergeReports(reports, table)...)
		}
	}
	return c.SendRows(out, columns, rows)
}

func (m *Maintain) ask(c *Call, table int) (*backend.Result, error) {
	conn, err := c.connectOne(c.bound[table].Node, xa.Read)
	if err != nil {
		return nil, err
	}
	defer c.releaseOne(conn)
	if err := conn.Send(backend.Request{SQL: []byte(c.text(m.SQL[table]))}); err != nil {
		return nil, err
	}
	return conn.Result(wire.Text)
}

// Explain implements Operator.
func (*Maintain) Explain(*Call) Step { return Step{Operator: "Maintain"} }

func viewReport(fault error) [][]wire.Cell {
	row := func(kind, text string) []wire.Cell {
		return []wire.Cell{nil, []byte("check"), []byte(kind), []byte(text)}
	}
	if fault != nil {
		return [][]wire.Cell{row("Error", wire.AsError(fault).Message), row("error", "Corrupt")}
	}
	return [][]wire.Cell{row("status", "OK")}
}

// addChecksums gives the whole table's, since a server adds up those of the rows in 32 bits.
func addChecksums(reports [][]wire.Cell, sharded bool) []wire.Cell {
	var sum uint32
	for _, row := range reports {
		if row[1] == nil || !sharded {
			return row
		}
		n, _ := strconv.ParseUint(string(row[1]), 10, 32)
		sum += uint32(n)
	}
	return []wire.Cell{reports[0][0], strconv.AppendUint(nil, uint64(sum), 10)}
}

// mergeReports keeps one of each message, and the closing OK only if no part failed.
func (c *Call) mergeReports(reports [][]wire.Cell, table *Table) (merged [][]wire.Cell) {
	const kind, text = 2, 3
	var passed []wire.Cell
	failed := false
	for _, row := range reports {
		row[text] = []byte(strings.ReplaceAll(c.logicalText(string(row[text])), table.Parts[0].Name, table.Name))
		same := func(other []wire.Cell) bool {
			return bytes.Equal(other[kind], row[kind]) && bytes.Equal(other[text], row[text])
		}
		failed = failed || bytes.EqualFold(row[kind], []byte("error"))
		if string(row[kind]) == "status" && string(row[text]) == "OK" {
			passed = row
		} else if !slices.ContainsFunc(merged, same) {
			merged = append(merged, row)
		}
	}
	if passed != nil && !failed {
		merged = append(merged, passed)
	}
	return merged
}
