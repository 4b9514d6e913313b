package plan

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"myhub/conf"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// A viewText is the query of a view that is being defined.
type viewText struct {
	// local is true if one server can keep the view; the rest is then unset.
	local bool
	// written is the client's text, and neutral one that any session reads alike.
	written, neutral textPlan
	// star is true if the columns depend on a *. With only one, its place in the neutral text is known.
	star       bool
	head, tail string
}

func (p *planner) readViewText(span sqltext.Span, home *schema.Schema) (*viewText, error) {
	tree, err := syntax.Parse(p.Source, span)
	if err != nil {
		return nil, err
	}
	c := collector{query: &query{planner: p, tree: tree, span: span}, claimed: map[int]bool{}}
	tree.Root.Accept(&c)
	if err := c.arrange(); err != nil || c.lost {
		return nil, syntax.ErrRejected
	}
	v := &viewText{local: home.Home != nil}
	edits, err := c.qualifyAll(func(s *schema.Schema, name string) {
		v.local = v.local && s == home && s.Table(name) == nil && s.View(name) == nil
	})
	if err != nil || v.local {
		return v, err
	}
	neutral, err := p.neutralEdits(span)
	if err != nil {
		return nil, err
	}
	edits = append(edits, neutral...)
	if v.written, err = p.planPart(p.rendered(p.Template(span))); err != nil {
		return nil, err
	}
	if v.neutral, err = p.planPart(p.withoutComments(span, edits)); err != nil {
		return nil, err
	}
	for _, b := range c.blocks {
		v.star = v.star || b.parent == nil && slices.ContainsFunc(b.fields, func(f field) bool { return f.node.WildCard != nil })
	}
	if _, plain := tree.Root.(*ast.SelectStmt); plain && v.star && len(c.ctes) == 0 && len(c.blocks[0].fields) == 1 && len(c.blocks[0].sources) == 1 {
		all := c.blocks[0].fields[0].expression
		v.head = p.withoutComments(sqltext.Span{From: span.From, To: all.From}, edits)
		v.tail = p.withoutComments(sqltext.Span{From: all.To, To: span.To}, edits)
	}
	return v, nil
}

func (p *planner) rendered(t sqltext.Template) string {
	var out sqltext.Output
	t.Render(&out, p.Statement, nil)
	return string(out.SQL)
}

func (p *planner) planPart(text string) (textPlan, error) {
	other, err := planText(*p.Request, []byte(text), p.Dialect)
	if err != nil {
		return other, err
	}
	if other.Writes || other.Root == nil {
		return other, syntax.ErrRejected
	}
	for _, s := range other.Schemas {
		if _, err := p.schemaNamed(s.Name); err != nil {
			return other, err
		}
	}
	return other, nil
}

// qualifyAll gives every table and stored function its schema, and reports each to found.
func (c *collector) qualifyAll(found func(*schema.Schema, string)) (edits []sqltext.Edit, err error) {
	var names []tableName
	for _, s := range c.sources {
		if s.table >= 0 && c.cteNamed(s.name) == nil {
			if names = append(names, s.name); c.temporaryAt(s.name.span().From) {
				return nil, wire.Errorf(mysql.ER_VIEW_SELECT_TMPTABLE, "View's SELECT refers to a temporary table '%s'", c.Name(s.name.table))
			}
		}
	}
	for _, call := range c.functions {
		if token := c.tree.NameToken(call.FnName.O); token >= 0 && call.Schema.O != "" {
			names = append(names, tableName{token - 2, token})
		} else if token >= 0 && syntax.EffectAt(c.Source, token) == syntax.Stored {
			names = append(names, tableName{-1, token})
		}
	}
	for _, name := range names {
		s, err := c.schemaOf(name.database)
		if err != nil {
			return nil, err
		}
		found(s, c.Name(name.table))
		edits = append(edits, sqltext.Edit{Span: name.span(), With: sqltext.Text(sqltext.QuoteName(s.Name) + "." + sqltext.QuoteName(c.Name(name.table)))})
	}
	return edits, nil
}

