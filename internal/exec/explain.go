package exec

import (
	"fmt"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// A Step is an operator as EXPLAIN ROUTE prints it.
type Step struct {
	Operator string
	// Where says how many tables and servers the step reaches, and to an admin which.
	Where string
	// SQL is what the first of them is sent, or what the hub does.
	SQL    string
	Inputs []Step
}

// ExplainRoute prints the hub's plan for a statement.
type ExplainRoute struct{ Statement Operator }

var routeColumns = []wire.Column{wire.TextColumn("step"), wire.TextColumn("reaches"), wire.TextColumn("detail")}

// Run implements Operator.
func (e ExplainRoute) Run(c *Call, out Sink) error {
	c.explaining = true
	step := e.Statement.Explain(c)
	c.explaining = false
	return c.SendRows(out, routeColumns, step.rows(nil, ""))
}

func (s Step) rows(rows [][]wire.Cell, indent string) [][]wire.Cell {
	rows = append(rows, []wire.Cell{[]byte(indent + s.Operator), []byte(s.Where), []byte(s.SQL)})
	for _, input := range s.Inputs {
		rows = input.rows(rows, indent+"  ")
	}
	return rows
}

// Explain implements Operator.
func (e ExplainRoute) Explain(c *Call) Step { return e.Statement.Explain(c) }

// Describe implements Statement.
func (ExplainRoute) Describe(*Call) ([]wire.Column, error) { return routeColumns, nil }

// SendRows sends a result that the hub has as text.
func (c *Call) SendRows(out Sink, columns []wire.Column, rows [][]wire.Cell) error {
	if err := out.Columns(columns); err != nil {
		return err
	}
	var transcoder wire.Transcoder
	var row []byte
	for _, cells := range rows {
		row = transcoder.AppendRow(row[:0], c.Format, columns, cells)
		if err := out.Row(row); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) explainPlace(tables int, nodes []*backend.Node) string {
	place := counted(len(nodes), "server")
	if tables > 0 {
		place = counted(tables, "part") + " on " + place
	}
	if !c.Admin {
		return place
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Server.Name
	}
	return place + " (" + strings.Join(names, ", ") + ")"
}

func (c *Call) explainFragment(operator string, unit Unit, targets []target, sql sqltext.Template) Step {
	c.bindFirst(unit, targets)
	return Step{Operator: operator, Where: c.explainPlace(partsIn(targets), nodesOf(targets)), SQL: c.text(sql)}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ExplainOnServer is plain EXPLAIN: a server's plan for the statement on one sub-table of each
// table, or, where they have no server in common, its plans for what is read from each.
type ExplainOnServer struct {
	// Prefix is EXPLAIN and its options.
	Prefix sqltext.Template
	Route  *Route
}

// Run implements Operator.
func (e *ExplainOnServer) Run(c *Call, out Sink) error {
	if err := c.enter(&e.Route.Scope); err != nil {
		return err
	}
	var all backend.Result
	if node := c.bindSample(); node != nil {
		if err := e.ask(c, node, e.Route.Sample, &all); err != nil {
			return err
		}
	} else if e.Route.Finish == nil {
		return wire.Unsupported("EXPLAIN of a write across servers", "use EXPLAIN ROUTE")
	} else {
		for _, copied := range e.Route.Finish.Copies {
			node := c.bindFirst(copied.Unit, c.targets(copied.Unit))
			if err := e.ask(c, node, sqltext.Join(sqltext.Text("SELECT * "), copied.source(nil)), &all); err != nil {
				return err
			}
		}
	}
	return c.SendRows(out, all.Columns, all.Rows)
}

func (e *ExplainOnServer) ask(c *Call, node *backend.Node, sql sqltext.Template, all *backend.Result) error {
	conn, err := c.connectOne(node, xa.Read)
	if err != nil {
		return err
	}
	defer c.releaseOne(conn)
	if err := conn.Send(c.request(sqltext.Join(e.Prefix, sqltext.Text(" "), sql))); err != nil {
		return c.logicalError(err)
	}
	result, err := conn.Result(c.Format)
	if err != nil {
		return c.logicalError(err)
	}
	for _, row := range result.Rows {
		for i, cell := range row {
			if cell != nil {
				row[i] = []byte(c.logicalText(string(cell)))
			}
		}
	}
	all.Columns, all.Rows = result.Columns, slices.Concat(all.Rows, result.Rows)
	return c.collect(conn)
}

// Explain implements Operator.
func (e *ExplainOnServer) Explain(c *Call) Step { return e.Route.Explain(c) }

// Describe implements Statement. A server too leaves EXPLAIN's columns until it runs.
func (*ExplainOnServer) Describe(*Call) ([]wire.Column, error) { return nil, nil }
