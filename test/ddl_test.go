package test

import (
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

const (
	noteColumns = "id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, body VARCHAR(20), color CHAR(3)"
	fourNotes   = "INSERT INTO notes (id, body) VALUES (4, 'a'), (1, 'b'), (2, 'c'), (3, 'd')"
)

var notesConfig = hubtest.Config{
	Tables: hubtest.Table("notes", "id", "hash4", noteColumns) + hubtest.GlobalTable("colors", "code CHAR(3) PRIMARY KEY"),
}

func TestDDL(t *testing.T) {
	hubtest.EachOwn(t, notesConfig, func(t *testing.T, hub *hubtest.Hub) {
		hub.Connect(t).Must(fourNotes, "INSERT INTO colors VALUES ('red')")
		for _, step := range []struct {
			name string
			run  func(*testing.T, *hubtest.Hub)
		}{
			{"a statement that stops midway can be finished", finishesMidway},
			{"constraints keep their names", namesConstraints},
			{"another hub follows", anotherHubFollows},
			{"a dropped table stays so until it is made again", dropsAndRestores},
			{"CALL returns every result", returnsResults},
		} {
			t.Run(step.name, func(t *testing.T) { step.run(t, hub) })
		}
		for _, node := range []string{"main", "n1", "n2"} {
			hub.Node(t, node).Expect(`SHOW TABLES LIKE '\_myhub\_t%'`, "")
		}
	})
}

func finishesMidway(t *testing.T, hub *hubtest.Hub) {
	client, blocker := hub.Connect(t), hub.Node(t, "n2")
	client.Must("SET lock_wait_timeout = 1")
	stopMidway := func(statement string) {
		blocker.Must("BEGIN", "SELECT * FROM notes_3")
		if message := client.Refused(1205, statement); !strings.Contains(message, "1 of the 4 parts") || !strings.Contains(message, "same statement again") {
			t.Errorf("the error does not say how to finish: %s", message)
		}
		blocker.Must("COMMIT")
	}
	const add, drop = "ALTER TABLE notes ADD COLUMN stars INT DEFAULT 5", "ALTER TABLE notes DROP COLUMN stars"
	stopMidway(add)
	client.Must(add)
	client.Expect("SELECT SUM(stars) FROM notes", "20")
	client.Refused(1060, add)
	client.Must(drop)

	stopMidway(add)
	client.Must(drop)
	client.Expect("SELECT * FROM notes WHERE id IN (3, 4) ORDER BY id", "3,d,NULL; 4,a,NULL")
}

func namesConstraints(t *testing.T, hub *hubtest.Hub) {
	client := hub.Connect(t)
	client.Must("UPDATE notes SET color = 'tan' WHERE id = 3")
	const add = "ALTER TABLE notes ADD CONSTRAINT known FOREIGN KEY (color) REFERENCES colors (code)"
	if message := client.Refused(1452, add); strings.Contains(message, "_myhub") {
		t.Errorf("the error names a table of the hub's: %s", message)
	}
	client.Must("UPDATE notes SET color = 'tan' WHERE id = 4", "UPDATE notes SET color = NULL", add)
	client.Refused(1452, "UPDATE notes SET color = 'tan' WHERE id = 2")
	client.Refused(1701, "TRUNCATE colors")
	client.Refused(1451, "DROP TABLE colors")
	client.Must("ALTER TABLE notes DROP FOREIGN KEY known", "ALTER TABLE notes DROP INDEX known", "UPDATE notes SET color = 'tan'")
}

func anotherHubFollows(t *testing.T, hub *hubtest.Hub) {
	client, other := hub.Connect(t), hub.Twin(t, notesConfig).Connect(t)
	other.Expect("SELECT * FROM notes ORDER BY id LIMIT 1", "1,b,tan")
	client.Must("ALTER TABLE notes DROP COLUMN color", "CREATE VIEW bodies AS SELECT body FROM notes WHERE id > 2")
	hubtest.Await(t, "the other hub to follow", func() bool {
		return other.Query("SELECT * FROM notes ORDER BY id LIMIT 1").String() == "1,b" && other.Query("SELECT * FROM bodies ORDER BY 1").String() == "a; d"
	})
	other.Refused(1050, "CREATE VIEW bodies AS SELECT 1")
}

func dropsAndRestores(t *testing.T, hub *hubtest.Hub) {
	hub.Connect(t).Must("DROP TABLE notes, colors")
	hub.Restart(t, notesConfig)
	client := hub.Connect(t)
	client.Expect("SHOW TABLES", "bodies")
	hub.Node(t, "n1").Expect("SHOW TABLES LIKE 'notes%'", "")
	client.Refused(1146, "SELECT * FROM notes")
	client.Refused(1051, "DROP TABLE notes")
	client.Refused(1235, "CREATE TABLE notes (body TEXT)")
	client.Must("DROP TABLE IF EXISTS notes", "CREATE TABLE colors (code INT)", "INSERT INTO colors VALUES (1)",
		"CREATE TABLE `notes` (id INT NOT NULL AUTO_INCREMENT, body TEXT, PRIMARY KEY (id)) ENGINE=InnoDB AUTO_INCREMENT=5000",
		"LOCK TABLES notes WRITE", "/*!40000 ALTER TABLE notes DISABLE KEYS */", fourNotes, "/*!40000 ALTER TABLE notes ENABLE KEYS */", "UNLOCK TABLES")
	if id := client.Must("INSERT INTO notes (body) VALUES ('e')").InsertID; id < 5000 {
		t.Errorf("the restored table's first id is %d, below its AUTO_INCREMENT", id)
	}
	hub.Node(t, "n2").Expect("SELECT body FROM notes_3 WHERE id < 9", "d")
	hub.Node(t, "n2").Expect("SELECT * FROM colors", "1")
	hub.Restart(t, notesConfig)
	client = hub.Connect(t)
	client.Expect("SELECT * FROM bodies ORDER BY 1", "a; d; e")

	definition := client.Must("SHOW CREATE VIEW bodies").Rows[0][1]
	client.Must("DROP VIEW bodies", definition)
	client.Expect("SELECT COUNT(*) FROM bodies", "3")
}

func returnsResults(t *testing.T, hub *hubtest.Hub) {
	db := hub.Open(t, "multiStatements=true")
	if _, err := db.Exec("CREATE PROCEDURE pair(n INT) BEGIN SELECT n; SELECT n + 1 UNION SELECT n + 2; END; CREATE TABLE after_body (id INT)"); err != nil {
		t.Fatal(err)
	}
	hub.Connect(t).Expect("SELECT COUNT(*) FROM after_body", "0")
	for query, arguments := range map[string][]any{"CALL pair(1)": nil, "CALL pair(?)": {1}} {
		rows, err := db.Query(query, arguments...)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for more := true; more; more = rows.NextResultSet() {
			for got += "|"; rows.Next(); {
				var n string
				if err := rows.Scan(&n); err != nil {
					t.Fatal(err)
				}
				got += n
			}
		}
		if got != "|1|23" || rows.Err() != nil || rows.Close() != nil {
			t.Errorf("%s gave %q, %v", query, got, rows.Err())
		}
	}
	client := hub.Connect(t)
	client.Must("CREATE PROCEDURE twice(INOUT n INT) SET n = n * 2")
	if got := client.Prepared("CALL twice(?)", 21).String(); got != "42" {
		t.Errorf("the OUT parameter is %q", got)
	}
}
