package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/xa"
)

// A definer checks DDL on tables by its tokens, because the parser rejects much that servers accept.
// It finds every table that the statement can name, and rejects what it cannot account for.
type definer struct {
	cursor
	// names starts with the statement's subject.
	names []tableName
	// body is where the head ends, and query where the SELECT of CREATE TABLE ... SELECT starts, or the end.
	body, query int
	// creates marks CREATE TABLE, and conditional IF EXISTS or IF NOT EXISTS.
	creates, conditional bool
}

func (p *planner) definition() (exec.Statement, error) {
	p.plan.Writes, p.plan.Defines, p.plan.UsesTables = true, true, true
	if kind, _ := p.ProgramKind(); kind >= 0 {
		return p.program()
	} else if head, ok := p.readViewHead(); ok {
		return p.view(head)
	} else if p.Is(1, "SEQUENCE") || p.Is(1, "OR") && p.Is(3, "SEQUENCE") {
		return p.sequence()
	} else if p.Is(1, "DATABASE", "SCHEMA") {
		return p.database()
	}
	d := &definer{cursor: cursor{planner: p}, query: len(p.Tokens)}
	if !d.readHead() {
		return nil, syntax.ErrRejected
	}
	if err := d.readBody(); err != nil {
		return nil, err
	}
	if d.Is(0, "DROP") && d.Is(1, "TABLE", "TABLES") {
		return d.dropTables()
	}
	if t := d.logicalNamed(d.names[0]); t != nil {
		return d.sharded(t)
	}
	return d.unsharded()
}

func (d *definer) unsharded() (exec.Statement, error) {
	q := &query{planner: d.planner}
	if d.query < len(d.Tokens) {
		var err error
		if q, err = d.analyze(sqltext.Span{From: d.query, To: len(d.Tokens)}); err != nil {
			return nil, err
		}
	}
	r, tables := q.physical(), slices.Clone(q.scope.Tables)
	for _, name := range d.names {
		if model := d.logicalNamed(name); model != nil && d.Is(name.span().From-1, "LIKE") && !d.temporaryAt(name.span().From) {
			edit, err := d.spellOut(model)
			if err != nil {
				return nil, err
			}
			r = r.with(edit)
			continue
		}
		table, err := d.definable(name)
		if err != nil {
			return nil, err
		}
		r = r.with(sqltext.Edit{Span: name.span(), With: slot(exec.TableSlot, len(tables))})
		tables = append(tables, table)
	}
	if q.spread {
		return d.createThenFill(q, r, tables)
	}
	route := d.definingRoute(tables, r.of(d.All()))
	route.Scope.Assigns = q.scope.Assigns
	return route, nil
}

// definingRoute runs DDL on the one server that has its tables.
func (p *planner) definingRoute(tables []exec.Table, sql sqltext.Template) *exec.Route {
	route := &exec.Route{Scope: p.newScope(tables), Direct: sql, Sample: sql}
	route.Scope.Access, route.Scope.NeedsDatabase = xa.Write, true
	route.Spread = exec.Refusal{Err: wire.Unsupported("DDL on tables of two servers", "use one statement for each")}
	return route
}

// definable resolves a name that DDL on an unsharded table gives.
func (d *definer) definable(name tableName) (exec.Table, error) {
	if d.isTemporaryOperand(name) {
		return d.temporaryOperand(name)
	}
	table, err := d.table(name)
	parent := d.Is(name.span().From-1, "REFERENCES")
	switch logical := d.logicalNamed(name); {
	case logical != nil && parent && logical.Rule == nil && logical.Schema.Home != nil:
		return homeTable(logical.Schema, logical.Name), nil
	case logical != nil && parent:
		return table, errForeignKey
	case logical != nil:
		return table, errRename
	case wire.Code(err) == mysql.ER_NO_SUCH_TABLE && !d.Is(0, "DROP", "TRUNCATE"):
		return table, wire.Errorf(mysql.ER_TABLEACCESS_DENIED_ERROR, "The table name '%s' is not available in this database", d.Name(name.table))
	case err != nil || table.Schema.View(table.Name) == nil:
		return table, err
	case d.creates && name == d.names[0], d.Is(name.span().From-1, "TO", "AS", "RENAME"):
		return table, wire.Errorf(mysql.ER_TABLE_EXISTS_ERROR, "Table '%s' already exists", table.Name)
	case d.Is(0, "TRUNCATE"):
		return table, wire.NoSuchTable(table.Schema.Name, table.Name)
	case d.Is(0, "RENAME"):
		return table, wire.Unsupported("renaming a view over sharded tables", "drop it and create it again")
	}
	return table, wire.Errorf(mysql.ER_WRONG_OBJECT, "'%s.%s' is not of type 'BASE TABLE'", table.Schema.Name, table.Name)
}

