package exec

import (
	"slices"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// InsertIDs follows LAST_INSERT_ID() through a statement that a server runs whole. The server's OK
// carries an id whether or not it was generated, and only a generated one counts.
type InsertIDs struct {
	// Rows has each row's value for the AUTO_INCREMENT column. It is empty where the statement sets
	// LAST_INSERT_ID() in other ways.
	Rows   []Operand
	Upsert bool
}

func (ids *InsertIDs) run(c *Call, r *Route, node *backend.Node, out Sink) error {
	generated, explicit := 0, 0
	for _, operand := range ids.Rows {
		if n, known := c.integer(operand); c.generates(operand) {
			generated++
		} else if known && n != 0 {
			explicit++
		}
	}
	rows := len(ids.Rows)
	if rows == 0 || explicit != rows && (generated != rows || ids.Upsert && rows > 1) {
		return c.with(c.trackingInsertID(), func() error {
			return c.relay(node, r.Direct, append(slices.Clip(r.Scope.Assigns), LastInsertIDVariable), out)
		})
	}
	err := c.relay(node, r.Direct, r.Scope.Assigns, out)
	if err == nil && generated > 0 && c.OK.InsertID != 0 && (!ids.Upsert || c.OK.AffectedRows == 1) {
		c.LastInsertID = c.OK.InsertID
	}
	return err
}

// generates reports whether a value is plainly one that asks for a new id.
func (c *Call) generates(operand Operand) bool {
	if operand.Kind == DefaultKeyword || c.Value(operand).Kind == sqltext.Null {
		return true
	}
	n, known := c.integer(operand)
	return known && n == 0 && !c.Dialect.Mode.Has(sqltext.NoAutoValueOnZero)
}
