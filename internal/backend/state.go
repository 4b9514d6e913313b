package backend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// DatabaseCollation is the variable that USE sets.
const DatabaseCollation = "collation_database"

// Need is the session state that a statement needs on its connection.
type Need struct {
	Settings *Settings
	// Database is the default database; "" leaves it as it is.
	Database string
	// Manual turns autocommit off. Unlike a BEGIN sent ahead of a statement, it cannot fail unseen
	// and leave that statement to commit by itself.
	Manual bool
	Counts Counts
	// Together is set for a read that must agree with reads of other servers.
	Together bool

	holds holding
	user  string
}

// Counts is which rows an UPDATE reports. It is fixed when a connection is opened.
type Counts uint8

const (
	AnyCounts Counts = iota
	ChangedRows
	FoundRows
)

func (c *Conn) canServe(need Need) bool {
	return need.Counts == AnyCounts || c.foundRows == (need.Counts == FoundRows)
}

func (c *Conn) satisfies(need Need) bool {
	return c.manual == need.Manual && c.hasSettings(need.Settings) && (need.Database == "" || need.Database == c.database) &&
		!c.hidesFrom(need.user)
}

// MayRunPrograms notes a statement that can fire triggers or call stored functions. One that was
// not created through the hub may set user variables, which no other user must then find.
func (c *Conn) MayRunPrograms() { c.programsOf = c.borrower.User }

func (c *Conn) hidesFrom(user string) bool {
	return c.programsOf != "" && user != "" && c.programsOf != user
}

func (c *Conn) hasSettings(s *Settings) bool { return c.settings == s || c.settings.key == s.key }

// Meet sends the settings that differ, and waits: a statement must never run under the wrong ones.
func (c *Conn) Meet(need Need) error {
	if c.satisfies(need) {
		return nil
	}
	// Only choosing a database again gives this variable its default, and doing so always does.
	overridden := c.settings.Get(DatabaseCollation) != ""
	if overridden {
		need.Database, c.settings = cmp.Or(need.Database, c.database, "information_schema"), c.settings.With(DatabaseCollation, "")
	}
	if overridden || need.Database != "" && need.Database != c.database {
		if err := c.command(mysql.COM_INIT_DB, need.Database); err != nil {
			return err
		}
		c.database = need.Database
	}
	changes := need.Settings.changesFrom(c.settings)
	if c.Server.IsReplica() {
		changes = slices.DeleteFunc(changes, setsAccessMode)
	}
	if need.Manual && !c.manual {
		changes = append(changes, "autocommit=0")
	} else if c.manual && !need.Manual {
		changes = append(changes, "autocommit=1")
	}
	if len(changes) == 0 {
		c.settings = need.Settings
		return nil
	}
	if err := c.Exec("SET " + strings.Join(changes, ",")); err != nil {
		c.Close() // some of them may have been set
		return err
	}
	c.settings, c.manual = need.Settings, need.Manual
	c.noteVariables()
	return nil
}

func setsAccessMode(assignment string) bool {
	return strings.HasPrefix(assignment, "tx_read_only=") || strings.HasPrefix(assignment, "transaction_read_only=")
}

// Adopt records that a statement has changed the connection's variables to these.
func (c *Conn) Adopt(s *Settings) {
	c.settings = s
	c.noteVariables()
}

// maxVariableNames is how many user variables a connection may have had before it is reset. A
// server keeps each, even once it is NULL.
const maxVariableNames = 4096

func (c *Conn) noteVariables() {
	for name := range c.settings.values {
		if name[0] != '@' {
			continue
		}
		if c.variables == nil {
			c.variables = map[string]bool{}
		}
		c.variables[name] = true
	}
	if len(c.variables) > maxVariableNames {
		c.Taint()
	}
}

// Taint has the connection reset before its next borrower, as it may hold state that nobody tracks.
func (c *Conn) Taint() { c.tainted = true }

// Reset drops everything that statements left on the connection.
func (c *Conn) Reset() error {
	c.tainted, c.programsOf, c.scratch = false, "", scratch{}
	c.forgetStatements()
	if err := c.command(mysql.COM_RESET_CONNECTION, ""); err != nil {
		c.Close()
		return err
	}
	return c.initialize()
}

func (c *Conn) initialize() error {
	c.settings, c.manual, c.variables = OwnSettings, false, nil
	statements := []string{"SET SESSION autocommit=1,completion_type=0," + newSettings(baseline).key + "," + OwnSettings.key}
	if c.Server.IsReplica() { // a view can hide a function that writes, and read_only does not bind every account
		statements = append(statements, "SET SESSION TRANSACTION READ ONLY")
	}
	return c.Exec(statements...)
}
