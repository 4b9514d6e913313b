package exec

import (
	"errors"
	"strconv"
	"strings"

	"myhub/internal/sqltext"
	"myhub/schema"
)

// Merge runs a query on each part of a unit, and puts the answers together as they stream.
type Merge struct {
	Unit Unit
	// A part is sent Select, any columns that the hub adds, From, Clauses, and Lock. Where the
	// limit can be applied to each part, Order and a LIMIT go before Lock.
	Select, From, Clauses, Order, Lock sqltext.Template

	// Undistinct is Select without its DISTINCT, where that only saves the hub work.
	Undistinct sqltext.Template

	Terms []Term
	// Combines is true if rows of several parts become one: those that agree on the Group terms.
	Combines bool
	Group    []int
	Sort     []SortTerm
	Limit    *Limit
	// Apart sends each part a statement of its own, and CutApart does so if it has a LIMIT. In a
	// UNION ALL, MySQL 8.4 pads a decimal parameter to 30 places, and gives groups that are sorted and
	// cut the last one's value of an expression over aggregates. It also drops ZEROFILL's zeros.
	Apart, CutApart bool
	// Loose marks the columns whose values may have more digits than their types hold. Its last
	// entry stands for any further ones.
	Loose []bool

	// Fallback takes over if a term is of a type that only a server can compare or add.
	Fallback Operator

	layouts memo[*layout]
}

// A Term is an expression that the hub sorts by, groups by or combines.
type Term struct {
	SQL sqltext.Template
	// Field is its place in the select list, or -1.
	Field int
	// Grouped marks an expression that has one value in a group. A server may not see that of another
	// expression that contains it.
	Grouped bool

	Function Function
	// Argument is an aggregate's argument, and otherwise SQL. Type is its type, if that is known.
	Argument sqltext.Template
	Type     *schema.Column
}

// A SortTerm is an item of ORDER BY.
type SortTerm struct {
	Term       int
	Descending bool
}

// Run implements Operator.
func (m *Merge) Run(c *Call, out Sink) error {
	layout, err := m.layout(c)
	if err != nil {
		return err
	}
	if layout == nil {
		return m.Fallback.Run(c, out)
	}
	rows, err := m.window(c)
	if err != nil {
		return err
	}
	p := pipeline{call: c, layout: layout, combines: m.Combines, window: rows, out: out}
	defer p.close()
	g := gather{unit: m.Unit, targets: c.targets(m.Unit), sql: m.fragment(layout, rows), access: c.scope.Access, columns: p.start, row: p.add}
	g.comparands = c.comparands()
	g.separate = m.Apart || m.CutApart && !m.Combines && rows.clause() != nil
	if p.passesAll() {
		g.row = out.Row
	}
	layout.undistinct.watch(&g)
	warnings, count := c.Warnings, c.OK.Warnings
	if err = layout.plain.gather(c, g, layout.empty); errors.Is(err, errManyRows) {
		c.Warnings, c.OK.Warnings = warnings, count
		return m.Run(c, out)
	} else if err == nil {
		err = p.finish()
	}
	if errors.Is(err, errLongKey) {
		return m.startOver(c, out)
	}
	c.notePage(rows, p.window)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (m *Merge) window(c *Call) (window, error) {
	if limit := c.Settings.Get("sql_select_limit"); m.Limit == nil && limit != "" {
		n, err := strconv.ParseUint(limit, 10, 64)
		return window{take: n}, err
	}
	return c.window(m.Limit)
}

func (m *Merge) fragment(l *layout, rows window) sqltext.Template {
	if limit := rows.clause(); limit != nil && !m.Combines {
		return sqltext.Join(l.body, m.Order, limit, m.Lock)
	}
	if m.Lock == nil {
		return l.body
	}
	return sqltext.Join(l.body, m.Lock)
}

// Explain implements Operator.
func (m *Merge) Explain(c *Call) Step {
	c.explaining = false // probes need real names
	layout, err := m.layout(c)
	c.explaining = true
	if err != nil {
		return Refusal{c.logicalError(err)}.Explain(c)
	}
	if layout == nil {
		return m.Fallback.Explain(c)
	}
	rows, _ := m.window(c)
	step := c.explainFragment("Gather", m.Unit, c.targets(m.Unit), m.fragment(layout, rows))
	above := func(operator string, details []string) {
		step = Step{Operator: operator, SQL: strings.Join(details, ", "), Inputs: []Step{step}}
	}
	if m.Combines {
		var keys []string
		for _, term := range m.Group {
			keys = append(keys, c.text(m.Terms[term].SQL))
		}
		above("Combine", keys)
	}
	if len(m.Sort) > 0 {
		var keys []string
		for _, s := range m.Sort {
			keys = append(keys, c.text(m.Terms[s.Term].SQL)+map[bool]string{true: " DESC"}[s.Descending])
		}
		above("Sort", keys)
	}
	if rows != everyRow {
		above("Limit", []string{strconv.FormatUint(rows.skip, 10), strconv.FormatUint(rows.take, 10)})
	}
	return step
}
