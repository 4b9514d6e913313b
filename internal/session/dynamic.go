package session

import (
	"bytes"
	"cmp"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// maxNesting bounds statements within statements, which could otherwise run themselves for ever.
const maxNesting = 4

var errNotPreparable = wire.Errorf(mysql.ER_UNSUPPORTED_PS, "This command is not supported in the prepared statement protocol yet")

// delegate runs the statement that another holds, which then gives the reply.
func (s *Session) delegate(control plan.Control, more bool) error {
	if s.nesting == maxNesting {
		return errNotPreparable
	}
	s.nesting++
	defer func() { s.nesting-- }()
	if execute, ok := control.(plan.Execute); ok {
		return s.executeNamed(execute, more)
	}
	return s.setStatement(control.(plan.SetStatement), more)
}

func (s *Session) prepareNamed(prepare plan.Prepare) error {
	_ = s.deallocate(prepare.Name) // the old one goes even if the new one fails
	ps, err := s.prepareFrom(s.selecting(prepare.Text))
	if err == nil {
		err = s.prepared.keep(ps)
	}
	if err != nil {
		return err
	}
	if s.prepared.byName == nil {
		s.prepared.byName = map[string]*preparedStatement{}
	}
	s.prepared.byName[prepare.Name] = ps
	s.call.OK.Info = append(s.call.OK.Info, "Statement prepared"...)
	return nil
}

func (s *Session) prepareFrom(source derived) (*preparedStatement, error) {
	text, err := s.valueOf(source)
	if err != nil {
		return nil, err
	}
	if text == nil {
		text = []byte("NULL")
	}
	ps, columns, err := s.newPrepared(text)
	if err == nil {
		ps.columns = columns
	}
	return ps, err
}

func (s *Session) deallocate(name string) error {
	ps, err := s.prepared.named(name, "DEALLOCATE PREPARE")
	if err == nil {
		s.prepared.giveBack(ps.weight)
		delete(s.prepared.byName, name)
	}
	return err
}

func (all *preparedStatements) named(name, command string) (*preparedStatement, error) {
	if ps := all.byName[name]; ps != nil {
		return ps, nil
	}
	return nil, wire.Errorf(mysql.ER_UNKNOWN_STMT_HANDLER, "Unknown prepared statement handler (%s) given to %s", name, command)
}

// executeNamed writes the values into the text. Its client expects rows as text, which only a
// server can print exactly.
func (s *Session) executeNamed(execute plan.Execute, more bool) (err error) {
	using := s.selecting(execute.Using)
	var ps *preparedStatement
	if execute.Text != nil {
		ps, err = s.prepareFrom(s.selecting(execute.Text))
	} else if ps, err = s.prepared.named(execute.Name, "EXECUTE"); err == nil {
		err = s.replan(ps)
		ps.rest()
	}
	values := new(firstRow)
	if err == nil && execute.Using != nil {
		values, err = s.evaluate(using)
	}
	if err != nil {
		return err
	}
	if len(values.cells) != ps.scanned.Params {
		return wire.Errorf(mysql.ER_WRONG_ARGUMENTS, "Incorrect arguments to EXECUTE")
	}
	p, err := s.ready(derived{text: s.withValues(&ps.scanned, values), format: using.format}, ps.database)
	if err != nil {
		return err
	}
	s.reply.named = ps.columns
	defer func() { s.reply.named = nil }()
	return s.run(p, more)
}

func (s *Session) withValues(statement *sqltext.Statement, values *firstRow) (text []byte) {
	var from int32
	for _, hole := range statement.Holes {
		if hole.Kind == sqltext.ParamHole {
			text = append(text, statement.Text[from:hole.Start]...)
			text, from = append(text, " "+s.literal(&values.columns[hole.Param], values.cells[hole.Param])+" "...), hole.End
		}
	}
	return append(text, statement.Text[from:]...)
}

// keepMarkers gives back the names, such as ?+1, that columns had before values were written in.
func keepMarkers(columns, prepared []wire.Column) []wire.Column {
	if len(columns) != len(prepared) {
		return columns
	}
	columns = wire.CloneColumns(columns)
	for i := range columns {
		if bytes.ContainsRune(prepared[i].Name, '?') {
			columns[i].Name = prepared[i].Name
		}
	}
	return columns
}

// setStatement sets variables for one statement. Those that decide how it is read are left out,
// since a server reads it before it sets them.
func (s *Session) setStatement(set plan.SetStatement, more bool) (err error) {
	inner, before, dialect, autocommit := s.derive("%s", set.Statement), s.Settings, s.Dialect, s.Autocommit
	err = s.quietly(s.derive("SET SESSION %s", set.Assignments), exec.Discard{})
	assigned := s.call.Assigned
	defer func() {
		settings := s.Settings
		for name := range assigned {
			settings = settings.With(name, before.Get(name))
		}
		err = cmp.Or(err, s.configure(settings))
	}()
	const reading = sqltext.ANSIQuotes | sqltext.NoBackslashEscapes | sqltext.PipesAsConcat | sqltext.HighNotPrecedence | sqltext.IgnoreSpace
	if err == nil && (s.Dialect.Charset != dialect.Charset || s.Dialect.Mode&reading != dialect.Mode&reading || s.Autocommit != autocommit) {
		s.Autocommit, err = autocommit, wire.Unsupported("SET STATEMENT for autocommit, or for what changes how text is read", "use SET")
	}
	if err != nil {
		return err
	}
	p, err := s.ready(inner, s.Database)
	if err != nil {
		return err
	}
	return s.run(p, more)
}
