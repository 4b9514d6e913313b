package test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// expectVerify runs the command, and looks for each phrase in what it prints.
func expectVerify(t *testing.T, hub *hubtest.Hub, clean bool, args string, phrases ...string) {
	t.Helper()
	out, err := hub.Command(t, "verify", strings.Fields(args)...)
	if (err == nil) != clean {
		t.Fatalf("verify %s: %v\n%s", args, err, out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("verify %s does not say %q:\n%s", args, phrase, out)
		}
	}
}

// countTo is a query of the numbers 0 to n-1 as i, for n up to 10,000.
func countTo(n int) string {
	return fmt.Sprintf("(WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 99) "+
		"SELECT a.i * 100 + b.i AS i FROM d a, d b WHERE a.i * 100 + b.i < %d) numbers", n)
}

func TestVerifyRepairsPlaces(t *testing.T) {
	const columns = `id BIGINT UNSIGNED PRIMARY KEY, f FLOAT, d DOUBLE, n DECIMAL(30,10), b BIT(9), e ENUM('a','b'), s SET('x','y'), y YEAR,
		ts TIMESTAMP(6) NULL, dt DATETIME(3), tm TIME(2), j JSON, l VARCHAR(9) CHARACTER SET latin1, w TEXT CHARACTER SET utf16, bl LONGBLOB, g POINT, twice DOUBLE AS (d / 2)`
	config := hubtest.Config{Tables: hubtest.Table("kinds", "id", "hash4", columns) + hubtest.Table("heap", "k", "hash4", "k INT, v INT") +
		hubtest.Table("pairs", "k", "hash4", "k INT, name VARCHAR(9), v INT, PRIMARY KEY (k, name)") +
		hubtest.Table("fragile", "id", "hash4", "id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED, wide LONGTEXT CHARACTER SET utf32")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		n1, n2, app := hub.Node(t, "n1"), hub.Node(t, "n2"), hub.Connect(t)
		expectVerify(t, hub, true, "", "clean: 4 tables")

		n1.Must("SET sql_mode = 'ALLOW_INVALID_DATES'", `INSERT INTO kinds_0 (id, f, d, n, b, e, s, y, ts, dt, tm, j, l, w, bl, g) VALUES
			(18446744073709551615, 1.2345678, 1e-300, -1.0000000001, 257, 'b', 'x,y', 2155, '2021-10-31 01:30:00.000001', '2020-02-31 01:02:03.004', '-838:59:58.99',
			 '{"a": 1.0}', _latin1 X'E9275C', '😀', REPEAT(X'00275CFF', 100000), POINT(1, 2)),
			(2, -0e0, NULL, 0, 0, 'none', '', 0, 0, 0, 0, JSON_ARRAY(DATE'2024-01-02', _binary'b'), '', '', '', NULL)`,
			"INSERT INTO kinds_0 (id) SELECT i + 100 FROM "+countTo(1200))
		const everything = "SELECT id, f + 0e0, d, n, b + 0, e + 0, s, y, ts, dt, tm, j, JSON_TYPE(JSON_EXTRACT(j, '$[0]')), JSON_TYPE(JSON_EXTRACT(j, '$[1]')), HEX(l), HEX(w), SHA1(bl), HEX(g), twice FROM kinds ORDER BY id"
		before := app.Must(everything).String()
		expectVerify(t, hub, false, "{schema}.kinds", "902 rows in the wrong sub-table", "id=2 is in n1.kinds_0, and belongs in n2.kinds_2", "1202 rows in 4 sub-tables")
		expectVerify(t, hub, true, "-repair {schema}.kinds", "moved 902 rows", "1202 rows in 4 sub-tables")
		app.Expect(everything, before)
		n2.Expect("SELECT COUNT(*) FROM kinds_3", "301")

		n1.Must("INSERT INTO heap_0 VALUES (0, 0), (3, 1), (3, 1), (1, 2), (NULL, 3)")
		n2.Must("INSERT INTO heap_3 VALUES (3, 1)")
		expectVerify(t, hub, false, "-repair {schema}.heap", "moved 3 rows", "1 row whose key has no sub-table", "k=NULL is in n1.heap_0")
		app.Expect("SELECT COUNT(*) FROM heap WHERE k = 3", "3")

		n2.Must("INSERT INTO pairs_2 VALUES (2, 'twin', 1), (2, 'other', 1), (2, 'case', 1), (2, 'null', NULL)")
		n1.Must("INSERT INTO pairs_1 VALUES (2, 'twin', 1), (2, 'other', 2), (2, 'CASE', 1), (2, 'null', 0), (2, 'alone', 1)")
		expectVerify(t, hub, false, "{schema}.pairs", "4 values of unique keys in more than one sub-table", `k=2, name="twin" is in n1.pairs_1, n2.pairs_2`)
		expectVerify(t, hub, false, "-repair {schema}.pairs", "moved 1 row", "deleted 1 row", "3 rows that -repair did not move", "3 values of unique keys")
		n1.Expect("SELECT name, v FROM pairs_1 ORDER BY name", "CASE,1; null,0; other,2")
		n2.Expect("SELECT COUNT(*) FROM pairs_2", "5")

		n1.Must("SET time_zone = '+05:30'", "INSERT INTO fragile_0 (id, at) VALUES (1, '2024-01-02 01:00:00'), (2, '2024-01-02 12:00:00')")
		expectVerify(t, hub, false, "-repair {schema}.fragile", "moved 1 row", "id=1 is in n1.fragile_0, and belongs in n1.fragile_1: a column generated from a TIMESTAMP")
		app.Expect("SELECT DISTINCT day FROM fragile", "2024-01-02")
		if hub.Flavor == sandbox.MariaDB { // whose packets are the smaller
			n1.Must("INSERT INTO fragile_0 (id, wide) VALUES (3, REPEAT('w', @@max_allowed_packet DIV 4 + 1))")
			expectVerify(t, hub, false, "-repair {schema}.fragile", "id=3 is in n1.fragile_0, and belongs in n2.fragile_3: A stored value is larger")
			app.Expect("SELECT COUNT(wide) FROM fragile", "1")
		}

		n1.Must("DELETE FROM pairs_1", "INSERT INTO pairs_1 VALUES (0, 'a', 1)", "CREATE TRIGGER wipe AFTER DELETE ON pairs_1 FOR EACH ROW DELETE FROM heap_0")
		expectVerify(t, hub, false, "-repair {schema}.pairs", "would fire a trigger of n1.pairs_1")
		if _, err := hub.Command(t, "verify", "{schema}.nothing"); err == nil || !strings.Contains(err.Error(), "no sharded or global table") {
			t.Errorf("an unknown table gave %v", err)
		}
	})
}

