package plan

import (
	"slices"
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/xa"
)

// A Control is a statement about the session itself, which the session carries out.
type Control interface{ control() }

type (
	// Nothing is a statement of only comments.
	Nothing struct{}
	// Use changes the default database.
	Use struct{ Database string }
	// Begin starts a transaction.
	Begin struct {
		Characteristics
		Snapshot bool
	}
	// End is COMMIT or ROLLBACK.
	End struct{ Commit, Chain, Release bool }
	// Savepoint sets, releases or rolls back to one.
	Savepoint struct {
		Action func(*xa.Tx, string) error
		Name   string
	}
	// NextTransaction is SET TRANSACTION.
	NextTransaction struct{ Characteristics }
	// SetAutocommit is SET autocommit by itself, which drivers send often.
	SetAutocommit struct{ On bool }
	// ShowWarnings is SHOW WARNINGS and its variants.
	ShowWarnings struct {
		OnlyErrors, Count bool
		Limit             *exec.Limit
	}
	// Kill ends a statement or a connection.
	Kill struct {
		OnlyQuery bool
		ID        sqltext.Template
	}
)

// Characteristics are what a transaction does not take from the session's variables. Nil is unset.
type Characteristics struct {
	Isolation *xa.Isolation
	ReadOnly  *bool
}

func (Nothing) control()         {}
func (Use) control()             {}
func (Begin) control()           {}
func (End) control()             {}
func (Savepoint) control()       {}
func (NextTransaction) control() {}
func (SetAutocommit) control()   {}
func (ShowWarnings) control()    {}
func (Kill) control()            {}

// A cursor reads a statement that is only keywords and names.
type cursor struct {
	*planner
	at int
}

// take passes the given keywords if they all come next.
func (c *cursor) take(keywords ...string) bool { return c.Take(&c.at, keywords...) }

func (c *cursor) name() string {
	if c.at++; !c.IsName(c.at - 1) {
		c.at = len(c.Tokens) + 1 // past the end, which no statement is
	}
	return c.Name(c.at - 1)
}

// control returns nil for a statement of any other kind.
func (p *planner) control() (Control, error) {
	if p.Is(0, "LOCK") && p.Is(1, "TABLE", "TABLES") && len(p.Tokens) > 2 {
		return p.lockTables()
	}
	if p.Is(0, "ADMIN") {
		return p.admin()
	}
	if set, err := p.setHubVariables(); set != nil || err != nil {
		return set, err
	}
	c := &cursor{planner: p}
	control := c.control()
	if control != nil && c.at != len(p.Tokens) {
		return nil, syntax.ErrRejected
	}
	if p.Is(0, "XA") {
		return nil, wire.Unsupported("XA statements", "use ordinary transactions, which are atomic across servers")
	}
	return control, nil
}

func (c *cursor) control() Control {
	switch {
	case len(c.Tokens) == 0:
		return Nothing{}
	case c.take("USE"):
		return c.use()
	case c.take("BEGIN"):
		c.take("WORK")
		return Begin{}
	case c.take("START", "TRANSACTION"):
		return c.begin()
	case c.take("COMMIT"), c.take("ROLLBACK"):
		return c.end()
	case c.take("SAVEPOINT"):
		return Savepoint{(*xa.Tx).Savepoint, c.name()}
	case c.take("RELEASE", "SAVEPOINT"):
		return Savepoint{(*xa.Tx).Release, c.name()}
	case c.take("SET", "TRANSACTION"):
		var next NextTransaction
		for c.characteristic(&next.Characteristics) {
			if !c.take(",") {
				return next
			}
		}
		return c.malformed()
	case len(c.Tokens) == 4 && c.HoleKind(3) == sqltext.IntegerHole && c.Is(0, "SET") && c.Is(1, "autocommit") && c.Is(2, "="):
		if value := c.pinned(3); value == "0" || value == "1" {
			c.at = len(c.Tokens)
			return SetAutocommit{value == "1"}
		}
	case c.take("KILL"):
		return c.kill()
	case c.take("SHOW"):
		return c.showWarnings()
	case c.take("UNLOCK", "TABLES"), c.take("UNLOCK", "TABLE"):
		return UnlockTables{}
	case len(c.Tokens) == 4 && c.Is(0, "SET") && c.Kind(1) == sqltext.Variable && c.Is(2, "="):
		return c.nextByVariable()
	}
	return c.dynamic()
}

