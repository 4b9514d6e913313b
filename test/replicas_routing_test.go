package test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func testWhatGoesToReplicas(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{Tables: hubtest.GlobalTable("everywhere", "id INT PRIMARY KEY")})
	c := h.Connect(t)
	c.Must("INSERT INTO everywhere VALUES (1)", "CREATE FUNCTION pure() RETURNS INT DETERMINISTIC RETURN 1", "CREATE VIEW of_items AS SELECT * FROM items")
	h.settle()
	for _, query := range []string{
		fromPlain, fromP1, "SELECT @@server_id", "SELECT @@server_id FROM everywhere", "SELECT @@server_id FROM items WHERE id IN (0, 1) ORDER BY id",
		"SELECT @@server_id FROM items JOIN plain USING (id) WHERE items.id = 1", "WITH w AS (SELECT * FROM plain) SELECT @@server_id FROM w",
		"(SELECT @@server_id FROM plain) UNION (SELECT @@server_id FROM plain)", "SELECT @@server_id FROM of_items WHERE id = 1", "SELECT @@server_id, @x := 1 FROM plain",
	} {
		h.expect(c, query, h.a, h.b, h.c, h.p1) // one that ends on a workspace shows the primary
		if got := c.Must("SET enable_display_sql_execution_vttablets = ON", query, "SHOW WARNINGS").String(); !strings.Contains(got, "REPLICA") {
			t.Errorf("%s: %s", query, got)
		}
	}
	if got := c.Must("SELECT @@server_id FROM items").Column(0); len(got) != 4 || strings.Contains(fmt.Sprint(got), fmt.Sprint(h.p1.Port())) || got[3] != fmt.Sprint(h.c.Port()) {
		t.Errorf("a read of both servers was answered by %v", got)
	}
	if got := c.Prepared("SELECT @@server_id FROM items WHERE id = ?", 2).String(); got != fmt.Sprint(h.c.Port()) {
		t.Errorf("a prepared read was answered by %s", got)
	}
	for _, query := range []string{
		fromP1 + " FOR UPDATE", fromP1 + " LOCK IN SHARE MODE", "SELECT @@server_id, LAST_INSERT_ID()", "SELECT @@server_id, pure()", "SELECT @@server_id, @@read_only",
		"SELECT @@server_id, IS_FREE_LOCK('x')", "SELECT @@server_id FROM information_schema.tables LIMIT 1", "SELECT @@server_id FROM information_schema.engines LIMIT 1",
	} {
		h.expect(c, query, h.p1)
	}
	c.Expect("SHOW VARIABLES LIKE 'server_id'", fmt.Sprint("server_id,", h.p1.Port()))
	for _, state := range [][2]string{
		{"BEGIN", "COMMIT"}, {"SET autocommit = 0", "SET autocommit = 1"}, {"START TRANSACTION READ ONLY", "COMMIT"}, {"LOCK TABLES items READ", "UNLOCK TABLES"},
		{"CREATE TEMPORARY TABLE scratch (n INT)", "DROP TEMPORARY TABLE scratch"}, {"DO GET_LOCK('x', 0)", "DO RELEASE_LOCK('x')"},
	} {
		c.Must(state[0])
		h.expect(c, fromP1, h.p1)
		c.Must(state[1])
		h.await(c, fromP1, h.a, h.b)
	}
	c.Refused(mysql.ER_BAD_FIELD_ERROR, "SELECT missing FROM plain")
}

