package test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

const bulkRows = 30000

// bulkConfig has a large table, one beside it, and a small one that is sharded otherwise.
func bulkConfig(settings string) hubtest.Config {
	return hubtest.Config{
		Settings: settings,
		Tables: hubtest.Table("bulk", "id", "hash4", "id INT PRIMARY KEY, n INT, s VARCHAR(100), KEY (n)") +
			hubtest.Table("beside", "id", "hash4", "id INT PRIMARY KEY, n INT") +
			hubtest.Table("few", "id", "halves", "id INT PRIMARY KEY, target INT") +
			hubtest.GlobalTable("digits", "d INT PRIMARY KEY"),
		Rules: `<rule name="halves" ruleType="range"><shard nodeDataBase="n2" rowLimit="50" between="0-1"/><shard nodeDataBase="n1" rowLimit="50" between="1-2"/></rule>`,
	}
}

func loadBulk(pair *hubtest.Pair) {
	pair.Reference.Must("CREATE TABLE bulk (id INT PRIMARY KEY, n INT, s VARCHAR(100), KEY (n))", "CREATE TABLE beside (id INT PRIMARY KEY, n INT)",
		"CREATE TABLE few (id INT PRIMARY KEY, target INT)", "CREATE TABLE digits (d INT PRIMARY KEY)")
	insert := func(table string, count int, row func(i int) string) {
		rows := make([]string, count)
		for i := range rows {
			rows[i] = "(" + row(i) + ")"
		}
		pair.Must("INSERT INTO " + table + " VALUES " + strings.Join(rows, ","))
	}
	insert("bulk", bulkRows, func(i int) string { return fmt.Sprintf("%d,%d,'%0100d'", i, i*7919%bulkRows, i*7919%10007) })
	insert("beside", bulkRows, func(i int) string { return fmt.Sprint(i, ",", i%10) })
	insert("few", 100, func(i int) string { return fmt.Sprint(i, ",", i*293) })
	insert("digits", 10, strconv.Itoa)
}

// sentBy returns a count of the bytes that the hub's servers have sent to anyone.
func sentBy(t *testing.T, hub *hubtest.Hub) func() int {
	nodes := []*hubtest.Conn{hub.Node(t, "n1"), hub.Node(t, "n2")}
	return func() (total int) {
		for _, node := range nodes {
			n, _ := strconv.Atoi(node.Must("SHOW GLOBAL STATUS LIKE 'Bytes_sent'").Rows[0][1])
			total += n
		}
		return total
	}
}

func TestLargeReads(t *testing.T) {
	hubtest.EachOwn(t, bulkConfig(""), func(t *testing.T, hub *hubtest.Hub) {
		loadBulk(hub.Pair(t))
		t.Run("little moves", func(t *testing.T) { checkLittleMoves(t, hub) })
		t.Run("spills", func(t *testing.T) {
			pair := hub.Pair(t) // each sorts more than the hub keeps in memory
			pair.Compare("SELECT id, REPEAT(s, 3) FROM bulk ORDER BY s DESC, id")
			pair.ComparePrepared("SELECT s, COUNT(*), MAX(REPEAT(s, 2)), AVG(n) FROM bulk WHERE id >= ? GROUP BY s ORDER BY 4, 1", 5)
			pair.Compare("SELECT n DIV 2, MIN(CONCAT(s, s)) FROM bulk GROUP BY 1 ORDER BY 2, 1 LIMIT 14000, 10")
			pair.Compare("SELECT COUNT(*), SUM(a.id * b.n), MAX(b.s) FROM beside a JOIN bulk b ON a.id = b.n")
		})
		t.Run("memory", func(t *testing.T) { checkStalledClient(t, hub) })
		t.Run("maxMoveSize", func(t *testing.T) {
			hub.Restart(t, bulkConfig("<maxMoveSize>1</maxMoveSize>"))
			app := hub.Connect(t)
			for _, query := range []string{"SELECT MAX(b.s) FROM beside a JOIN bulk b ON a.id = b.n", "SELECT REPEAT(s, 5) FROM bulk ORDER BY n"} {
				if message := app.Refused(mysql.ER_TOO_BIG_SELECT, query); !strings.Contains(message, "1 MB") || !strings.Contains(message, "maxMoveSize") {
					t.Errorf("the error does not name the limit: %s", message)
				}
			}
			if rows := app.Must("SELECT * FROM bulk").Rows; len(rows) != bulkRows {
				t.Errorf("a scan, which moves nothing, gave %d rows", len(rows))
			}
		})
	})
}

