package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"myhub/internal/catalog"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const performanceSchema = "performance_schema"

// systemTable resolves a name in one of the server's own schemas. It returns nil for any other.
func (p *planner) systemTable(name tableName) (table *catalog.Table, database string, err error) {
	if database = p.Database; name.database >= 0 {
		database = p.Name(name.database)
	}
	switch own := p.Name(name.table); {
	case catalog.IsInformationSchema(database):
		if table = catalog.Find(own); table == nil {
			err = errNotServed(own)
		}
		return table, catalog.InformationSchema, err
	case p.Engine.Catalog.Schema(database) != nil:
	case database == performanceSchema && !p.Dialect.MariaDB && catalog.FindPerformance(own) != nil:
		return catalog.FindPerformance(own), database, nil
	case database == performanceSchema, database == "mysql", database == "sys":
		err = wire.Errorf(mysql.ER_TABLEACCESS_DENIED_ERROR, "SELECT command denied for table '%s.%s'", database, own)
	}
	return nil, "", err
}

func errNotServed(name string) error {
	if strings.HasPrefix(strings.ToUpper(name), "INNODB_") {
		return wire.Denied("PROCESS")
	}
	return wire.Errorf(mysql.ER_UNKNOWN_TABLE, "Unknown table '%s' in information_schema", name)
}

func systemName(table *catalog.Table, database string) sqltext.Template {
	if database == performanceSchema {
		return sqltext.Text(database + "." + strings.ToLower(table.Name))
	}
	return sqltext.Text(database + "." + table.Name)
}

// bindSystem makes a derived table of a source in a system schema, and reports whether it is one.
func (c *collector) bindSystem(s *source) (bool, error) {
	table, database, err := c.systemTable(s.name)
	switch {
	case table == nil:
		return false, err
	case s.block.node == nil && !s.block.All.Empty(): // the block of a write
		return false, wire.Errorf(mysql.ER_DBACCESS_DENIED_ERROR, "Access denied to database '%s'", database)
	case s.bare:
		return false, wire.Unsupported("TABLE on "+database, "use SELECT * FROM")
	}
	s.table, s.system = -1, database
	rows := systemName(table, database)
	if !table.Public {
		scan := &catalog.Scan{Table: table, Database: database, Mentioned: c.mentioned()}
		if scan.Schema = c.required(s, table.SchemaColumns...); table.NamesItsTable(c.Dialect.MariaDB) {
			scan.TableName = c.required(s, table.TableColumn)
		}
		rows, c.scans = slot(exec.DerivedSlot, len(c.scans)), append(c.scans, scan.Rows)
	}
	c.edits = append(c.edits, c.replaceTable(s, rows)...)
	c.wholeRows = append(c.wholeRows, s.name.table) // so that the rows are not sent to every sub-table
	return true, nil
}

// mentioned is every word that may name a column, or nil if the statement uses columns without naming them.
func (q *query) mentioned() map[string]bool {
	if slices.ContainsFunc(q.blocks, func(b *block) bool {
		return b.natural || slices.ContainsFunc(b.fields, func(f field) bool { return f.node.WildCard != nil })
	}) {
		return nil
	}
	words := map[string]bool{}
	for i := q.span.From; i < q.span.To; i++ {
		if q.IsName(i) {
			words[strings.ToUpper(q.Name(i))] = true
		}
	}
	return words
}

// required finds a value that one of the source's columns must equal, or returns nil.
func (q *query) required(s *source, columns ...string) *catalog.Name {
	isColumn := func(span sqltext.Span) bool {
		r := q.referenceAt(span)
		return r != nil && slices.Contains(columns, strings.ToUpper(q.Name(r.To-1))) &&
			(!r.qualified() || q.qualifiedSource(sqltext.Span{From: r.From, To: r.To - 2}) == s)
	}
	for _, f := range s.block.filters {
		n, binary := f.node.(*ast.BinaryOperationExpr)
		if !binary || n.Op != opcode.EQ || !f.reaches(s) {
			continue
		}
		column, value, ok := q.sides(f.expression, n)
		if !isColumn(column.Span) {
			column, value = value, column
		}
		switch size := value.To - value.From; {
		case !ok || !isColumn(column.Span):
		case size == 1 && q.Kind(value.From) == sqltext.Literal:
			return &catalog.Name{Operand: exec.Operand{Kind: exec.Hole, Hole: q.Tokens[value.From].Hole}}
		case size == 3 && q.Is(value.From, "DATABASE", "SCHEMA") && q.Is(value.From+1, "("):
			return &catalog.Name{IsDefault: true}
		}
	}
	return nil
}

// qualifies reports whether "table" or "database.table" means this system table, whose names have no case.
func (q *query) qualifies(name sqltext.Span, s *source) bool {
	return s.system != "" && strings.EqualFold(q.Name(s.aliasToken), q.Name(name.To-1)) && (!s.aliased() || name.To-name.From > 1) &&
		(name.To-name.From == 1 || strings.EqualFold(s.system, q.Name(name.From)))
}

// nameSystemColumns keeps the columns' names as they are for the real tables. Those are views on
// MySQL, which reports their columns in upper case however they are written.
func (q *query) nameSystemColumns() error {
	if !slices.ContainsFunc(q.sources, func(s *source) bool { return s.system != "" }) {
		return nil
	}
	for _, name := range q.qualifiedNames() {
		if s := q.qualifiedSource(name); s != nil && s.system != "" {
			q.edits = append(q.edits, sqltext.Edit{Span: name, With: q.Template(one(s.aliasToken))})
		}
	}
	for _, b := range q.blocks {
		for i, f := range b.fields {
			if r := q.referenceAt(f.expression); !q.Dialect.MariaDB && f.alias < 0 && r != nil && q.isSystemColumn(b, r) {
				b.fields[i].alias = r.To - 1
				q.edits = append(q.edits, sqltext.Edit{Span: one(r.To - 1), With: sqltext.Text(sqltext.QuoteName(strings.ToUpper(q.Name(r.To - 1))))})
			}
		}
	}
	return nil
}

func (q *query) isSystemColumn(b *block, r *reference) bool {
	sources := b.sources
	if r.qualified() {
		sources = []*source{q.qualifiedSource(sqltext.Span{From: r.From, To: r.To - 2})}
	}
	isOther := func(s *source) bool { return s == nil || s.system != catalog.InformationSchema }
	isView := func(s *source) bool { return catalog.Find(q.Name(s.name.table)).SchemaColumns != nil }
	return isASCII(q.Name(r.To-1)) && !slices.ContainsFunc(sources, isOther) && slices.ContainsFunc(sources, isView)
}

// withCatalog has the rows of the system tables read before each execution.
func (p *planner) withCatalog() error {
	switch createsTable := p.Is(0, "CREATE") && p.Is(1, "TABLE"); {
	case len(p.scans) == 0:
	case p.plan.Root == nil, p.plan.Defines && !createsTable:
		return errSystemHere
	default:
		p.plan.Root = &catalog.Query{Sources: p.scans, Statement: p.plan.Root}
	}
	return nil
}

var errSystemHere = wire.Unsupported("information_schema in this statement", "read it with a SELECT of its own")

// outline is the start of the statement with ? for each literal.
func (p *planner) outline() string {
	const most = 1024
	var text strings.Builder
	for i := 0; i < len(p.Tokens) && text.Len() < most; i++ {
		if p.Spaced(i) {
			text.WriteByte(' ')
		}
		if p.Kind(i) == sqltext.Literal {
			text.WriteByte('?')
		} else {
			text.WriteString(p.Text(i))
		}
	}
	return text.String()
}