// neutralEdits rewrite what sql_mode or the character set would change the meaning of.
func (p *planner) neutralEdits(span sqltext.Span) (edits []sqltext.Edit, err error) {
	for i := span.From; i < span.To; i++ {
		edit := sqltext.Edit{Span: one(i)}
		switch {
		case p.Kind(i) == sqltext.Variable, p.HoleKind(i) == sqltext.ParamHole, p.IsKeyword(i, "INTO"):
			return nil, wire.Errorf(mysql.ER_VIEW_SELECT_VARIABLE, "View's SELECT contains a variable or parameter")
		case p.Kind(i) == sqltext.Literal:
			edit.With = sqltext.Text(p.neutralLiteral(i))
		case p.Kind(i) == sqltext.QuotedName:
			edit.With, err = sqltext.Text(sqltext.QuoteName(p.Name(i))), p.portable(p.Name(i))
		case p.Is(i, "|") && p.Is(i+1, "|") && p.Dialect.Mode.Has(sqltext.PipesAsConcat), p.Is(i, "NOT") && p.Dialect.Mode.Has(sqltext.HighNotPrecedence):
			err = wire.Unsupported("a view over sharded tables whose operators depend on sql_mode", "use CONCAT() and !")
		case p.Is(i, "|") && p.Is(i+1, "|"):
			edit.To, edit.With = i+2, sqltext.Text(" OR ")
			i++
		default:
			continue
		}
		if edits = append(edits, edit); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

func (p *planner) neutralLiteral(token int) string {
	value := p.pinned(token)
	switch {
	case p.HoleKind(token) != sqltext.StringHole:
		return p.rendered(p.Template(one(token)))
	case isASCII(value) && !strings.ContainsAny(value, "\\\x00"):
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	case p.Is(token-1, "AS") && p.Dialect.Charset == sqltext.UTF8:
		return sqltext.QuoteName(value)
	case p.Is(token-1, "SEPARATOR") || p.Kind(token-1) == sqltext.Word && p.Text(token - 1)[0] == '_':
		return " " + sqltext.QuoteBytes([]byte(value))
	}
	return " _" + p.Settings.Text("character_set_client") + " " + sqltext.QuoteBytes([]byte(value))
}

// withoutComments renders a span token by token, with the edits, which are fixed text.
func (p *planner) withoutComments(span sqltext.Span, edits []sqltext.Edit) string {
	byToken := map[int]sqltext.Edit{}
	for _, edit := range slices.Backward(edits) {
		byToken[edit.From] = edit
	}
	var text strings.Builder
	for i := span.From; i < span.To; i++ {
		if i > span.From && p.Spaced(i) && (!p.Is(i, "(") || !p.Dialect.Mode.Has(sqltext.IgnoreSpace)) {
			text.WriteByte(' ')
		}
		if edit, edited := byToken[i]; edited {
			text.WriteString(p.rendered(edit.With))
			i = edit.To - 1
		} else {
			text.WriteString(p.Text(i))
		}
	}
	return text.String()
}

func (t textPlan) describe(c *exec.Call) ([]wire.Column, error) {
	defer standIn(c, t.statement)()
	return t.Root.Describe(c)
}

// complete has a server check the query, and fixes the view's columns for good, as a server does.
func (v *viewText) complete(c *exec.Call, name string, declared []string) (*schema.View, error) {
	written, err := v.written.describe(c)
	if err != nil {
		return nil, err
	}
	neutral, err := v.neutral.describe(c)
	if err != nil {
		return nil, err
	}
	names := slices.Clone(declared)
	if declared == nil {
		names = columnNames(written)
	} else if len(declared) != len(written) {
		return nil, wire.Errorf(mysql.ER_VIEW_WRONG_LIST, "View's SELECT and view's field list have different column counts")
	}
	view := &schema.View{Name: name}
	for i, column := range names {
		if utf8.RuneCountInString(column) > conf.MaxNameLength || column == "" || !utf8.ValidString(column) {
			names[i] = "Name_exp_" + strconv.Itoa(i+1)
		} else if slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, column) }) {
			return nil, wire.Errorf(mysql.ER_DUP_FIELDNAME, "Duplicate column name '%s'", column)
		}
		view.Columns = append(view.Columns, viewColumn(c, names[i], &written[i]))
	}
	view.Query = v.yielding(sqltext.QuoteName(name), columnNames(neutral), names)
	return view, nil
}

// yielding is the neutral query, whose columns are given, made to have just the wanted ones.
func (v *viewText) yielding(view string, given, wanted []string) string {
	query := string(v.neutral.statement.Text)
	if v.head != "" {
		query = v.head + " " + quotedList(given) + " " + v.tail
	}
	switch {
	case !slices.Equal(given, wanted):
		return "WITH " + view + " (" + quotedList(wanted) + ") AS (" + query + ") SELECT * FROM " + view
	case v.star && v.head == "":
		return "SELECT " + quotedList(given) + " FROM (" + query + ") AS " + view
	}
	return query
}
