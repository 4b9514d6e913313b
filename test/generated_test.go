package test

import (
	"testing"

	"myhub/internal/hubtest"
)

// Rows that pass through a temporary table meet their own table's generated columns, defaults and checks.
func TestWrittenBackRows(t *testing.T) {
	const columns = `id INT PRIMARY KEY, a INT, twice INT AS (a*2) VIRTUAL, hidden INT NOT NULL DEFAULT 7 INVISIBLE, next INT DEFAULT (a+1),
		stamp TIMESTAMP NULL, day DATE AS (DATE(stamp)) STORED, e ENUM('a','b'), note TEXT DEFAULT ('a😀'), k INT DEFAULT 1 CHECK (k > 0),
		remark TEXT DEFAULT ('é''\\'), ratio FLOAT DEFAULT 1.2345678`
	config := hubtest.Config{Tables: hubtest.Table("g", "id", "hash4", columns)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hubtest.Direct(t, hub.Reference, hub.Schema).Must("CREATE TABLE g (" + columns + ")")
		pair := hub.Pair(t)
		pair.Must("SET time_zone = '+03:00'", "INSERT INTO g (id, a, stamp) VALUES (0, 1, '2020-01-01 01:00:00'), (1, 2, NULL), (2, 3, '2020-01-01 23:00:00'), (3, 4, NULL)")
		pair.Compare("SELECT CONCAT(-SQRT(a)/1e9) FROM g")
		for turn, write := range []string{
			"UPDATE g SET id = id + 11, a = a + 1",
			"UPDATE g SET id = id + 11, next = DEFAULT, note = DEFAULT, hidden = DEFAULT",
			"UPDATE g SET stamp = '2021-01-01 02:00:00' ORDER BY id LIMIT 3",
			"UPDATE g SET id = id + 11, k = -1",
			"UPDATE g SET id = id + 11, a = 2000000000",
			"UPDATE g SET a = 2000000000 ORDER BY id LIMIT 1",
			"UPDATE IGNORE g SET a = 2000000000 ORDER BY id LIMIT 1",
			"INSERT INTO g (id, a, stamp) SELECT id + 10, a, stamp FROM g",
			"INSERT INTO g (id, a) SELECT id + 10, 2000000000 FROM g",
		} {
			pair.Must("BEGIN")
			compareInTurn(pair, turn, write)
			pair.Compare("SELECT *, hidden, ratio * 1e0 FROM g")
			pair.Must("ROLLBACK")
		}
		pair.Hub.Refused(1235, "UPDATE IGNORE g SET k = a - 2 ORDER BY id LIMIT 4")
		pair.Hub.Refused(1235, "INSERT INTO g (id, twice) SELECT id + 10, a FROM g")
		pair.Must("UPDATE IGNORE g SET e = 'none' WHERE id = 1")
		pair.Hub.Refused(1235, "UPDATE g SET id = 10 WHERE id = 1")

		// In this zone the clocks go back an hour at second 1600000000.
		for _, server := range hub.Nodes {
			hubtest.Direct(t, server, "mysql").Must("INSERT IGNORE INTO time_zone VALUES (9000, 'N')", "INSERT IGNORE INTO time_zone_name VALUES ('Folded', 9000)",
				"INSERT IGNORE INTO time_zone_transition_type VALUES (9000, 0, 3600, 1, 'S'), (9000, 1, 0, 0, 'W')",
				"INSERT IGNORE INTO time_zone_transition VALUES (9000, 1000000000, 0), (9000, 1600000000, 1)")
		}
		c := hub.Connect(t)
		c.Must("SET time_zone = '+00:00'", "UPDATE g SET stamp = FROM_UNIXTIME(1600000001) WHERE id = 3", "SET time_zone = 'Folded'", "UPDATE g SET id = 13 WHERE id = 0")
		c.Refused(1235, "UPDATE g SET id = 12 WHERE id = 3")
		c.Expect("SELECT UNIX_TIMESTAMP(stamp) FROM g WHERE id IN (3, 12, 13) ORDER BY id", "1600000001; 1577829600")
	})
}

// DDL makes its trial table from a sub-table's printed text, in which servers garble such members.
func TestWideMembersSurviveDDL(t *testing.T) {
	const columns = "id INT PRIMARY KEY, mood ENUM('😀','😢') COLLATE utf8mb4_bin DEFAULT '😢'"
	hubtest.EachOwn(t, hubtest.Config{Tables: hubtest.Table("m", "id", "hash4", columns)}, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t)
		c.Must("INSERT INTO m VALUES (1, 1), (2, DEFAULT)", "ALTER TABLE m ADD n INT", "INSERT INTO m (id) SELECT id + 2 FROM m", "UPDATE m SET id = id + 5")
		c.Expect("SELECT id, mood FROM m ORDER BY id", "6,😀; 7,😢; 8,😢; 9,😢")
	})
}
