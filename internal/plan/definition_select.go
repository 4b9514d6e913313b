package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// createThenFill plans CREATE TABLE ... SELECT from sharded tables. A server derives the columns
// from one sub-table of each, and an INSERT ... SELECT brings the rows.
func (d *definer) createThenFill(q *query, r rendering, tables []exec.Table) (exec.Statement, error) {
	verb, head := "INSERT", sqltext.Span{To: d.query}
	if d.Is(head.To-1, "AS") {
		head.To--
	}
	if d.Is(head.To-1, "IGNORE") {
		verb = "INSERT IGNORE"
	} else if d.Is(head.To-1, "REPLACE") {
		verb = "REPLACE"
	}
	if d.Is(1, "OR") || len(q.assignments) > 0 {
		return nil, errCreateSelect
	}
	subject := tables[len(q.scope.Tables)]
	create := d.definingRoute(tables, sqltext.Format("%s SELECT * FROM (%s) AS q LIMIT 0", r.of(head), r.of(q.span)))
	create.Spread = exec.Refusal{Err: errCreateSelect}
	kind, temporary := "TABLE", d.plan.Temporary != nil
	if temporary {
		kind = "TEMPORARY TABLE"
	}
	drop := d.definingRoute([]exec.Table{subject}, sqltext.Format("DROP "+kind+" %s", slot(exec.TableSlot, 0)))
	selection, err := q.build()
	if err != nil {
		return nil, err
	}
	target, source, schemas := d.Template(d.names[0].span()), d.Template(q.span), d.plan.Schemas
	database, blacklist, temporaries := d.Database, d.Blacklist, maps.Clone(d.Temporaries)

	fill := func(c *exec.Call, columns []string) error {
		var sql sqltext.Output
		sqltext.Format(verb+" INTO %s (%s) %s", target, sqltext.Text(quotedList(columns)), source).Render(&sql, c.Statement, nil)
		request := &Request{Database: database, Blacklist: blacklist, Admit: admitOnly(schemas), Temporaries: temporaries}
		if !temporary {
			subject.Schema.Changed()
		} else if err := request.addTemporary(c, subject); err != nil {
			return err
		}
		return runText(c, request, sql.SQL)
	}
	return exec.Steps{func(c *exec.Call, out exec.Sink) error {
		columns, err := selection.Describe(c)
		if err == nil {
			err = create.RunOnSample(c, out)
		}
		if err != nil || slices.ContainsFunc(c.Warnings, func(w wire.Warning) bool { return w.Code == mysql.ER_TABLE_EXISTS_ERROR }) {
			return err
		}
		if err = fill(c, columnNames(columns)); err != nil {
			c.Borrower.Resume() // the table goes even after KILL QUERY
			_ = drop.Run(c, out)
		}
		return err
	}}, nil
}

var errCreateSelect = wire.Unsupported("this CREATE TABLE ... SELECT from a sharded table", "create the table, then INSERT ... SELECT")

func columnNames(columns []wire.Column) []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = string(columns[i].Name)
	}
	return names
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqltext.QuoteName(name)
	}
	return strings.Join(quoted, ",")
}

func admitOnly(schemas []*schema.Schema) func(string) error {
	return func(name string) error {
		if slices.ContainsFunc(schemas, func(s *schema.Schema) bool { return s.Name == name }) {
			return nil
		}
		return wire.Errorf(mysql.ER_NEED_REPREPARE, "A definition changed while the statement ran; run it again")
	}
}

// runText plans and runs, as part of the call, a statement whose text is known only now.
func runText(c *exec.Call, r *Request, text []byte) error {
	r.Context, r.Engine, r.Settings = c.Borrower.Context(), c.Engine, c.Settings
	other, err := planText(*r, text, c.Dialect)
	if err != nil {
		return err
	}
	defer standIn(c, other.statement)()
	return other.Root.Run(c, exec.Discard{})
}

// A textPlan is the plan of a statement that the hub wrote itself.
type textPlan struct {
	*Plan
	statement *sqltext.Statement
}

func planText(r Request, text []byte, dialect sqltext.Dialect) (other textPlan, err error) {
	r.Statement = &sqltext.Statement{}
	if _, err := r.Statement.Scan(text, dialect); err != nil {
		return other, wire.Syntax(text)
	}
	other.Plan, err = build(&r)
	other.statement = r.Statement
	return other, err
}

// standIn gives the call another statement, until the returned function is called.
func standIn(c *exec.Call, statement *sqltext.Statement) (restore func()) {
	own := c.Statement
	c.Statement = statement
	return func() { c.Statement = own }
}
