package plan

import (
	"cmp"
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// AutocommitVariable stands in for autocommit in a SET, since the hub keeps that itself.
const AutocommitVariable = "@`_myhub_autocommit`"

// lexical are the variables that decide how text is read. A session always has a value for each.
var lexical = []string{"character_set_client", "character_set_results", "collation_connection", "sql_mode"}

// set runs the statement on a server, which checks and evaluates it, and then reads the variables back.
func (p *planner) set() (exec.Statement, error) {
	if p.Is(1, "PASSWORD", "ROLE", "RESOURCE") && !p.Is(2, ":") || p.Is(1, "DEFAULT") && p.Is(2, "ROLE") {
		return nil, wire.Denied("CREATE USER")
	}
	p.plan.Constant = p.isConstantSet()
	q := &query{planner: p, span: p.All()}
	q.scope = p.newScope(nil)
	var err error
	if slices.ContainsFunc(p.Split(sqltext.Span{From: 1, To: len(p.Tokens)}), p.needsParser) {
		q, err = p.analyze(p.All())
	} else if err = q.bindVariables(); q.scope.Nodes[0] == nil {
		err = wire.ErrNoServer
	}
	if err != nil {
		return nil, err
	}
	if p.Is(1, "SESSION", "LOCAL") && p.Is(2, "TRANSACTION") {
		q.scope.Assigns = []string{exec.IsolationVariable(p.Dialect.MariaDB), exec.ReadOnlyVariable(p.Dialect.MariaDB)}
	} else {
		for _, item := range p.Split(sqltext.Span{From: 1, To: len(p.Tokens)}) {
			if err := q.setItem(item); err != nil {
				return nil, err
			}
		}
	}
	return q.build()
}

// needsParser is false for an assignment that cannot name a table or call a function.
func (p *planner) needsParser(item sqltext.Span) bool {
	value := sqltext.Span{From: p.FindKeyword(item, "=") + 1, To: item.To}
	return p.Find(item, func(i int) bool { return p.Is(i, "(", ".", "{") || p.Is(i, "CURRENT_USER", "FOR") && value.Holds(i) }) < item.To
}

func (q *query) isSetTarget(token int) bool {
	return q.Is(0, "SET") && q.Is(token+1, "=", ":") && (token == 1 || q.Is(token-1, ",") && q.Find(q.span, func(i int) bool { return i == token }) == token)
}

func (q *query) setItem(item sqltext.Span) error {
	target := item.From
	if q.Is(target, "NAMES", "CHARSET", "CHARACTER", "CHAR") && !q.Is(target+1, "=", ":") {
		q.scope.Assigns = append(q.scope.Assigns, lexical[:3]...)
		return nil
	}
	if q.Is(target, "SESSION", "LOCAL") && !q.Is(target+1, "=", ":") {
		target++
	}
	name, global := strings.ToLower(q.Name(target)), q.Is(target, "GLOBAL", "PERSIST", "PERSIST_ONLY")
	if q.Kind(target) == sqltext.Variable {
		name, global = q.variable(target)
	}
	value := sqltext.Span{From: q.FindKeyword(item, "=") + 1, To: item.To}
	switch {
	case global:
		return q.forAdmins("SET GLOBAL")
	case !q.Is(target+1, "=", ":") || value.Empty():
		return syntax.ErrRejected
	case q.isUserVariable(target):
		return q.assign(name)
	}
	return q.setSystem(name, sqltext.Span{From: item.From, To: target + 1}, value)
}

func (q *query) setSystem(name string, target, value sqltext.Span) error {
	word := value.To-value.From == 1
	name = cmp.Or(aliases[name], name)
	switch name {
	case "autocommit":
		q.edits = append(q.edits, sqltext.Edit{Span: target, With: sqltext.Text(AutocommitVariable)})
		if word && q.Is(value.From, "ON", "DEFAULT") {
			q.edits = append(q.edits, sqltext.Edit{Span: value, With: sqltext.Text("1")})
		} else if word && q.Is(value.From, "OFF") {
			q.edits = append(q.edits, sqltext.Edit{Span: value, With: sqltext.Text("0")})
		}
		return q.assign(AutocommitVariable)
	case "last_insert_id", "identity":
		q.setsInsertID = true
		return nil
	case "max_join_size": // which sets the other too
		_ = q.assign("sql_big_selects")
	case "completion_type":
		if q.isAmong(value, "0", "NO_CHAIN") {
			return nil
		}
		return wire.Unsupported("setting completion_type", "write AND CHAIN or RELEASE after COMMIT")
	case "default_storage_engine", "default_tmp_storage_engine": // other engines can reach outside the database
		if !q.isAmong(value, "DEFAULT", "InnoDB", "MyISAM", "Aria", "MEMORY") {
			return wire.Unsupported("this value for "+name, "name InnoDB, MyISAM, Aria or MEMORY")
		}
	case "transaction_isolation", "tx_isolation", "transaction_read_only", "tx_read_only":
		if strings.EqualFold(q.Text(target.From), "@@"+name) {
			return wire.Unsupported("SET @@"+name+", which applies to the next transaction only", "use SET TRANSACTION")
		}
		if strings.HasSuffix(name, "isolation") {
			return q.assign(exec.IsolationVariable(q.Dialect.MariaDB))
		}
		return q.assign(exec.ReadOnlyVariable(q.Dialect.MariaDB))
	}
	if !slices.Contains(sessionVariables, name) {
		return q.unsettable(name)
	}
	restores := q.Is(value.From, "DEFAULT") || name == "timestamp" && q.HoleKind(value.From) == sqltext.IntegerHole && q.pinned(value.From) == "0"
	if word && restores && !slices.Contains(lexical, name) {
		q.plan.Defaults = append(q.plan.Defaults, name)
	}
	return q.assign(name)
}
