package plan

import (
	"strings"

	"myhub/internal/sqltext"
)

// These statements hold others, or expressions. The session writes those out and plans them as if
// the client had sent them, so they pass all the same checks.
type (
	// Prepare is PREPARE ... FROM.
	Prepare struct {
		Name string
		Text sqltext.Template
	}
	// Execute is EXECUTE, or with Text EXECUTE IMMEDIATE. Using is a list of expressions, or nil.
	Execute struct {
		Name        string
		Text, Using sqltext.Template
	}
	// Deallocate is DEALLOCATE PREPARE.
	Deallocate struct{ Name string }
	// SetStatement is MariaDB's SET STATEMENT ... FOR.
	SetStatement struct{ Assignments, Statement sqltext.Template }
	// GetDiagnostics copies facts about the last statement into user variables.
	GetDiagnostics struct {
		// Condition is the number of a warning, or nil for the statement's own items.
		Condition sqltext.Template
		Items     []DiagnosticsItem
	}
)

// A DiagnosticsItem is one assignment of GET DIAGNOSTICS. Name is in upper case.
type DiagnosticsItem struct{ Variable, Name string }

func (Prepare) control()        {}
func (Execute) control()        {}
func (Deallocate) control()     {}
func (SetStatement) control()   {}
func (GetDiagnostics) control() {}

func (c *cursor) dynamic() Control {
	switch {
	case c.take("PREPARE"):
		prepare := Prepare{Name: strings.ToLower(c.name())}
		if !c.take("FROM") || !c.Dialect.MariaDB && c.at != len(c.Tokens)-1 {
			return c.malformed()
		}
		prepare.Text = c.until(len(c.Tokens))
		return prepare
	case c.take("EXECUTE"):
		return c.execute()
	case c.take("DEALLOCATE", "PREPARE"), c.take("DROP", "PREPARE"):
		return Deallocate{strings.ToLower(c.name())}
	case c.Dialect.MariaDB && !c.Is(2, "=", ":") && c.take("SET", "STATEMENT"):
		set := SetStatement{Assignments: c.until(c.FindKeyword(c.All(), "FOR"))}
		if !c.take("FOR") {
			return c.malformed()
		}
		set.Statement = c.until(len(c.Tokens))
		return set
	case c.take("GET", "DIAGNOSTICS"), c.take("GET", "CURRENT", "DIAGNOSTICS"):
		return c.diagnostics()
	}
	return nil
}

// malformed leaves the cursor where no statement ends.
func (c *cursor) malformed() Control {
	c.at = len(c.Tokens) + 1
	return Nothing{}
}

// until passes one or more tokens.
func (c *cursor) until(end int) sqltext.Template {
	span := sqltext.Span{From: c.at, To: end}
	if c.at = end; span.Empty() || end > len(c.Tokens) {
		c.malformed()
		return nil
	}
	return c.Template(span)
}

func (c *cursor) execute() Control {
	var execute Execute
	using := c.FindKeyword(c.All(), "USING")
	if c.Dialect.MariaDB && using > 2 && c.take("IMMEDIATE") {
		execute.Text = c.until(using)
	} else {
		execute.Name = strings.ToLower(c.name())
	}
	if !c.take("USING") {
		return execute
	}
	for _, item := range c.Split(sqltext.Span{From: c.at, To: len(c.Tokens)}) {
		if !c.Dialect.MariaDB && (item.To != item.From+1 || !c.isUserVariable(item.From)) {
			return c.malformed()
		}
	}
	execute.Using = c.until(len(c.Tokens))
	return execute
}

func (p *planner) isUserVariable(token int) bool {
	return p.Kind(token) == sqltext.Variable && !strings.HasPrefix(p.Text(token), "@@")
}

func (c *cursor) diagnostics() Control {
	var get GetDiagnostics
	known := []string{"NUMBER", "ROW_COUNT"}
	if c.take("CONDITION") {
		get.Condition, known = c.until(c.at+1), []string{"MYSQL_ERRNO", "MESSAGE_TEXT", "RETURNED_SQLSTATE"}
	}
	for more := true; more; more = c.take(",") {
		if !c.isUserVariable(c.at) || !isASCII(c.Text(c.at)) || !c.Is(c.at+1, "=") || !c.Is(c.at+2, known...) {
			return c.malformed()
		}
		variable, _ := c.variable(c.at)
		get.Items, c.at = append(get.Items, DiagnosticsItem{variable, strings.ToUpper(c.Text(c.at + 2))}), c.at+3
	}
	return get
}
