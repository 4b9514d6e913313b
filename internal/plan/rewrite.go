package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// rewrite plans an UPDATE or DELETE that runs on copies of its tables.
func (q *query) rewrite(b *block, targets []*source, r rendering) (exec.Operator, error) {
	if err := q.checkRewrite(b, targets); err != nil {
		return nil, err
	}
	for _, s := range targets {
		for i := range s.used {
			s.used[i] = true
		}
	}
	f, err := q.finisher(r, false)
	if err != nil {
		return nil, err
	}
	verb := b.All.From
	// MariaDB is not strict while it looks for rows in a pass of its own: to sort them, or to change the key that it scans.
	lenient := q.Dialect.MariaDB && (!b.Has(syntax.Set) || b.Has(syntax.OrderBy) ||
		slices.ContainsFunc(q.assignmentsIn(b.Body[syntax.Set]), func(a assignment) bool { return isUnique(a.column.source.definition, a.column.column) }))
	rewrite := &exec.Rewrite{Finish: f.finish, Ignore: q.IsKeyword(verb+1, "IGNORE") || q.IsKeyword(verb+2, "IGNORE")}
	f.finish.Strict = !lenient && !rewrite.Ignore
	for _, s := range targets {
		target, err := q.wholeRowInsert(s, "INSERT")
		if err != nil {
			return nil, err
		}
		rewrite.Targets = append(rewrite.Targets, exec.RewriteTarget{Copy: f.copyOf[s], Insert: target})
		f.makeWritable(b, s)
	}
	return rewrite, nil
}

func (q *query) checkRewrite(b *block, targets []*source) error {
	if len(q.matches) > 0 || q.setsInsertID {
		return wire.Unsupported("MATCH, LAST_INSERT_ID(value) or a stored function in this write across sub-tables", "select the keys first, then write by key")
	}
	for i, s := range targets {
		same := func(other *source) bool { return q.sameTable(other, s) }
		inSubquery := func(other *source) bool {
			return same(other) && other.block.parent == b && !b.tables.Holds(other.aliasToken)
		}
		switch d := s.definition; {
		case !q.Dialect.MariaDB && slices.ContainsFunc(q.sources, inSubquery):
			return wire.Errorf(mysql.ER_UPDATE_TABLE_USED, "You can't specify target table '%s' for update in FROM clause", q.Name(s.aliasToken))
		case d.View || slices.ContainsFunc(targets[:i], same):
			return wire.Unsupported("this write through a view, or to one table under two names, across sub-tables", "write to the table once")
		case b.Has(syntax.Set) && d.Key >= 0 && d.Columns[d.Key].Generated:
			return wire.Unsupported("an UPDATE of a table whose rule key is a generated column", "shard by a stored column")
		}
	}
	update, _ := q.tree.Root.(*ast.UpdateStmt)
	for _, a := range q.assignmentsIn(b.Body[syntax.Set]) {
		if a.column.definition().Generated {
			return wire.Unsupported("assigning to a generated column", "leave it out")
		}
		if update.IgnoreErr && (q.isKey(a.column) || isUnique(a.column.source.definition, a.column.column)) {
			return wire.Unsupported("UPDATE IGNORE of a unique key or the rule key across sub-tables", "leave out IGNORE")
		}
	}
	return nil
}

// sameTable reports whether another source names the table that s does.
func (q *query) sameTable(other, s *source) bool {
	return other != s && other.table >= 0 && q.tableOf(other).Schema == q.tableOf(s).Schema && q.tableOf(other).Name == q.tableOf(s).Name
}

func isUnique(d *schema.Definition, column int) bool {
	return slices.ContainsFunc(d.Indexes, func(index schema.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == column })
	})
}

// makeWritable has a target's copy lock its rows, behave as the table does, and know where each came from.
func (f *finisher) makeWritable(b *block, s *source) {
	cp := f.finish.Copies[f.copyOf[s]]
	cp.Lock = sqltext.Text(" FOR UPDATE")
	for i := range cp.Columns {
		cp.Columns[i].Attributes = attributes(cp.Columns[i].Definition)
	}
	var indexed []int
	for _, index := range s.definition.Indexes {
		if index.Plain && index.Parts[0].Column >= 0 {
			indexed = append(indexed, index.Parts[0].Column)
		}
	}
	cp.SafeKeys = missingKeys(cp, s, indexed)
	cp.Columns = append(cp.Columns,
		exec.CopyColumn{Name: exec.RowColumn, SQL: sqltext.Text("NULL+0"), Definition: &rowType, Attributes: " AUTO_INCREMENT UNIQUE"},
		exec.CopyColumn{Name: exec.PartColumn, SQL: slot(exec.PartSlot, 0), Definition: &countType})
	whole := len(f.sources) == 1 && !slices.ContainsFunc(b.filters, func(filter *filter) bool { return !f.filtersAlone(filter, s) })
	if order := b.Body[syntax.OrderBy]; whole && !anyIn(order, f.volatile, f.assignments) && f.limit(b) != nil {
		cp.Limit, cp.Tail = f.limit(b), f.clause(b, syntax.OrderBy)
	}
}

var rowType = schema.Column{Type: "bigint"}

// attributes are what a temporary table needs to fill a column as the real one would.
func attributes(column *schema.Column) (sql string) {
	switch {
	case column.Generated || column.AutoIncrement:
	case column.DefaultKind == schema.Literal:
		sql = " DEFAULT " + column.QuotedDefault()
	case column.DefaultKind == schema.Expression:
		sql = " DEFAULT " + column.Default
	}
	if column.OnUpdate {
		sql += fmt.Sprintf(" ON UPDATE CURRENT_TIMESTAMP(%d)", column.Length())
	}
	return sql
}

// newInsert has what every way of inserting into a source's table needs.
func (q *query) newInsert(s *source) (ins *exec.Insert, err error) {
	ins = &exec.Insert{Unit: exec.Unit{Tables: []int{s.table}}, Definition: s.definition}
	if ins.Keys, err = q.uniqueKeys(s); err != nil {
		return nil, err
	}
	return ins, q.addGenerator(ins, s)
}

func (q *query) uniqueKeys(s *source) ([]*unique.Key, error) {
	keys, err := q.Engine.UniqueKeys.Keys(q.Context, q.tableOf(s).Logical, s.definition)
	for _, key := range keys {
		for _, column := range key.Columns {
			err = cmp.Or(err, q.portable(s.definition.Columns[column].Name))
		}
	}
	return keys, err
}

// wholeRowInsert is an INSERT or REPLACE that the hub gives every stored column.
func (q *query) wholeRowInsert(s *source, verb string) (*exec.Insert, error) {
	ins, err := q.newInsert(s)
	if err != nil {
		return nil, err
	}
	var names []sqltext.Template
	for _, column := range s.definition.Columns {
		if err := q.portable(column.Name); err != nil {
			return nil, err
		}
		if !column.Generated {
			names = append(names, sqltext.Text(sqltext.QuoteName(column.Name)))
		}
	}
	ins.Head = sqltext.Format(verb+" INTO %s (%s) VALUES ", slot(exec.TableSlot, s.table), sqltext.List(",", names))
	return ins, nil
}
