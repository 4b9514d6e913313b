// Package sandboxtest gives tests real servers. A server that is not installed fails the test:
// a skip would pass for success.
package sandboxtest

import (
	"database/sql"
	"fmt"
	"os"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver behind Open

	"myhub/internal/sandbox"
)

// Each runs test once for each flavor, as the subtests MariaDB and MySQL.
func Each(t *testing.T, test func(t *testing.T, flavor sandbox.Flavor)) {
	t.Helper()
	for _, flavor := range sandbox.Flavors() {
		t.Run(string(flavor), func(t *testing.T) { test(t, flavor) })
	}
}

// Start returns a server of the test's own, which is removed when the test ends.
func Start(t testing.TB, flavor sandbox.Flavor, options ...string) *sandbox.Server {
	t.Helper()
	return StartAll(t, flavor, 1, options...)[0]
}

// StartAll is Start for several servers, which start side by side.
func StartAll(t testing.TB, flavor sandbox.Flavor, count int, options ...string) []*sandbox.Server {
	t.Helper()
	servers, err := sandbox.StartAll(t.Context(), flavor, count, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := sandbox.StopAll(servers); err != nil {
			t.Error(err)
		}
	})
	return servers
}

// Open returns a pool that is closed when the test ends. It creates the database if it is missing;
// an empty name selects none.
func Open(t testing.TB, server *sandbox.Server, database string) *sql.DB {
	t.Helper()
	if database != "" {
		admin := Open(t, server, "")
		defer admin.Close()
		if _, err := admin.ExecContext(t.Context(), "CREATE DATABASE IF NOT EXISTS `"+database+"`"); err != nil {
			t.Fatalf("creating database %s: %v", database, err)
		}
	}
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/%s", sandbox.User, sandbox.Password, server.Addr(), database))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// ExpectNoLeftovers points TMPDIR at a new folder, and fails the test unless that is empty at the end.
func ExpectNoLeftovers(t *testing.T) {
	t.Helper()
	folder, err := sandbox.NewFolder() // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", folder.Path)
	t.Cleanup(func() {
		if left, err := os.ReadDir(folder.Path); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v (%v)", left, err)
		}
		if err := folder.Remove(); err != nil {
			t.Error(err)
		}
	})
}