func testReadControls(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c, hinted := h.Connect(t), func(hint string) string { return strings.Replace(fromP1, "SELECT", "SELECT "+hint, 1) }
	for _, query := range []string{hinted("/*master*/"), "/*master*/ " + fromP1, "/* MASTER */" + fromP1, hinted("/*vt+ ROLE=PRIMARY*/"), "/*vt+ X=1 role=primary */ " + fromP1} {
		h.expect(c, query, h.p1)
	}
	for _, query := range []string{hinted("/*mastery*/"), hinted("/* ROLE=PRIMARY */"), fromP1 + " AND '/*master*/' <> ''", "/*main*/ " + fromP1} {
		h.expect(c, query, h.a, h.b)
	}
	if got := c.Prepared("SELECT /*master*/ @@server_id FROM items WHERE id = ?", 1).String(); got != fmt.Sprint(h.p1.Port()) {
		t.Errorf("a prepared read with a hint was answered by %s", got)
	}
	toReplica := hinted("/*vt+ ROLE=REPLICA*/")

	c.Must("USE `" + h.Schema + "@PRIMARY`")
	c.Expect("SELECT DATABASE()", h.Schema)
	h.expect(c, fromP1, h.p1)
	h.expect(c, toReplica, h.a, h.b)
	c.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "USE `other@replica`")
	c.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "USE `"+h.Schema+"@elsewhere`")
	h.expect(c, fromP1, h.p1)

	c.Must("USE "+h.Schema, "SET read_write_splitting_policy = disable")
	h.expect(c, fromP1, h.p1)
	h.expect(c, toReplica, h.a, h.b)
	succeed(t, c.UseDB(h.Schema+"@replica"))
	h.expect(c, fromP1, h.a, h.b)
	h.expect(c, hinted("/*master*/"), h.p1)
	h.expect(c, toReplica+" FOR UPDATE", h.p1)
	c.Must("BEGIN", "UPDATE /*vt+ ROLE=REPLICA*/ items SET v = 1 WHERE id = 1")
	h.expect(c, toReplica, h.p1)
	c.Must("COMMIT")

	c.Must("USE " + h.Schema + "@primary")
	h.expect(c, fromP1, h.p1)
	h.expect(h.ConnectAs(t, "app", h.Schema+"@primary"), fromP1, h.p1)
}

func testSplittingVariables(t *testing.T, r *replication) {
	const all = "SELECT @@read_write_splitting_policy, @@session.enable_read_write_splitting_for_read_only_txn, @@enable_display_sql_execution_vttablets, @@global.read_write_splitting_policy"
	h := r.start(t, hubtest.Config{Settings: "<readPolicy>least_qps</readPolicy>"})
	c, admin := h.Connect(t), h.ConnectAs(t, "root", h.Schema)
	c.Expect(all, "least_qps,0,0,least_qps")
	c.Must("SET @old = @@read_write_splitting_policy", "SET SESSION read_write_splitting_policy = 'LEAST_RT', @x = 5, @@enable_read_write_splitting_for_read_only_txn = true, autocommit = 0")
	c.Expect(all+", @x, @@autocommit", "least_rt,1,0,least_qps,5,0")
	c.Expect("SHOW VARIABLES LIKE '%read\\_write\\_splitting%'", "enable_read_write_splitting_for_read_only_txn,ON; read_write_splitting_policy,least_rt")
	c.Expect("SHOW GLOBAL VARIABLES WHERE Variable_name = 'read_write_splitting_policy'", "read_write_splitting_policy,least_qps")
	table := map[sandbox.Flavor]string{sandbox.MariaDB: "information_schema", sandbox.MySQL: "performance_schema"}[r.flavor]
	c.Expect("SELECT variable_value FROM "+table+".session_variables WHERE variable_name = 'read_write_splitting_policy'", "least_rt")

	c.Refused(mysql.ER_WRONG_VALUE_FOR_VAR, "SET enable_read_write_splitting_for_read_only_txn = 0, read_write_splitting_policy = 'fastest', @x = 6")
	c.Refused(mysql.ER_WRONG_VALUE_FOR_VAR, "SET enable_display_sql_execution_vttablets = 2")
	c.Refused(mysql.ER_WRONG_VALUE_FOR_VAR, "SET read_write_splitting_policy = NULL")
	c.Refused(mysql.ER_UNKNOWN_SYSTEM_VARIABLE, "SET read_write_splitting_policy = 'random', no_such_thing = 1")
	c.Expect(all+", @x", "least_rt,1,0,least_qps,5")
	c.Must("SET autocommit = 1, read_write_splitting_policy = @old")
	if got := c.Prepared("SET enable_read_write_splitting_for_read_only_txn = ?", "off"); got.Err != nil {
		t.Error(got.Err)
	}
	c.Expect(all, "least_qps,0,0,least_qps")

	const disable = "SET GLOBAL read_write_splitting_policy = 'disable'"
	if got := admin.Must(disable); !strings.Contains(got.Info, "outlives a reload") {
		t.Errorf("SET GLOBAL says %q", got.Info)
	}
	c.Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, disable) // with the plan that the admin left
	c.Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, "SET @@global.enable_display_sql_execution_vttablets = 1")
	admin.Refused(mysql.ER_NOT_SUPPORTED_YET, "SET GLOBAL read_write_splitting_policy = 'random', sort_buffer_size = 1")
	h.expect(c, fromP1, h.a, h.b)
	c.Must("SET read_write_splitting_policy = DEFAULT")
	h.expect(c, fromP1, h.p1)
	succeed(t, h.Reload(t, h.config))
	c.Expect(all, "disable,0,0,disable")
	h.config.Settings = ""
	succeed(t, h.Reload(t, h.config))
	c.Expect(all, "random,0,0,random")
}