func checkLittleMoves(t *testing.T, hub *hubtest.Hub) {
	const most = 100 << 10 // one integer of every row would be three times that
	pair, sent := hub.Pair(t), sentBy(t, hub)
	for _, query := range []string{
		"SELECT b.s FROM few f JOIN bulk b ON b.id = f.target WHERE f.id BETWEEN 45 AND 54",
		"SELECT b.s FROM bulk b JOIN few f ON b.n = f.target",
		"SELECT f.id, b.s FROM few f LEFT JOIN bulk b ON b.n = f.target WHERE f.id < 10",
		"SELECT a.s FROM bulk a JOIN bulk b ON a.n = b.id WHERE b.n < 10",
		"SELECT s FROM bulk WHERE n IN (SELECT target FROM few WHERE id > 89)",
		"SELECT id, (SELECT MAX(s) FROM bulk WHERE n = few.target) FROM few WHERE NOT EXISTS (SELECT 1 FROM beside WHERE id = target + 0 AND id < 5)",
		"SELECT b.s, c.n FROM bulk b JOIN beside c USING (id) JOIN few f ON f.target = b.n",
		"SELECT b.s FROM bulk b JOIN (SELECT id FROM bulk ORDER BY n DESC LIMIT 10) top ON top.id = b.id",
		"SELECT f.id, d.total FROM few f JOIN (SELECT n, SUM(id) AS total FROM bulk GROUP BY n) d ON d.n = f.target",
		"WITH w AS (SELECT * FROM bulk) SELECT s FROM w WHERE n < 10",
		"SELECT c.n, SUM(b.n) FROM bulk b JOIN beside c ON c.id = b.id GROUP BY c.n HAVING COUNT(*) > 1",
		"SELECT COUNT(*) FROM bulk b WHERE EXISTS (SELECT 1 FROM beside c WHERE c.id = b.id AND c.n = 3)",
		"SELECT d, COUNT(DISTINCT d), SUM(id) FROM beside JOIN digits ON d = n GROUP BY d WITH ROLLUP",
		"SELECT n, AVG(id) FROM beside WHERE n < 10 GROUP BY n WITH ROLLUP",
		"SELECT f.target, COUNT(*), AVG(c.id) FROM few f LEFT JOIN beside c ON c.n = f.id AND c.id > 5 GROUP BY f.target",
		"SELECT f.target, SUM(b.n) FROM bulk b JOIN beside c ON c.id = b.id JOIN few f ON f.id = c.n GROUP BY f.target",
		"SELECT b.s, f.target FROM bulk b JOIN beside c ON c.id = b.id LEFT JOIN few f ON f.id = c.n WHERE b.n + c.n = 500",
		"SELECT COUNT(*) FROM (SELECT id, s AS label FROM bulk WHERE n > 5) AS counted",
		"SELECT MAX(total), AVG(total) FROM (SELECT id, SUM(n) AS total FROM bulk GROUP BY id) AS d",
		"SELECT 1 FROM bulk ORDER BY RAND() LIMIT 3",
		"SELECT id FROM bulk ORDER BY s, id LIMIT 10",
	} {
		pair.Compare(query) // the first run may read definitions
		before := sent()
		pair.Hub.Must(query)
		if bytes := sent() - before; bytes > most {
			t.Errorf("the servers sent %d bytes for %s", bytes, query)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// checkStalledClient stops at the first row of 90 MB, until the servers have sent all that they can.
func checkStalledClient(t *testing.T, hub *hubtest.Hub) {
	const most = 30 << 20
	sent := sentBy(t, hub)
	for _, query := range []string{"SELECT REPEAT(s, 30) FROM bulk", "SELECT REPEAT(s, 30) FROM bulk ORDER BY n"} {
		before, rows := liveHeap(), 0
		err := hub.Connect(t).ExecuteSelectStreaming(query, new(mysql.Result), func([]mysql.FieldValue) error {
			if rows++; rows > 1 {
				return nil
			}
			hubtest.Await(t, "the servers stop sending", func() bool {
				earlier := sent()
				time.Sleep(50 * time.Millisecond)
				return sent()-earlier < 64<<10
			})
			if grown := liveHeap() - before; grown > most {
				t.Errorf("the hub holds %d bytes for %s", grown, query)
			}
			return nil
		}, nil)
		if err != nil || rows != bulkRows {
			t.Errorf("%s: %d rows, error %v", query, rows, err)
		}
	}
}

func TestJoinTooWideForOneCopy(t *testing.T) {
	const columns = "id INT PRIMARY KEY, body VARCHAR(12000) CHARACTER SET utf8mb4"
	config := hubtest.Config{Tables: hubtest.Table("a", "id", "hash4", columns) + hubtest.Table("b", "id", "hash4", columns)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		app := hub.Connect(t)
		app.Must("INSERT INTO a VALUES (1, 'p'), (2, 'q')", "INSERT INTO b VALUES (1, 'x'), (2, 'y')")
		app.Expect("SELECT a.body, b.body, RANK() OVER (ORDER BY a.id) FROM a JOIN b ON a.id = b.id ORDER BY 3", "p,x,1; q,y,2")
	})
}

func TestCopiesStayOutOfTheBinlog(t *testing.T) {
	server := hubtest.Direct(t, hubtest.Nodes(t, sandbox.MariaDB)[0], "")
	format := server.Must("SELECT @@global.binlog_format").String()
	server.Must("SET GLOBAL binlog_format = 'MIXED'")
	defer server.Must("SET GLOBAL binlog_format = '" + format + "'")
	app := hubtest.Start(t, sandbox.MariaDB, bulkConfig("")).Connect(t)
	start := server.Must("SHOW MASTER STATUS").Rows[0]
	app.Must("INSERT INTO few VALUES (1, 1), (60, 1)")
	app.Expect("SELECT COUNT(*) FROM few a JOIN few b USING (target)", "4")
	events := server.Must(fmt.Sprintf("SHOW BINLOG EVENTS IN '%s' FROM %s", start[0], start[1])).String()
	if !strings.Contains(events, "few") || strings.Contains(events, "_myhub_copy") {
		t.Errorf("the binlog has: %s", events)
	}
}
