package plan

import (
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// rejected is the error for a statement that the hub cannot read. Only a server can tell a mistake
// from syntax that the hub lacks, so one is asked to parse it, without running it.
func (p *planner) rejected() error {
	var verdict error
	if node := p.anyNode(); node != nil && len(p.Statement.Text) < 1<<20 {
		var sql sqltext.Output
		p.Template(p.All()).Render(&sql, p.Statement, nil)
		_ = node.Server.Control(p.Context, func(conn *backend.Conn) error { // without a server there is no verdict
			if verdict = conn.Meet(backend.Need{Settings: p.Settings}); verdict == nil {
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