func TestVerifyDefinitionsAndCopies(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("t", "id", "hash4", "id INT PRIMARY KEY, v INT DEFAULT 1, w INT, CONSTRAINT small CHECK (w < 9)") +
		hubtest.GlobalTable("g", "id INT PRIMARY KEY, v VARCHAR(9)") + hubtest.GlobalTable("bag", "v FLOAT")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		n2, app := hub.Node(t, "n2"), hub.Connect(t)
		app.Must("INSERT INTO g SELECT i, 'a' FROM "+countTo(1100), "INSERT INTO bag VALUES (1), (1)", "ALTER TABLE t ADD KEY (v)")
		expectVerify(t, hub, true, "", "1100 rows in each of 3 node databases")

		n2.Must("ALTER TABLE t_2 DROP KEY v, ALTER v SET DEFAULT 2", "ALTER TABLE t_3 ADD CHECK (w > 0)")
		expectVerify(t, hub, false, "{schema}.t", "2 definitions unlike", "n2.t_2 against n1.t_0: key `v` is absent, not (`v`); the default of `v` is '2', not '1'", "n2.t_3 against n1.t_0: the constraint CHECK")
		n2.Must("ALTER TABLE t_2 MODIFY w TINYINT", "INSERT INTO t_3 VALUES (2, 1, 1)")
		expectVerify(t, hub, false, "-repair {schema}.t", "column `w` is tinyint, not int", "cannot be compared")
		n2.Expect("SELECT id FROM t_3", "2")
		n2.Must("DROP TABLE t_3")
		expectVerify(t, hub, false, "{schema}.t", "t_3' of table")

		n2.Must("UPDATE g SET v = 'A' WHERE id = 499", "DELETE FROM g WHERE id = 500", "INSERT INTO g VALUES (5000, NULL)", "UPDATE bag SET v = 1.0000001 LIMIT 1")
		expectVerify(t, hub, false, "-repair {schema}.g", "3 differences", "id=499: one version in main.g, n1.g; another in n2.g", "id=500: one version in main.g, n1.g; none in n2.g", "id=5000: none in main.g")
		expectVerify(t, hub, false, "{schema}.bag", "1 difference", "another in n2.bag")
		app.Must("REPLACE INTO g VALUES (499, 'a'), (500, 'a')", "DELETE FROM g WHERE id = 5000")
		expectVerify(t, hub, true, "{schema}.g")
	})
}

