package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// A template makes the physical tables of one logical table.
type template struct {
	statement *createStatement
	edits     []sqltext.Edit
	settings  *backend.Settings
}

// Parents are made in no order, so foreign keys are not checked while a table is made and filled.
var copySettings = backend.OwnSettings.With("foreign_key_checks", "0")

// configuredTemplate spells out the engine and collation that createSql leaves open, because
// the defaults of two node databases may differ.
func configuredTemplate(statement *createStatement, collation string) *template {
	var options string
	if _, found := statement.option("ENGINE"); !found {
		options += " ENGINE=InnoDB"
	}
	if _, found := statement.option("CHARSET", "CHARACTER", "CHAR", "COLLATE"); !found {
		options += " COLLATE=" + sqltext.QuoteName(collation)
	}
	closing := sqltext.Span{From: statement.body.To - 1, To: statement.body.To}
	return &template{
		statement: statement,
		edits:     []sqltext.Edit{{Span: closing, With: sqltext.Text(")" + options + " ")}},
		settings:  copySettings.With("time_zone", ""), // its author wrote times in the server's zone
	}
}

func liveTemplate(statement *createStatement, d *Definition) *template {
	t := &template{statement: statement, settings: copySettings}
	if counter, found := statement.option("AUTO_INCREMENT"); found {
		t.edits = append(t.edits, sqltext.Edit{Span: counter})
	}
	for i, column := range d.Columns {
		t.edits = append(t.edits, column.mendedText(statement, i)...)
	}
	return t
}

// countingTemplate is liveTemplate for tables whose AUTO_INCREMENT goes on from the model's.
func countingTemplate(statement *createStatement, d *Definition) *template {
	t := liveTemplate(statement, d)
	if _, found := statement.option("AUTO_INCREMENT"); found {
		t.edits = t.edits[1:]
	}
	return t
}

// sql is the statement that makes the table at p, whose constraints are named for the name that it is to have.
func (t *template) sql(p place, final string) string {
	c, edits := t.statement, slices.Clone(t.edits)
	for _, token := range c.sharedNames() {
		edit := sqltext.Edit{Span: sqltext.Span{From: token, To: token + 1}}
		if name, ok := constraintName(c.Name(token), c.name, final); ok {
			edit.With = sqltext.Text(sqltext.QuoteName(name))
		}
		edits = append(edits, edit)
	}
	return "CREATE TABLE IF NOT EXISTS " + p.quoted() + " " + c.sql(sqltext.Span{From: c.body.From, To: len(c.Tokens)}, edits...)
}

// constraintName starts a constraint's name with its table's, as the servers do with those that they
// choose. It leaves the choice to them where the name is too long, or the table will be renamed.
func constraintName(name, source, target string) (renamed string, ok bool) {
	renamed = target + "_" + strings.TrimPrefix(name, source+"_")
	return renamed, utf8.RuneCountInString(renamed) <= conf.MaxNameLength && !strings.HasPrefix(target, scratchPrefix)
}

func (t *template) create(conn *backend.Conn, p place) error { return t.createFor(conn, p, p.name) }

func (t *template) createFor(conn *backend.Conn, p place, final string) error {
	if err := conn.Meet(backend.Need{Settings: t.settings}); err != nil {
		return err
	}
	return conn.Exec(t.sql(p, final))
}

// parseCreateSQL checks all that can be checked of a table's createSql without a server.
func parseCreateSQL(schema conf.Schema, table conf.Table, dialect sqltext.Dialect) (*createStatement, error) {
	c, err := parseCreate(table.CreateSQL, table.Name, dialect)
	switch {
	case err != nil:
	case c.FindKeyword(c.options, "SELECT", "AS", "TABLE", "LIKE") < c.options.To || c.Is(c.options.From, "("):
		err = errors.New("it must not copy another table or a query")
	case !table.Global && !c.hasColumn(table.RuleKey):
		err = errNoRuleKey(table.RuleKey)
	default:
		err = cmp.Or(c.checkEngine(), c.checkEncoding())
	}
	if err == nil {
		err = checkParents(c, schema)
	}
	if err != nil {
		return nil, fmt.Errorf("createSql: %w", err)
	}
	return c, nil
}

// checkParents allows foreign keys only to tables that are whole in every node database.
func checkParents(c *createStatement, schema conf.Schema) error {
	for _, parent := range c.parents() {
		if !slices.ContainsFunc(schema.Tables, func(t conf.Table) bool { return t.Global && t.Name == parent }) {
			return fmt.Errorf(`its foreign key to %s cannot hold across sub-tables; remove the key, or make the parent global="true"`, parent)
		}
	}
	return nil
}
