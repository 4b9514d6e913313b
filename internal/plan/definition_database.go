package plan

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

var errDatabases = wire.Unsupported("creating or dropping a database", "change the schemas in myhub.xml")

// database plans what dumps and migration tools say about a schema that exists.
func (p *planner) database() (exec.Statement, error) {
	c := cursor{planner: p, at: 2}
	conditional, name := c.take("IF", "NOT", "EXISTS") || c.take("IF", "EXISTS"), p.Database
	if !p.Is(0, "ALTER") || !p.Is(c.at, "DEFAULT", "CHARACTER", "CHARSET", "COLLATE") {
		name = c.name()
	}
	if c.at > len(p.Tokens) {
		return nil, syntax.ErrRejected
	}
	s, err := p.schemaNamed(name)
	switch {
	case wire.Code(err) == mysql.ER_BAD_DB_ERROR && p.Is(0, "CREATE"), err == nil && p.Is(0, "DROP"):
		return nil, errDatabases
	case err != nil:
		return nil, err
	case p.Is(0, "CREATE"):
		exists := wire.Errorf(mysql.ER_DB_CREATE_EXISTS, "Can't create database '%s'; database exists", s.Name)
		if !conditional {
			return nil, exists
		}
		return exec.Steps{func(c *exec.Call, _ exec.Sink) error {
			if c.Note(exists); !c.Dialect.MariaDB {
				c.OK.AffectedRows = 1
			}
			return nil
		}}, nil
	}
	options := sqltext.Span{From: c.at, To: len(p.Tokens)}
	for c.take("DEFAULT"); c.take("CHARACTER", "SET") || c.take("CHARSET") || c.take("COLLATE"); c.take("DEFAULT") {
		c.take("=")
		c.at++
	}
	if !p.Is(0, "ALTER") || c.at != len(p.Tokens) || s.Home == nil {
		return nil, syntax.ErrRejected
	}
	return p.definingRoute([]exec.Table{homeTable(s, "")}, sqltext.Format("ALTER DATABASE %s %s", slot(exec.DatabaseSlot, 0), p.Template(options))), nil
}
