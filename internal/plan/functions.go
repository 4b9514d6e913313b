package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

var functionFacts = map[string]exec.Fact{
	"database": exec.DatabaseFact, "schema": exec.DatabaseFact, "current_user": exec.CurrentUserFact,
	"user": exec.UserFact, "session_user": exec.UserFact, "system_user": exec.UserFact,
	"connection_id": exec.ConnectionIDFact, "last_insert_id": exec.LastInsertIDFact,
	"row_count": exec.RowCountFact, "found_rows": exec.FoundRowsFact,
}

var variableFacts = map[string]exec.Fact{
	"autocommit": exec.AutocommitFact, "last_insert_id": exec.LastInsertIDFact, "identity": exec.LastInsertIDFact,
	"pseudo_thread_id": exec.ConnectionIDFact, "in_transaction": exec.InTransactionFact,
	"warning_count": exec.WarningCountFact, "error_count": exec.ErrorCountFact,
}

func (c *collector) bindFunctions() error {
	for _, call := range c.functions {
		name := c.tree.NameToken(call.FnName.O)
		if name < 0 || c.claimed[name] { // an operator, or other syntax that the tree shows as a call
			continue
		}
		database, effect := -1, syntax.EffectAt(c.Source, name)
		if call.Schema.O != "" {
			database, effect = c.token(call.Schema), syntax.Stored
		}
		if err := c.bindFunction(tableName{database, name}, effect, len(call.Args)); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) bindFunction(name tableName, effect syntax.Effect, arguments int) error {
	token, lower := name.table, strings.ToLower(c.Name(name.table))
	if lower == "st_collect" { // an aggregate that the parser takes for a plain function
		c.wholeRows = append(c.wholeRows, token)
	}
	switch effect {
	case syntax.Stored:
		return c.bindStored(name)
	case syntax.Clock:
		c.scope.UsesClock = c.scope.UsesClock || lower != "unix_timestamp" || arguments == 0
	case syntax.Volatile:
		if c.volatile = append(c.volatile, token); lower == "rownum" || lower == "rand" && arguments > 0 {
			c.wholeRows = append(c.wholeRows, token)
		}
	case syntax.Session:
		fact, isFact := functionFacts[lower]
		switch {
		case !isFact:
			c.lockCalls = append(c.lockCalls, token)
		case arguments > 0:
			c.setsInsertID, c.assignments = true, append(c.assignments, token)
		case c.Is(token+1, "("):
			c.edits = append(c.edits, sqltext.Edit{Span: sqltext.Span{From: token, To: token + 3}, With: slot(exec.FactSlot, int(fact))})
		default:
			c.edits = append(c.edits, sqltext.Edit{Span: one(token), With: slot(exec.FactSlot, int(fact))})
		}
	default:
	}
	return nil
}

// bindStored qualifies the function with its schema's own database. A name that the hub does not
// know can then reach nothing else, such as a function that a plugin added to the server.
func (c *collector) bindStored(name tableName) error {
	s, err := c.schemaOf(name.database)
	if err != nil {
		return err
	}
	if s.Home == nil {
		return wire.Errorf(mysql.ER_SP_DOES_NOT_EXIST, "FUNCTION %s.%s does not exist", s.Name, c.Name(name.table))
	}
	c.claim(name.span())
	qualified := sqltext.Format("%s.%s", slot(exec.DatabaseSlot, len(c.scope.Tables)), c.Template(one(name.table)))
	c.edits = append(c.edits, sqltext.Edit{Span: name.span(), With: qualified})
	c.scope.Tables, c.stored, c.setsInsertID = append(c.scope.Tables, homeTable(s, "")), append(c.stored, name.table), true
	return nil
}

// bindVariables notes the user variables that are assigned, and fills in the system variables that
// only the hub knows.
func (q *query) bindVariables() error {
	into := false
	for i := q.span.From; i < q.span.To; i++ {
		if q.Kind(i) != sqltext.Variable {
			into = q.IsKeyword(i, "INTO") || into && q.Is(i, ",")
			continue
		}
		name, global := q.variable(i)
		if fact, isFact := variableFacts[name]; isFact && !global && !q.isSetTarget(i) {
			q.edits = append(q.edits, sqltext.Edit{Span: one(i), With: slot(exec.FactSlot, int(fact))})
		}
		if own, isOwn := exec.HubVariableNamed(name); isOwn && !q.isSetTarget(i) {
			q.edits = append(q.edits, sqltext.Edit{Span: one(i), With: slot(exec.FactSlot, int(own.Fact(global)))})
		}
		if strings.HasPrefix(name, "@") && (into || q.Is(i+1, ":")) && !q.isSetTarget(i) {
			if err := q.assign(name); err != nil {
				return err
			}
			q.assignments = append(q.assignments, i)
		}
	}
	return nil
}

// variable is a Variable token's name as backend.Settings has it.
func (p *planner) variable(token int) (name string, global bool) {
	name = strings.ToLower(p.Name(token))
	if !strings.HasPrefix(p.Text(token), "@@") {
		return "@" + sqltext.QuoteName(name), false
	}
	scope, rest, scoped := strings.Cut(name, ".")
	if !scoped || rest == "" {
		return name, false
	}
	return rest, scope != "session" && scope != "local"
}

func (q *query) assign(name string) error {
	// The hub sets variables again on other connections, whatever their character set is then.
	if !isASCII(name) {
		return wire.Unsupported("names of user variables outside ASCII", "rename the variable")
	}
	if !slices.Contains(q.scope.Assigns, name) {
		q.scope.Assigns = append(q.scope.Assigns, name)
	}
	return nil
}