// readHead passes the verb and the tables that it is about.
func (d *definer) readHead() bool {
	defer func() { d.body = d.at }()
	switch {
	case d.take("CREATE"):
		d.take("OR", "REPLACE")
		if d.creates = d.take("TABLE"); d.creates {
			d.conditional = d.take("IF", "NOT", "EXISTS")
			return d.takeTable()
		}
		_ = d.take("UNIQUE") || d.take("FULLTEXT") || d.take("SPATIAL")
		return d.takeIndexTable()
	case d.take("ALTER", "TABLE"), d.take("ALTER", "IGNORE", "TABLE"), d.take("ALTER", "ONLINE", "TABLE"), d.take("ALTER", "ONLINE", "IGNORE", "TABLE"):
		d.conditional = d.take("IF", "EXISTS")
		return d.takeTable()
	case d.take("TRUNCATE"):
		d.take("TABLE")
		return d.takeTable()
	case d.take("DROP", "TABLE"), d.take("DROP", "TABLES"), d.take("RENAME", "TABLE"), d.take("RENAME", "TABLES"):
		d.conditional = d.take("IF", "EXISTS")
		listed := d.takeTables()
		_ = d.take("RESTRICT") || d.take("CASCADE")
		return listed && d.at == len(d.Tokens)
	}
	return d.take("DROP") && d.takeIndexTable()
}

func (d *definer) takeIndexTable() bool {
	if !d.take("INDEX") {
		return false
	}
	d.at = d.FindKeyword(d.All(), "ON") + 1
	return d.takeTable()
}

func (d *definer) takeTable() bool {
	name, ok := d.tableNameAt(d.at)
	d.names, d.at = append(d.names, name), name.table+1
	return ok
}

func (d *definer) takeTables() bool {
	for d.takeTable() {
		if !d.take(",") && (!d.Is(0, "RENAME") || !d.take("TO")) {
			return true
		}
	}
	return false
}

// readBody finds the other tables, and refuses whatever reaches outside the database.
func (d *definer) readBody() error {
	likeAt := d.at
	if d.Is(likeAt, "(") {
		likeAt++
	}
	for d.at < d.query {
		i := d.at
		d.at++
		switch {
		case d.IsKeyword(i, "REFERENCES", "TABLE") && !d.Is(i-1, "AS"), d.IsKeyword(i, "LIKE") && i == likeAt,
			d.IsKeyword(i, "RENAME") && !d.Is(i+1, "COLUMN", "INDEX", "KEY"):
			if _ = d.take("TO") || d.take("AS") || d.take("="); !d.takeTable() {
				return syntax.ErrRejected
			}
		case d.IsKeyword(i, "SELECT") || d.IsKeyword(i, "WITH") && d.Is(i+2, "AS", "(") && !d.Is(i+1, "PARSER") || d.IsKeyword(i, "RECURSIVE"):
			if d.query = i; d.Is(i, "RECURSIVE") {
				d.query--
			}
			for d.Is(d.query-1, "(") {
				d.query--
			}
		case d.Is(i+1, "VALUE") && d.Is(i+2, "FOR"), d.Is(i, "NEXTVAL", "LASTVAL", "SETVAL") && d.Is(i+1, "("):
			if _ = d.take("(") || d.take("VALUE", "FOR"); !d.takeTable() { // a sequence
				return syntax.ErrRejected
			}
		case d.Is(i, "."), d.IsKeyword(i, "TABLE"):
			return syntax.ErrRejected
		case d.reachesOut(i, d.body):
			return errReachesOut
		}
	}
	return nil
}

var errReachesOut = wire.Denied("FILE or SUPER")

var ownEngines = []string{"InnoDB", "MyISAM", "Aria", "MEMORY", "HEAP", "CSV", "ARCHIVE", "BLACKHOLE"}

// reachesOut reports a token by which a table's definition, which starts at body, could reach
// files, other databases or other servers.
func (p *planner) reachesOut(i, body int) bool {
	value := i + 1
	if p.Is(value, "=") {
		value++
	}
	switch {
	case p.IsName(i) && p.Is(i+1, "(") && syntax.EffectAt(p.Source, i) == syntax.Forbidden:
		return true
	case p.Is(i, "DIRECTORY", "CONNECTION"):
		return p.HoleKind(value) == sqltext.StringHole
	case p.Is(i, "UNION"):
		return true
	case !p.Is(i, "ENGINE", "TABLESPACE") || p.namesColumn(i, body):
		return false
	case p.Is(i, "TABLESPACE"):
		return true
	}
	engine := p.Name(value)
	if p.Kind(value) == sqltext.Literal {
		engine = p.pinned(value)
	}
	return !slices.ContainsFunc(ownEngines, func(own string) bool { return strings.EqualFold(own, engine) })
}

// namesColumn reports whether a word that could start an option is certainly a name instead.
func (p *planner) namesColumn(i, body int) bool {
	opensClause := func(token int) bool { return token == body || token > body && p.Is(token-1, ",") }
	nested := func() bool {
		return p.Find(sqltext.Span{From: body, To: i + 1}, func(j int) bool { return j == i }) != i
	}
	switch {
	case p.Is(i-1, "DISCARD", "IMPORT") || p.Is(i, "TABLESPACE") && p.FindKeyword(sqltext.Span{From: body, To: i}, "DISCARD", "IMPORT") < i:
		return false
	case p.Kind(i+1) == sqltext.End, p.Is(i+1, ",", ")", "("):
		return true
	case p.IsKeyword(i-1, "(", "COLUMN", "ADD", "CHANGE", "DROP", "TO", "EXISTS"), p.IsKeyword(i-2, "CHANGE"), p.IsKeyword(i-3, "CHANGE") && p.Is(i-2, "COLUMN"):
		return true
	}
	return p.Is(i-1, "MODIFY") && opensClause(i-1) || p.Is(i-1, ",") && nested()
}
