package plan

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// absentTable stands in for a name that must seem not to exist.
const absentTable = conf.ReservedPrefix + "absent"

// maintenance plans ANALYZE, CHECK, CHECKSUM, OPTIMIZE and REPAIR TABLE.
func (p *planner) maintenance() (exec.Statement, error) {
	d := &definer{cursor: cursor{planner: p, at: 1}}
	_ = d.take("NO_WRITE_TO_BINLOG") || d.take("LOCAL")
	if !d.take("TABLE") && !d.take("TABLES") {
		return nil, syntax.ErrRejected
	}
	verb := p.Template(sqltext.Span{To: d.at})
	if !d.takeTables() {
		return nil, syntax.ErrRejected
	}
	for i := d.at; i < len(p.Tokens); i++ {
		if p.Is(i, ".", "SELECT", "TABLE") {
			return nil, syntax.ErrRejected
		}
	}
	if p.Is(d.at, ",") {
		return nil, syntax.ErrRejected
	}
	m := &exec.Maintain{Checksum: p.Is(0, "CHECKSUM"), Views: map[int]func(*exec.Call) error{}}
	var tables []exec.Table
	for i, name := range d.names {
		table, err := p.tableOrAbsent(name)
		if err != nil {
			return nil, err
		}
		if view := p.hubView(name); view != nil && p.Is(0, "CHECK") {
			m.Views[i] = p.viewCheck(view)
		}
		options := p.Template(sqltext.Span{From: d.at, To: len(p.Tokens)})
		tables, m.SQL = append(tables, table), append(m.SQL, sqltext.Format("%s %s %s", verb, slot(exec.TableSlot, i), options))
	}
	m.Scope = p.newScope(tables)
	p.plan.UsesTables, p.plan.Defines, p.plan.Writes = true, !m.Checksum, !p.Is(0, "CHECK", "CHECKSUM")
	return m, nil
}

func (p *planner) viewCheck(view *schema.View) func(*exec.Call) error {
	query, fault := p.planPart(view.Query)
	return func(c *exec.Call) error {
		if fault != nil {
			return fault
		}
		_, err := query.describe(c)
		return err
	}
}

// tableOrAbsent leaves it to a server to report a table that does not exist for this tenant.
func (p *planner) tableOrAbsent(name tableName) (exec.Table, error) {
	table, err := p.table(name)
	if wire.Code(err) != mysql.ER_NO_SUCH_TABLE {
		return table, err
	}
	s, _ := p.schemaOf(name.database)
	if s == nil || s.Home == nil {
		return table, err
	}
	table = homeTable(s, absentTable)
	table.Name = p.Name(name.table)
	return table, nil
}
