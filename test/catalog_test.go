package test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// unseen matches what a user of the first schema must never be shown.
var unseen = regexp.MustCompile(`(shop|own\d+)_(main|n1|n2|spare)|(users|orders|invoices|events|pets|vault)_\d|_myhub_|neighbor|secrets|vault|\b` + sandbox.User + "`?@")

func expectNothingUnseen(t *testing.T, conn *hubtest.Conn, statement string) *hubtest.Result {
	t.Helper()
	result := conn.Must(statement)
	text := result.String() + conn.Must("SHOW WARNINGS").String()
	for _, column := range result.Columns {
		text += fmt.Sprintf(" %s %s %s %s", column.Schema, column.Table, column.OrgTable, column.Name)
	}
	if found := unseen.FindString(text); found != "" {
		t.Errorf("%s shows %q", statement, found)
	}
	return result
}

// The neighbor's sub-tables lie in the first schema's own database.
var catalogConfig = hubtest.Config{
	Tables: hubtest.GlobalTable("kinds", "id INT PRIMARY KEY") + hubtest.Table("pets", "id", "hash4",
		"id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, kind INT, legs INT COMMENT 'it''s \"Größe\" \\\\ pets_', "+
			"CONSTRAINT of_kind FOREIGN KEY (kind) REFERENCES kinds (id), CONSTRAINT few CHECK (legs < 9), CHECK (legs > 0)"),
	Schemas: `<dataBase name="other" proxyDataBase="spare">` + hubtest.Table("vault", "id", "lodger", "id INT PRIMARY KEY") + `</dataBase>`,
	Rules:   `<rule name="lodger" ruleType="hash" maxLen="2"><shard nodeDataBase="main" between="0-2"/></rule>`,
}

func TestCatalogOfATenant(t *testing.T) {
	hubtest.EachOwn(t, catalogConfig, func(t *testing.T, hub *hubtest.Hub) {
		app, neighbor := hub.Connect(t), hub.ConnectAs(t, "neighbor", "other")
		neighbor.Must("CREATE TABLE secrets (id INT PRIMARY KEY)", "SET profiling = 1", "SELECT * FROM secrets")
		app.Must("CREATE TABLE plain (id INT PRIMARY KEY)", "INSERT INTO pets (id) VALUES (1), (2), (3), (4), (5), (6), (7), (40)", "ANALYZE TABLE pets")
		hub.Node(t, "main").Must("CREATE VIEW seen AS SELECT id FROM plain", "CREATE PROCEDURE tidy() DELETE FROM plain",
			"CREATE TRIGGER noted BEFORE INSERT ON plain FOR EACH ROW SET @n = 1", "CREATE TRIGGER secrets BEFORE INSERT ON vault_0 FOR EACH ROW SET @n = 1",
			"CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM plain")

		t.Run("nothing physical or foreign shows", func(t *testing.T) { checkNothingUnseen(t, app) })
		t.Run("a plan serves each user its own", func(t *testing.T) {
			const query = "SELECT table_name FROM information_schema.tables WHERE table_type <> 'SYSTEM VIEW' ORDER BY 1"
			for user, want := range map[string]string{"app": "kinds; pets; plain; seen", "neighbor": "secrets; vault", "root": "kinds; pets; plain; secrets; seen; vault"} {
				hub.ConnectAs(t, user, "information_schema").Expect(query, want)
			}
			app.Expect("SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'other'", "0")
			app.Expect("SHOW DATABASES", "information_schema; "+hub.Schema)
		})
		t.Run("figures are summed", func(t *testing.T) {
			app.Expect("SELECT table_rows, data_length, avg_row_length, auto_increment FROM information_schema.tables WHERE table_name = 'pets'", "8,65536,8192,41")
			app.Expect("SELECT cardinality FROM information_schema.statistics WHERE table_name = 'pets' AND index_name = 'PRIMARY'", "8")
			if status, index := app.Must("SHOW TABLE STATUS LIKE 'pets'").Rows[0], app.Must("SHOW INDEX FROM pets").Rows[0]; status[4] != "8" || index[0] != "pets" || index[6] != "8" {
				t.Errorf("status %q, index %q", status, index)
			}
		})
		t.Run("constraints keep their names", func(t *testing.T) {
			app.Expect("SELECT constraint_name, referenced_table_schema FROM information_schema.key_column_usage WHERE referenced_table_name = 'kinds'", "of_kind,"+hub.Schema)
			definition := app.Must("SHOW CREATE TABLE pets").Rows[0][1]
			for _, want := range []string{"CREATE TABLE `pets`", "CONSTRAINT `of_kind` FOREIGN", "CONSTRAINT `few` CHECK", " AUTO_INCREMENT=41 "} {
				if !strings.Contains(definition, want) {
					t.Errorf("no %q in %s", want, definition)
				}
			}
		})
		t.Run("text survives any mode and character set", func(t *testing.T) {
			conn := hub.Connect(t)
			for setting, want := range map[string]string{"sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'": "Größe", "NAMES latin1": "Gr\xf6\xdfe"} {
				conn.Must("SET NAMES utf8mb4", "SET "+setting)
				conn.Expect("SELECT column_comment FROM information_schema.columns WHERE column_name = 'legs'", `it's "`+want+`" \ pets_`)
				if definition := conn.Must("SHOW CREATE TABLE pets").Rows[0][1]; !strings.Contains(definition, want) {
					t.Errorf("under %s: %q", setting, definition)
				}
			}
		})
		t.Run("a dropped table is gone", func(*testing.T) {
			neighbor.Must("DROP TABLE vault")
			neighbor.Expect("SHOW TABLES", "secrets")
			neighbor.Refused(1146, "DESCRIBE vault")
		})
		t.Run("errors have logical names", func(t *testing.T) {
			app.Must("CREATE TABLE base (id INT)", "CREATE VIEW broken AS SELECT id FROM base", "DROP TABLE base")
			for _, statement := range []string{"SHOW CREATE VIEW pets", "DESCRIBE broken", "SHOW INDEX FROM missing", "SHOW CREATE EVENT missing", "SHOW CREATE FUNCTION missing"} {
				if result := app.Query(statement); result.Err == nil || unseen.MatchString(result.String()) {
					t.Errorf("%s: %s", statement, result)
				}
			}
			for _, statement := range []string{"SHOW TABLE STATUS", "SHOW CREATE VIEW broken", "SELECT * FROM information_schema.columns"} {
				expectNothingUnseen(t, app, statement)
			}
		})
		t.Run("the rest is refused", func(*testing.T) { checkCatalogRefusals(hub, app) })
	})
}

