package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A staging says how a statement that adds rows is pointed at a temporary table.
type staging struct {
	target      *source
	onDuplicate exec.OnDuplicate
	ignore      bool
	// columnsAt is where a list of all columns has to be put, or 0 if the statement has its own.
	columnsAt int
	// tail is ON DUPLICATE KEY UPDATE, which applies only when the rows reach the real table.
	tail sqltext.Span
}

// stage plans a statement whose rows a server works out before they are routed.
func (q *query) stage(s staging) (*exec.StagedInsert, error) {
	d := s.target.definition
	if d.View || d.Key >= 0 && d.Columns[d.Key].Generated || q.setsInsertID {
		return nil, wire.Unsupported("this INSERT across sub-tables, with a view, a generated rule key, a stored function or LAST_INSERT_ID(value)",
			"select the rows first, then insert their values")
	}
	verb := "INSERT"
	if s.onDuplicate == exec.Replace {
		verb = "REPLACE"
	} else if s.ignore {
		verb = "INSERT IGNORE"
	}
	target, err := q.wholeRowInsert(s.target, verb)
	if err != nil {
		return nil, err
	}
	if target.OnDuplicate, target.Ignore = s.onDuplicate, s.ignore; !s.tail.Empty() {
		if err := q.checkStagedTail(s); err != nil {
			return nil, err
		}
		target.Tail = sqltext.Format(" %s", q.physical().of(s.tail))
	}
	node, err := q.finishingNode()
	if err != nil {
		return nil, err
	}
	// MariaDB is stricter with a SELECT's values where no list names the columns.
	insert, _ := q.tree.Root.(*ast.InsertStmt)
	unlisted := q.Dialect.MariaDB && s.columnsAt > 0 && insert != nil && insert.Select != nil &&
		!slices.ContainsFunc(d.Columns, func(c schema.Column) bool { return c.Invisible })
	if unlisted {
		s.columnsAt = 0
	}
	// The rest of the statement is planned as a query of its own.
	rest := *q
	rest.sources = slices.DeleteFunc(slices.Clone(q.sources), func(other *source) bool { return other == s.target })
	rest.edits = append(slices.Clip(q.edits), s.redirect(q, node.Table(exec.StagingTable))...)
	finish, err := rest.finish(rest.physical())
	if err != nil {
		return nil, err
	}
	for f := finish; f != nil; f = f.Fallback {
		f.Staging, f.Strict = stagingCopy(q, s.target, unlisted), !s.ignore
		f.Buffers = slices.ContainsFunc(rest.sources, func(other *source) bool { return q.sameTable(other, s.target) })
	}
	return &exec.StagedInsert{Finish: finish, Target: target, WithInfo: true}, nil
}

func (s staging) redirect(q *query, table string) []sqltext.Edit {
	edits := []sqltext.Edit{{Span: sqltext.Span{From: s.target.name.span().From, To: s.target.aliasAfter}, With: sqltext.Text(table)}}
	if !s.tail.Empty() {
		edits = append(edits, sqltext.Edit{Span: s.tail})
	}
	for _, name := range q.qualifiedNames() {
		if q.qualifiedSource(name) == s.target && !s.tail.Holds(name.From) {
			edits = append(edits, sqltext.Edit{Span: name, With: sqltext.Text(table)})
		}
	}
	if s.columnsAt > 0 {
		var names []sqltext.Template
		for _, column := range s.target.definition.Columns {
			if !column.Invisible {
				names = append(names, sqltext.Text(sqltext.QuoteName(column.Name)))
			}
		}
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: s.columnsAt, To: s.columnsAt}, With: sqltext.Format(" (%s)", sqltext.List(",", names))})
	}
	return edits
}

// checkStagedTail allows only what still has a meaning once the rows are plain values.
func (q *query) checkStagedTail(s staging) error {
	for _, r := range q.referencesIn(s.tail) {
		ofAlias := r.qualified() && q.qualifiedSource(sqltext.Span{From: r.From, To: r.To - 2}) == nil && q.Is(s.tail.From, "AS")
		if r.source != s.target && !ofAlias {
			return wire.Unsupported("ON DUPLICATE KEY UPDATE with columns of the SELECT across sub-tables", "use VALUES(column)")
		}
	}
	if len(q.sourcesIn(s.tail)) > 0 || anyIn(s.tail, q.assignments) || q.Is(s.tail.From, "AS") && q.Is(s.tail.From+2, "(") {
		return wire.Unsupported("this ON DUPLICATE KEY UPDATE across sub-tables", "use only the row's columns and VALUES(column)")
	}
	return nil
}

// stagingCopy is the table without its keys. Its ids are NULL until the hub generates them.
func stagingCopy(q *query, target *source, unlisted bool) *exec.Copy {
	cp := &exec.Copy{Unit: exec.Unit{Tables: []int{target.table}}, Alias: q.Name(target.aliasToken)}
	for _, column := range target.definition.Columns {
		column.Invisible, column.Nullable = false, column.Nullable || column.AutoIncrement || column.Generated
		cp.Columns = append(cp.Columns, exec.CopyColumn{Name: column.Name, Definition: &column, Attributes: attributes(&column)})
	}
	row := exec.CopyColumn{Name: exec.RowColumn, Definition: &rowType, Attributes: " AUTO_INCREMENT PRIMARY KEY"}
	if unlisted {
		row.Attributes += " INVISIBLE"
	}
	cp.Columns = append(cp.Columns, row)
	return cp
}
