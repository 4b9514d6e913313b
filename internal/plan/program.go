package plan

import (
	"regexp"
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// A programChecker checks what a procedure, function, trigger or event will do.
type programChecker struct {
	*confiner
	// embedded marks a function or trigger. It runs within another statement, after which nobody
	// looks for what it has left on the connection.
	embedded bool
}

// program plans CREATE, ALTER and DROP of one. Its definer is always the hub's own account.
func (p *planner) program() (exec.Statement, error) {
	program, ok := p.Program()
	if !ok || program.End != len(p.Tokens) {
		return nil, syntax.ErrRejected
	}
	name, _ := p.tableNameAt(program.Name.From)
	c, err := p.confineBeside(name, true)
	if err != nil {
		return nil, err
	}
	// Unqualified, DROP FUNCTION would remove a plugin's function from the whole server.
	c.edits = append(c.edits, sqltext.Edit{Span: name.span(), With: sqltext.Format(" %s.%s", slot(exec.DatabaseSlot, 0), p.Template(one(name.table)))})
	if !program.Definer.Empty() {
		c.edits = append(c.edits, sqltext.Edit{Span: program.Definer, With: sqltext.Text(" ")})
	}
	checker := programChecker{c, p.Is(program.Kind, "FUNCTION", "TRIGGER")}
	if err := checker.head(program); err != nil {
		return nil, err
	}
	for _, piece := range program.Pieces {
		if err := checker.piece(piece); err != nil {
			return nil, err
		}
	}
	return c.route(), nil
}

// confineBeside confines SQL to the schema of a name.
func (p *planner) confineBeside(name tableName, kept bool) (*confiner, error) {
	home, err := p.schemaOf(name.database)
	if err != nil {
		return nil, err
	}
	return p.confine(home, kept)
}

func (c programChecker) head(program *sqltext.Program) error {
	if on := c.FindKeyword(program.Head, "ON"); c.Is(program.Kind, "TRIGGER") && on < program.Head.To {
		table, _ := c.tableNameAt(on + 1)
		if c.home.Table(c.Name(table.table)) != nil {
			return wire.Unsupported("triggers on a sharded or global table", "make the change in the client's transaction")
		}
		return c.check(sqltext.Span{From: on, To: program.Head.To}, true)
	}
	if rename := c.FindKeyword(program.Head, "RENAME"); rename < program.Head.To {
		return c.check(program.Head, true)
	}
	return c.check(program.Head, false)
}

func (c programChecker) piece(piece sqltext.Piece) error {
	if err := c.variables(piece); err != nil {
		return err
	}
	verb, span := piece.From, piece.Span
	switch {
	case piece.Expression, c.startsData(verb), c.Is(verb, "DO", "RETURN", "DECLARE", "OPEN", "FETCH", "CLOSE", "LEAVE", "ITERATE", "SIGNAL", "RESIGNAL", "GET"):
	case c.Is(verb, "SET"):
		if err := c.assignments(piece); err != nil {
			return err
		}
	case c.embedded:
		return c.refuse(verb, " in a function or trigger")
	case c.Is(verb, "CALL", "COMMIT", "ROLLBACK", "SAVEPOINT", "TRUNCATE"):
		if c.FindKeyword(span, "RELEASE") < span.To {
			return c.refuse(verb, " RELEASE in a stored program")
		}
	case c.Is(verb, "RELEASE"), c.Is(verb, "START") && c.Is(verb+1, "TRANSACTION") && c.FindKeyword(span, "WRITE") == span.To:
	case c.definesTable(verb):
		return c.table(span)
	default:
		return c.refuse(verb, " in a stored program")
	}
	if c.Blacklist.Refuses(c.Part(span), c.home.Name) {
		return wire.Unsupported("a stored statement that is on the blacklist", "leave it out")
	}
	return c.check(span, false)
}

func (c programChecker) refuse(verb int, where string) error {
	return wire.Unsupported(strings.ToUpper(c.Name(verb))+where, "run that statement from the client")
}

func (c programChecker) definesTable(verb int) bool {
	r := cursor{planner: c.planner, at: verb}
	if !r.take("CREATE", "OR", "REPLACE") && !r.take("CREATE") && !r.take("DROP") {
		return false
	}
	r.take("TEMPORARY")
	return r.take("TABLE")
}

// table checks CREATE or DROP TABLE, and the query that may end it.
func (c programChecker) table(span sqltext.Span) error {
	query := c.FindKeyword(span, "SELECT")
	if err := c.check(sqltext.Span{From: span.From, To: query}, true); err != nil {
		return err
	}
	return c.check(sqltext.Span{From: query, To: span.To}, false)
}

// assignments lets SET change only what is declared, since any other name is a system variable's.
func (c programChecker) assignments(piece sqltext.Piece) error {
	for _, item := range c.Split(sqltext.Span{From: piece.From + 1, To: piece.To}) {
		target := item.From
		declared := c.IsName(target) && slices.Contains(piece.Locals, strings.ToLower(c.Name(target))) &&
			!slices.Contains([]string{"global", "session", "local", "persist", "persist_only", "password", "names", "default"}, strings.ToLower(c.Name(target)))
		if declared && c.Is(target+1, ".") {
			target += 2
		}
		if !declared && !c.isUserVariable(target) || !c.Is(target+1, "=", ":") {
			return wire.Unsupported("SET of anything but a local or user variable in a stored program", "set it in the session before the call")
		}
		if c.embedded && !declared {
			return errEmbeddedVariable
		}
	}
	return nil
}

var (
	errEmbeddedVariable = wire.Unsupported("setting a user variable in a function or trigger", "use a local variable, or a procedure")
	plainVariable       = regexp.MustCompile(`^[A-Za-z0-9_.$]+$`)
)

func (c programChecker) variables(piece sqltext.Piece) error {
	into := false
	for i := piece.From; i < piece.To; i++ {
		switch {
		case !c.isUserVariable(i):
			into = c.IsKeyword(i, "INTO") || into && (c.Is(i, ",") || c.Is(i-1, ",", "INTO"))
		case c.embedded && (into || c.Is(i+1, ":") || c.Is(piece.From, "GET")):
			return errEmbeddedVariable
		case !plainVariable.MatchString(c.Name(i)):
			return wire.Unsupported("this name of a user variable in a stored program", "use letters, digits and underscores")
		}
	}
	return nil
}

// call plans CALL, whose arguments may be any expression over unsharded tables.
func (p *planner) call() (exec.Statement, error) {
	name, ok := p.tableNameAt(1)
	arguments := sqltext.Span{From: name.table + 1, To: len(p.Tokens)}
	if !ok || !arguments.Empty() && (!p.Is(arguments.From, "(") || p.Closing(arguments.From) != arguments.To-1) {
		return nil, syntax.ErrRejected
	}
	c, err := p.confineBeside(name, false)
	if err != nil {
		return nil, err
	}
	for i := arguments.From; i < arguments.To && err == nil; i++ {
		if p.isUserVariable(i) { // it may be an OUT parameter
			variable, _ := p.variable(i)
			err = c.assign(variable)
		} else if p.IsKeyword(i, "FROM") && p.Database != c.home.Name {
			err = wire.Unsupported("a subquery in a CALL of another schema's procedure", "put its value in a user variable")
		}
	}
	if err == nil {
		err = c.check(arguments, false)
	}
	if err == nil {
		err = c.bindVariables()
	}
	if err != nil {
		return nil, err
	}
	if name.database >= 0 {
		c.edits = append(c.edits, sqltext.Edit{Span: one(name.database), With: slot(exec.DatabaseSlot, 0)})
	}
	p.plan.UsesTables = true
	return &exec.Procedure{Route: c.route(), Name: p.Name(name.table)}, p.portable(p.Name(name.table))
}

// sequence plans MariaDB's CREATE, ALTER and DROP SEQUENCE.
func (p *planner) sequence() (exec.Statement, error) {
	c, err := p.confineToDefault()
	if err == nil {
		err = c.check(p.All(), true)
	}
	if err != nil {
		return nil, err
	}
	return c.route(), nil
}
