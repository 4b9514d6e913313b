package plan

import (
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/xa"
)

// unparsed plans a statement that the parser rejects, if its tokens show that it stays among the
// unsharded tables of the default schema.
func (p *planner) unparsed() (exec.Statement, error) {
	home := p.Engine.Catalog.Schema(p.Database)
	if !p.startsData(0) && !p.Is(0, "DO") || home == nil || home.Home == nil {
		return nil, syntax.ErrRejected
	}
	p.plan.Tables = nil
	c, err := p.confineToDefault()
	if err == nil {
		err = c.check(p.All(), false)
	}
	if err == nil {
		err = c.bindVariables()
	}
	if err != nil {
		return nil, err
	}
	access := xa.Read
	for i := range p.Tokens {
		switch {
		case p.IsKeyword(i, "FOR") && p.Is(i+1, "UPDATE", "SHARE"), p.IsKeyword(i, "LOCK"):
			access = xa.Lock
		case p.IsKeyword(i, "UPDATE", "DELETE") && !p.Is(i-1, "FOR"), p.IsKeyword(i, "INSERT", "REPLACE") && !p.Is(i+1, "("):
			p.plan.Writes = true
		case p.Is(i, "NEXT") && p.Is(i+1, "VALUE"):
			c.calls = true
		case p.IsKeyword(i, "SQL_CALC_FOUND_ROWS"):
			c.scope.Assigns = append(c.scope.Assigns, exec.FoundRowsVariable)
		}
	}
	route := c.route()
	if p.plan.UsesTables = true; p.plan.Writes || c.calls || c.setsInsertID {
		route.InsertIDs = &exec.InsertIDs{}
	} else {
		route.Scope.Access = access
	}
	return route, nil
}

func (p *planner) confineToDefault() (*confiner, error) {
	home, err := p.schemaNamed(p.Database)
	if err != nil {
		return nil, err
	}
	return p.confine(home, false)
}

// rejected is the error for a statement that the hub cannot read. Only a server can tell a mistake
// from syntax that the hub lacks, so one is asked to parse it, without running it.
func (p *planner) rejected() error {
	var verdict error
	if node := p.anyNode(); node != nil && len(p.Statement.Text) < 1<<20 {
		var sql sqltext.Output
		p.Template(p.All()).Render(&sql, p.Statement, nil)
		_ = node.Server.Control(p.Context, func(conn *backend.Conn) error { // without a server there is no verdict
			if verdict = conn.Meet(backend.Need{Settings: p.Settings, Database: node.Database}); verdict == nil {
				_, verdict = conn.Describe(sql.SQL)
			}
			return nil
		})
	}
	if wire.Code(verdict) == mysql.ER_PARSE_ERROR {
		return verdict
	}
	return wire.Unsupported("this form of "+strings.ToUpper(p.Name(0)), "see the manual's page on SQL for what to write instead")
}
