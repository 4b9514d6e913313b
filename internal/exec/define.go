package exec

import (
	"cmp"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// Define runs DDL on the sharded or global table that is the only one in its scope.
type Define struct {
	undescribed
	Scope Scope
	// Action is a method of the table.
	Action func(*schema.Table, schema.Change) error
	SQL    sqltext.Template
	// Constraints are the names behind the template's KeySlots, which differ from part to part.
	Constraints []string
	// Excused is the error that IF EXISTS or IF NOT EXISTS turns into a note.
	Excused uint16
}

// undescribed is for statements whose columns, if any, are known only once they run.
type undescribed struct{}

// Describe implements Statement.
func (undescribed) Describe(*Call) ([]wire.Column, error) { return nil, nil }

// fillFunc adapts a function to sqltext.Filler.
type fillFunc func(*sqltext.Output, sqltext.Slot)

func (f fillFunc) Fill(out *sqltext.Output, slot sqltext.Slot) { f(out, slot) }

// Run implements Operator.
func (d *Define) Run(c *Call, _ Sink) error {
	if err := c.enter(&d.Scope); err != nil {
		return err
	}
	table := d.Scope.Tables[0].Logical
	c.local = fillFunc(func(out *sqltext.Output, slot sqltext.Slot) {
		out.SQL = append(out.SQL, sqltext.QuoteName(table.ConstraintName(d.Constraints[slot.Index], *c.bound[0]))...)
	})
	first := true
	err := d.Action(table, schema.Change{
		Borrower: c.Borrower, Settings: c.spreadSettings(),
		SQL: func(part schema.Part) string {
			c.bound[0] = &part
			return c.text(d.SQL)
		},
		Done: func(conn *backend.Conn) error {
			if first || table.Rule != nil {
				c.OK.AffectedRows += conn.OK.AffectedRows
				c.OK.Info = addInfo(c.OK.Info, conn.OK.Info)
			}
			first = false
			return c.collect(conn)
		},
	})
	c.dropRepeatedWarnings()
	if d.Excused != 0 && wire.Code(err) == d.Excused {
		c.Note(err)
		return nil
	}
	return cmp.Or(c.logicalError(err), c.IDs.Restart(c.Borrower.Context(), table.Schema.Name, table.Name))
}

// Explain implements Operator.
func (*Define) Explain(*Call) Step { return Step{Operator: "Define"} }

func (c *Call) dropRepeatedWarnings() {
	seen := map[wire.Warning]bool{}
	c.Warnings = slices.DeleteFunc(c.Warnings, func(w wire.Warning) bool {
		defer func() { seen[w] = true }()
		return seen[w]
	})
	c.OK.Warnings = uint16(len(c.Warnings))
}

// Note adds an error to the statement's warnings.
func (c *Call) Note(err error) {
	e := wire.AsError(err)
	c.Warnings = append(c.Warnings, wire.Warning{Level: "Note", Code: e.Code, Message: e.Message})
	c.OK.Warnings++
}

// Steps is DDL that takes several operators. It stops at the first error.
type Steps []func(*Call, Sink) error

// Run implements Operator.
func (s Steps) Run(c *Call, out Sink) error {
	for _, step := range s {
		if err := step(c, out); err != nil {
			return err
		}
	}
	return nil
}

// Explain implements Operator.
func (Steps) Explain(*Call) Step { return Step{Operator: "Define"} }

// Describe implements Statement.
func (Steps) Describe(*Call) ([]wire.Column, error) { return nil, nil }

// RunOnSample runs the route's Sample on any parts that lie on one server.
func (r *Route) RunOnSample(c *Call, out Sink) error {
	if err := c.enter(&r.Scope); err != nil {
		return err
	}
	node := c.bindAnywhere(true)
	if node == nil {
		return r.Spread.Run(c, out)
	}
	return c.relay(node, r.Sample, nil, out)
}
