package hubtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sandbox"
)

// patience turns a hang into a failure, and is far beyond what a loaded machine needs.
const patience = time.Minute

// A Conn is one session, closed when the test ends. Only Query and Prepared may be called from
// another goroutine than the test's.
type Conn struct {
	*client.Conn
	t testing.TB
}

// Dial logs in without failing the test. The session speaks utf8mb4, in the server's default collation.
func Dial(t testing.TB, addr, user, password, database string, options ...client.Option) (*Conn, error) {
	defaults := func(c *client.Conn) error {
		c.ReadTimeout, c.WriteTimeout = patience, patience
		c.UnsetCapability(mysql.CLIENT_DEPRECATE_EOF) // with it, the library loses a result's warning count
		return errors.Join(c.SetCapability(mysql.CLIENT_SESSION_TRACK), c.SetCapability(mysql.CLIENT_MULTI_RESULTS),
			c.SetCapability(mysql.CLIENT_PS_MULTI_RESULTS))
	}
	conn, err := client.ConnectWithDialer(context.Background(), "tcp", addr, user, password, database,
		new(net.Dialer).DialContext, append([]client.Option{defaults}, options...)...)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { conn.Close() })
	c := &Conn{Conn: conn, t: t}
	return c, c.Query("SET NAMES utf8mb4").Err
}

func mustDial(t testing.TB, addr, user, password, database string, options ...client.Option) *Conn {
	t.Helper()
	c, err := Dial(t, addr, user, password, database, options...)
	if err != nil {
		t.Fatalf("logging in as %s: %v", user, err)
	}
	return c
}

// Direct connects to a server, past the hub.
func Direct(t testing.TB, server *sandbox.Server, database string, options ...client.Option) *Conn {
	t.Helper()
	return mustDial(t, server.Addr(), sandbox.User, sandbox.Password, database, options...)
}

// Connect logs in to the first schema as app.
func (h *Hub) Connect(t testing.TB, options ...client.Option) *Conn {
	t.Helper()
	return h.ConnectAs(t, "app", h.Schema, options...)
}

// ConnectAs logs in as a user whose password is its name.
func (h *Hub) ConnectAs(t testing.TB, user, database string, options ...client.Option) *Conn {
	t.Helper()
	return mustDial(t, h.Addr, user, user, database, options...)
}

// Open returns a database/sql pool for app. Parameters, such as "multiStatements=true", go to the driver.
func (h *Hub) Open(t testing.TB, parameters string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", fmt.Sprintf("app:app@tcp(%s)/%s?%s", h.Addr, h.Schema, parameters))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Query sends a statement as text. Of several results, it returns the first with rows, or the last.
func (c *Conn) Query(statement string) *Result {
	var kept *Result
	_, err := c.ExecuteMultiple(statement, func(reply *mysql.Result, err error) {
		if kept == nil || len(kept.Columns) == 0 || err != nil {
			kept = newResult(reply, err, false)
		}
	})
	if err != nil {
		return &Result{Err: err}
	}
	return kept
}

// Prepared prepares a statement, executes it and closes it.
func (c *Conn) Prepared(statement string, args ...any) *Result {
	prepared, err := c.Prepare(statement)
	if err != nil {
		return &Result{Err: err}
	}
	defer prepared.Close()
	return Execute(prepared, args...)
}

// Execute runs a statement that Conn.Prepare returned.
func Execute(prepared *client.Stmt, args ...any) *Result {
	reply, err := prepared.Execute(args...)
	return newResult(reply, err, true)
}

// Must runs statements, ends the test if one fails, and returns the last result.
func (c *Conn) Must(statements ...string) (last *Result) {
	c.t.Helper()
	for _, statement := range statements {
		if last = c.Query(statement); last.Err != nil {
			c.t.Fatalf("%.300s: %v", statement, last.Err)
		}
	}
	return last
}

// Expect checks a query's rows, written as Result.String does: "1,ann; 2,NULL".
func (c *Conn) Expect(query, want string) {
	c.t.Helper()
	if got := c.Query(query).String(); got != want {
		c.t.Errorf("%.300s\n got %.1000s\nwant %.1000s", query, got, want)
	}
}

// Refused checks that a statement fails with that error number, and returns the message.
func (c *Conn) Refused(code uint16, statement string) string {
	c.t.Helper()
	got := c.Query(statement)
	if got.Code() != code {
		c.t.Errorf("%.300s\n got %.1000s\nwant error %d", statement, got, code)
	}
	return got.String()
}

// Await polls until the condition holds, and ends the test if it never does.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
