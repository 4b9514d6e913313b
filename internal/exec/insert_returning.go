package exec

import (
	"bytes"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// returnedRows holds the result of INSERT ... RETURNING until all sub-tables have taken their rows.
// Each row of the statement returns one, and ORMs match them by position.
type returnedRows struct {
	columns []wire.Column
	rows    [][]byte
}

// writeReturning is write for a statement with RETURNING.
func (run *insertion) writeReturning(out Sink) error {
	returned := &returnedRows{rows: make([][]byte, len(run.rows))}
	run.total.returned = returned
	if err := run.with(run.spreadSettings(), func() error { return run.atomically(run.write) }); err != nil {
		return run.logicalError(err)
	}
	run.total.report(run.Call, false)
	err := out.Columns(run.plan.underLogicalName(returned.columns))
	for i := 0; err == nil && i < len(returned.rows); i++ {
		err = out.Row(returned.rows[i])
	}
	return err
}

// underLogicalName makes up for the alias that the table of an INSERT cannot have.
func (ins *Insert) underLogicalName(columns []wire.Column) []wire.Column {
	for i := range columns {
		if len(columns[i].Table) > 0 {
			columns[i].Table = []byte(ins.Scope.Tables[ins.Unit.Tables[0]].Name)
		}
	}
	return columns
}

// deliver runs the writing, one part after another if their rows have to be kept.
func (run *insertion) deliver(w *writing) error {
	if run.total.returned == nil {
		return w.run(run.Call)
	}
	for _, t := range w.targets {
		for _, part := range t.parts {
			if w.copies { // they all give the same warnings
				run.Warnings, run.OK.Warnings = nil, 0
			}
			if err := run.deliverPart(t, part); err != nil {
				failure := wire.AsError(err)
				return &wire.Error{Code: failure.Code, State: failure.State, Message: run.renumber(part, failure.Message)}
			}
		}
	}
	return nil
}

func (run *insertion) deliverPart(t target, part int) error {
	var sql sqltext.Output
	if err := run.render(&sql, t.node.Server, part); err != nil {
		return err
	}
	conn, err := run.connectOne(t.node, run.scope.Access)
	if err != nil {
		return err
	}
	defer run.releaseOne(conn)
	return run.relayOn(conn, run.ownRequest(sql), nil, &partReply{run: run, part: part})
}

// A partReply puts one part's rows in their places.
type partReply struct {
	run        *insertion
	part, next int
}

func (p *partReply) Columns(columns []wire.Column) error {
	p.run.total.returned.columns = wire.CloneColumns(columns)
	return nil
}

func (p *partReply) Row(row []byte) error {
	p.run.total.returned.rows[p.run.before+p.run.rowOf(p.part, p.next)] = bytes.Clone(row)
	p.next++
	return nil
}
