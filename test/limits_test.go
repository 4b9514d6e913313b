package test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// numbered repeats an item, with its number from 1 in place of each #.
func numbered(item, separator string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i+1))
	}
	return strings.Join(items, separator)
}

func nested(open, middle string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(")", depth)
}

var limitsConfig = hubtest.Config{Tables: hubtest.Table("t", "id", "hash4", "id INT PRIMARY KEY, a INT, body LONGTEXT")}

func TestLargeStatementsOfRealUsers(t *testing.T) {
	hubtest.EachOwn(t, limitsConfig, func(t *testing.T, hub *hubtest.Hub) {
		app := hub.Connect(t)
		app.Must("INSERT INTO t VALUES " + numbered("(#,#,'"+strings.Repeat("x", 140)+"')", ",", 105_000))
		app.Expect("SELECT COUNT(*) FROM t WHERE id IN ("+numbered("#", ",", 100_000)+")", "100000")
		app.Expect("SELECT COUNT(*) FROM t WHERE "+numbered("(id = # AND a = #)", " OR ", 3000), "3000")
		app.Expect("SELECT COUNT(*) FROM t WHERE "+strings.Repeat("(", 500)+numbered("id = #)", " OR ", 500), "500")
		app.Must("REPLACE INTO t VALUES " + numbered("(#,-#,CONCAT(#,'@',NOW())),(-#,NULL,UUID())", ",", 20_000))
		app.Expect("SELECT COUNT(*) FROM t WHERE a = -id AND body LIKE CONCAT(id, '@%') OR id < 0 AND LENGTH(body) = 36", "40000")
		app.Must("INSERT INTO t VALUES (0, 0, '" + strings.Repeat("y", 16_000_000) + "')")
		if got := app.Must("SELECT body FROM t WHERE id = 0").String(); len(got) < 16_000_000 {
			t.Errorf("the large row came back with %d bytes", len(got))
		}
	})
}

// Without bounds, these take minutes, gigabytes or the whole stack. None gets as far as a server.
func TestCostlyStatements(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, limitsConfig)
	app := hub.Connect(t)
	for _, c := range []struct {
		code uint16
		sql  string
	}{
		{0, "SELECT * FROM t WHERE " + strings.Repeat("NOT ", 190_000) + "id"},
		{0, "SELECT * FROM t WHERE " + numbered("(id = # AND a = #)", " OR ", 19_000)},
		{0, "SELECT a FROM t WHERE " + numbered("id = #", " AND ", 45_000)},
		{0, "SELECT 1 FROM t " + numbered("JOIN t t# ON t#.id = t.id", " ", 60)},
		{0, nested("SELECT a FROM t WHERE a IN (", "SELECT 1", 62)},
		{1104, "SELECT 1" + strings.Repeat("+1", 8<<20)},
		{1104, "INSERT INTO t (id) VALUES " + numbered("(/*+#*/1)", ",", 500_001)},
		{1104, "INSERT INTO t VALUES " + numbered("(#,#,USER())", ",", 25_000)},
		{1104, "SELECT 1" + strings.Repeat("+1", 200_000)},
		{1104, "SELECT " + nested("(", "1", 1<<20)},
		{1104, "SELECT a FROM t GROUP BY " + numbered("a + #", ",", 45_000)},
		{1116, "SELECT 1 FROM t " + numbered("JOIN t t# ON t#.id = t.id", " ", 2000)},
		{1116, numbered("SELECT a FROM t", " UNION ", 20_000)},
		{1473, nested("SELECT (", "SELECT a FROM t", 2000)},
	} {
		if got := app.Query("EXPLAIN ROUTE " + c.sql); got.Code() != c.code {
			t.Errorf("%.80s gave %.200v, want error %d", c.sql, got.Err, c.code)
		}
	}
	app.Refused(1104, "SET "+numbered("@v# = 1", ",", 100_000))
	app.Refused(1064, "CREATE PROCEDURE p() "+strings.Repeat("BEGIN ", 100_000))
	app.Must("CREATE VIEW v0 AS SELECT a FROM t")
	for i := 1; ; i++ { // each doubles what the statement expands to
		got := app.Query(fmt.Sprintf("CREATE VIEW v%d AS SELECT a FROM v%d UNION ALL SELECT a FROM v%[2]d", i, i-1))
		if got.Code() == 1116 || got.Code() == 1104 {
			break
		} else if got.Err != nil || i > 12 {
			t.Fatalf("view %d gave %v", i, got.Err)
		}
	}
	app.Must("SET @again = 'EXECUTE IMMEDIATE @again'")
	app.Refused(1295, "EXECUTE IMMEDIATE @again")

	app.Refused(1153, "SELECT '"+strings.Repeat("x", 65<<20)+"'")
	hub.Connect(t).Expect("SELECT 1", "1")
}

func TestPreparedStatementsShareTheHubsMemory(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, limitsConfig)
	sql := "BEGIN /*" + strings.Repeat("x", 16<<20) + "*/"
	fill := func(c *hubtest.Conn) (count int) {
		for ; ; count++ {
			if _, err := c.Prepare(sql); err != nil {
				if got := (&hubtest.Result{Err: err}); got.Code() != 1461 {
					t.Fatalf("statement %d gave %v", count, err)
				}
				return count
			}
		}
	}
	var conns []*hubtest.Conn
	var counts []int
	for range 5 {
		conns = append(conns, hub.Connect(t))
		counts = append(counts, fill(conns[len(conns)-1]))
	}
	if fmt.Sprint(counts) != "[15 15 15 2 0]" { // 256 MB for a session, and 768 MB for a user
		t.Errorf("the sessions prepared %v statements", counts)
	}
	other := hub.ConnectAs(t, "root", hub.Schema)
	if _, err := other.Prepare(sql); err != nil {
		t.Errorf("another user got %v", err)
	}
	prepared, err := conns[4].Prepare("SELECT ?")
	if err != nil {
		t.Fatal(err)
	}
	sendLongData(t, conns[4], prepared, 20<<20)
	if got := hubtest.Execute(prepared, "x"); got.Code() != 1041 {
		t.Errorf("long data without room gave %v", got.Err)
	}
	conns[0].Close()
	hubtest.Await(t, "a closed session's memory is free", func() bool { _, err := conns[4].Prepare(sql); return err == nil })
}

func sendLongData(t *testing.T, c *hubtest.Conn, prepared *client.Stmt, size int) {
	packet := make([]byte, 4+7+size)
	packet[4], packet[5] = mysql.COM_STMT_SEND_LONG_DATA, byte(prepared.ID)
	c.ResetSequence()
	if err := c.WritePacket(packet); err != nil {
		t.Fatal(err)
	}
}
