package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// A confiner shows by tokens alone that SQL, run with a schema's own database as the default, can
// reach only that schema's unsharded tables. It takes a name for a table's unless the grammar
// allows only a column there.
type confiner struct {
	*query
	home *schema.Schema
	// kept is true for text that a server stores, and later runs for any session.
	kept bool
	// calls is set once a stored function may have been called.
	calls  bool
	probed map[string]uint16
}

// A level is the state within one pair of parentheses.
type level struct {
	// tables is true where a comma is followed by a table.
	tables bool
	// function is true in the arguments of one that has FROM in its syntax.
	function bool
}

func (p *planner) confine(home *schema.Schema, kept bool) (*confiner, error) {
	if home.Home == nil {
		return nil, wire.Unsupported("this statement in a schema without a proxyDataBase", "give the schema one")
	}
	c := &confiner{query: &query{planner: p, span: p.All()}, home: home, kept: kept, probed: map[string]uint16{}}
	return c, p.Engine.Catalog.Ready(p.Context, home.Home)
}

// route runs the statement, with the edits made, in the schema's own database.
func (c *confiner) route() *exec.Route {
	route := c.definingRoute([]exec.Table{homeTable(c.home, "")}, c.Template(c.All(), c.edits...))
	route.Scope.Home, route.Scope.Assigns = c.home.Home, c.scope.Assigns
	return route
}

var (
	beforeColumn = strings.Fields(`SELECT DISTINCT DISTINCTROW ALL SQL_CALC_FOUND_ROWS SQL_NO_CACHE WHERE AND OR XOR NOT ON BY SET WHEN THEN ELSE
		CASE HAVING BETWEEN LIKE REGEXP RLIKE IN INTERVAL DIV MOD BINARY RETURN RETURNING DEFAULT AS LEADING TRAILING BOTH DO
		OUT INOUT DECLARE = < > + - * / % & | ^ ~ !`)
	startTables = strings.Fields("FROM JOIN STRAIGHT_JOIN UPDATE DELETE USING TABLE TABLES OF")
	// Before these, a parenthesis in a list of tables holds more of them.
	nestTables = slices.Concat(startTables, strings.Fields(", ( { OJ LATERAL IGNORE LOW_PRIORITY QUICK"))
	// beforeTable has every keyword that the name of a table or routine can follow.
	beforeTable = slices.Concat(nestTables, strings.Fields("INTO INSERT REPLACE DELAYED HIGH_PRIORITY CALL FOR TRUNCATE EXISTS LIKE REFERENCES HISTORY"))
)

