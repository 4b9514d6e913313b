package clients

import (
	"net"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// A login runs a flavor's own dump and client programs against one address.
type login struct {
	flavor                  sandbox.Flavor
	address, user, password string
}

func (l login) run(t *testing.T, input, tool string, arguments ...string) string {
	t.Helper()
	if l.flavor == sandbox.MariaDB {
		tool = map[string]string{"mysql": "mariadb", "mysqldump": "mariadb-dump"}[tool]
	}
	program, err := sandbox.Tool(l.flavor, tool)
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(l.address)
	options := []string{"--no-defaults", "--host=" + host, "--port=" + port, "--user=" + l.user, "--password=" + l.password, "--default-character-set=utf8mb4"}
	if l.flavor == sandbox.MySQL {
		options = append(options, "--get-server-public-key")
	}
	return run(t, input, program, append(options, arguments...)...)
}

// The reference is dumped and restored too, because a dump rounds FLOAT values.
func TestDumpAndRestore(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		pair.Must("CREATE VIEW buyers AS SELECT u.name, SUM(o.total) AS spent FROM users u JOIN orders o ON o.user_id = u.id WHERE u.id < 9 GROUP BY u.name",
			"CREATE VIEW cheap AS SELECT id, title FROM products WHERE price < 5", "CREATE PROCEDURE tidy() DELETE FROM notes WHERE id > 5",
			"CREATE TRIGGER loud BEFORE INSERT ON notes FOR EACH ROW SET NEW.body = UPPER(NEW.body)", "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy()")
		tables := pair.Compare("SHOW TABLES").Column(0)
		for _, consistency := range []string{"--lock-tables", "--single-transaction"} {
			options := []string{consistency, "--routines", "--events", "--triggers", "shop"}
			if hub.Flavor == sandbox.MySQL {
				options = append(options, "--set-gtid-purged=OFF")
			}
			dumps := map[login]string{}
			for _, side := range []login{{hub.Flavor, hub.Addr, "app", "app"}, {hub.Flavor, hub.Reference.Addr(), sandbox.User, sandbox.Password}} {
				dumps[side] = side.run(t, "", "mysqldump", options...)
			}
			pair.Must("DELETE FROM orders", "UPDATE users SET age = 0", "DROP TABLE samples, countries, notes",
				"DROP VIEW buyers, cheap", "DROP PROCEDURE tidy", "DROP EVENT nightly")
			for side, dump := range dumps {
				side.run(t, dump, "mysql", "shop")
			}
			if restored := pair.Compare("SHOW TABLES").Column(0); len(restored) != len(tables) {
				t.Fatalf("restored only %q", restored)
			}
			for _, table := range tables {
				if len(pair.Compare("SELECT * FROM "+table).Rows) == 0 {
					t.Errorf("%s is empty after the restore", table)
				}
			}
			pair.Compare("SELECT table_name, column_name, column_type, collation_name FROM information_schema.columns WHERE table_schema = 'shop'")
			pair.Hub.Expect("SELECT trigger_name, routine_name, event_name FROM information_schema.triggers, information_schema.routines, information_schema.events", "loud,tidy,nightly")
		}
		if sharded := hub.Node(t, "n2").Must("SHOW TABLES LIKE 'samples%'").Column(0); strings.Join(sharded, " ") != "samples_2 samples_3" {
			t.Errorf("the restored table has the sub-tables %q on the second server", sharded)
		}
	})
}
