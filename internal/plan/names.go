package plan

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/catalog"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A tableName is a table as a statement names it. Database is -1 if it is not qualified.
type tableName struct{ database, table int }

func (n tableName) span() sqltext.Span {
	if n.database < 0 {
		return one(n.table)
	}
	return sqltext.Span{From: n.database, To: n.table + 1}
}

// tableNameAt reads a name that may be qualified.
func (p *planner) tableNameAt(token int) (tableName, bool) {
	if p.Is(token+1, ".") {
		return tableName{token, token + 2}, p.IsName(token) && p.IsName(token+2)
	}
	return tableName{-1, token}, p.IsName(token)
}

// schemaNamed finds a schema that the user may use, and adds it to the plan's.
func (p *planner) schemaNamed(name string) (*schema.Schema, error) {
	if name == "" {
		return nil, wire.ErrNoDatabase
	}
	if catalog.IsInformationSchema(name) {
		return nil, errSystemHere
	}
	s := p.Engine.Catalog.Schema(name)
	if s != nil {
		name = s.Name
	}
	if err := p.Admit(name); err != nil {
		return nil, err
	}
	if s == nil {
		return nil, wire.Errorf(mysql.ER_BAD_DB_ERROR, "Unknown database '%s'", name)
	}
	if !slices.Contains(p.plan.Schemas, s) {
		p.plan.Schemas = append(p.plan.Schemas, s)
	}
	return s, nil
}

// schemaOf is the schema of a name whose qualifier is the given token, or -1.
func (p *planner) schemaOf(database int) (*schema.Schema, error) {
	if database < 0 {
		return p.schemaNamed(p.Database)
	}
	return p.schemaNamed(p.Name(database))
}

// table resolves a name. Whatever belongs to the hub or to another schema does not exist.
func (p *planner) table(n tableName) (exec.Table, error) {
	s, err := p.schemaOf(n.database)
	if err != nil {
		return exec.Table{}, err
	}
	name := p.Name(n.table)
	if err := p.portable(name); err != nil {
		return exec.Table{}, err
	}
	if p.temporary(s, name) != nil {
		return homeTable(s, name), nil
	}
	p.noteUse(s, n.table)
	if logical := s.Table(name); logical != nil {
		if logical.Dropped() {
			return exec.Table{}, wire.NoSuchTable(s.Name, name)
		}
		return exec.Table{Schema: s, Name: logical.Name, Logical: logical, Parts: logical.Parts}, nil
	}
	if s.Home == nil {
		return exec.Table{}, wire.NoSuchTable(s.Name, name)
	}
	if err := p.Engine.Catalog.Ready(p.Context, s.Home); err != nil {
		return exec.Table{}, err
	}
	if p.hidden(s.Home, name) {
		return exec.Table{}, wire.NoSuchTable(s.Name, name)
	}
	return homeTable(s, name), nil
}

// hidden also covers the prefix by which a server can be made to take a name as a file's.
func (p *planner) hidden(node *backend.Node, name string) bool {
	return p.Engine.Catalog.Hidden(node, name) || strings.HasPrefix(name, "#mysql50#")
}

// homeTable is an unsharded table, or without a name the schema's own database.
func homeTable(s *schema.Schema, name string) exec.Table {
	return exec.Table{Schema: s, Name: name, Parts: []schema.Part{{Node: s.Home, Name: name, Quoted: s.Home.Table(name)}}}
}

// portable fails for a name that the hub, which keeps names in UTF-8, cannot match or write in the
// client's character set.
func (p *planner) portable(name string) error {
	if p.Dialect.Charset != sqltext.UTF8 && !isASCII(name) || !utf8.ValidString(name) {
		return wire.Unsupported("table and column names outside ASCII in this character set", "use SET NAMES utf8mb4")
	}
	return nil
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func (p *planner) sameTableName(a, b string) bool {
	return a == b || p.Engine.Cluster.Info().FoldsNames && strings.EqualFold(a, b)
}

func (p *planner) anyNode() *backend.Node { return p.Engine.AnyNode(p.Database) }

// newScope fills in where a statement on these tables may run.
func (p *planner) newScope(tables []exec.Table) exec.Scope {
	scope := exec.Scope{Tables: tables, Tableless: len(tables) == 0, NeedsDatabase: len(tables) == 0}
	if s := p.Engine.Catalog.Schema(p.Database); s != nil {
		scope.Home = s.Home
	}
	for _, table := range tables {
		for _, node := range table.Schema.Nodes {
			i, found := slices.BinarySearchFunc(scope.Nodes, node, func(a, b *backend.Node) int { return a.Server.Order - b.Server.Order })
			if !found {
				scope.Nodes = slices.Insert(scope.Nodes, i, node)
			}
		}
	}
	if len(tables) == 0 {
		scope.Nodes = []*backend.Node{p.anyNode()}
	}
	return scope
}

func slot(kind uint8, index int) sqltext.Template {
	return sqltext.Slot{Kind: kind, Index: int32(index)}.Template()
}
