package clients

import (
	"slices"
	"testing"

	"myhub/internal/hubtest"
)

func TestJDBC(t *testing.T) {
	withPeople(t, func(t *testing.T, hub *hubtest.Hub) {
		const ages = "ages by generated key: 0 1 2 3 4"
		got := run(t, "", "java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/mariadb-java-client.jar", "testdata/Jdbc.java", hub.Addr, hub.Schema)
		expectLines(t, got, "tables: notes people towns", "columns: id name age town", "primary key: id", "indexes: PRIMARY town",
			"parents: towns", "updated: Bea", ages, ages, ages)
	})
}

func TestPDO(t *testing.T) {
	withPeople(t, func(t *testing.T, hub *hubtest.Hub) {
		eachMode := []string{"inserted: O'Hara 😀 in people", "changed: 6", "oldest: Dee Bob Eli", "duplicate: 1062"}
		expectLines(t, run(t, "", "php", "testdata/pdo.php", hub.Addr, hub.Schema), slices.Repeat(eachMode, 2)...)
		hub.Connect(t).Expect("SELECT COUNT(*), SUM(age) FROM people", "5,200")
	})
}

func TestNodeMySQL2(t *testing.T) {
	withPeople(t, func(t *testing.T, hub *hubtest.Hub) {
		expectLines(t, run(t, "", "node", "testdata/mysql2.js", hub.Addr, hub.Schema),
			"by key: Ann Bob Cy Dee Eli", "inserted: 2 Fin in people", "matched and changed: 2 1", "two results: 7 notes people towns")
	})
}