// check passes over a span. In DDL every name may be a table's.
func (c *confiner) check(span sqltext.Span, ddl bool) error {
	if c.Hinted {
		return wire.Unsupported("optimizer hints in this statement", "leave them out")
	}
	levels := []level{{}}
	for i := span.From; i < span.To; i++ {
		now := &levels[len(levels)-1]
		switch {
		case c.Is(i, "(", "{"):
			levels = append(levels, level{
				tables:   now.tables && c.Is(i-1, nestTables...) || c.Is(i-1, "NEXTVAL", "LASTVAL", "SETVAL") || c.namesSequenceCall(i-1),
				function: c.Is(i-1, "EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "MID"),
			})
		case c.Is(i, ")", "}") && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case c.Is(i, ")", "}", ".", ";"):
			return syntax.ErrRejected
		case c.IsKeyword(i, "OUTFILE"), c.IsKeyword(i, "DUMPFILE") && c.Is(i-1, "INTO"), ddl && c.reachesOut(i, span.From):
			return errReachesOut
		case c.steers(i, now):
		case c.IsName(i):
			end, err := c.checkName(i, !ddl && c.beforeColumn(i, span, *now))
			if err != nil {
				return err
			}
			i = end - 1
		}
	}
	return nil
}

func (c *confiner) namesSequenceCall(token int) bool {
	return c.Kind(token) == sqltext.QuotedName && slices.Contains([]string{"nextval", "lastval", "setval"}, strings.ToLower(c.Name(token)))
}

// steers follows the keywords that start and end a list of tables.
func (c *confiner) steers(i int, now *level) bool {
	switch {
	case c.IsKeyword(i, "SELECT"):
		*now = level{}
	case c.IsKeyword(i, "WHERE", "SET", "HAVING"), c.IsKeyword(i, "RETURNING") && c.Dialect.MariaDB, c.updatesDuplicate(i),
		c.IsKeyword(i, "GROUP", "ORDER") && c.Is(i+1, "BY") && !c.Is(i-1, "FOR"):
		now.tables = false
	case c.IsKeyword(i, "FROM") && now.function:
	case c.IsKeyword(i, startTables...):
		now.tables, now.function = true, false
		return !c.Is(i, "TABLES", "OF") // which can also be names
	default:
		return false
	}
	return true
}

func (c *confiner) updatesDuplicate(i int) bool {
	return c.IsKeyword(i, "UPDATE") && c.IsKeyword(i-1, "KEY") && c.Is(i-2, "DUPLICATE")
}

func (c *confiner) beforeColumn(i int, span sqltext.Span, now level) bool {
	switch {
	case i == span.From:
		return true
	case c.Is(i-1, ",", "("):
		return !now.tables
	}
	return c.IsKeyword(i-1, beforeColumn...) || c.updatesDuplicate(i-1) || now.function && c.Is(i-1, "FROM", "FOR") && !c.Is(i-2, "VALUE")
}

// checkName reads a name with its qualifiers, and returns where it ends.
func (c *confiner) checkName(first int, column bool) (end int, err error) {
	last := first
	for c.Is(last+1, ".") {
		// After a keyword and a space, a server takes the dot for the start of a name.
		if last += 2; c.Spaced(last) || c.Spaced(last-1) || !c.IsName(last) && !c.Is(last, "*") || last > first+4 {
			return 0, syntax.ErrRejected
		}
	}
	call := c.Is(last+1, "(") && !c.IsKeyword(first-1, "INTO", "TABLE", "REFERENCES")
	// Right before a quoted name, a keyword stays one in spite of the dot.
	if last > first && c.IsKeyword(first, beforeTable...) {
		return 0, syntax.ErrRejected
	}
	name := first
	if last == first+4 || last == first+2 && !c.Is(last, "*") && (!column || call) {
		name = first + 2
		err = c.unqualify(tableName{first, name})
	}
	if err == nil && (!column || name > first && !call) {
		err = c.checkTable(name)
	}
	if !c.kept && !call && !column && c.IsKeyword(first-1, "FROM", "JOIN", "INTO", "UPDATE") {
		c.noteUse(c.home, name)
	}
	if err == nil && (call || first == last && c.Is(first, "CURRENT_USER")) {
		err = c.checkCall(last, last > first)
	}
	return last + 1, err
}

// unqualify drops the schema's name, which is not its database's, unless the rest would then mean something else.
func (c *confiner) unqualify(name tableName) error {
	s, err := c.schemaOf(name.database)
	if err != nil {
		return err
	} else if s != c.home {
		return wire.Unsupported("naming another schema here", "use a statement that the hub can divide")
	}
	edit := sqltext.Edit{Span: name.span(), With: sqltext.Text(" " + sqltext.QuoteName(c.Name(name.table)))}
	if c.Is(name.table+1, "(") && syntax.EffectAt(c.Source, name.table) != syntax.Stored || !isASCII(c.Name(name.table)) || c.hasCTE() {
		edit = sqltext.Edit{Span: one(name.database), With: slot(exec.DatabaseSlot, 0)}
	}
	c.edits = append(c.edits, edit)
	return nil
}

func (c *confiner) hasCTE() bool {
	for i := range c.Tokens {
		if c.IsKeyword(i, "WITH") && !c.Is(i+1, "ROLLUP") {
			return true
		}
	}
	return false
}

func (c *confiner) checkTable(token int) error {
	name := c.Name(token)
	switch {
	case c.home.Table(name) != nil || c.home.View(name) != nil:
		if c.kept {
			return wire.Unsupported("stored SQL that names '"+name+"', which no one server holds", "run those statements from the client")
		}
		return syntax.ErrRejected
	case c.hidden(c.home.Home, name):
		return wire.NoSuchTable(c.home.Name, name)
	}
	return c.portable(name)
}

func (c *confiner) checkCall(token int, qualified bool) error {
	name := strings.ToLower(c.Name(token))
	switch effect := syntax.EffectAt(c.Source, token); {
	case effect == syntax.Forbidden:
		return errReachesOut
	case effect == syntax.Stored:
		return c.probe(token)
	case qualified:
		c.calls = true
	case effect != syntax.Session:
		c.calls = c.calls || name == "nextval" || name == "setval"
	case !c.kept:
		return c.bindSessionCall(token)
	case (name == "database" || name == "schema") && c.Is(token+2, ")"):
		c.edits = append(c.edits, sqltext.Edit{Span: sqltext.Span{From: token, To: token + 3}, With: sqltext.Text("(" + sqltext.QuoteString(c.home.Name) + ")")})
	case name != "last_insert_id" && name != "row_count" && name != "found_rows":
		return wire.Unsupported(strings.ToUpper(name)+"() in stored SQL, where the hub's own connection would answer", "pass the value as an argument or in a user variable")
	}
	return nil
}

func (c *confiner) bindSessionCall(token int) error {
	if _, isFact := functionFacts[strings.ToLower(c.Name(token))]; !isFact {
		return wire.Unsupported("named locks in this statement", "take the lock in a statement of its own")
	}
	arguments := 0
	if c.Is(token+1, "(") && !c.Is(token+2, ")") {
		arguments = 1
	}
	return (&collector{query: c.query}).bindFunction(tableName{-1, token}, syntax.Session, arguments)
}

// probe asks the server what a name before a parenthesis is. Syntax and stored functions are
// harmless, but a function that the hub does not know may be a plugin's and do anything.
func (c *confiner) probe(token int) error {
	call := c.Text(token) + "()"
	code, known := c.probed[call]
	if !known {
		err := c.home.Home.Server.Control(c.Context, func(conn *backend.Conn) error {
			err := conn.Meet(backend.Need{Settings: c.Settings, Database: "information_schema"})
			if err == nil {
				_, err = conn.Describe([]byte("SELECT " + call))
			}
			return err
		})
		if code = wire.Code(err); code == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE || code == mysql.ER_QUERY_INTERRUPTED {
			return err
		}
		c.probed[call] = code
	}
	switch code {
	case mysql.ER_PARSE_ERROR:
	case mysql.ER_SP_DOES_NOT_EXIST, mysql.ER_FUNC_INEXISTENT_NAME_COLLISION, mysql.ER_PROCACCESS_DENIED_ERROR, mysql.ER_DBACCESS_DENIED_ERROR:
		c.calls = c.calls || !c.Is(token, "COLUMNS")
	default:
		return wire.Unsupported("the server's function "+c.Name(token)+"()", "use another, or rename what has that name")
	}
	return nil
}
