package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func readLog(hub *hubtest.Hub, name string) string {
	text, _ := os.ReadFile(filepath.Join(hub.Folder, name)) // a log that is off has no file
	return string(text)
}

// awaitRecord waits for a line of a log that has all the parts.
func awaitRecord(t *testing.T, hub *hubtest.Hub, name string, parts ...string) {
	t.Helper()
	found := false
	defer func() {
		if !found {
			t.Logf("%s is:\n%.20000s", name, readLog(hub, name))
		}
	}()
	hubtest.Await(t, name+" has "+strings.Join(parts, " and "), func() bool {
		for record := range strings.Lines(readLog(hub, name)) {
			if found = !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(record, part) }); found {
				break
			}
		}
		return found
	})
}

var loggedTables = hubtest.Table("notes", "id", "hash4", "id INT PRIMARY KEY, body TEXT") +
	hubtest.Table("logins", "id", "hash4", "id INT PRIMARY KEY, password VARCHAR(20)")

func allowBatches(c *client.Conn) error { return c.SetCapability(mysql.CLIENT_MULTI_STATEMENTS) }

func TestSQLLogTellsWhoRanWhatAndWhere(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Tables: loggedTables, Settings: "<logSql>on</logSql>"}, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t, allowBatches)
		c.Must("INSERT INTO notes VALUES (1, 'a\nb'), (2, 'c')", "SELECT 'first'; SELECT body FROM notes WHERE id = 2",
			"SET @id = 1", "PREPARE p FROM 'SELECT id FROM notes WHERE id = ?'", "EXECUTE p USING @id", "SELECT COUNT(*) FROM notes",
			"SELECT LENGTH('"+strings.Repeat("\n", 4<<20)+"')")
		c.Prepared("UPDATE notes SET body = ? WHERE id = ? OR ?", "it's", 2, nil)
		c.Prepared("SELECT missing FROM notes")
		c.Query("INSERT INTO notes VALUES (1, '')")
		c.Query("SELECT '\xff\x1b unfinished")

		who := "user=app address=127.0.0.1 database=" + hub.Schema + " ms="
		for _, parts := range [][]string{
			{who, "rows=2", "h1", "h2", "subTables=2", `sql="INSERT INTO notes VALUES (1, 'a\nb'), (2, 'c')"`},
			{"msg=sent", "node=h1", "_n1`.`notes_1`", `'a\nb'`},
			{"msg=sent", "node=h2", "_n2`.`notes_2`", "'c'"},
			{"msg=sent", "XA PREPARE"},
			{who, `sql="SELECT 'first'"`},
			{who, "rows=1 nodes=h2 subTables=1", `SELECT body FROM notes WHERE id = 2"`},
			{`sql="EXECUTE p USING @id" ran="SELECT id FROM notes WHERE id =  1 "`},
			{"nodes=h1,h2 subTables=4", "COUNT(*)"},
			{who, "SELECT LENGTH", "… (4194321 bytes)"},
			{who, `sql="UPDATE notes SET body = ? WHERE id = ? OR ?" values="'it\\'s', 2, NULL"`},
			{"msg=sent", "UPDATE", `values="'it\\'s', 2, NULL"`},
			{"error=1054", "SELECT missing"},
			{"error=1062", "Duplicate entry"},
			{"error=1064", `sql="SELECT '\xff\x1b unfinished"`},
		} {
			awaitRecord(t, hub, "sql.log", parts...)
		}
		for line := range strings.Lines(readLog(hub, "sql.log")) {
			if !strings.HasPrefix(line, "time=") || len(line) > 100<<10 {
				t.Fatalf("a line of %d bytes starts %.100q", len(line), line)
			}
		}
	})
}

