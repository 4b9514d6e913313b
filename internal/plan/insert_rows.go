package plan

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxRowShapes bounds the rows of an INSERT that are planned. The others repeat the shape of one.
const maxRowShapes = 500_000

var errRowShapes = wire.Errorf(mysql.ER_TOO_BIG_SELECT, "The INSERT has rows of more than %d different shapes; divide it", maxRowShapes)

// insertParts is where the parts of an INSERT with VALUES or SET are.
type insertParts struct {
	// head ends before the column list or, if there is none, before VALUES or SET. body follows those words.
	head, body, tail sqltext.Span
	names            []sqltext.Span
	// whole is true if the rows give a value for every visible column, without naming any.
	whole bool
}

func (q *query) insertParts(n *ast.InsertStmt, target *source) insertParts {
	in := insertParts{head: sqltext.Span{From: q.span.From, To: target.aliasAfter}}
	at := target.aliasAfter
	if q.Is(at, "(") {
		in.names, at = q.Split(sqltext.Span{From: at + 1, To: q.Closing(at)}), q.Closing(at)+1
	}
	in.body = sqltext.Span{From: at + 1, To: q.span.To}
	in.body.To = q.FindKeyword(in.body, "AS", "ON")
	in.tail = sqltext.Span{From: in.body.To, To: q.span.To}
	in.whole = !n.Setlist && in.names == nil && !q.Is(q.FindKeyword(in.body, "(")+1, ")")
	return in
}

// insertRows adds the rows to insertParts.
type insertRows struct {
	insertParts
	// columns are those that the rows give values for, by their place in the definition, or -1.
	columns []int
	// rows has the first row of each shape, and order all the rows.
	rows  []insertRow
	order []exec.RowUse
}

type insertRow struct {
	// Span has the row with its parentheses. It is empty for the assignments of SET.
	sqltext.Span
	values []sqltext.Span
}

func (q *query) insertRows(n *ast.InsertStmt, target *source) (in insertRows, err error) {
	if in.insertParts = q.insertParts(n, target); n.Setlist {
		in.rows, in.order = make([]insertRow, 1), make([]exec.RowUse, 1)
		for _, a := range q.assignmentsIn(in.body) {
			in.names, in.rows[0].values = append(in.names, a.column.Span), append(in.rows[0].values, a.value)
		}
	} else {
		err = q.readRows(&in)
	}
	for _, name := range in.names {
		in.columns = append(in.columns, target.definition.Column(q.Name(name.To-1)))
	}
	for i, column := range target.definition.Columns {
		if in.whole && !column.Invisible {
			in.columns = append(in.columns, i)
		}
	}
	return in, err
}

func (q *query) readRows(in *insertRows) error {
	byShape := map[string]int32{}
	for open := in.body.From; open < in.body.To; {
		if q.Is(open, "ROW") {
			open++
		}
		row := sqltext.Span{From: open, To: q.Closing(open) + 1}
		like, known := byShape[q.Shape(row)]
		if !known {
			if len(in.rows) == maxRowShapes {
				return errRowShapes
			}
			like = int32(len(in.rows))
			byShape[q.Shape(row)] = like
			in.rows = append(in.rows, insertRow{row, q.Split(sqltext.Span{From: open + 1, To: row.To - 1})})
		}
		in.order = append(in.order, exec.RowUse{Row: like, Shift: q.Tokens[open].Hole - q.Tokens[in.rows[like].From].Hole})
		open = row.To + 1
	}
	return nil
}

// checkCounts finds the first row that has too few or too many values.
func (in *insertRows) checkCounts() error {
	if row := slices.IndexFunc(in.order, func(use exec.RowUse) bool { return len(in.rows[use.Row].values) != len(in.columns) }); row >= 0 {
		return wire.Errorf(mysql.ER_WRONG_VALUE_COUNT_ON_ROW, "Column count doesn't match value count at row %d", row+1)
	}
	return nil
}

// valueOf is a row's expression for a column, which is empty if the row gives none.
func (in *insertRows) valueOf(row insertRow, column int) sqltext.Span {
	if place := slices.Index(in.columns, column); column >= 0 && place >= 0 && place < len(row.values) {
		return row.values[place]
	}
	return sqltext.Span{}
}

func (q *query) insertOperand(span sqltext.Span) exec.Operand {
	if span.Empty() {
		return exec.Operand{Kind: exec.DefaultKeyword}
	}
	return q.operand(span)
}

var defaultValue, idSlot, keySlot = sqltext.Text("DEFAULT"), slot(exec.IDSlot, 0), slot(exec.KeySlot, 0)

func (r rendering) insertValue(span sqltext.Span) exec.InsertValue {
	if span.Empty() {
		return exec.InsertValue{Operand: r.insertOperand(span), SQL: defaultValue}
	}
	return exec.InsertValue{Operand: r.operand(span), SQL: r.of(span)}
}

// insertRow puts slots in place of the id and the rule key. Those of the added columns come last.
func (r rendering) insertRow(in *insertRows, row insertRow, d *schema.Definition, added []int) exec.InsertRow {
	id, key := in.valueOf(row, d.AutoIncrement), in.valueOf(row, d.Key)
	var parts []sqltext.Template
	switch {
	case row.Empty():
		for _, value := range row.values {
			parts = append(parts, r.withSlots(value, id, key))
		}
	case len(row.values) > 0:
		parts = append(parts, r.withSlots(sqltext.Span{From: row.From + 1, To: row.To - 1}, id, key))
	}
	for _, column := range added {
		if column == d.AutoIncrement {
			parts = append(parts, idSlot)
		} else {
			parts = append(parts, keySlot)
		}
	}
	return exec.InsertRow{SQL: sqltext.Format("(%s)", sqltext.List(",", parts)), ID: r.insertValue(id), Key: r.insertValue(key)}
}

func (r rendering) withSlots(span, id, key sqltext.Span) sqltext.Template {
	var edits []sqltext.Edit
	if !id.Empty() {
		edits = append(edits, sqltext.Edit{Span: id, With: idSlot})
	}
	if !key.Empty() && key != id {
		edits = append(edits, sqltext.Edit{Span: key, With: keySlot})
	}
	return r.with(edits...).of(span)
}

func (q *query) keyOperands(in *insertRows, row insertRow, keys []*unique.Key) (operands map[int]exec.Operand) {
	for _, key := range keys {
		for _, column := range key.Columns {
			if operands == nil {
				operands = map[int]exec.Operand{}
			}
			operands[column] = q.insertOperand(in.valueOf(row, column))
		}
	}
	return operands
}