// use also takes a suffix such as @replica without quotes.
func (c *cursor) use() Control {
	name := c.name()
	if c.Kind(c.at) == sqltext.Variable && !c.Spaced(c.at) && slices.Contains([]string{"@primary", "@replica"}, strings.ToLower(c.Text(c.at))) {
		name, c.at = name+c.Text(c.at), c.at+1
	}
	return Use{name}
}

func (c *cursor) begin() Control {
	var begin Begin
	for c.at < len(c.Tokens) {
		if c.take("WITH", "CONSISTENT", "SNAPSHOT") {
			begin.Snapshot = true
		} else if !c.Is(c.at, "READ") || !c.characteristic(&begin.Characteristics) {
			break
		}
		if !c.take(",") {
			break
		}
	}
	return begin
}

func (c *cursor) characteristic(into *Characteristics) bool {
	if c.take("READ", "ONLY") || c.take("READ", "WRITE") {
		into.ReadOnly = new(c.Is(c.at-1, "ONLY"))
		return true
	}
	for level, words := range [][]string{{"READ", "UNCOMMITTED"}, {"READ", "COMMITTED"}, {"REPEATABLE", "READ"}, {"SERIALIZABLE"}} {
		if c.take(append([]string{"ISOLATION", "LEVEL"}, words...)...) {
			into.Isolation = new(xa.Isolation(level))
			return true
		}
	}
	return false
}

// nextByVariable reads SET @@transaction_isolation and its like, which without SESSION hold for one transaction.
func (c *cursor) nextByVariable() Control {
	var next NextTransaction
	switch variable := strings.ToLower(c.Text(1)); variable {
	case "@@" + exec.IsolationVariable(c.Dialect.MariaDB):
		for level := range xa.Serializable + 1 {
			if c.isAmong(one(3), level.String()) {
				next.Isolation = new(level)
			}
		}
	case "@@" + exec.ReadOnlyVariable(c.Dialect.MariaDB):
		if c.isAmong(one(3), "0", "OFF", "1", "ON") {
			next.ReadOnly = new(c.isAmong(one(3), "1", "ON"))
		}
	}
	if next == (NextTransaction{}) {
		return nil
	}
	c.at = len(c.Tokens)
	return next
}

func (c *cursor) end() Control {
	end := End{Commit: c.Is(0, "COMMIT")}
	if c.take("WORK"); !end.Commit && c.take("TO") {
		if len(c.Tokens) > c.at+1 {
			c.take("SAVEPOINT")
		}
		return Savepoint{(*xa.Tx).RollbackTo, c.name()}
	}
	end.Chain = !c.take("AND", "NO", "CHAIN") && c.take("AND", "CHAIN")
	end.Release = !c.take("NO", "RELEASE") && c.take("RELEASE")
	return end
}

func (c *cursor) kill() Control {
	_ = c.take("HARD") || c.take("SOFT")
	kill := Kill{OnlyQuery: !c.take("CONNECTION") && c.take("QUERY")}
	if c.Is(c.at, "ID", "USER") && !c.Is(c.at+1, "(") {
		return c.malformed()
	}
	kill.ID = c.until(len(c.Tokens))
	return kill
}

func (c *cursor) showWarnings() Control {
	show := ShowWarnings{Count: c.take("COUNT", "(", "*", ")")}
	if show.OnlyErrors = c.take("ERRORS"); !show.OnlyErrors && !c.take("WARNINGS") {
		return nil
	}
	if c.take("LIMIT") {
		if show.Limit = c.limitAt(sqltext.Span{From: c.at, To: len(c.Tokens)}); show.Limit != nil {
			c.at = len(c.Tokens)
		}
	}
	return show
}
