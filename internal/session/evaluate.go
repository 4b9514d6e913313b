package session

import (
	"bytes"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A derived statement is written out from parts of the client's, with the parameters in those parts.
type derived struct {
	text   []byte
	params []wire.Param
	format wire.Format
}

// derive renders parts of the statement in s.call. Do so for all parts before running any.
func (s *Session) derive(format string, part sqltext.Template) derived {
	var out sqltext.Output
	sqltext.Format(format, part).Render(&out, s.call.Statement, nil)
	d := derived{text: out.SQL, format: s.call.Format}
	for _, n := range out.Params {
		d.params = append(d.params, s.call.Params[n])
	}
	return d
}

// ready plans a derived statement, and puts it in s.call.
func (s *Session) ready(d derived, database string) (*plan.Plan, error) {
	statement := new(sqltext.Statement)
	if _, err := s.scan(statement, d.text, false); err != nil {
		return nil, err
	}
	if statement.Params != len(d.params) {
		return nil, wire.Syntax([]byte("?"))
	}
	p, err := s.plan(statement, database)
	if err == nil {
		s.call.Begin(s.snapshot.Engine, statement, d.params, d.format)
	}
	return p, err
}

// quietly runs a derived statement without a reply to the client.
func (s *Session) quietly(d derived, out exec.Sink) error {
	p, err := s.ready(d, s.Database)
	if err != nil {
		return err
	}
	if err := s.permit(p); err != nil {
		return err
	}
	if p.Root == nil {
		return wire.Syntax(d.text)
	}
	return s.timed(p, out)
}

// selecting derives the query that evaluates a list of expressions.
func (s *Session) selecting(expressions sqltext.Template) derived {
	return s.derive("SELECT %s LIMIT 1", expressions)
}

// evaluate has a server run such a query. Its text comes in the character set that the client writes.
func (s *Session) evaluate(query derived) (*firstRow, error) {
	const results = "character_set_results"
	before := s.Settings.Get(results)
	s.Settings = s.Settings.With(results, s.Settings.Get("character_set_client"))
	defer func() { s.Settings = s.Settings.With(results, before) }()
	row := &firstRow{format: query.format}
	if err := s.quietly(query, row); err != nil {
		return nil, err
	}
	if row.cells == nil {
		return nil, wire.Syntax(query.text)
	}
	s.call.OK = wire.OK{}
	return row, nil
}

// valueOf is the text of one expression, or nil for NULL. A lone literal needs no server.
func (s *Session) valueOf(query derived) ([]byte, error) {
	var statement sqltext.Statement
	if _, err := statement.Scan(query.text, s.Dialect); err == nil {
		if source := statement.Tokenize(); len(source.Tokens) == 4 && source.Kind(1) == sqltext.Literal {
			if value := statement.Literal(int(source.Tokens[1].Hole)); value.Kind != sqltext.Unknown {
				return value.Text, nil
			}
		}
	}
	row, err := s.evaluate(query)
	if err != nil {
		return nil, err
	}
	return row.cells[0], nil
}

// firstRow is a sink that keeps one row, as text.
type firstRow struct {
	format  wire.Format
	columns []wire.Column
	cells   []wire.Cell
}

func (r *firstRow) Columns(columns []wire.Column) error {
	r.columns = wire.CloneColumns(columns)
	return nil
}

func (r *firstRow) Row(row []byte) (err error) {
	if r.cells != nil {
		return nil
	}
	r.cells, err = r.format.SplitRow(r.columns, row, nil)
	for i, cell := range r.cells {
		if cell != nil {
			r.cells[i] = r.format.AppendAsText([]byte{}, &r.columns[i], cell)
		}
	}
	return err
}

// literal writes a value that evaluate gave so that it keeps its type, and where it can in a form
// by which the hub routes.
func (s *Session) literal(column *wire.Column, value []byte) string {
	text := string(value)
	switch column.Type {
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		if value != nil && !strings.Contains(text, "e") {
			text += "e0"
		}
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP, mysql.MYSQL_TYPE_TIME:
		text = "'" + text + "'"
	case mysql.MYSQL_TYPE_NEWDECIMAL:
	default:
		if !column.IsInteger() {
			text = s.stringLiteral(value, column.Charset == wire.BinaryCharset)
		}
	}
	if value == nil {
		return "NULL"
	}
	return text
}

func (s *Session) stringLiteral(value []byte, binary bool) string {
	switch {
	case binary:
		return "_binary " + sqltext.QuoteBytes(value)
	case s.Dialect.Charset != sqltext.UTF8 && bytes.ContainsFunc(value, func(r rune) bool { return r > '~' }):
		return "_" + s.Settings.Text("character_set_client") + " " + sqltext.QuoteBytes(value)
	case s.Dialect.Mode.Has(sqltext.NoBackslashEscapes):
		return "'" + strings.ReplaceAll(string(value), "'", "''") + "'"
	}
	return string(sqltext.AppendEscaped(nil, value))
}