func checkNothingUnseen(t *testing.T, app *hubtest.Conn) {
	served := app.Must("SHOW TABLES FROM information_schema").Column(0)
	if !slices.Contains(served, "COLUMNS") {
		t.Fatalf("information_schema has %q", served)
	}
	for _, table := range served {
		if !strings.Contains(table, "VARIABLES") && !strings.Contains(table, "SPATIAL_REF") { // the server's paths; megabytes of constants
			expectNothingUnseen(t, app, "SELECT * FROM information_schema."+table)
		}
	}
	for _, form := range []string{"OPEN TABLES", "PROFILES", "PROFILE"} {
		app.Expect("SHOW "+form, "")
	}
	for _, form := range []string{
		"FULL TABLES", "TABLE STATUS", "TRIGGERS", "EVENTS", "PROCEDURE STATUS", "INDEX FROM pets", "KEYS FROM plain", "FULL COLUMNS FROM pets", "GRANTS",
		"FULL PROCESSLIST", "CREATE TABLE pets", "CREATE VIEW seen", "CREATE TABLE seen", "CREATE PROCEDURE tidy", "CREATE TRIGGER noted", "CREATE EVENT nightly",
	} {
		if len(expectNothingUnseen(t, app, "SHOW "+form).Rows) == 0 {
			t.Errorf("SHOW %s has no rows", form)
		}
	}
}

