package plan

import (
	"fmt"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/schema"
)

// hubView returns the view that a name means, if the hub keeps it.
func (p *planner) hubView(name tableName) *schema.View {
	home, err := p.schemaOf(name.database)
	if err != nil || p.temporary(home, p.Name(name.table)) != nil { // the error is reported as a table's
		return nil
	}
	return home.View(p.Name(name.table))
}

// aboutView answers SHOW and DESCRIBE with a query of constants.
func (s *shower) aboutView(name tableName, view *schema.View) (sqltext.Template, error) {
	switch {
	case s.Is(1, "CREATE") && s.Is(2, "SEQUENCE"):
		return nil, syntax.ErrRejected
	case s.Is(0, "SHOW") && s.Is(1, "CREATE"):
		home, err := s.schemaOf(name.database)
		if err != nil {
			return nil, err
		}
		definition := "` SQL SECURITY INVOKER VIEW " + sqltext.QuoteName(view.Name) + " AS " + s.asSeenFrom(home, view.Query)
		return sqltext.Format("SELECT %s AS `View`, CONCAT('CREATE ALGORITHM=UNDEFINED DEFINER=`', REPLACE(%s, '@', '`@`'), %s) AS `Create View`, "+
			"'utf8mb4' AS character_set_client, 'utf8mb4_general_ci' AS collation_connection",
			sqltext.Text(sqltext.QuoteString(view.Name)), slot(exec.FactSlot, int(exec.UserFact)), sqltext.Text(sqltext.QuoteString(definition))), nil
	case s.Is(0, "SHOW") && s.FindKeyword(sqltext.Span{To: name.span().From}, "COLUMNS", "FIELDS") == name.span().From:
		return sqltext.Text("SHOW INDEX FROM information_schema.ENGINES"), nil // which has none either
	}
	pattern := sqltext.Text("'%'")
	if last := len(s.Tokens) - 1; s.like != nil || !s.Is(0, "SHOW") && last > name.table {
		if pattern = s.Template(one(last)); s.IsName(last) {
			pattern = sqltext.Text(sqltext.QuoteString(s.Name(last)))
		}
	}
	full := s.Is(0, "SHOW") && (s.Is(1, "FULL") || s.Is(2, "FULL"))
	return sqltext.Format("SELECT * FROM (%s) AS c WHERE Field LIKE %s", sqltext.Text(columnRows(view, full)), pattern), nil
}

func columnRows(view *schema.View, full bool) string {
	rows := make([]string, len(view.Columns))
	for i, column := range view.Columns {
		var collation, extras string
		value := "NULLIF('', '')"
		if column.Default != nil {
			value = sqltext.QuoteString(*column.Default)
		}
		if full {
			collation, extras = fmt.Sprintf("NULLIF(%s, '') AS Collation, ", sqltext.QuoteString(column.Collation)), ", 'select' AS Privileges, '' AS Comment"
		}
		rows[i] = fmt.Sprintf("SELECT %s AS Field, %s AS Type, %s'%s' AS `Null`, '' AS `Key`, %s AS `Default`, '' AS Extra%s",
			sqltext.QuoteString(column.Name), sqltext.QuoteString(column.Type), collation, column.Null(), value, extras)
	}
	return strings.Join(rows, " UNION ALL ")
}

// asSeenFrom leaves out the default schema's name, as a server does, so that a dump can be restored into another.
func (p *planner) asSeenFrom(home *schema.Schema, query string) string {
	var scanned sqltext.Statement
	if _, err := scanned.Scan([]byte(query), sqltext.Dialect{}); err != nil || p.Database != home.Name {
		return query
	}
	s := scanned.Tokenize()
	var edits []sqltext.Edit
	for i := range s.Tokens {
		if s.Text(i) == sqltext.QuoteName(home.Name) && s.Is(i+1, ".") && !s.Is(i-1, ".") {
			edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: i, To: i + 2}})
		}
	}
	var out sqltext.Output
	s.Template(s.All(), edits...).Render(&out, &scanned, nil)
	return string(out.SQL)
}

// viewUses are the tables that LOCK TABLES takes for a view.
func (p *planner) viewUses(view *schema.View) ([]TableUse, error) {
	query, err := p.planPart(view.Query)
	if err != nil {
		return nil, err
	}
	return query.Tables, nil
}
