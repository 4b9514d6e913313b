package plan

import (
	"fmt"
	"slices"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
)

// addColumns adds the columns that the finishing statement still names. In a join's copy those
// whose names clash get others.
func (c *blockCopier) addColumns() bool {
	used := map[*source][]bool{}
	for _, s := range c.sources {
		used[s] = make([]bool, len(s.used))
	}
	joined := len(c.sources) > 1
	for _, r := range c.referencesIn(c.b.All) {
		if used[r.source] == nil || slices.ContainsFunc(c.replaced, func(s sqltext.Span) bool { return s.Holds(r.From) }) {
			continue
		}
		if used[r.source][r.column] = true; joined && r.qualified() {
			c.edits = append(c.edits, sqltext.Edit{Span: r.Span, With: c.joinColumn(r)})
		} else if c.rename(r.source, r.column) != r.definition().Name {
			return false
		}
	}
	for _, f := range c.b.fields {
		if f.node.WildCard == nil {
			continue
		}
		columns, ok := c.expand(c.b, f)
		if !ok {
			return false
		}
		list := make([]sqltext.Template, len(columns))
		for i, t := range columns {
			if list[i] = t.sql; used[t.column.source] != nil {
				used[t.column.source][t.column.column] = true
				list[i] = sqltext.Format("%s AS %s", c.joinColumn(t.column), sqltext.Text(sqltext.QuoteName(t.name)))
			}
		}
		if joined {
			c.edits = append(c.edits, sqltext.Edit{Span: f.expression, With: sqltext.List(", ", list)})
		}
	}
	for _, s := range c.sources {
		rename := c.rename
		if !joined {
			rename = nil
		}
		if c.finisher.addColumns(c.copy, s, used[s], rename) != nil {
			return false
		}
	}
	return true
}

func (c *blockCopier) joinColumn(r *reference) sqltext.Template {
	return sqltext.Text(exec.JoinAlias + "." + sqltext.QuoteName(c.rename(r.source, r.column)))
}

func (c *blockCopier) rename(s *source, column int) string {
	name := s.definition.Columns[column].Name
	if slices.ContainsFunc(c.sources, func(other *source) bool { return other != s && other.definition.Column(name) >= 0 }) {
		return fmt.Sprintf("_myhub_%d_%d", s.table, column)
	}
	return name
}
