package schema

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// A Change is a client's DDL on a sharded or global table.
type Change struct {
	Borrower *backend.Borrower
	Settings *backend.Settings
	// SQL writes the statement for one physical table.
	SQL func(Part) string
	// Done is given the connection on which the statement has just succeeded.
	Done func(*backend.Conn) error
}

// A changer carries out one Change, while no other runs on the table through any hub.
type changer struct {
	Change
	*Table
	ctx context.Context
	// spare holds the lock, and any temporary tables.
	spare *backend.Conn
	// trials are the names of the tables that were made only to try the statement.
	trials []string
}

func (t *Table) change(change Change, work func(*changer) error) (err error) {
	c := &changer{Change: change, Table: t, ctx: change.Borrower.Context()}
	select { // waiting here holds no connection
	case t.changing <- struct{}{}:
		defer func() { <-t.changing }()
	case <-c.ctx.Done():
		return wire.ErrInterrupted
	}
	for _, part := range t.Parts {
		if err := t.Schema.catalog.Ready(c.ctx, part.Node); err != nil {
			return err
		}
	}
	if c.spare, err = c.Borrower.BorrowSpare(t.Keeper().Server, backend.Need{Settings: fillSettings}); err != nil {
		return err
	}
	defer c.Borrower.Return(c.spare)
	defer c.spare.Close()
	if err := send(c.spare, "DO GET_LOCK("+t.ddlLock()+", 31536000)"); err != nil {
		return err
	}
	if err := t.Schema.ReadObjects(c.ctx); err != nil {
		return err
	}
	if err := t.checkSettled(c.ctx); err != nil {
		return err
	}
	return c.withoutTrialNames(work(c))
}

// ddlLock is the name, as a literal, of the lock that DDL holds on the keeper's server.
func (t *Table) ddlLock() string {
	return fmt.Sprintf("'myhub ddl %.16x'", sha256.Sum256([]byte(t.Keeper().Table(t.Name))))
}

// checkSettled fails if the table has, or is getting, sub-tables that DDL would miss.
func (t *Table) checkSettled(ctx context.Context) error {
	if next := t.Schema.catalog.successor().table(t.logicalName()); next != nil && !next.sameParts(t) {
		return ErrOutdated
	}
	switch phase, err := t.ReadPhase(ctx); {
	case err != nil:
		return err
	case phase.Move != "":
		return wire.Unsupported("this on '"+t.String()+"' while it is being resharded", "wait for the switch, or run `myhub reshard cancel`")
	case t.behind():
		return ErrOutdated
	}
	return nil
}

// send runs a statement that KILL QUERY can stop.
func send(conn *backend.Conn, sql string) error {
	if err := conn.Send(backend.Request{SQL: []byte(sql)}); err != nil {
		return err
	}
	return conn.Drain()
}

func (c *changer) on(node *backend.Node, settings *backend.Settings, work func(*backend.Conn) error) error {
	conn, err := c.Borrower.Borrow(node, backend.Need{Settings: settings, Database: node.Database})
	if err != nil {
		return err
	}
	defer c.Borrower.Return(conn)
	return work(conn)
}

func (c *changer) withoutTrialNames(err error) error {
	if wire.Code(err) == 0 {
		return err
	}
	failure := *wire.AsError(err)
	for _, name := range c.trials {
		failure.Message = strings.ReplaceAll(failure.Message, name, c.Name)
	}
	return &failure
}

// shapes reads each part's definition, which also shows that all can be reached.
func (c *changer) shapes() ([]string, error) {
	if c.Dropped() {
		return nil, wire.NoSuchTable(c.Schema.Name, c.Name)
	}
	shapes := make([]string, len(c.Parts))
	for i, part := range c.Parts {
		err := c.node(i).server.read(c.ctx, func(conn *backend.Conn) error {
			created, err := creationFrom(conn.Query(showCreate(part.Quoted)))
			shapes[i] = created.shape(part.Name)
			return err
		})
		if isAbsent(err) {
			return nil, c.goneFault(i)
		} else if err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

// shape is the text without what sets one sub-table apart from the next.
func (c creation) shape(name string) string {
	_, body, _ := strings.Cut(counterOption.ReplaceAllString(c.text, "$1"), "\n")
	return strings.NewReplacer("CONSTRAINT `"+name+"_", "CONSTRAINT `", "KEY `"+name+"_", "KEY `").Replace(body)
}

// apply runs the statement on the parts in turn. KILL QUERY can stop only the first, since stopping
// later would leave the parts unlike.
func (c *changer) apply(parts []Part) error {
	for i, part := range parts {
		run := func(conn *backend.Conn) (err error) {
			if i == 0 {
				err = send(conn, c.SQL(part))
			} else {
				err = conn.Exec(c.SQL(part))
			}
			if err != nil {
				return err
			}
			return c.Done(conn)
		}
		if i > 0 {
			c.Borrower.Resume()
		}
		if err := c.on(part.Node, c.Settings, run); err != nil && i == 0 {
			return err
		} else if err != nil {
			return c.unfinished(len(parts)-i, err)
		}
	}
	return nil
}

func (c *changer) unfinished(left int, cause error) error {
	failure := *wire.AsError(cause)
	c.Schema.catalog.log.Error("DDL stopped midway", "table", c.String(), "left", left, "cause", cause)
	failure.Message = fmt.Sprintf("The statement has yet to reach %d of the %d parts of '%s'; remove the cause and run the same statement again to finish. The cause: %s",
		left, len(c.Parts), c.Table, failure.Message)
	return &failure
}

// Repeat runs a statement that leaves the definition as it is and can safely run twice, as DISABLE KEYS does.
func (t *Table) Repeat(change Change) error {
	return t.change(change, func(c *changer) error {
		if _, err := c.shapes(); err != nil {
			return err
		}
		return c.apply(t.Parts)
	})
}

// Truncate is Repeat for a statement that a foreign key can forbid.
func (t *Table) Truncate(change Change) error {
	if err := t.checkChildren(change, mysql.ER_TRUNCATE_ILLEGAL_FK, "Cannot truncate a table referenced in a foreign key constraint"); err != nil {
		return err
	}
	return t.Repeat(change)
}

// Drop removes the sub-tables, and records that they are not lost. SQL must write DROP TABLE IF EXISTS.
func (t *Table) Drop(change Change) error {
	return t.change(change, func(c *changer) error {
		if t.Dropped() {
			return wire.Errorf(mysql.ER_BAD_TABLE_ERROR, "Unknown table '%s'", t)
		}
		if err := t.checkChildren(change, mysql.ER_ROW_IS_REFERENCED_2, "Cannot delete or update a parent row: a foreign key constraint fails"); err != nil {
			return err
		}
		if err := c.apply(t.Parts); err != nil {
			return err
		}
		return t.Schema.storeObject(context.WithoutCancel(c.ctx), t.Name, object{Dropped: true})
	})
}

// checkChildren fails for a global table that a foreign key needs, which perhaps only one copy would notice.
func (t *Table) checkChildren(change Change, code uint16, message string) error {
	if t.Rule != nil || change.Settings.Get("foreign_key_checks") == "0" {
		return nil
	}
	for _, part := range t.Parts {
		children, err := part.Node.Server.Query(change.Borrower.Context(), childrenOf(part))
		if err != nil {
			return err
		} else if len(children.Rows) > 0 {
			return wire.Errorf(code, "%s", message)
		}
	}
	return nil
}
