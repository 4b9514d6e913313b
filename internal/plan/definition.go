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
// A statement passes only if every table that it can name is an unsharded one of one schema.
type definer struct {
	cursor
	names []tableName
	// query is where the SELECT of CREATE TABLE ... SELECT starts, or the end.
	query int
}

func (p *planner) definition() (exec.Statement, error) {
	d := &definer{cursor: cursor{planner: p}, query: len(p.Tokens)}
	if !d.readHead() {
		return nil, syntax.ErrRejected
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
			return nil, wire.Unsupported("CREATE TABLE ... SELECT from a sharded table", "create the table, then INSERT ... SELECT")
		}
	}
	r, tables := q.physical(), q.scope.Tables
	for _, name := range d.names {
		table, err := d.definable(name)
		if err != nil {
			return nil, err
		}
		r = r.with(sqltext.Edit{Span: name.span(), With: slot(exec.TableSlot, len(tables))})
		tables = append(tables, table)
	}
	p.plan.Writes, p.plan.Defines, p.plan.UsesTables = true, true, true
	route := &exec.Route{Scope: p.newScope(tables), Direct: r.of(p.All())}
	route.Scope.Access, route.Scope.NeedsDatabase, route.Sample = xa.Write, true, route.Direct
	route.Spread = exec.Refusal{Err: wire.Unsupported("DDL on tables of two servers", "use one statement for each")}
	return route, nil
}

func (d *definer) definable(name tableName) (exec.Table, error) {
	table, err := d.table(name)
	switch {
	case wire.Code(err) == mysql.ER_NO_SUCH_TABLE && !d.Is(0, "DROP", "TRUNCATE"):
		return table, wire.Errorf(mysql.ER_TABLEACCESS_DENIED_ERROR, "The table name '%s' is not available in this database", d.Name(name.table))
	case table.Logical != nil:
		return table, wire.Unsupported("DDL on a sharded table", "run it on each sub-table")
	}
	return table, err
}

// readHead passes the verb and the tables that it is about.
func (d *definer) readHead() bool {
	switch {
	case d.take("CREATE"):
		d.take("OR", "REPLACE")
		if d.take("TABLE") {
			d.take("IF", "NOT", "EXISTS")
			return d.takeTable()
		}
		_ = d.take("UNIQUE") || d.take("FULLTEXT") || d.take("SPATIAL")
		return d.takeIndexTable()
	case d.take("ALTER", "TABLE"), d.take("ALTER", "IGNORE", "TABLE"), d.take("ALTER", "ONLINE", "TABLE"):
		d.take("IF", "EXISTS")
		return d.takeTable()
	case d.take("TRUNCATE"):
		d.take("TABLE")
		return d.takeTable()
	case d.take("DROP", "TABLE"), d.take("DROP", "TABLES"), d.take("RENAME", "TABLE"), d.take("RENAME", "TABLES"):
		d.take("IF", "EXISTS")
		for d.takeTable() {
			if !d.take(",") && !d.take("TO") {
				_ = d.take("RESTRICT") || d.take("CASCADE")
				return d.at == len(d.Tokens)
			}
		}
		return false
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

var ownEngines = []string{"InnoDB", "MyISAM", "Aria", "MEMORY", "HEAP", "CSV", "ARCHIVE", "BLACKHOLE"}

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
		case d.Is(i, "."), d.IsKeyword(i, "TABLE"), d.Is(i+1, "VALUE") && d.Is(i+2, "FOR"), d.Is(i, "NEXTVAL", "LASTVAL", "SETVAL") && d.Is(i+1, "("):
			return syntax.ErrRejected
		case d.reachesOut(i):
			return wire.Denied("FILE or SUPER")
		}
	}
	return nil
}

func (d *definer) reachesOut(i int) bool {
	value := i + 1
	if d.Is(value, "=") {
		value++
	}
	switch {
	case d.IsName(i) && d.Is(i+1, "(") && syntax.EffectAt(d.Source, i) == syntax.Forbidden:
		return true
	case d.Is(i, "DIRECTORY", "CONNECTION"):
		return d.HoleKind(value) == sqltext.StringHole
	case d.Is(i, "UNION"), d.Is(i, "TABLESPACE") && !d.Is(i-1, "(", ",", "COLUMN"):
		return true
	case !d.Is(i, "ENGINE") || d.Is(i-1, "(", "COLUMN", "ADD", "MODIFY", "CHANGE", "DROP") || value == i+1 && d.Is(i-1, ",") && d.inColumnList(i):
		return false
	}
	engine := d.Name(value)
	if d.Kind(value) == sqltext.Literal {
		engine = d.pinned(value)
	}
	return !slices.ContainsFunc(ownEngines, func(own string) bool { return strings.EqualFold(own, engine) })
}

func (d *definer) inColumnList(token int) bool {
	return d.Find(d.All(), func(i int) bool { return i == token }) != token
}
