package plan

import (
	"cmp"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Bounds on what views may make of a statement.
const (
	maxViewDepth = 30
	maxViewBytes = 4 << 20
)

// viewsNamed stops the analysis of a statement that names views of the hub's, and says what to plan instead.
type viewsNamed struct {
	// text is the whole statement, with a slot for each of the queries.
	text    sqltext.Template
	queries []string
}

func (*viewsNamed) Error() string { return "the statement names a view" }

// findViews puts a derived table in the place of each view.
func (c *collector) findViews() error {
	var edits []sqltext.Edit
	var queries []string
	for _, s := range c.sources {
		if s.table < 0 || c.cteNamed(s.name) != nil {
			continue
		}
		view := c.hubView(s.name)
		if view == nil {
			continue
		}
		if err := cmp.Or(c.portable(view.Query), c.checkUnhidden(view)); err != nil {
			return err
		}
		edit := sqltext.Edit{Span: s.name.span(), With: sqltext.Format(" (%s)", slot(0, len(queries)))}
		if !s.aliased() {
			edit.With = sqltext.Format("%s AS %s", edit.With, sqltext.Text(sqltext.QuoteName(c.Name(s.name.table))))
		}
		if c.Is(edit.From-1, "TABLE") {
			edit.From, edit.With = edit.From-1, sqltext.Format("SELECT * FROM%s", edit.With)
		} else if s.bare || s.block.node == nil && len(s.block.sources) == 1 {
			return wire.Unsupported("writing through a view over sharded tables", "write to the table")
		}
		edits, queries = append(append(edits, edit), c.withoutSchema(s)...), append(queries, c.keepingOrder(view.Query))
	}
	if queries == nil {
		return nil
	}
	return &viewsNamed{text: rendering{c.query, edits}.of(c.All()), queries: queries}
}

// withoutSchema shortens schema.view.column, since a derived table has no schema.
func (c *collector) withoutSchema(s *source) (edits []sqltext.Edit) {
	for i := c.span.From; i < c.span.To; i++ {
		if c.Is(i+1, ".") && c.Is(i+3, ".") && c.sameTableName(c.Name(i+2), c.Name(s.name.table)) {
			edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: i, To: i + 2}})
		}
	}
	return edits
}

// keepingOrder gives an ordered query a LIMIT, without which a derived table's ORDER BY may be ignored.
func (p *planner) keepingOrder(query string) string {
	var scanned sqltext.Statement
	if _, err := scanned.Scan([]byte(query), p.Dialect); err != nil {
		return query
	}
	s := scanned.Tokenize()
	if end := len(s.Tokens); s.FindKeyword(s.All(), "ORDER") < end && s.FindKeyword(s.All(), "LIMIT", "OFFSET", "FETCH", "FOR", "LOCK") == end {
		return query + " LIMIT 9223372036854775807"
	}
	return query
}

// A viewWriter fills the slots of viewsNamed, and notes where in the text.
type viewWriter struct {
	queries []string
	written []sqltext.Span
}

func (w *viewWriter) Fill(out *sqltext.Output, slot sqltext.Slot) {
	from := len(out.SQL)
	out.SQL = append(out.SQL, w.queries[slot.Index]...)
	w.written = append(w.written, sqltext.Span{From: from, To: len(out.SQL)})
}

func (v *viewsNamed) expand(s *sqltext.Statement) (text []byte, views []sqltext.Span) {
	var out sqltext.Output
	w := &viewWriter{queries: v.queries}
	v.text.Render(&out, s, w)
	return out.SQL, w.written
}

var errViewDepth = wire.Errorf(mysql.ER_VIEW_RECURSIVE, "The statement's views refer to themselves, or are nested too deeply")

// throughViews plans the expanded text, whose shape is the same for every statement of this shape.
func (p *planner) throughViews(views *viewsNamed) (*Plan, error) {
	size := 0
	for _, query := range views.queries {
		size += len(query)
	}
	r := *p.Request
	if r.viewDepth++; r.viewDepth > maxViewDepth || size > maxViewBytes {
		return nil, errViewDepth
	}
	text, written := views.expand(p.Statement)
	inner, err := planText(r, text, p.Dialect)
	if err != nil {
		return nil, err
	}
	if inner.Root == nil || inner.Locks != nil {
		return nil, wire.Unsupported("a view over sharded tables in this statement", "read the view in a statement of its own")
	}
	own, innerPins := p.plan, inner.pins
	p.plan = inner.Plan // made for this statement alone
	p.plan.Root, p.plan.pins, p.plan.Outline = expanded{views, inner.Root}, own.pins, own.Outline
	for _, s := range own.Schemas {
		if !slices.Contains(p.plan.Schemas, s) {
			p.plan.Schemas = append(p.plan.Schemas, s)
		}
	}
	for i := range p.plan.Tables { // the client's own can no longer be told from the views'
		p.plan.Tables[i].Implied = true
	}
	p.plan.Blacklisted = p.plan.Blacklisted || p.blacklisted()
	p.pinAlike(inner.statement, innerPins, written)
	return p.plan, nil
}

// pinAlike pins those of the client's literals on which the inner plan depends. They keep their order there.
func (p *planner) pinAlike(inner *sqltext.Statement, pins []pin, views []sqltext.Span) {
	token := -1
	for i, hole := range inner.Holes {
		if hole.Kind == sqltext.CommentHole || slices.ContainsFunc(views, func(s sqltext.Span) bool { return s.Holds(int(hole.Start)) }) {
			continue
		}
		for token++; token < len(p.Tokens) && p.Kind(token) != sqltext.Literal; {
			token++
		}
		if slices.ContainsFunc(pins, func(pin pin) bool { return pin.hole == i }) {
			p.pinned(token)
		}
	}
}

// expanded runs the plan of a statement whose views are written out.
type expanded struct {
	views *viewsNamed
	inner exec.Statement
}

func (e expanded) enter(c *exec.Call) (restore func()) {
	text, _ := e.views.expand(c.Statement)
	statement := &sqltext.Statement{}
	_, _ = statement.Scan(text, c.Statement.Dialect) // text of this shape scanned before
	return standIn(c, statement)
}

func (e expanded) Run(c *exec.Call, out exec.Sink) error {
	defer e.enter(c)()
	return e.inner.Run(c, out)
}

func (e expanded) Explain(c *exec.Call) exec.Step {
	defer e.enter(c)()
	return e.inner.Explain(c)
}

func (e expanded) Describe(c *exec.Call) ([]wire.Column, error) {
	defer e.enter(c)()
	return e.inner.Describe(c)
}
