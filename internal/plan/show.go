package plan

import (
	"strings"

	"myhub/internal/catalog"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// A shower reads SHOW, DESCRIBE and HELP. A form that is not listed here is refused.
type shower struct {
	cursor
	// end is where LIKE or WHERE starts, or else the end of the statement.
	end int
	// like is nil without LIKE.
	like *catalog.Like
}

// publicForms describe the server's software, and nothing of any tenant.
var publicForms = []string{
	"COLLATION", "CHARACTER SET", "CHAR SET", "CHARSET", "ENGINES", "STORAGE ENGINES", "PLUGINS", "PRIVILEGES", "AUTHORS", "CONTRIBUTORS",
	"STATUS", "SESSION STATUS", "LOCAL STATUS", "GLOBAL STATUS",
}

func (p *planner) show() (exec.Statement, error) {
	s := &shower{cursor: cursor{planner: p, at: 1}, end: len(p.Tokens)}
	if p.anyNode() == nil {
		return nil, wire.ErrNoServer
	}
	switch {
	case p.Is(0, "HELP") && len(p.Tokens) == 2 && (p.IsName(1) || p.HoleKind(1) == sqltext.StringHole):
		return s.onAnyServer(p.Template(p.All())), nil
	case p.Is(0, "HELP"):
		return nil, syntax.ErrRejected
	case !p.Is(0, "SHOW"):
		return s.describe()
	}
	if s.end = p.FindKeyword(p.All(), "LIKE", "WHERE"); p.Is(s.end, "LIKE") {
		if p.HoleKind(s.end+1) != sqltext.StringHole || s.end+2 != len(p.Tokens) {
			return nil, syntax.ErrRejected
		}
		s.like = &catalog.Like{Pattern: exec.Operand{Kind: exec.Hole, Hole: p.Tokens[s.end+1].Hole}}
	}
	if s.take("CREATE") {
		return s.create()
	}
	return s.listing()
}

func (s *shower) listing() (exec.Statement, error) {
	for words, listing := range catalog.Listings {
		if s.take(strings.Fields(words)...) {
			return s.objects(listing)
		}
	}
	switch {
	case s.isAll(publicForms...):
		return s.asked(s.onAnyServer(s.withoutWhere()))
	case s.isAll("VARIABLES", "SESSION VARIABLES", "LOCAL VARIABLES"):
		return s.present(catalog.WithHubVariables(catalog.SessionVariables(s.onAnyServer(s.withoutWhere())), false))
	case s.isAll("GLOBAL VARIABLES"):
		return s.present(catalog.WithHubVariables(catalog.Asked(s.onAnyServer(s.withoutWhere())), true))
	case s.isAll("DATABASES", "SCHEMAS"):
		s.likeNames()
		return s.present(catalog.Databases)
	case s.isWhole("PROCESSLIST", "FULL PROCESSLIST"):
		return s.present(catalog.Processes(s.Is(1, "FULL")))
	case s.isWhole("GRANTS", "GRANTS FOR CURRENT_USER", "GRANTS FOR CURRENT_USER ( )"):
		return s.present(catalog.Grants)
	case s.isWhole("PROFILES"):
		s.plan.Unprofiled = true
		return s.present(catalog.Profiles)
	case s.take("PROFILE"):
		return s.profile()
	case s.take("OPEN", "TABLES"):
		if s.takeFrom() {
			s.name()
		}
		return s.present(catalog.OpenTables)
	case s.take("GRANTS"):
		return nil, wire.Unsupported("SHOW GRANTS FOR an account", "use SHOW GRANTS, which shows your own")
	case s.Is(s.at, "BINLOG", "BINARY", "MASTER", "SLAVE", "REPLICA", "REPLICAS", "RELAYLOG", "ALL", "ENGINE", "EXPLAIN", "ANALYZE"):
		return nil, wire.Denied("SUPER, PROCESS or REPLICATION CLIENT")
	}
	return s.aboutTables()
}

func (s *shower) aboutTables() (exec.Statement, error) {
	extended, full := !s.Dialect.MariaDB && s.take("EXTENDED"), s.take("FULL")
	head := s.Template(sqltext.Span{To: s.at + 1})
	switch {
	case !extended && s.take("TABLES"):
		name, err := s.database()
		if err != nil {
			return nil, err
		}
		s.likeNames()
		return s.present(catalog.Tables(name, full, s.like))
	case s.take("COLUMNS"), s.take("FIELDS"):
		route, err := s.fromTable(head)
		if err != nil {
			return nil, err
		}
		return s.asked(route)
	case s.like == nil && (s.take("INDEX") || s.take("INDEXES") || s.take("KEYS")):
		route, err := s.fromTable(head)
		if err != nil {
			return nil, err
		} else if route.Scope.Tables == nil {
			return s.asked(route)
		}
		return s.present(catalog.Indexes(route))
	}
	return nil, syntax.ErrRejected
}

func (s *shower) objects(listing *catalog.Listing) (_ exec.Statement, err error) {
	var name string
	if listing.OfSchema {
		if name, err = s.database(); err != nil {
			return nil, err
		}
	}
	if s.like != nil {
		s.like.Column, s.like.Exact = listing.LikeColumn, listing.ByTable
	}
	return s.present(listing.Source(name, s.like))
}

func (s *shower) profile() (exec.Statement, error) {
	var id *exec.Operand
	if s.take("FOR", "QUERY") && s.HoleKind(s.at) == sqltext.IntegerHole {
		id, s.at = &exec.Operand{Kind: exec.Hole, Hole: s.Tokens[s.at].Hole}, s.at+1
	}
	if s.plan.Unprofiled = true; s.at != len(s.Tokens) {
		return nil, wire.Unsupported("options of SHOW PROFILE", "use SHOW PROFILE [FOR QUERY n]")
	}
	return s.present(catalog.Profile(id))
}

// isAll takes one of the forms if it is all that comes before LIKE or WHERE.
func (s *shower) isAll(forms ...string) bool {
	for _, form := range forms {
		if words := strings.Fields(form); s.at+len(words) == s.end && s.take(words...) {
			return true
		}
	}
	return false
}

// isWhole is isAll for forms that take neither.
func (s *shower) isWhole(forms ...string) bool { return s.end == len(s.Tokens) && s.isAll(forms...) }

func (s *shower) takeFrom() bool { return s.take("FROM") || s.take("IN") }

func (s *shower) likeNames() {
	if s.like != nil {
		s.like.Exact, s.like.Titles = true, true
	}
}

// database reads an optional FROM, and returns the schema's own spelling of its name.
func (s *shower) database() (string, error) {
	name := s.Database
	if s.takeFrom() {
		if name = s.name(); s.at != s.end {
			return "", syntax.ErrRejected
		}
	}
	if catalog.IsInformationSchema(name) {
		return catalog.InformationSchema, nil
	}
	found, err := s.schemaNamed(name)
	if err != nil {
		return "", err
	}
	return found.Name, s.portable(found.Name)
}

func (s *shower) withoutWhere() sqltext.Template {
	if s.Is(s.end, "WHERE") {
		return s.Template(sqltext.Span{To: s.end})
	}
	return s.Template(s.All())
}

func (s *shower) onAnyServer(sql sqltext.Template) *exec.Route {
	return &exec.Route{Scope: s.newScope(nil), Direct: sql, Sample: sql}
}

// asked is for a statement whose reply is right as it is. The route has any LIKE.
func (s *shower) asked(route *exec.Route) (exec.Statement, error) {
	if s.like = nil; s.at == s.end && !s.Is(s.end, "WHERE") {
		return route, nil
	}
	return s.present(catalog.Asked(route))
}

// present ends the statement. WHERE may hold anything that a query may, so it is planned as one.
func (s *shower) present(source catalog.Source) (exec.Statement, error) {
	if s.at != s.end {
		return nil, syntax.ErrRejected
	}
	show := &catalog.Show{Source: source, Like: s.like, Conditional: s.Is(s.end, "WHERE")}
	rows := sqltext.Format("SELECT * FROM %s AS shown", slot(exec.DerivedSlot, 0))
	if !show.Conditional {
		show.Select = s.onAnyServer(rows)
		return show, nil
	}
	q, err := s.analyze(sqltext.Span{From: s.end, To: len(s.Tokens)})
	if err != nil {
		return nil, err
	} else if len(s.scans) > 0 {
		return nil, wire.Unsupported("information_schema in the WHERE of SHOW", "select from information_schema instead")
	}
	q.edits = append(q.edits, sqltext.Edit{Span: one(s.end), With: sqltext.Format("%s WHERE ", rows)})
	show.Select, err = q.build()
	return show, err
}
