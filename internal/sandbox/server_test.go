package sandbox_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func TestServersAreReadyForTheHub(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		want := map[string]string{
			"SELECT @@character_set_server":                        "utf8mb4",
			"SELECT IF(@@log_bin, @@binlog_format, 0)":             "ROW",
			"SELECT @@bind_address":                                "127.0.0.1",
			"SELECT VERSION() LIKE '%MariaDB%'":                    "1",
			"SELECT Grant_priv FROM mysql.user WHERE User = 'hub'": "Y",
		}
		identity := "SELECT @@server_id"
		if flavor == sandbox.MySQL {
			want["SELECT VERSION() LIKE '%MariaDB%'"] = "0"
			want["SELECT CONCAT(@@gtid_mode, @@gtid_executed)"] = "ON"
			identity = "SELECT @@server_uuid"
		}
		servers := sandboxtest.SharedAll(t, flavor, 2)
		first, second := sandboxtest.Open(t, servers[0], ""), sandboxtest.Open(t, servers[1], "")
		for query, value := range want {
			if got := queryValue(t, first, query); got != value {
				t.Errorf("%s = %q, want %q", query, got, value)
			}
		}
		if got := queryValue(t, first, identity); got == queryValue(t, second, identity) {
			t.Errorf("%s is %s on both servers", identity, got)
		}
		if sandboxtest.Shared(t, flavor) != servers[0] {
			t.Error("Shared started another server")
		}
	})
}

func TestKillKeepsDataAndStopRemovesIt(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		sandboxtest.ExpectNoLeftovers(t)
		server := sandboxtest.Start(t, flavor, "--max-connections=77")
		if _, err := sandboxtest.Open(t, server, "kept").Exec("CREATE TABLE t AS SELECT 42 AS n"); err != nil {
			t.Fatal(err)
		}
		server.Kill()
		if !sandbox.PortIsFree(server.Port()) {
			t.Error("the killed server still listens")
		}
		if err := server.Restart(t.Context()); err != nil {
			t.Fatal(err)
		}
		const query = "SELECT CONCAT(n, ' ', @@max_connections) FROM kept.t"
		if got := queryValue(t, sandboxtest.Open(t, server, ""), query); got != "42 77" {
			t.Errorf("after a restart, %s = %q", query, got)
		}
		if err := server.Stop(); err != nil {
			t.Fatal(err)
		}
		if server.Restart(t.Context()) == nil {
			t.Error("a stopped server restarted")
		}
	})
}

func TestFailedStartShowsTheLog(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		sandboxtest.ExpectNoLeftovers(t)
		_, err := sandbox.StartAll(t.Context(), flavor, 2, "--no-such-option")
		if err == nil || !strings.Contains(err.Error(), "unknown option '--no-such-option'") {
			t.Errorf("got %v, want the server's complaint", err)
		}
	})
}

func TestCanceledStartLeavesNothing(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		sandboxtest.ExpectNoLeftovers(t)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := sandbox.StartAll(ctx, flavor, 2); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
	})
}

func TestFindRefusesTheWrongFlavor(t *testing.T) {
	mariadbd, err := sandbox.Find(sandbox.MariaDB)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("MYHUB_MYSQLD", mariadbd)
	if _, err := sandbox.Find(sandbox.MySQL); err == nil || !strings.Contains(err.Error(), "MYHUB_MYSQLD") {
		t.Errorf("got %v, want an error that names the variable", err)
	}
}

func queryValue(t *testing.T, db *sql.DB, query string) string {
	t.Helper()
	var value string
	if err := db.QueryRow(query).Scan(&value); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return value
}
