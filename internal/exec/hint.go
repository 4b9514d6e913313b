package exec

import (
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// A Hint tries a statement that names one row by a unique key on the sub-table that claims the value.
// If the row is there, no other can match. If it is not, the claim was stale or the row has moved,
// and the statement goes to all.
type Hint struct {
	Key        *unique.Key
	Definition *schema.Definition
	// Operands are the key's values, by their columns' places in the definition.
	Operands map[int]Operand
}

func (h *Hint) try(c *Call, r *Route, out Sink) (found bool, err error) {
	value, plain := c.plainValue(h.Key, h.Definition, func(column int) Operand { return h.Operands[column] })
	if !plain || value == nil {
		return false, nil
	}
	part := h.Key.Hint(c.Borrower.Context(), value)
	if part == unique.Several || !c.parts[0].Has(part) {
		return false, nil
	}
	node := c.scope.Tables[0].Parts[part].Node
	c.bind(0, node.Server, part)
	if err := c.usable(0); err != nil {
		return false, err
	}
	rows := onceThereAreRows{Sink: out}
	err = c.relay(node, r.Direct, nil, &rows)
	matched := infoNumbers(c.OK.Info)
	if found = rows.started || c.OK.AffectedRows > 0 || len(matched) > 0 && matched[0] > 0; !found {
		c.OK, c.Warnings = wire.OK{}, nil
	}
	return found, err
}

// onceThereAreRows holds back the columns of a result until its first row.
type onceThereAreRows struct {
	Sink
	columns []wire.Column
	started bool
}

func (s *onceThereAreRows) Columns(columns []wire.Column) error {
	s.columns = wire.CloneColumns(columns)
	return nil
}

func (s *onceThereAreRows) Row(row []byte) error {
	if !s.started {
		s.started = true
		if err := s.Sink.Columns(s.columns); err != nil {
			return err
		}
	}
	return s.Sink.Row(row)
}