func TestPasswordsReachNoLogAndNoPage(t *testing.T) {
	web := newWebListener(t)
	settings := web.setting() + "<logSql>on</logSql><slowLogTime>1</slowLogTime><logLevel>debug</logLevel><blacklistSql>DELETE FROM logins WHERE password = 1</blacklistSql>"
	config := hubtest.Config{Tables: loggedTables, Settings: settings, Users: `<user name="guarded" password="hunter2"/>`}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.ConnectAs(t, "root", hub.Schema, allowBatches)
		for _, statement := range []string{
			"CREATE USER ann IDENTIFIED BY 'hunter2'", "ALTER USER ann IDENTIFIED BY hunter2", "SET PASSWORD = 'hunter2'", "SET PASSWORD = PASSWORD('hunter2'",
			"CHANGE MASTER TO MASTER_PASSWORD = 'hunter2", "SELECT PASSWORD('hunter2'), SLEEP(0.002)", "GRANT ALL ON *.* TO ann IDENTIFIED BY 'hunter2' oops",
			"admin node(opt,node,k,v) values('up','h1','slave','ann:hunter2@127.0.0.1:1')", "PREPARE p FROM 'SET PASSWORD = ''hunter2'''",
			"INSERT INTO logins (id, password) VALUES (1, 'hunter2'), (2, 'hunter2')", "UPDATE logins SET password = hunter2", "DELETE FROM logins WHERE password = 'hunter2'",
			"SELECT 1; SELECT id FROM logins WHERE password = 'hunter2'", "INSERT INTO logins VALUES (3, 'hunter2')", "/* again */ insert logins VALUES (3, 'hunter2')",
			"CREATE TABLE staff (pwd TEXT)", "REPLACE staff VALUES ('hunter2')", "CREATE TEMPORARY TABLE guests (pwd TEXT)", "INSERT INTO guests SELECT 'hunter2'",
		} {
			c.Query(statement)
		}
		c.Prepared("UPDATE logins SET password = ? WHERE id = ?", "hunter2", 1)
		c.Prepared("INSERT INTO logins VALUES (?, ?)", 4, "hunter2")
		c.Prepared("INSERT INTO notes VALUES (?, ?), (?, ?)", 1, `{"password": "hunter2"}`, 2, "mysql://ann:hunter2@127.0.0.1/d")
		c.Prepared("CREATE USER ann IDENTIFIED BY 'hunter2'")
		if _, err := hubtest.Dial(t, hub.Addr, "app", "hunter2", ""); err == nil {
			t.Error("a wrong password passed")
		}
		shown := web.must(t, "/api/state") + web.must(t, "/metrics")
		awaitRecord(t, hub, "sql.log", `sql="INSERT INTO logins (id, password) VALUES (?, ?), (?, ?)"`)
		awaitRecord(t, hub, "myhub.log", `msg="a statement failed"`, `sql="CREATE USER …"`)
		hub.Stop()
		all := shown + readLog(hub, "myhub.log") + readLog(hub, "sql.log") + readLog(hub, "slow.log")
		for _, leak := range regexp.MustCompile(`.{0,200}(hunter2|68756e74657232).{0,50}`).FindAllString(all, -1) {
			t.Error(leak)
		}
	})
}

func TestRefusalsAreLoggedByDefault(t *testing.T) {
	config := hubtest.Config{Tables: loggedTables, Settings: "<blacklistSql>DELETE FROM notes WHERE id > 1</blacklistSql>"}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hub.Connect(t).Refused(mysql.ER_OPTION_PREVENTS_STATEMENT, "DELETE FROM notes WHERE id > 7")
		_, _ = hubtest.Dial(t, hub.Addr, "some\nbody", "wrong", "")
		_, _ = hubtest.Dial(t, hub.Addr, "app", "app", "other")
		awaitRecord(t, hub, "myhub.log", `msg="refused a blacklisted statement" user=app address=127.0.0.1`, `shape="DELETE FROM notes WHERE id > ?"`)
		awaitRecord(t, hub, "myhub.log", `msg="refused a login" user="some\nbody" address=127.0.0.1`, "1045")
		awaitRecord(t, hub, "myhub.log", `msg="refused a login" user=app`, "1044")
		if hub.Stop(); readLog(hub, "sql.log")+readLog(hub, "slow.log") != "" {
			t.Error("the SQL and slow logs are off by default")
		}
	})
}

func TestLogSettingsApplyOnReload(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t)
		blocked := filepath.Join(hub.Folder, "sql.log")
		if err := os.Mkdir(blocked, 0o700); err != nil {
			t.Fatal(err)
		}
		err := hub.Reload(t, hubtest.Config{Settings: "<logSql>on</logSql><slowLogTime>1</slowLogTime>"})
		if err == nil || !strings.Contains(err.Error(), "myhub.xml:3: logPath") {
			t.Fatal("a log that cannot be written gives", err)
		}
		c.Must("SELECT SLEEP(0.01), 'refused'")

		if err := hub.Reload(t, hubtest.Config{Settings: "<slowLogTime>20</slowLogTime>"}); err != nil {
			t.Fatal(err)
		}
		c.Must("SELECT SLEEP(0.03), 'slow'")
		awaitRecord(t, hub, "slow.log", "msg=slow", "user=app address=127.0.0.1", "nodes=h1", "'slow'")

		if err := hub.Reload(t, hubtest.Config{Settings: "<slowLogTime>600000</slowLogTime>"}); err != nil {
			t.Fatal(err)
		}
		c.Must("SELECT SLEEP(0.03), 'quick enough'")
		if hub.Stop(); strings.Count(readLog(hub, "slow.log"), "\n") != 1 {
			t.Error("the slow log is", readLog(hub, "slow.log"))
		}
	})
}
