package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

// A TableUse is one reference to a table, as LOCK TABLES sees it. Temporary tables have none.
type TableUse struct {
	TableID
	Alias string
	Write bool
	// Implied marks a table that a view reads. Its alias does not matter.
	Implied bool

	token int
	// settled is false for a table of DDL, or of any statement that is not a query.
	settled bool
}

type (
	// LockTables takes the hub's own locks.
	LockTables struct{ Tables []TableUse }
	// UnlockTables releases them.
	UnlockTables struct{}
)

func (LockTables) control()   {}
func (UnlockTables) control() {}

func (p *planner) noteUse(s *schema.Schema, token int) {
	name := p.Name(token)
	use := TableUse{TableID: TableID{s.Name, name}, Alias: name, token: token}
	if p.Engine.Cluster.Info().FoldsNames {
		use.Name = strings.ToLower(name)
	}
	if !slices.ContainsFunc(p.plan.Tables, func(other TableUse) bool { return other.token == token && other.TableID == use.TableID }) {
		p.plan.Tables = append(p.plan.Tables, use)
	}
}

// settleUses gives a query's tables their aliases, and marks those that it writes or locks.
func (q *query) settleUses() error {
	for i := range q.plan.Tables {
		use := &q.plan.Tables[i]
		if j := slices.IndexFunc(q.sources, func(s *source) bool { return s.name.table == use.token }); j >= 0 && !use.settled {
			use.Alias, use.Write, use.settled = q.Name(q.sources[j].aliasToken), q.changes(q.sources[j]), true
		}
	}
	return nil
}

func (q *query) changes(s *source) bool {
	if q.scope.Access == xa.Read {
		return false
	}
	switch q.tree.Root.(type) {
	case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt:
	default:
		lock := s.block.With(syntax.Lock)
		return s.block.Has(syntax.Lock) && q.FindKeyword(lock, "UPDATE") < lock.To
	}
	if s.block.node != nil || s.block.All.Empty() {
		return false
	}
	names := func(token int) bool { return q.sameTableName(q.Name(token), q.Name(s.aliasToken)) }
	if q.targets != nil {
		return slices.ContainsFunc(q.targets, func(target tableName) bool { return names(target.table) })
	}
	return len(s.block.sources) == 1 || slices.ContainsFunc(q.Split(s.block.Body[syntax.Set]), func(item sqltext.Span) bool {
		column := q.referencesIn(item)[0]
		return column.source == s || column.source == nil && (!column.qualified() || names(column.To-2))
	})
}

// finishUses settles the tables of other statements. Describing a table needs no lock.
func (p *planner) finishUses() {
	if !p.plan.UsesTables || p.Is(0, "SHOW", "DESCRIBE", "DESC", "EXPLAIN") {
		p.plan.Tables = nil
	}
	for i := range p.plan.Tables {
		if use := &p.plan.Tables[i]; !use.settled {
			use.Write = p.plan.Writes && !p.Is(use.token-1, "LIKE", "REFERENCES")
		}
	}
}

func (p *planner) lockTables() (Control, error) {
	var lock LockTables
	var behindViews []TableUse
	for _, item := range p.Split(sqltext.Span{From: 2, To: len(p.Tokens)}) {
		name, ok := p.tableNameAt(item.From)
		c := cursor{planner: p, at: name.table + 1}
		alias := p.Name(name.table)
		if c.take("AS") || !c.Is(c.at, "READ", "WRITE", "LOW_PRIORITY") {
			alias = c.name()
		}
		write := c.take("WRITE") || c.take("LOW_PRIORITY", "WRITE")
		if !ok || !write && !c.take("READ", "LOCAL") && !c.take("READ") || c.at != item.To {
			return nil, syntax.ErrRejected
		}
		if view := p.hubView(name); view != nil {
			uses, err := p.viewUses(view)
			if err != nil {
				return nil, err
			}
			for _, use := range uses {
				use.Write = write
				behindViews, p.plan.Writes = append(behindViews, use), p.plan.Writes || write
			}
			continue
		}
		p.plan.Tables = nil
		table, err := p.table(name)
		if err == nil && table.Logical == nil {
			err = p.lockUnsharded(table)
		}
		if err != nil {
			return nil, err
		}
		for _, use := range p.plan.Tables {
			if !use.Implied && slices.ContainsFunc(lock.Tables, func(other TableUse) bool { return !other.Implied && other.Schema == use.Schema && other.Alias == alias }) {
				return nil, wire.Errorf(mysql.ER_NONUNIQ_TABLE, "Not unique table/alias: '%s'", alias)
			}
			use.Alias, use.Write = alias, write
			lock.Tables, p.plan.Writes = append(lock.Tables, use), p.plan.Writes || write
		}
	}
	lock.Tables = append(lock.Tables, behindViews...)
	return lock, nil
}

// lockUnsharded makes sure that the table exists. For a view of the hub's, it adds the tables behind it.
func (p *planner) lockUnsharded(table exec.Table) error {
	view := table.Schema.View(table.Name)
	if view == nil || p.temporary(table.Schema, table.Name) != nil {
		_, err := p.unsharded(table.Schema, table.Name)
		return err
	}
	behind, err := p.tablesBehind(view)
	p.plan.Tables = append(p.plan.Tables, behind...)
	return err
}

// tablesBehind lists the tables that a view reads, which are never temporary ones.
func (p *planner) tablesBehind(view *schema.View) ([]TableUse, error) {
	r := *p.Request
	if r.Temporaries, r.viewDepth = nil, r.viewDepth+1; r.viewDepth > maxViewDepth {
		return nil, errViewDepth
	}
	inner, err := planText(r, []byte(view.Query), p.Dialect)
	if err != nil {
		return nil, err
	}
	for i := range inner.Tables {
		inner.Tables[i].Implied = true
	}
	return inner.Tables, nil
}

// checkUnhidden refuses a view if a temporary table would take the place of one of its tables.
func (p *planner) checkUnhidden(view *schema.View) error {
	if len(p.Temporaries) == 0 {
		return nil
	}
	behind, err := p.tablesBehind(view)
	if slices.ContainsFunc(behind, func(use TableUse) bool { return p.Temporaries[use.TableID] != nil }) {
		return wire.Unsupported("a view over a table that a temporary table hides", "give the temporary table another name")
	}
	return err
}