func testDisplay(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	h.config.Replicas[1] = fmt.Sprintf(`<host type="read" address=%q/>`, h.c.Addr())
	succeed(t, h.Reload(t, h.config))
	h.settle()
	c, admin := h.Connect(t), h.ConnectAs(t, "root", h.Schema)
	if got := c.Must(fromP2); got.Warnings > 0 {
		t.Errorf("%d warnings with the display off", got.Warnings)
	}
	c.Must("SET enable_display_sql_execution_vttablets = true")
	admin.Must("SET enable_display_sql_execution_vttablets = true", fromP2)
	admin.Expect("SHOW WARNINGS", "Note,1003,Executed on REPLICA "+h.c.Addr()+" (the policy is random)")
	defer h.holdBack(h.c)()
	for _, step := range [][2]string{
		{fromP2, "REPLICA h2 (replica) (the policy is random)"},
		{"/*master*/" + fromP2, "PRIMARY h2 (a hint asks for it)"},
		{"SELECT * FROM items FOR UPDATE", "PRIMARY h1 (it locks rows) and PRIMARY h2 (it locks rows)"},
		{"DELETE FROM items WHERE id = 6", "PRIMARY h2 (it writes)"},
		{fromP2, "PRIMARY h2 (no replica has this session's last write yet)"},
	} {
		c.Must(step[0])
		c.Expect("SHOW WARNINGS", "Note,1003,Executed on "+step[1])
	}
	if got := c.Must("UPDATE items SET v = 1 WHERE id = 2").Info; got != "Rows matched: 1  Changed: 1  Warnings: 0  Executed on PRIMARY h2 (it writes)" {
		t.Errorf("the outcome's text is %q", got)
	}
	script := "-eSET enable_display_sql_execution_vttablets = 1; " + fromP1
	if got := commandLineClient(t, sandbox.MySQL, h.Addr, "-vvv", "-uapp", "-papp", script, h.Schema); !strings.Contains(got, "Executed on REPLICA") {
		t.Errorf("the mysql client shows:\n%s", got)
	}
}

