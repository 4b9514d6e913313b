package test

import (
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func TestStoredProgramsFollowAReloadOfReadOnly(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY"), Users: `<user name="u" password="u"/>`}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		idle, open := hub.ConnectAs(t, "u", hub.Schema), hub.ConnectAs(t, "u", hub.Schema)
		idle.Must("CREATE TABLE plain (v INT)", "INSERT INTO plain VALUES (0)", "INSERT INTO items VALUES (1), (2)", "CREATE PROCEDURE set_plain() UPDATE plain SET v = 1",
			"CREATE FUNCTION put() RETURNS INT DETERMINISTIC BEGIN UPDATE plain SET v = 1; RETURN 1; END", "CREATE VIEW puts AS SELECT put() AS n")
		open.Must("BEGIN", "SELECT * FROM plain")

		demoted := config
		demoted.Users = `<user name="u" password="u" readOnly="true"/>`
		mustReload(t, hub, demoted)
		for _, statement := range []string{
			"SELECT put()", "SELECT * FROM puts", "SET @x = put()", "CALL set_plain()", "SELECT id FROM items ORDER BY put() + id", "SELECT put(), COUNT(*) FROM items, puts",
		} {
			if idle.Query(statement).Err == nil || open.Query(statement).Err == nil {
				t.Errorf("a read-only user ran %s", statement)
			}
		}
		open.Refused(mysql.ER_OPTION_PREVENTS_STATEMENT, "SELECT put()")
		open.Must("COMMIT")
		open.Expect("SELECT v FROM plain", "0")

		mustReload(t, hub, config)
		idle.Must("UPDATE plain SET v = 2")
	})
}
