package plan

import (
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/catalog"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

func (s *shower) takeName() (tableName, error) {
	name, ok := s.tableNameAt(s.at)
	if s.at = name.table + 1; !ok {
		return name, syntax.ErrRejected
	}
	return name, nil
}

// describe reads DESCRIBE, with a column or a pattern.
func (s *shower) describe() (exec.Statement, error) {
	name, err := s.takeName()
	if last := s.at+1 == s.end && (s.IsName(s.at) || s.HoleKind(s.at) == sqltext.StringHole); err != nil || s.at != s.end && !last ||
		s.Is(1, "ANALYZE", "FOR") {
		return nil, syntax.ErrRejected
	}
	return s.onTable(sqltext.Text("DESCRIBE"), name, s.Template(sqltext.Span{From: s.at, To: s.end}))
}

// fromTable reads "FROM table [FROM database]".
func (s *shower) fromTable(head sqltext.Template) (*exec.Route, error) {
	if !s.takeFrom() {
		return nil, syntax.ErrRejected
	}
	name, err := s.takeName()
	if s.takeFrom() {
		name.database = s.at
		s.name()
	}
	if err != nil || s.at != s.end {
		return nil, syntax.ErrRejected
	}
	var like sqltext.Template
	if s.like != nil {
		like = s.Template(sqltext.Span{From: s.end, To: len(s.Tokens)})
	}
	return s.onTable(sqltext.Format("%s FROM", head), name, like)
}

// onTable asks about a table where it is, or about one of its sub-tables.
func (s *shower) onTable(head sqltext.Template, name tableName, tail sqltext.Template) (*exec.Route, error) {
	if system, database, err := s.systemTable(name); err != nil {
		return nil, err
	} else if system != nil {
		return s.onAnyServer(sqltext.Format("%s %s %s", head, systemName(system, database), tail)), nil
	}
	if view := s.hubView(name); view != nil {
		sql, err := s.aboutView(name, view)
		return s.onAnyServer(sql), err
	}
	table, err := s.table(name)
	if err != nil {
		return nil, err
	}
	if table.Logical != nil {
		part, err := catalog.Sample(table.Logical)
		if err != nil {
			return nil, err
		}
		table.Parts = []schema.Part{part}
	}
	return s.about(table, sqltext.Format("%s %s %s", head, slot(exec.TableSlot, 0), tail)), nil
}

// about routes a statement that reads no rows, and so starts no transaction.
func (s *shower) about(table exec.Table, sql sqltext.Template) *exec.Route {
	route := &exec.Route{Scope: s.newScope([]exec.Table{table}), Direct: sql, Sample: sql}
	route.Scope.Nodes, route.Scope.Tableless = append(route.Scope.Nodes[:0:0], table.Parts[0].Node), true
	route.Scope.NeedsDatabase = true // it decides whether a view's tables are printed with their database
	return route
}

func (s *shower) create() (exec.Statement, error) {
	head := s.Template(sqltext.Span{To: s.at + 1})
	switch {
	case s.end != len(s.Tokens):
		return nil, syntax.ErrRejected
	case s.take("DATABASE"), s.take("SCHEMA"):
		return s.createDatabase()
	case s.take("USER"):
		return nil, wire.Unsupported("SHOW CREATE USER", "use SHOW GRANTS; accounts are in the hub's configuration")
	case s.take("PROCEDURE"), s.take("FUNCTION"), s.take("TRIGGER"), s.take("EVENT"):
		return s.createProgram(head)
	case !s.take("TABLE") && !s.take("VIEW") && !s.take("SEQUENCE"):
		return nil, syntax.ErrRejected
	}
	name, err := s.takeName()
	if err != nil {
		return nil, err
	}
	route, err := s.onTable(head, name, nil)
	if err != nil {
		return nil, err
	} else if route.Scope.Tables == nil {
		return s.asked(route)
	}
	return s.present(catalog.Definition(route))
}

func (s *shower) createDatabase() (exec.Statement, error) {
	s.take("IF", "NOT", "EXISTS")
	head, name := s.Template(sqltext.Span{To: s.at}), s.name()
	if s.at != s.end {
		return nil, syntax.ErrRejected
	} else if catalog.IsInformationSchema(name) {
		return s.onAnyServer(s.Template(s.All())), nil
	}
	found, err := s.schemaNamed(name)
	if err != nil {
		return nil, err
	}
	table := exec.Table{Schema: found, Parts: []schema.Part{{Node: s.Engine.AnyNode(found.Name)}}}
	return s.present(catalog.Definition(s.about(table, sqltext.Format("%s %s", head, slot(exec.DatabaseSlot, 0)))))
}

func (s *shower) createProgram(head sqltext.Template) (exec.Statement, error) {
	name, err := s.takeName()
	if err != nil {
		return nil, err
	}
	found, err := s.schemaOf(name.database)
	if err != nil {
		return nil, err
	} else if found.Home == nil {
		return nil, wire.Errorf(mysql.ER_SP_DOES_NOT_EXIST, "%s %s does not exist", strings.ToUpper(s.Name(2)), s.Name(name.table))
	}
	route := s.about(homeTable(found, ""), sqltext.Format("%s %s.%s", head, slot(exec.DatabaseSlot, 0), s.Template(one(name.table))))
	if s.Is(2, "TRIGGER") {
		return s.present(catalog.Trigger(route, s.Name(name.table)))
	}
	return s.present(catalog.Definition(route))
}