func testPolicies(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c := h.Connect(t)
	under := func(policy string) *hubtest.Conn {
		c.Must("SET read_write_splitting_policy = " + policy)
		return c
	}
	// busy keeps a session reading until the returned function is called.
	busy := func(session *hubtest.Conn, query string) (stop func()) {
		var done atomic.Bool
		var reader sync.WaitGroup
		reader.Go(func() {
			for !done.Load() {
				served(session, query, 1)
			}
		})
		return func() {
			done.Store(true)
			reader.Wait()
		}
	}

	h.relay.Delay(20 * time.Millisecond)
	h.await(under("least_rt"), fromP1, h.b)
	h.relay.Delay(0)

	release := h.holdBack(h.b)
	h.await(under("least_behind_primary"), fromP1, h.a)
	h.await(under("random"), fromP1, h.a, h.b)

	// With b held back, a session that has written gives a all its reads.
	writer := h.Connect(t)
	writer.Must("UPDATE items SET v = 1 WHERE id = 1")
	h.await(writer, fromP1, h.a)
	stop := busy(writer, fromP1)
	h.await(under("least_qps"), fromP1, h.b)
	stop()
	release()

	stop = busy(hubtest.Direct(t, h.b, ""), "SELECT 1")
	under("least_global_qps")
	hubtest.Await(t, "the replica that others keep busy is spared", func() bool {
		time.Sleep(100 * time.Millisecond) // or these reads would even the load out
		return served(c, fromP1, 16)[h.a.Port()] == 16
	})
	stop()

	h.reloadWith(readHost("a", h.relay.Addr(), `weight="1"`) + readHost("b", h.b.Addr(), `weight="4"`))
	for _, policy := range []string{"random", "least_qps", "least_behind_primary"} {
		hubtest.Await(t, policy+" shares the reads by weight", func() bool {
			counts := served(under(policy), fromP1, 200)
			return counts[h.a.Port()] > 25 && counts[h.a.Port()] < 55 && counts[h.a.Port()]+counts[h.b.Port()] == 200
		})
	}
	h.reloadWith(readHost("a", h.relay.Addr(), "") + readHost("b", h.b.Addr(), `weight="0"`))
	h.await(under("least_qps"), fromP1, h.a)
	h.expect(under("disable"), fromP1, h.p1)
}

func testReadOnlyTransactions(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c, writer := h.Connect(t), h.Connect(t)
	c.Must("START TRANSACTION READ ONLY", "SET enable_read_write_splitting_for_read_only_txn = ON")
	h.expect(c, fromP1, h.p1) // it applies from the next one
	c.Must("BEGIN")
	h.expect(c, fromP1, h.p1)
	c.Must("SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "START TRANSACTION READ ONLY")
	h.expect(c, fromP1, h.p1)
	c.Must("COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")

	for i, begin := range [][]string{{"START TRANSACTION READ ONLY"}, {"START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT"}, {"SET SESSION TRANSACTION READ ONLY", "SET autocommit = 0"}} {
		c.Must(begin...)
		first := c.Must(fromP1).String()
		if counts := served(c, fromPlain, 10); len(counts) != 1 || first == fmt.Sprint(h.p1.Port()) || first != c.Must("SELECT @@server_id").String() {
			t.Errorf("after %s: first %s, then %v", begin, first, counts)
		}
		writer.Must("UPDATE items SET v = v + 1")
		h.settle()
		c.Must("SAVEPOINT s", "SHOW TABLES", "SET @x = 1", "SELECT GET_LOCK('x', 0)", "SELECT RELEASE_LOCK('x')", "ROLLBACK TO s")
		h.expect(c, fromP2, h.c)
		c.Expect("SELECT SUM(v), @x FROM items", fmt.Sprint(4*i, ",1"))
		c.Expect("SELECT SUM(x.v) FROM items x JOIN items y ON y.id = 3 - x.id", fmt.Sprint(4*i))
		c.Refused(mysql.ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, "UPDATE plain SET v = 1")
		c.Refused(mysql.ER_NOT_SUPPORTED_YET, fromP1+" LOCK IN SHARE MODE")
		c.Refused(mysql.ER_NOT_SUPPORTED_YET, "/*master*/"+fromP1)
		c.Must("COMMIT")
	}
	c.Must("SET autocommit = 1", "SET SESSION TRANSACTION READ WRITE", "START TRANSACTION READ ONLY", "/*master*/"+fromP1)
	h.expect(c, fromP1, h.p1)

	// At READ COMMITTED nothing ties the transaction to a replica that has fallen behind.
	c.Must("COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION READ ONLY")
	h.expect(c, fromP2, h.c)
	c.Expect("SELECT SUM(v) FROM items", "12")
	defer h.holdBack(h.c)()
	writer.Must("UPDATE items SET v = v + 1")
	c.Expect("SELECT SUM(v) FROM items", "16")
	c.Must("COMMIT")
}
