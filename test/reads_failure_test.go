package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// hubsOwnName matches the sub-tables and node databases of the shared fixture, and the hub's copies.
var hubsOwnName = regexp.MustCompile(`_myhub_|shop_(main|n1|n2|spare)|(users|orders|invoices|addresses)_\d`)

func TestAbandonedReadsStopOnEveryServer(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		nodes := []*hubtest.Conn{hub.Node(t, "n1"), hub.Node(t, "n2")}
		running := func() (servers int) {
			for _, node := range nodes {
				servers += len(node.Must("SELECT 1 FROM information_schema.processlist WHERE info LIKE '%SLEEP(500)%' AND id <> CONNECTION_ID() LIMIT 1").Rows)
			}
			return servers
		}
		for query, servers := range map[string]int{
			"SELECT id FROM users WHERE SLEEP(500) = 0 ORDER BY age":                          2,
			"SELECT u.id FROM users u JOIN invoices i ON i.user_id = u.id AND SLEEP(500) = 0": 1,
		} {
			for _, ending := range []string{"KILL QUERY", "KILL", "disconnect"} {
				victim, ended := hub.Connect(t), make(chan *hubtest.Result)
				id, socket := victim.GetConnectionID(), victim.Conn.Conn.Conn
				go func() { ended <- victim.Query(query) }()
				hubtest.Await(t, "the servers run "+query, func() bool { return running() == servers })
				if ending == "disconnect" {
					_ = socket.Close()
				} else {
					hub.Connect(t).Must(fmt.Sprint(ending, " ", id))
				}
				if result := <-ended; result.Err == nil {
					t.Errorf("after %s, %s succeeded: %s", ending, query, result)
				}
				hubtest.Await(t, "the servers stop after "+ending, func() bool { return running() == 0 })
				if ending == "KILL QUERY" {
					victim.Expect("SELECT COUNT(*) FROM users", "40")
				}
			}
		}
	})
}

var readsOfEveryRoute = []string{
	"SELECT id FROM beside", "SELECT id FROM beside ORDER BY n LIMIT 1", "SELECT SUM(n) FROM beside",
	"SELECT COUNT(DISTINCT n) FROM beside", "SELECT COUNT(*) FROM beside a JOIN beside b ON a.n = b.id",
}

func TestOneFailedSubTableFailsTheRead(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		config, link := bulkConfig(""), faultproxy.Start(t, hubtest.Nodes(t, flavor)[1].Addr())
		config.Addresses[1] = link.Addr()
		hub := hubtest.Start(t, flavor, config)
		app, node := hub.Connect(t), hub.Node(t, "n2")
		app.Must("INSERT INTO beside VALUES (0, 1), (1, 2), (2, 3), (3, 0)")
		app.Must(readsOfEveryRoute...)
		allFail := func(cause string) {
			for _, query := range readsOfEveryRoute {
				if result := app.Query(query); result.Err == nil {
					t.Errorf("with %s, %s gave %s", cause, query, result)
				}
			}
		}
		app.Refused(mysql.ER_DATA_OUT_OF_RANGE, "SELECT id, IF(id = 3, id + 9223372036854775807, 0) FROM beside")
		link.Sever()
		allFail("a server cut off")
		link.Restore()
		hubtest.Await(t, "reads work again", func() bool { return app.Query("SELECT SUM(n) FROM beside").String() == "6" })
		node.Must("DROP TABLE beside_3")
		allFail("a sub-table gone")
	})
}

// Reads that wait for a full pool hold every spare connection, which must not stop the pool's holder.
func TestTransactionFinishesWhileOthersWaitForItsConnection(t *testing.T) {
	const query, waiters = "SELECT COUNT(DISTINCT target) FROM few", 8
	config, link := bulkConfig("<poolWaitTimeout>600</poolWaitTimeout>"), faultproxy.Start(t, hubtest.Nodes(t, sandbox.MariaDB)[0].Addr())
	config.Addresses[0], config.NodeAttributes = link.Addr(), `maxOpenConns="1" maxIdleConns="1"`
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	holder, results := hub.Connect(t), make(chan *hubtest.Result, waiters)
	holder.Must("BEGIN", "INSERT INTO few VALUES (1, 1), (60, 2)")
	for range waiters {
		waiter := hub.Connect(t)
		go func() { results <- waiter.Query(query) }()
	}
	waiting := 0
	hubtest.Await(t, "each has a spare connection", func() bool {
		waiting += strings.Count(strings.Join(link.TakeStatements(), "\n"), "CREATE TEMPORARY TABLE")
		return waiting >= waiters
	})
	holder.Expect(query, "2")
	holder.Must("COMMIT")
	for range waiters {
		if result := <-results; result.Err != nil {
			t.Error(result)
		}
	}
}

