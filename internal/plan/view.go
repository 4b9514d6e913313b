package plan

import (
	"errors"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// A viewHead is a statement about views, up to its first name.
type viewHead struct {
	*definer
	// options starts after the verb, and definer lies among them.
	options int
	account sqltext.Span
	replace bool
}

func (p *planner) readViewHead() (viewHead, bool) {
	h := viewHead{definer: &definer{cursor: cursor{planner: p, at: 1}}}
	h.replace = h.take("OR", "REPLACE") || p.Is(0, "ALTER")
	if h.options = h.at; h.take("ALGORITHM", "=") {
		h.at++
	}
	h.account = p.DefinerAt(h.at)
	if h.at = h.account.To; h.take("SQL", "SECURITY") {
		h.at++
	}
	ok := p.Is(0, "CREATE", "ALTER", "DROP") && h.take("VIEW")
	h.conditional = h.take("IF", "NOT", "EXISTS") || h.take("IF", "EXISTS")
	return h, ok
}

// view plans CREATE, ALTER and DROP VIEW. A server keeps a view if it has all of its tables.
func (p *planner) view(h viewHead) (exec.Statement, error) {
	if p.Is(0, "DROP") {
		return h.drop()
	}
	if !h.takeTable() {
		return nil, syntax.ErrRejected
	}
	var columns []string
	for more := h.take("("); more; more = h.take(",") {
		columns = append(columns, h.name())
	}
	if columns != nil && !h.take(")") || !h.take("AS") || !p.startsData(h.at) || p.Is(h.at, "INSERT", "REPLACE", "UPDATE", "DELETE") {
		return nil, syntax.ErrRejected
	}
	query := sqltext.Span{From: h.at, To: len(p.Tokens)}
	query.To = p.Find(query, func(i int) bool { return p.IsKeyword(i, "WITH") && (p.Is(i+1, "CHECK") || p.Is(i+2, "CHECK")) })
	home, err := p.schemaOf(h.names[0].database)
	if err != nil {
		return nil, err
	}
	name := p.Name(h.names[0].table)
	if err := h.checkName(home, name); err != nil {
		return nil, err
	}
	text, err := p.readViewText(query, home)
	switch {
	case errors.Is(err, syntax.ErrRejected) && p.Database == home.Name, err == nil && text.local:
		return h.onServer(home, name)
	case err != nil:
		return nil, err
	}
	return h.inHub(home, name, columns, text)
}

func (h viewHead) checkName(home *schema.Schema, name string) error {
	if home.Table(name) != nil {
		return wire.Errorf(mysql.ER_TABLE_EXISTS_ERROR, "Table '%s' already exists", name)
	}
	if home.Home != nil {
		if _, err := h.definable(h.names[0]); err != nil && home.View(name) == nil {
			return err
		}
	}
	return h.portable(name)
}

// A viewState is what has a name at present.
type viewState uint8

const (
	nothing viewState = iota
	hubView
	serverView
	baseTable
)

func stateOf(c *exec.Call, home *schema.Schema, name string) (viewState, error) {
	if err := home.ReadObjects(c.Borrower.Context()); err != nil || home.View(name) != nil {
		return hubView, err
	}
	home.Changed()
	switch d, err := home.Unsharded(c.Borrower.Context(), name); {
	case home.Table(name) != nil, err == nil && !d.View:
		return baseTable, nil
	case err == nil, wire.Code(err) == mysql.ER_VIEW_INVALID:
		return serverView, nil
	case wire.Code(err) != mysql.ER_NO_SUCH_TABLE:
		return nothing, err
	}
	return nothing, nil
}

// making runs create if the name is free for it.
func (h viewHead) making(home *schema.Schema, name string, create func(*exec.Call, exec.Sink, viewState) error) exec.Statement {
	replace, conditional, alters := h.replace, h.conditional, h.Is(0, "ALTER")
	return exec.Steps{func(c *exec.Call, out exec.Sink) error {
		state, err := stateOf(c, home, name)
		taken := wire.Errorf(mysql.ER_TABLE_EXISTS_ERROR, "Table '%s' already exists", name)
		switch {
		case err != nil:
			return err
		case state == nothing && alters:
			return wire.NoSuchTable(home.Name, name)
		case state == baseTable && replace:
			return errNotView(home, name)
		case state != nothing && !replace && conditional:
			return noting(taken)(c, out)
		case state != nothing && !replace:
			return taken
		}
		return create(c, out, state)
	}}
}

func errNotView(home *schema.Schema, name string) error {
	return wire.Errorf(mysql.ER_WRONG_OBJECT, "'%s.%s' is not of type 'VIEW'", home.Name, name)
}

func (h viewHead) onServer(home *schema.Schema, name string) (exec.Statement, error) {
	c, err := h.confine(home, true)
	if err == nil {
		err = c.check(sqltext.Span{From: h.at, To: len(h.Tokens)}, false)
	}
	if err != nil {
		return nil, err
	}
	c.edits = append(c.edits, sqltext.Edit{Span: h.names[0].span(), With: sqltext.Text(" " + sqltext.QuoteName(name))})
	if !h.account.Empty() {
		c.edits = append(c.edits, sqltext.Edit{Span: h.account, With: sqltext.Text(" ")})
	}
	if h.replace {
		c.edits = append(c.edits, sqltext.Edit{Span: sqltext.Span{To: h.options}, With: sqltext.Text("CREATE OR REPLACE")})
	}
	route := c.route()
	return h.making(home, name, func(c *exec.Call, out exec.Sink, before viewState) error {
		if err := route.Run(c, out); err != nil || before != hubView {
			return err
		}
		return home.DropView(c.Borrower.Context(), name)
	}), nil
}

func (h viewHead) inHub(home *schema.Schema, name string, columns []string, text *viewText) (exec.Statement, error) {
	dropOld := h.dropOnServer(home, name)
	return h.making(home, name, func(c *exec.Call, out exec.Sink, before viewState) error {
		view, err := text.complete(c, name, columns)
		if err == nil {
			err = home.PutView(c.Borrower.Context(), view)
		}
		if err != nil || before != serverView {
			return err
		}
		return dropOld.Run(c, out)
	}), nil
}

func (p *planner) dropOnServer(home *schema.Schema, name string) *exec.Route {
	if home.Home == nil {
		return nil
	}
	return p.definingRoute([]exec.Table{homeTable(home, name)}, sqltext.Format("DROP VIEW %s", slot(exec.TableSlot, 0)))
}

// drop finds all the views before it drops any.
func (h viewHead) drop() (exec.Statement, error) {
	listed := h.takeTables()
	if _ = h.take("RESTRICT") || h.take("CASCADE"); !listed || h.at != len(h.Tokens) {
		return nil, syntax.ErrRejected
	}
	var checks, drops exec.Steps
	conditional := h.conditional
	for _, n := range h.names {
		home, err := h.schemaOf(n.database)
		if err != nil {
			return nil, err
		}
		name := h.Name(n.table)
		route := h.dropOnServer(home, name)
		checks = append(checks, func(c *exec.Call, out exec.Sink) error {
			state, err := stateOf(c, home, name)
			if err == nil && state != hubView && state != serverView {
				if err = errUnknownView(c, home, name, state); conditional {
					return noting(err)(c, out)
				}
			}
			return err
		})
		drops = append(drops, func(c *exec.Call, out exec.Sink) error {
			state, err := stateOf(c, home, name)
			if err == nil && state == hubView {
				return home.DropView(c.Borrower.Context(), name)
			} else if err == nil && state == serverView {
				return route.Run(c, out)
			}
			return err
		})
	}
	return append(checks, drops...), nil
}

func errUnknownView(c *exec.Call, home *schema.Schema, name string, state viewState) error {
	const mariaDBUnknownView = 4092
	switch {
	case c.Dialect.MariaDB:
		return &wire.Error{Code: mariaDBUnknownView, State: "42S02", Message: "Unknown VIEW: '" + home.Name + "." + name + "'"}
	case state == baseTable:
		return errNotView(home, name)
	}
	return wire.Errorf(mysql.ER_BAD_TABLE_ERROR, "Unknown table '%s.%s'", home.Name, name)
}
