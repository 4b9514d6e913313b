package schema

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// trialPrefix is short, because the names of a trial table's constraints start with its own.
const trialPrefix = conf.ReservedPrefix + "t"

// A specimen is a physical table as it was read.
type specimen struct {
	*Definition
	reading   *reading
	statement *createStatement
	shape     string
}

func (c *Catalog) examine(ctx context.Context, part Part) (*specimen, error) {
	server := c.nodes[part.Node].server
	r, created, err := server.readWithText(ctx, part.Quoted)
	if err != nil {
		return nil, err
	}
	statement, err := parseCreate(created.text, "", server.dialect())
	return &specimen{Definition: r.definition, reading: r, statement: statement, shape: created.shape(part.Name)}, err
}

func (c *changer) examine(part Part) (*specimen, error) { return c.Schema.catalog.examine(c.ctx, part) }

func (c *Catalog) placeOf(part Part) place {
	return place{location: c.nodes[part.Node].location, name: part.Name}
}

// withTrial gives work a free name in the node, and drops the table that it makes there.
func (c *changer) withTrial(node *backend.Node, work func(trial Part) error) error {
	name := trialPrefix + strings.ToLower(rand.Text()[:7])
	trial := Part{Node: node, Name: name, Quoted: node.Table(name)}
	c.trials = append(c.trials, name)
	defer func() {
		_ = c.Schema.catalog.nodes[node].server.write(context.WithoutCancel(c.ctx), func(conn *backend.Conn) error {
			dropScratch(conn, "DROP TABLE IF EXISTS "+trial.Quoted)
			return nil
		})
	}()
	return work(trial)
}

func (c *changer) make(part Part, t *template) error {
	return c.on(part.Node, t.settings, func(conn *backend.Conn) error { return t.create(conn, c.Schema.catalog.placeOf(part)) })
}

// try runs the client's statement on a trial table, and reads the outcome.
func (c *changer) try(trial Part) (*specimen, error) {
	if err := c.on(trial.Node, c.Settings, func(conn *backend.Conn) error { return send(conn, c.SQL(trial)) }); err != nil {
		return nil, err
	}
	return c.examine(trial)
}

// admit checks that a definition can be the table's, and adds the rule to it.
func (c *changer) admit(s *specimen) (err error) {
	if err = s.statement.checkEngine(); err == nil {
		err = checkParents(s.statement, c.Schema.Config)
	}
	if err == nil {
		s.Definition, err = c.define(s.Definition)
	}
	if err != nil {
		return wire.Unsupported("this definition of '"+c.String()+"'", err.Error())
	}
	return nil
}

// Create makes the sub-tables of a table that was dropped. With replace, it drops any first.
func (t *Table) Create(change Change, replace bool) error {
	return t.change(change, func(c *changer) error {
		if !replace && !t.Dropped() && !t.isWhollyMissing() {
			return wire.Errorf(mysql.ER_TABLE_EXISTS_ERROR, "Table '%s' already exists", t.Name)
		}
		var made *specimen
		err := c.withTrial(t.Parts[0].Node, func(trial Part) (err error) {
			if made, err = c.try(trial); err != nil {
				return err
			}
			return c.admit(made)
		})
		if err != nil {
			return err
		}
		return c.rebuild(made)
	})
}

// rebuild keeps the table dropped until every part is there, so that after a failure the same statement starts afresh.
func (c *changer) rebuild(model *specimen) error {
	if err := c.Schema.storeObject(c.ctx, c.Name, object{Dropped: true}); err != nil {
		return err
	}
	t := countingTemplate(model.statement, model.Definition) // a restore's ids go on from it
	for _, part := range c.Parts {
		err := c.on(part.Node, copySettings, func(conn *backend.Conn) error { return send(conn, "DROP TABLE IF EXISTS "+part.Quoted) })
		if err == nil {
			err = c.make(part, t)
		}
		if err != nil {
			return err
		}
	}
	if err := c.Schema.storeObject(c.ctx, c.Name, object{}); err != nil {
		return err
	}
	c.settled.Store(false) // the records must learn the rule key's type
	c.Schema.catalog.resume(context.WithoutCancel(c.ctx), func() bool { return true })
	return nil
}

// Body is what follows the name in a CREATE TABLE that does as LIKE does.
func (t *Table) Body(ctx context.Context) (string, error) {
	if _, err := t.Definition(ctx); err != nil {
		return "", err
	}
	s, err := t.Schema.catalog.examine(ctx, t.Parts[max(t.watchedPart(), 0)])
	if err != nil {
		return "", err
	}
	c, edits := s.statement, liveTemplate(s.statement, s.Definition).edits
	for _, token := range c.sharedNames() {
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: token, To: token + 1}})
	}
	for _, item := range c.items {
		if c.FindKeyword(item, "REFERENCES") < item.To {
			edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: item.From - 1, To: item.To}})
		}
	}
	return c.sql(sqltext.Span{From: c.body.From, To: len(c.Tokens)}, edits...), nil
}

func childrenOf(part Part) string {
	return fmt.Sprintf("SELECT 1 FROM information_schema.referential_constraints WHERE constraint_schema = %s "+
		"AND referenced_table_name = %s AND table_name <> referenced_table_name LIMIT 1",
		sqltext.QuoteString(part.Node.Database), sqltext.QuoteString(part.Name))
}

// ConstraintName is the name that a physical table has for one that must be unique in its database.
func (t *Table) ConstraintName(name string, part Part) string {
	if renamed, ok := constraintName(name, t.Name, part.Name); ok {
		return renamed
	}
	return name
}

// Prefixes reports whether the parts have a CONSTRAINT or KEY, as kind says, under its ConstraintName.
func (t *Table) Prefixes(ctx context.Context, kind, name string) bool {
	for _, part := range []Part{t.Parts[0], t.Parts[len(t.Parts)-1]} { // they differ if DDL stopped midway
		created, err := creationFrom(part.Node.Server.Query(ctx, showCreate(part.Quoted)))
		if err != nil || strings.Contains(strings.ToLower(created.text), strings.ToLower(kind+" "+sqltext.QuoteName(t.ConstraintName(name, part)))) {
			return true
		}
	}
	return false
}
