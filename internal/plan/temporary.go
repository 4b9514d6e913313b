package plan

import (
	"maps"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// A TableID names a table of a schema.
type TableID struct{ Schema, Name string }

// A TemporaryChange is DDL on temporary tables, which lie in their schema's own database.
type TemporaryChange struct {
	Schema *schema.Schema
	// Names are the tables that may exist, or differ, afterwards.
	Names []string
	// Commits is false for CREATE TEMPORARY and DROP TEMPORARY.
	Commits bool
}

// temporary finds the session's own table, which hides any other of its name.
func (p *planner) temporary(s *schema.Schema, name string) *schema.Definition {
	for id, definition := range p.Temporaries {
		if id.Schema == s.Name && p.sameTableName(id.Name, name) {
			return definition
		}
	}
	return nil
}

// unsharded is the definition of a table in the schema's own database, as this session sees it.
func (p *planner) unsharded(s *schema.Schema, name string) (*schema.Definition, error) {
	if definition := p.temporary(s, name); definition != nil {
		return definition, nil
	}
	return s.Unsharded(p.Context, name)
}

func (p *planner) temporaryAt(token int) bool {
	name, ok := p.tableNameAt(token)
	if !ok || len(p.Temporaries) == 0 {
		return false
	}
	s, err := p.schemaOf(name.database)
	return err == nil && p.temporary(s, p.Name(name.table)) != nil
}

// temporarySubject is the token that names the temporary table which the statement defines, or 0.
func (p *planner) temporarySubject() int {
	c := cursor{planner: p}
	switch {
	case c.take("CREATE", "TEMPORARY", "TABLE"), c.take("CREATE", "OR", "REPLACE", "TEMPORARY", "TABLE"):
		c.take("IF", "NOT", "EXISTS")
		return c.at
	case c.take("DROP", "TEMPORARY", "TABLE"), c.take("DROP", "TEMPORARY", "TABLES"):
		c.take("IF", "EXISTS")
		return c.at
	case len(p.Temporaries) == 0:
		return 0
	case p.Is(0, "DROP", "RENAME") && p.Is(1, "TABLE", "TABLES"):
		c.at = 2
		c.take("IF", "EXISTS")
		for i := c.at; i < len(p.Tokens); i++ {
			if (i == c.at || p.Is(i-1, ",")) && p.temporaryAt(i) {
				return c.at
			}
		}
	case c.take("ALTER", "TABLE"), c.take("ALTER", "IGNORE", "TABLE"), c.take("ALTER", "ONLINE", "TABLE"), c.take("TRUNCATE", "TABLE"), c.take("TRUNCATE"):
		c.take("IF", "EXISTS")
	case p.Is(0, "CREATE", "DROP") && (p.Is(1, "INDEX") || p.Is(1, "UNIQUE", "FULLTEXT", "SPATIAL") && p.Is(2, "INDEX")):
		c.at = p.FindKeyword(p.All(), "ON") + 1
	}
	if c.at == 0 || !p.temporaryAt(c.at) {
		return 0
	}
	return c.at
}

func (p *planner) onTemporary() (exec.Statement, error) {
	subject := p.temporarySubject()
	d := &definer{cursor: cursor{planner: p, at: subject}, query: len(p.Tokens)}
	named := d.takeTable
	if p.Is(0, "DROP", "RENAME") && !p.Is(1, "INDEX") {
		named = d.takeTables
	}
	if !named() {
		return nil, syntax.ErrRejected
	}
	d.body = d.at
	if err := d.readBody(); err != nil {
		return nil, err
	}
	p.plan.Temporary = &TemporaryChange{Commits: !p.Is(1, "TEMPORARY") && !p.Is(0, "CREATE") || p.Is(subject-1, "ON")}
	statement, err := d.unsharded()
	p.plan.Writes, p.plan.UsesTables = true, true
	return statement, err
}

// addTemporary lets the request see a table that the running statement has just made.
func (r *Request) addTemporary(c *exec.Call, table exec.Table) error {
	all := map[TableID]*schema.Definition{}
	maps.Copy(all, r.Temporaries)
	r.Temporaries = all
	return c.Borrower.Inspect(backend.TemporaryTables, func(conn *backend.Conn) (err error) {
		all[TableID{table.Schema.Name, table.Name}], err = schema.ReadTemporary(conn, table.Parts[0].Quoted)
		return err
	})
}

// isTemporaryOperand reports whether a name stands for a temporary table that the DDL makes, changes or drops.
func (d *definer) isTemporaryOperand(n tableName) bool {
	renames := d.Is(n.span().From-1, "TO", "AS", "RENAME", "=")
	return d.plan.Temporary != nil && (n == d.names[0] || renames || n.table < d.body)
}

func (p *planner) temporaryOperand(n tableName) (exec.Table, error) {
	s, err := p.schemaOf(n.database)
	if err != nil {
		return exec.Table{}, err
	}
	change, name := p.plan.Temporary, p.Name(n.table)
	existing := p.Is(0, "DROP") && !p.Is(1, "TEMPORARY") || p.Is(0, "RENAME") && !p.Is(n.span().From-1, "TO")
	switch {
	case s.Home == nil:
		return exec.Table{}, wire.Unsupported("temporary tables in a schema without a proxyDataBase", "give the schema one")
	case change.Schema != nil && change.Schema != s, existing && p.temporary(s, name) == nil:
		return exec.Table{}, wire.Unsupported("DDL on a temporary table together with other tables", "use one statement for each")
	}
	if err := p.Engine.Catalog.Ready(p.Context, s.Home); err != nil {
		return exec.Table{}, err
	}
	if p.hidden(s.Home, name) {
		return exec.Table{}, wire.Errorf(mysql.ER_TABLEACCESS_DENIED_ERROR, "The table name '%s' is not available in this database", name)
	}
	change.Schema, change.Names = s, append(change.Names, name)
	return homeTable(s, name), p.portable(name)
}
