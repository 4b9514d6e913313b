package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// A createStatement is a CREATE TABLE, divided as far as is needed to run it under another name.
type createStatement struct {
	*sqltext.Source
	scanned sqltext.Statement
	name    string
	// items are the columns, keys and constraints; options is what follows their parenthesis.
	items   []sqltext.Span
	body    sqltext.Span
	options sqltext.Span
}

// parseCreate finds the table's CREATE TABLE in text, which may be a dump of its definition.
// A lone statement may name any table.
func parseCreate(text, table string, dialect sqltext.Dialect) (*createStatement, error) {
	var found []*createStatement
	for rest := []byte(text); len(rest) > 0; {
		c := &createStatement{}
		var err error
		if rest, err = c.scanned.Scan(rest, dialect); err != nil {
			return nil, err
		}
		c.Source = c.scanned.Tokenize()
		if c.scanned.Empty || c.Is(0, "SET", "USE") || c.Is(0, "DROP") && c.Is(1, "TABLE") {
			continue
		}
		if err := c.divide(); err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(c *createStatement) bool { return c.name != table })
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("it must hold one CREATE TABLE for %s", sqltext.QuoteName(table))
	}
	return found[0], nil
}

func (c *createStatement) divide() error {
	at := 1
	if c.Is(at, "OR") && c.Is(at+1, "REPLACE") {
		at += 2
	}
	if !c.Is(0, "CREATE") || !c.Is(at, "TABLE") {
		return fmt.Errorf("it may hold only CREATE TABLE, not %q", c.sql(sqltext.Span{To: min(3, len(c.Tokens))}))
	}
	if at++; c.Is(at, "IF") && c.Is(at+1, "NOT") && c.Is(at+2, "EXISTS") {
		at += 3
	}
	if c.Is(at+1, ".") {
		at += 2
	}
	open := at + 1
	if !c.IsName(at) || !c.Is(open, "(") || c.Is(open+1, "LIKE", "SELECT", "WITH", ")") || !c.Is(c.Closing(open), ")") {
		return errors.New("it must read CREATE TABLE name (columns)")
	}
	c.name, c.body = c.Name(at), sqltext.Span{From: open, To: c.Closing(open) + 1}
	c.items = c.Split(sqltext.Span{From: open + 1, To: c.body.To - 1})
	c.options = sqltext.Span{From: c.body.To, To: len(c.Tokens)}
	return nil
}

// sql is the text of a span, with the edits made.
func (c *createStatement) sql(span sqltext.Span, edits ...sqltext.Edit) string {
	var out sqltext.Output
	c.Template(span, edits...).Render(&out, &c.scanned, nil)
	return string(out.SQL)
}

// word is a name, or the text of a literal that stands for one.
func (c *createStatement) word(token int) string {
	if c.Kind(token) == sqltext.Literal {
		return string(c.scanned.Literal(int(c.Tokens[token].Hole)).Text)
	}
	return c.Name(token)
}

// option finds one of the table options, with its value.
func (c *createStatement) option(names ...string) (span sqltext.Span, found bool) {
	at := c.FindKeyword(c.options, names...)
	span = sqltext.Span{From: at, To: at + 2}
	if c.Is(at+1, "=") {
		span.To++
	}
	return span, at < c.options.To
}

func (c *createStatement) hasColumn(name string) bool {
	return slices.ContainsFunc(c.items, func(item sqltext.Span) bool {
		return strings.EqualFold(c.Name(item.From), name) && !c.Is(item.From, "KEY", "INDEX", "PRIMARY", "UNIQUE", "CONSTRAINT", "FOREIGN", "CHECK")
	})
}

func (c *createStatement) checkEngine() error {
	if span, found := c.option("ENGINE"); found && !strings.EqualFold(c.word(span.To-1), "InnoDB") {
		return fmt.Errorf("its engine is %s, which cannot take part in the hub's transactions; use ENGINE=InnoDB", c.word(span.To-1))
	}
	return nil
}

// parents lists the tables that its foreign keys refer to, each with its qualifier if it has one.
func (c *createStatement) parents() (names []string) {
	for _, item := range c.items {
		if at := c.FindKeyword(item, "REFERENCES"); at < item.To && c.Is(at+2, ".") {
			names = append(names, c.Name(at+1)+"."+c.Name(at+3))
		} else if at < item.To {
			names = append(names, c.Name(at+1))
		}
	}
	return names
}

// sharedNames finds the names of the constraints that must be unique in their whole database.
func (c *createStatement) sharedNames() (tokens []int) {
	kinds := []string{"FOREIGN", "CHECK"}
	if c.Dialect.MariaDB {
		kinds = kinds[:1]
	}
	for at := range c.body.To {
		if c.IsKeyword(at, "CONSTRAINT") && c.IsName(at+1) && c.Is(at+2, kinds...) || c.namesKeyOfConstraint(at) {
			tokens = append(tokens, at+1)
		}
	}
	return tokens
}

// namesKeyOfConstraint finds the index that a server made for a sub-table's foreign key, and named after it.
func (c *createStatement) namesKeyOfConstraint(at int) bool {
	suffixed := strings.HasPrefix(c.name, trialPrefix) || seriesOf(c.name).digits > 0 && strings.HasSuffix(seriesOf(c.name).stem, "_")
	return suffixed && c.IsKeyword(at, "KEY") && c.Is(at-1, ",") && strings.HasPrefix(c.Name(at+1), c.name+"_")
}

// defaultOf finds the value in the DEFAULT clause of a column, in a statement that a server printed.
func (c *createStatement) defaultOf(column int) (value sqltext.Span, found bool) {
	if column >= len(c.items) {
		return value, false
	}
	value = c.items[column]
	value.From = c.FindKeyword(sqltext.Span{From: value.From + 1, To: value.To}, "DEFAULT") + 1
	value.To = c.FindKeyword(value, "ON", "COMMENT", "CHECK", "INVISIBLE", "WITHOUT", "WITH",
		"COLUMN_FORMAT", "STORAGE", "SRID", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE")
	return value, !value.Empty()
}