// awaitClaims returns the table of claims, once it is filled.
func awaitClaims(t *testing.T, keeper *hubtest.Conn) string {
	t.Helper()
	keeper.Must("UPDATE _myhub_unique SET created = created - INTERVAL 1 MINUTE")
	hubtest.Await(t, "the claims are filled", func() bool { return keeper.Must("SELECT MIN(filled) FROM _myhub_unique").String() == "1" })
	return keeper.Must("SELECT claims FROM _myhub_unique").String()
}

func TestVerifyUniqueKeys(t *testing.T) {
	const columns = "id INT PRIMARY KEY, email VARCHAR(20), UNIQUE KEY (email)"
	config := hubtest.Config{Tables: hubtest.Table("t", "id", "hash4", columns) + hubtest.Table("loose", "id", "hash4", columns, `uniqueKeys="local"`)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		n1, n2, app := hub.Node(t, "n1"), hub.Node(t, "n2"), hub.Connect(t)
		app.Must("INSERT INTO t SELECT i, IF(i % 10 = 9, NULL, CONCAT('m', i)) FROM "+countTo(3000), "INSERT INTO loose VALUES (1, 'a'), (2, 'a')")
		claims := awaitClaims(t, n1)
		app.Must("DELETE FROM t WHERE id = 7")
		expectVerify(t, hub, true, "")

		n1.Must("DELETE FROM "+claims+" WHERE k0 LIKE 'm1___'", "UPDATE "+claims+" SET part = 't_0' WHERE k0 = 'm2'")
		n2.Must("INSERT INTO t_3 VALUES (4003, 'M2500')")
		expectVerify(t, hub, false, "{schema}.t", "902 values of unique keys with a missing or stale claim", "1 value of unique keys in more than one", "is in n1.t_0, n2.t_3")
		expectVerify(t, hub, false, "-repair {schema}.t", "set 902 claims right", "1 value of unique keys in more than one")
		app.Must("DELETE FROM t WHERE id = 2500")
		for _, email := range []string{"m2", "m1001", "m2500"} {
			app.Refused(1062, "INSERT INTO t VALUES (5000, '"+email+"')")
		}

		n1.Must("UPDATE t_0 SET id = 6002 WHERE id = 4")
		expectVerify(t, hub, true, "-repair {schema}.t", "moved 1 row")
		n1.Expect("SELECT part FROM "+claims+" WHERE k0 = 'm4'", "t_2")
	})
}

// Clients of another hub carry rows and values from server to server, and change a global table.
func TestVerifyBesideWrites(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("t", "id", "hash4", "id INT PRIMARY KEY, token INT, n INT, UNIQUE KEY (token)") +
		hubtest.GlobalTable("g", "id INT PRIMARY KEY, v INT")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		n1, app, twin := hub.Node(t, "n1"), hub.Connect(t), hub.Twin(t, config)
		app.Must("INSERT INTO t SELECT i * 4, i, 0 FROM " + countTo(600))
		awaitClaims(t, n1)
		var stop atomic.Bool
		var writers sync.WaitGroup
		var commits atomic.Int64
		defer writers.Wait()
		defer stop.Store(true)
		for token := range 3 {
			writer := twin.Connect(t)
			writers.Go(func() {
				for i := 1; !stop.Load(); i++ {
					for _, sql := range []string{
						fmt.Sprintf("UPDATE t SET id = %d, n = n + 1 WHERE id = %d", token*4+i%2*2, token*4+(i+1)%2*2),
						[]string{fmt.Sprintf("DELETE FROM g WHERE id = %d", token), fmt.Sprintf("INSERT INTO g VALUES (%d, %d)", token, i)}[i%2],
					} {
						result := writer.Query(sql)
						for result.Code() == 1213 { // the writers' own, which are to be tried again
							result = writer.Query(sql)
						}
						if result.Err != nil {
							t.Errorf("%s: %v", sql, result.Err)
							return
						}
					}
					commits.Add(1)
				}
			})
		}
		for round := 0; !t.Failed() && (round < 10 || commits.Load() < 100); round++ {
			expectVerify(t, hub, true, "")
		}
		n1.Must("UPDATE t_0 SET id = id + 3 WHERE id >= 2000")
		expectVerify(t, hub, true, "-repair", "moved 100 rows")
		stop.Store(true)
		writers.Wait()
		app.Expect("SELECT COUNT(*), SUM(n) FROM t", fmt.Sprint("600,", commits.Load()))
	})
}