func TestReadsShowOnlyLogicalNames(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		app := hub.Connect(t)
		app.Must("SET sql_mode = 'ONLY_FULL_GROUP_BY'")
		const joined = " FROM users u JOIN orders o ON o.user_id = u.id"
		for _, query := range []string{
			"SELECT id FROM users ORDER BY name",
			"SELECT u.id, o.id, RANK() OVER (ORDER BY age)" + joined,
			"SELECT u.id, i.amount FROM users u JOIN invoices i ON i.user_id = u.id WHERE u.name = 0",
			"SELECT d.* FROM (SELECT u.id, o.total" + joined + ") d",
			"SELECT * FROM (SELECT *, age + 1 FROM users ORDER BY id LIMIT 3) d, (SELECT u.id AS a, o.id AS b" + joined + ") e",
			"SELECT * FROM (SELECT * FROM users WHERE id = 7 LIMIT 3) d",
			"SELECT o.id, COUNT(*)" + joined + " GROUP BY u.age HAVING COUNT(*) > 1",
			"SELECT u.id * 9223372036854775807, RANK() OVER ()" + joined,
			"SELECT COUNT(*) * 9223372036854775807 FROM users",
			"SELECT i.id * 9223372036854775807 FROM users u JOIN invoices i ON i.user_id = u.id",
			"SELECT name, COUNT(*) FROM users GROUP BY age",
			"SELECT DISTINCT age FROM users ORDER BY name",
			"SELECT COUNT(*) FROM users GROUP BY age ORDER BY name",
			"SELECT absent" + joined + " JOIN invoices",
			"SELECT id FROM users FORCE INDEX (absent) ORDER BY age",
		} {
			for _, prefix := range []string{"", "EXPLAIN ", "EXPLAIN FORMAT=JSON "} {
				result := app.Query(prefix + query)
				shown := result.String() + app.Must("SHOW WARNINGS").String()
				for _, c := range result.Columns {
					shown += fmt.Sprintf(" %s %s %s %s %s", c.Schema, c.Table, c.OrgTable, c.Name, c.OrgName)
				}
				if at := hubsOwnName.FindStringIndex(shown); at != nil {
					t.Errorf("%s%s shows %.200s", prefix, query, shown[max(0, at[0]-80):])
				}
			}
		}
	})
}

func TestExplainRouteOfReads(t *testing.T) {
	physical := regexp.MustCompile(`shop_n\d|users_\d|\bh[12]\b`)
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		app, admin := hub.Connect(t), hub.ConnectAs(t, "root", hub.Schema)
		for query, want := range map[string]string{
			"SELECT * FROM (SELECT * FROM users) d WHERE id = 7":                                                 "Direct",
			"SELECT country, AVG(age) FROM users GROUP BY country ORDER BY 2 LIMIT 3":                            "Limit Sort Combine Gather",
			"SELECT * FROM users u JOIN orders o ON o.user_id = u.id JOIN countries c ON c.code = u.country":     "Gather",
			"SELECT * FROM users JOIN (SELECT user_id, COUNT(*) FROM orders GROUP BY user_id) d ON user_id = id": "Gather",
			"SELECT * FROM users u LEFT JOIN invoices i ON i.user_id = u.id":                                     "Finish Copy 0 Copy 1 Match",
		} {
			plan := app.Must("EXPLAIN ROUTE " + query)
			if got := strings.Join(strings.Fields(strings.Join(plan.Column(0), " ")), " "); got != want || physical.MatchString(plan.String()) {
				t.Errorf("%s\n got %s\nwant %s, under logical names", query, plan, want)
			}
			if plan := admin.Must("EXPLAIN ROUTE " + query).String(); !physical.MatchString(plan) {
				t.Errorf("an admin sees no physical names in %s", plan)
			}
			if plan := app.Must("EXPLAIN " + query); len(plan.Rows) == 0 || string(plan.Columns[2].Name) != "table" {
				t.Errorf("EXPLAIN %s gave %s", query, plan)
			}
		}
	})
}

// ZEROFILL makes the hub read each sub-table by itself, in a snapshot that the client did not ask for.
func TestReadThatATruncateOvertakesIsRepeated(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("padded", "id", "hash4", "id INT PRIMARY KEY, n INT(3) ZEROFILL")}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		c, node := hub.Connect(t), hub.Node(t, "n2")
		c.Must("INSERT INTO padded VALUES (1, 1), (2, 2)")
		c.Expect("SELECT n FROM padded ORDER BY id", "001; 002")
		hub.relays[1].Hold("SELECT n", func() { node.Query("TRUNCATE padded_2") })
		c.Expect("SELECT n FROM padded ORDER BY id", "001")
	})
}
