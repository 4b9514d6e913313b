package exec

import (
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// OperandKind is the form of an expression whose value the hub may know.
type OperandKind uint8

const (
	// Computed is any expression that only a server can evaluate.
	Computed OperandKind = iota
	// Hole is a literal or a parameter.
	Hole
	// NegatedHole has a minus sign before it.
	NegatedHole
	// DateHole is the string of DATE '...' or TIMESTAMP '...'.
	DateHole
	NullKeyword
	// DefaultKeyword is also a column that an INSERT leaves out.
	DefaultKeyword
	LastInsertID
)

// An Operand is an expression, as far as routing looks into it.
type Operand struct {
	Kind OperandKind
	Hole int32
}

// Value is an operand's value in this execution. It lasts until the next statement.
func (c *Call) Value(o Operand) sqltext.Value {
	switch o.Kind {
	case Hole:
		return c.holeValue(int(o.Hole))
	case NegatedHole:
		return c.negate(c.holeValue(int(o.Hole)))
	case DateHole:
		if v := c.holeValue(int(o.Hole)); v.Kind == sqltext.String && len(v.Text) >= 10 && v.Text[4] == '-' && v.Text[7] == '-' && len(v.Text) <= 19 {
			return v // in this form it reads alike as a string and as a date
		}
	case NullKeyword:
		return sqltext.Value{Kind: sqltext.Null}
	case LastInsertID:
		return c.keep(sqltext.Integer, strconv.AppendUint(c.digits, c.LastInsertID, 10))
	}
	return sqltext.Value{}
}

// keep makes a value of what was just appended to c.digits.
func (c *Call) keep(kind sqltext.ValueKind, digits []byte) sqltext.Value {
	start := len(c.digits)
	c.digits = digits
	return sqltext.Value{Kind: kind, Text: digits[start:]}
}

func (c *Call) negate(v sqltext.Value) sqltext.Value {
	if v.Kind != sqltext.Integer && v.Kind != sqltext.Decimal && v.Kind != sqltext.Float || len(v.Text) == 0 || v.Text[0] == '-' {
		return sqltext.Value{}
	}
	return c.keep(v.Kind, append(append(c.digits, '-'), v.Text...))
}

func (c *Call) holeValue(hole int) sqltext.Value {
	h := c.Statement.Holes[hole]
	if h.Kind != sqltext.ParamHole {
		return c.Statement.Literal(hole)
	}
	if int(h.Param) >= len(c.Params) { // the statement is only being prepared
		return sqltext.Value{}
	}
	param := &c.Params[h.Param]
	column := param.Column()
	var kind sqltext.ValueKind
	switch {
	case param.Value == nil:
		return sqltext.Value{Kind: sqltext.Null}
	case param.Type == mysql.MYSQL_TYPE_STRING, param.Type == mysql.MYSQL_TYPE_VAR_STRING, param.Type == mysql.MYSQL_TYPE_VARCHAR:
		return sqltext.Value{Kind: sqltext.String, Text: param.Value}
	case column.IsInteger() && param.Type != mysql.MYSQL_TYPE_INT24:
		kind = sqltext.Integer
	case param.Type == mysql.MYSQL_TYPE_DOUBLE:
		kind = sqltext.Float
	case param.Type == mysql.MYSQL_TYPE_NEWDECIMAL:
		kind = sqltext.Decimal
	case len(param.Value) <= 11 && // a longer one has a time zone
		(param.Type == mysql.MYSQL_TYPE_DATE || param.Type == mysql.MYSQL_TYPE_DATETIME || param.Type == mysql.MYSQL_TYPE_TIMESTAMP):
		kind = sqltext.Temporal
	default:
		return sqltext.Value{}
	}
	return c.keep(kind, wire.Binary.AppendAsText(c.digits, &column, param.Value))
}

// integer is the value of an operand that is plainly an integer, as a number or as its digits.
func (c *Call) integer(o Operand) (int64, bool) {
	v := c.Value(o)
	const exactInDouble = 15 // digits; a string may be compared as a double
	if v.Kind != sqltext.Integer && (v.Kind != sqltext.String || len(v.Text) > exactInDouble) {
		return 0, false
	}
	n, err := strconv.ParseInt(string(v.Text), 10, 64)
	return n, err == nil
}
