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
	"myhub/xa"
)

// analyze parses a span and resolves its names.
func (p *planner) analyze(span sqltext.Span) (*query, error) {
	tree, err := syntax.Parse(p.Source, span)
	if err != nil {
		return nil, err
	}
	q := &query{planner: p, tree: tree, span: span}
	c := collector{query: q, claimed: map[int]bool{}}
	c.addStatement()
	tree.Root.Accept(&c)
	for _, step := range []func() error{c.arrange, c.findViews, c.bindTables, c.bindFunctions, q.bindVariables, c.bindQualifiers, q.nameSystemColumns, c.checkClaims, q.loadDefinitions, c.refuseScores, q.bindLocks, q.settleUses, q.noteHiddenWrites} {
		if c.lost {
			return nil, syntax.ErrRejected
		}
		if err := step(); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// A collector gathers what the tree holds, and notes the tokens that it accounts for.
type collector struct {
	*query
	tableNames  []*ast.TableName
	columnNames []*ast.ColumnName
	functions   []*ast.FuncCallExpr
	tested      []*ast.MatchAgainst
	scores      []int
	claimed     map[int]bool
	// lost is true if a part of the tree could not be found among the tokens.
	lost bool
}

// token is where a name of the tree stands.
func (c *collector) token(name ast.CIStr) int {
	token := c.tree.NameToken(name.O)
	c.lost = c.lost || token < 0
	return max(token, 0)
}

func (c *collector) nameOf(node *ast.TableName) tableName {
	name := tableName{-1, c.token(node.Name)}
	if node.Schema.O != "" {
		name.database = c.token(node.Schema)
	}
	return name
}

// Enter implements ast.Visitor.
func (c *collector) Enter(node ast.Node) (ast.Node, bool) {
	switch n := node.(type) {
	case *ast.SelectStmt:
		c.addSelect(n)
		c.noteTests(n.Where)
	case *ast.UpdateStmt:
		c.noteTests(n.Where)
	case *ast.DeleteStmt:
		c.noteTests(n.Where)
	case *ast.OnCondition:
		c.noteTests(n.Expr)
	case *ast.WithClause:
		c.addWith(n)
	case *ast.TableName:
		c.tableNames = append(c.tableNames, n)
	case *ast.ColumnName:
		c.columnNames = append(c.columnNames, n)
	case *ast.DefaultExpr:
		if n.Name != nil {
			c.columnNames, c.defaults = append(c.columnNames, n.Name), append(c.defaults, c.token(n.Name.Name))
		}
	case *ast.FuncCallExpr:
		c.functions = append(c.functions, n)
	case *ast.AggregateFuncExpr:
		c.addAggregate(n)
	case *ast.WindowFuncExpr:
		c.windows = append(c.windows, c.tree.Start(n))
	case *ast.MatchAgainst:
		c.addMatch(n)
	}
	return node, false
}

// Leave implements ast.Visitor.
func (*collector) Leave(node ast.Node) (ast.Node, bool) { return node, true }

// addStatement makes a block of a write.
func (c *collector) addStatement() {
	verb := c.FindKeyword(c.span, "UPDATE", "DELETE", "INSERT", "REPLACE")
	var b *block
	switch n := c.tree.Root.(type) {
	case *ast.UpdateStmt:
		b = &block{Clauses: syntax.ClausesAt(c.Source, verb, c.span.To)}
		b.tables = b.Body[syntax.Fields]
		c.addTables(b, n.TableRefs, n.Where)
	case *ast.DeleteStmt:
		b = &block{Clauses: syntax.ClausesAt(c.Source, verb, c.span.To)}
		b.tables = b.Body[syntax.From]
		c.addTables(b, n.TableRefs, n.Where)
		if n.Tables != nil {
			for _, target := range n.Tables.Tables {
				c.targets = append(c.targets, c.nameOf(target))
			}
		}
		b.sources[0].bare = !n.IsMultiTable && !b.sources[0].aliased()
	case *ast.InsertStmt:
		b = &block{Clauses: syntax.Clauses{All: c.span}}
		c.addTables(b, n.Table, nil)
		b.sources[0].bare = true
	case *ast.LoadDataStmt:
		b = &block{Clauses: syntax.Clauses{All: c.span}}
		c.addSource(b, &ast.TableSource{Source: n.Table}).bare = true
		c.claimed[c.FindKeyword(c.span, "TABLE")] = true
	default:
		return
	}
	c.blocks, c.plan.Writes = append(c.blocks, b), true
}

func (c *collector) addSelect(n *ast.SelectStmt) {
	if n.Kind != ast.SelectStmtKindSelect { // TABLE t and VALUES ROW() have no clauses to find
		return
	}
	verb := c.tree.TokenAt(n.Fields.Fields[0].Offset)
	for verb >= 0 && !c.IsKeyword(verb, "SELECT") {
		verb--
	}
	if c.lost = c.lost || verb < 0; c.lost || c.claimed[verb] {
		return
	}
	b := &block{Clauses: syntax.ClausesAt(c.Source, verb, c.span.To), node: n}
	if lock := b.Body[syntax.Lock]; n.OrderBy == nil && b.Has(syntax.OrderBy) || n.Limit == nil && b.Has(syntax.Limit) {
		// They belong to the set operation that this SELECT ends.
		b.Clauses = syntax.ClausesAt(c.Source, verb, c.FindKeyword(b.All, "ORDER", "LIMIT"))
		b.Body[syntax.Lock] = lock
	}
	spans := c.Split(b.Body[syntax.Fields])
	if len(spans) != len(n.Fields.Fields) {
		c.lost = true
		return
	}
	for i, node := range n.Fields.Fields {
		f := field{node: node, expression: spans[i], alias: -1}
		if node.AsName.O != "" {
			if f.alias, f.expression.To = spans[i].To-1, spans[i].To-1; c.Is(f.alias-1, "AS") {
				f.expression.To--
			}
		}
		b.fields = append(b.fields, f)
	}
	b.tables, c.claimed[verb], c.blocks = b.Body[syntax.From], true, append(c.blocks, b)
	c.addTables(b, n.From, n.Where)
}

func (c *collector) addWith(n *ast.WithClause) {
	for _, item := range n.CTEs {
		name := c.token(item.Name)
		end := c.Closing(c.FindKeyword(sqltext.Span{From: name, To: c.span.To}, "AS")+1) + 1
		rest := sqltext.Span{From: end, To: c.span.To}
		rest.To = c.Find(rest, func(i int) bool { return c.IsKeyword(i, "ON") && c.Is(i+1, "DUPLICATE") && c.Is(i+2, "KEY") })
		if n.IsRecursive {
			rest.From = name
		}
		c.ctes = append(c.ctes, &cte{definition: sqltext.Span{From: name, To: end}, visible: rest, recursive: n.IsRecursive})
	}
}

func (c *collector) addAggregate(n *ast.AggregateFuncExpr) {
	name := c.tree.NameToken(n.F)
	if name < 0 {
		name = c.tree.Start(n)
	}
	if c.lost = c.lost || !c.Is(name+1, "(") || syntax.EffectAt(c.Source, name) != syntax.Pure; c.lost {
		return
	}
	a := &aggregate{Span: sqltext.Span{From: name, To: c.Closing(name+1) + 1}, node: n}
	if a.arguments = (sqltext.Span{From: name + 2, To: a.To - 1}); c.IsKeyword(a.arguments.From, "ALL", "DISTINCT", "DISTINCTROW") {
		a.arguments.From++
	}
	c.aggregates = append(c.aggregates, a)
}

// arrange puts everything in token order, and gives a block to the tables of TABLE t and of sequences.
func (c *collector) arrange() error {
	c.blocks = inOrder(c.blocks, func(b *block) int { return b.All.From })
	c.aggregates = inOrder(c.aggregates, func(a *aggregate) int { return a.From })
	c.ctes = inOrder(c.ctes, func(t *cte) int { return t.definition.From })
	for _, b := range c.blocks {
		b.parent = c.blockAt(b.All.From - 1)
	}
	known := map[int]bool{}
	for _, s := range c.sources {
		known[s.name.table] = true
	}
	for _, node := range c.tableNames {
		name := c.nameOf(node)
		b := c.blockAt(name.table)
		if known[name.table] || slices.Contains(c.targets, name) || b != nil && b.Body[syntax.Lock].Holds(name.table) && name.database < 0 {
			continue
		}
		s := &source{block: &block{}, name: name, aliasToken: name.table, end: name.table + 1, bare: true}
		c.sources, known[name.table] = append(c.sources, s), true
		if c.claimed[name.span().From-1] = true; !c.Is(name.span().From-1, "TABLE") {
			c.stored = append(c.stored, name.table)
			c.defaults = append(c.defaults, name.table)
		}
	}
	c.sources = inOrder(c.sources, func(s *source) int { return s.aliasToken })
	for _, node := range c.columnNames {
		r := &reference{Span: one(c.token(node.Name))}
		for _, qualifier := range []ast.CIStr{node.Table, node.Schema} {
			if qualifier.O != "" {
				r.From = c.token(qualifier)
			}
		}
		c.references = append(c.references, r)
	}
	c.references = inOrder(c.references, func(r *reference) int { return r.From })
	return nil
}

func (c *collector) bindTables() error {
	for _, s := range c.sources {
		if s.table < 0 {
			continue
		}
		c.claim(s.name.span())
		if s.cte = c.cteNamed(s.name); s.cte != nil {
			s.table = -1
			continue
		}
		if system, err := c.bindSystem(s); err != nil {
			return err
		} else if system {
			continue
		}
		table, err := c.table(s.name)
		if err != nil {
			return err
		}
		s.table, c.scope.Tables = len(c.scope.Tables), append(c.scope.Tables, table)
	}
	return nil
}

func (c *collector) cteNamed(name tableName) *cte {
	for _, t := range slices.Backward(c.ctes) {
		defined, used := c.Name(t.definition.From), c.Name(name.table)
		if name.database < 0 && t.visible.Holds(name.table) && (c.sameTableName(defined, used) || c.Dialect.MariaDB && strings.EqualFold(defined, used)) {
			return t
		}
	}
	return nil
}

func (c *collector) claim(span sqltext.Span) {
	for i := span.From; i < span.To; i++ {
		c.claimed[i] = true
	}
}

// checkClaims makes sure that the tree left out nothing through which a table can be reached, and
// then settles the scope.
func (c *collector) checkClaims() error {
	access := xa.Read
	for i := c.span.From; i < c.span.To; i++ {
		switch {
		case c.Kind(i) != sqltext.Symbol && !c.IsName(i):
		case c.claimed[i]:
		case c.Is(i, "."), c.IsKeyword(i, "SELECT", "TABLE"):
			return syntax.ErrRejected
		case c.IsKeyword(i, "INTO") && c.Is(i+1, "OUTFILE", "DUMPFILE") && c.Kind(i+2) == sqltext.Literal,
			c.Is(i+1, "(") && c.IsName(i) && syntax.EffectAt(c.Source, i) == syntax.Forbidden:
			return wire.Denied("FILE or SUPER")
		case c.IsKeyword(i, "FOR") && c.Is(i+1, "UPDATE", "SHARE"), c.IsKeyword(i, "LOCK") && c.Is(i+1, "IN"):
			access = xa.Lock
		case c.IsKeyword(i, "SQL_CALC_FOUND_ROWS"):
			c.scope.Assigns = append(c.scope.Assigns, exec.FoundRowsVariable)
		}
	}
	if c.plan.Writes || len(c.stored) > 0 {
		access = xa.Write
	}
	c.spread = slices.ContainsFunc(c.scope.Tables, func(t exec.Table) bool {
		return t.Logical != nil || t.Parts[0].Node.Server != c.scope.Tables[0].Parts[0].Node.Server
	})
	scope := c.newScope(c.scope.Tables)
	scope.Access, scope.UsesClock, scope.Assigns = access, c.scope.UsesClock, c.scope.Assigns
	scope.DeletesByAlias = c.targets != nil
	scope.NeedsDatabase = scope.NeedsDatabase || scope.DeletesByAlias || len(c.ctes) > 0 ||
		!c.spread && slices.ContainsFunc(c.sources, func(s *source) bool { return s.table >= 0 && s.name.database < 0 })
	c.plan.UsesTables = !scope.Tableless
	if c.scope = scope; scope.Nodes[0] == nil {
		return wire.ErrNoServer
	}
	return nil
}

// loadDefinitions resolves columns, which only a spread statement needs.
func (q *query) loadDefinitions() error {
	if !q.spread {
		return nil
	}
	for _, s := range q.sources {
		if s.table >= 0 {
			if err := q.loadDefinition(s); wire.Code(err) == mysql.ER_NO_SUCH_TABLE && !q.Dialect.MariaDB && q.inUnusedCTE(s) {
				return wire.Unsupported("an unused CTE that names a missing table, across sub-tables", "leave it out")
			} else if err != nil {
				return err
			}
		}
	}
	q.resolveColumns()
	q.deriveConditions()
	return q.readHints()
}

// inUnusedCTE is true of a table that MySQL does not look for.
func (q *query) inUnusedCTE(s *source) bool {
	return slices.ContainsFunc(q.ctes, func(t *cte) bool {
		return t.definition.Holds(s.aliasToken) &&
			!slices.ContainsFunc(q.sources, func(use *source) bool { return use.cte == t && !t.definition.Holds(use.aliasToken) })
	})
}

func (q *query) loadDefinition(s *source) (err error) {
	table := q.tableOf(s)
	if table.Logical != nil {
		s.definition, err = table.Logical.Definition(q.Context)
	} else {
		s.definition, err = q.unsharded(table.Schema, table.Name)
	}
	if err == nil {
		table.Placement, s.used = s.definition.Placement, make([]bool, len(s.definition.Columns))
	}
	return err
}
