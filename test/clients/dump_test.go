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

func TestDumpAndRestoreOfViewsAndPrograms(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("notes", "id", "hash4", "id INT PRIMARY KEY, body VARCHAR(9)")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		client, side := hub.Connect(t), login{hub.Flavor, hub.Addr, "app", "app"}
		client.Must("INSERT INTO notes VALUES (1, 'a'), (2, 'it''s'), (3, 'é')", "CREATE TABLE log (n INT)",
			"CREATE VIEW later AS SELECT id, twice.body FROM notes AS twice WHERE body <> 'a'",
			"CREATE VIEW logged AS SELECT a.n FROM log a JOIN log b ON a.n = b.n",
			"CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC BEGIN RETURN n * 2; END",
			"CREATE PROCEDURE note(n INT) BEGIN INSERT INTO log VALUES (twice(n)); END",
			"CREATE TRIGGER bump BEFORE INSERT ON log FOR EACH ROW BEGIN SET NEW.n = NEW.n + 1; END",
			"CREATE EVENT tidy ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO BEGIN DELETE FROM log; END")
		options := []string{"--routines", "--events", "--databases", hub.Schema}
		if hub.Flavor == sandbox.MySQL {
			options = append(options, "--set-gtid-purged=OFF")
		}
		dump := side.run(t, "", "mysqldump", options...)
		client.Must("DROP VIEW later, logged", "DROP TABLE notes, log", "DROP FUNCTION twice", "DROP PROCEDURE note", "DROP EVENT tidy")
		side.run(t, dump, "mysql")
		client.Must("CALL note(20)", "DROP EVENT tidy")
		client.Expect("SELECT * FROM logged", "41")
		client.Expect("SELECT * FROM later ORDER BY id", "2,it's; 3,é")
	})
}