func checkCatalogRefusals(hub *hubtest.Hub, app *hubtest.Conn) {
	for code, statements := range map[uint16][]string{
		1044: {
			"SHOW TABLES FROM other", "SHOW TABLE STATUS FROM " + hub.Schema + "_n1", "SHOW COLUMNS FROM plain FROM other", "DESCRIBE other.secrets",
			"SHOW CREATE DATABASE other", "SHOW TRIGGERS IN other", "SHOW CREATE FUNCTION other.f", "SHOW TABLES WHERE (SELECT 1 FROM other.secrets)",
			"SHOW VARIABLES WHERE other.f()", "UPDATE information_schema.tables SET engine = ''",
		},
		1146: {"SHOW CREATE TABLE vault_0", "SHOW INDEX FROM vault_1", "DESCRIBE vault_0", "SHOW COLLATION WHERE (SELECT 1 FROM vault_0)"},
		1360: {"SHOW CREATE TRIGGER secrets"},
		1142: {"SELECT * FROM mysql.user", "SELECT * FROM performance_schema.events_statements_history", "DESCRIBE sys.session"},
		1227: {"SHOW ENGINE INNODB STATUS", "SHOW BINARY LOGS", "SELECT * FROM information_schema.innodb_trx", "SHOW TABLES WHERE LOAD_FILE('x')"},
		1109: {"SELECT * FROM information_schema.table_statistics"},
		1235: {"SHOW GRANTS FOR root", "SHOW CREATE USER root", "SHOW TABLES WHERE (SELECT 1 FROM information_schema.tables)"},
	} {
		for _, statement := range statements {
			app.Refused(code, statement)
		}
	}
}

func TestProcessList(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		app, sleeper, root := hub.Connect(t), hub.Connect(t), hub.ConnectAs(t, "root", "")
		reader := hub.ConnectAs(t, "reader", hub.Schema)
		reader.Must("USE information_schema")
		done := make(chan *hubtest.Result)
		go func() { done <- sleeper.Query("SELECT SLEEP(600)") }()
		want := fmt.Sprintf("%d,app,%s,Query,SELECT SLEEP(?)", sleeper.GetConnectionID(), hub.Schema)
		hubtest.Await(t, "the sleeper's statement", func() bool {
			return app.Must("SELECT id, user, db, command, info FROM information_schema.processlist WHERE id <> CONNECTION_ID()").String() == want
		})
		if users := app.Must("SHOW PROCESSLIST").Column(1); !slices.Equal(users, []string{"app", "app"}) {
			t.Errorf("app sees the sessions of %q", users)
		}
		root.Expect("SELECT user, db FROM information_schema.processlist WHERE user <> 'app' ORDER BY 1", "reader,information_schema; root,NULL")
		app.Must(fmt.Sprint("KILL ", sleeper.GetConnectionID()))
		<-done

		reader.Expect("SHOW GRANTS", "GRANT USAGE ON *.* TO `reader`@`127.0.0.1`; GRANT SELECT, LOCK TABLES, EXECUTE, SHOW VIEW ON `"+hub.Schema+"`.* TO `reader`@`127.0.0.1`")
		app.Must("SET profiling = 1", "SELECT 1", "SHOW PROFILES", "DO 2", "SET profiling = 0")
		if statements := app.Must("SHOW PROFILES").Column(2); !slices.Equal(statements, []string{"SELECT 1", "DO 2"}) {
			t.Errorf("profiled %q", statements)
		}
	})
}

func TestFieldList(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		conn := hub.Connect(t)
		fields, err := conn.FieldList("users", "%a%e")
		var names []string
		for _, f := range fields {
			names = append(names, fmt.Sprintf("%s.%s.%s", f.Schema, f.OrgTable, f.Name))
		}
		if want := []string{"shop.users.name", "shop.users.age", "shop.users.balance"}; err != nil || !slices.Equal(names, want) {
			t.Errorf("got %q, %v; want %q", names, err, want)
		}
		if _, err := conn.FieldList("_myhub_layout", ""); hubtest.Code(err) != 1146 {
			t.Errorf("the hub's own table: %v", err)
		}
	})
}

func TestPreparedShow(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		pair.ComparePrepared("SHOW FULL TABLES")
		pair.ComparePrepared("SHOW CREATE TABLE users")
		pair.ComparePrepared("SHOW COLUMNS FROM users WHERE Field = ?", "age")
		pair.ComparePrepared("SHOW VARIABLES WHERE Variable_name = ?", "autocommit")
		for _, show := range []string{"SHOW TABLE STATUS LIKE 'users'", "SHOW TABLE STATUS WHERE Name = 'users'", "SHOW INDEX FROM users"} {
			if result := pair.Hub.Prepared(show); result.Err != nil || len(result.Rows) == 0 || result.Rows[0][0] != "users" {
				t.Errorf("%s: %s", show, result)
			}
		}
	})
}
