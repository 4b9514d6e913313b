package plan

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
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

// temporarySubject is the token that names the temporary table which the statement defines or
// describes, or 0.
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
	case c.take("SHOW", "CREATE", "TABLE"), c.take("DESCRIBE"), c.take("DESC"):
	case c.take("SHOW"):
		if c.take("FULL"); !p.Is(c.at, "COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS") || !p.Is(c.at+1, "FROM", "IN") {
			return 0
		}
		c.at += 2
	}
	if c.at == 0 || !p.temporaryAt(c.at) {
		return 0
	}
	return c.at
}

func (p *planner) onTemporary() (exec.Statement, error) {
	subject := p.temporarySubject()
	if p.Is(0, "SHOW", "DESCRIBE", "DESC") {
		return p.describeTemporary(subject)
	}
	d := &definer{cursor: cursor{planner: p, at: subject}, query: len(p.Tokens)}
	lists := p.Is(0, "DROP", "RENAME") && !p.Is(1, "INDEX")
	for more := true; more; more = lists && (d.take(",") || d.take("TO")) {
		if !d.takeTable() {
			return nil, syntax.ErrRejected
		}
	}
	if err := d.readBody(); err != nil {
		return nil, err
	}
	q := &query{planner: p}
	if d.query < len(p.Tokens) {
		var err error
		if q, err = p.analyze(sqltext.Span{From: d.query, To: len(p.Tokens)}); err != nil {
			return nil, err
		}
		if q.spread {
			return nil, wire.Unsupported("CREATE TEMPORARY TABLE ... SELECT from a sharded table", "create the table, then INSERT ... SELECT")
		}
	}
	p.plan.Temporary = &TemporaryChange{Commits: !p.Is(1, "TEMPORARY") && !p.Is(0, "CREATE") || p.Is(subject-1, "ON")}
	r, tables := q.physical(), q.scope.Tables
	for i, name := range d.names {
		table, err := p.temporaryOperand(i, name)
		if err != nil {
			return nil, err
		}
		r = r.with(sqltext.Edit{Span: name.span(), With: slot(exec.TableSlot, len(tables))})
		tables = append(tables, table)
	}
	p.plan.Writes, p.plan.UsesTables = true, true
	route := &exec.Route{Scope: p.newScope(tables), Direct: r.of(p.All())}
	route.Scope.Access, route.Scope.NeedsDatabase, route.Sample = xa.Write, true, route.Direct
	route.Spread = exec.Refusal{Err: wire.Unsupported("a temporary table made from a table on another server", "write its columns out, then INSERT ... SELECT")}
	return route, nil
}

// temporaryOperand resolves the i-th table that DDL on a temporary table names.
func (p *planner) temporaryOperand(i int, n tableName) (exec.Table, error) {
	if i > 0 && p.Is(0, "CREATE") { // after LIKE, for which any sub-table will do
		return p.table(n)
	}
	s, err := p.schemaOf(n.database)
	if err != nil {
		return exec.Table{}, err
	}
	change, name := p.plan.Temporary, p.Name(n.table)
	existing := p.Is(0, "DROP") && !p.Is(1, "TEMPORARY") || p.Is(0, "RENAME") && i%2 == 0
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

// describeTemporary asks the connection that has the table, since no other can see it.
func (p *planner) describeTemporary(subject int) (exec.Statement, error) {
	name, _ := p.tableNameAt(subject)
	if rest := name.table + 1; rest != len(p.Tokens) && (!p.Is(rest, "LIKE") || p.Kind(rest+1) != sqltext.Literal || rest+2 != len(p.Tokens)) {
		return nil, wire.Unsupported("this form of SHOW for a temporary table", "end it with the table's name, or with LIKE")
	}
	table, err := p.table(name)
	if err != nil {
		return nil, err
	}
	sql := p.Template(p.All(), sqltext.Edit{Span: name.span(), With: slot(exec.TableSlot, 0)})
	route := &exec.Route{Scope: p.newScope([]exec.Table{table}), Direct: sql, Sample: sql}
	route.Scope.Tableless = true // it starts no transaction
	return route, nil
}
