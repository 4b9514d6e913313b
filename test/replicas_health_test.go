package test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

const unavailable = mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE

func testReadsAreRetried(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c := h.Connect(t)
	c.Must("SET enable_read_write_splitting_for_read_only_txn = 1")
	for _, read := range []struct{ begin, query, sent, want string }{
		{"DO 0", "SELECT 7 FROM plain", "SELECT 7", "7"},
		{"DO 0", "SELECT v FROM items WHERE id = 1", "SELECT v", "0"},
		{"DO 0", "SELECT COUNT(*) FROM items", "(SELECT COUNT", "4"},
		{"START TRANSACTION READ ONLY", "SELECT 8 FROM items WHERE id = 1", "SELECT 8", "8"},
	} {
		cut := make(chan struct{})
		h.relay.DropRequest(read.sent, func() { close(cut) })
		hubtest.Await(t, "the relay has cut "+read.query, func() bool {
			c.Must(read.begin)
			c.Expect(read.query, read.want)
			c.Must("COMMIT")
			select {
			case <-cut:
				return true
			default:
				return false
			}
		})
	}

	// The columns have been passed on when this fails. They are not sent again.
	h.reloadWith(readHost("b", h.b.Addr(), ""))
	h.await(c, fromP1, h.b)
	overflow := fmt.Sprintf("SELECT id, 18446744073709551615 + (@@server_id + v = %d) FROM plain", h.b.Port())
	c.Expect(overflow, "1,18446744073709551615")

	// Once a snapshot has been read, no other server can take its place.
	c.Must("START TRANSACTION READ ONLY", fromP1)
	direct := hubtest.Direct(t, h.b, "")
	for _, id := range direct.Must("SELECT id FROM information_schema.processlist WHERE db LIKE '" + h.Schema + "%' OR db = 'information_schema'").Column(0) {
		direct.Query("KILL " + id)
	}
	hubtest.Await(t, "the transaction fails", func() bool { return c.Query(fromP1).Code() == unavailable })
	h.await(c, fromP1, h.b)
}

func testUnfitReplicas(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c, b := h.Connect(t), hubtest.Direct(t, h.b, "")
	for thread, reason := range map[string]string{"SQL_THREAD": "its SQL thread is not running", "IO_THREAD": "it receives nothing"} {
		b.Must("STOP REPLICA " + thread)
		h.awaitState("b", "stopped: "+reason)
		h.expect(c, fromP1, h.a)
		b.Must("START REPLICA")
		h.await(c, fromP1, h.a, h.b)
	}

	h.reloadWith(readHost("b", h.b.Addr(), `maxLag="0.3"`))
	h.await(c, fromP1, h.b)
	release := h.holdBack(h.b)
	h.awaitState("b", "lagging")
	h.expect(c, fromP1, h.p1)
	release()
	h.await(c, fromP1, h.b)

	b.Must("SET sql_log_bin = 0", "CREATE USER blind IDENTIFIED BY 'blind'", "GRANT SELECT ON *.* TO blind")
	h.reloadWith(readHost("b", h.b.Addr(), `user="blind" password="blind"`) + readHost("itself", h.p1.Addr(), "") + readHost("stranger", h.p2.Addr(), ""))
	grant := map[sandbox.Flavor]string{sandbox.MariaDB: "SLAVE MONITOR", sandbox.MySQL: "REPLICATION CLIENT"}[r.flavor]
	h.awaitState("b", "unknown: the account 'blind' cannot see replication status: GRANT "+grant)
	h.awaitState("itself", "stopped: it is the primary itself")
	h.awaitState("stranger", "stopped: it does not replicate")
	h.expect(c, fromP1, h.p1)
	b.Must("GRANT " + grant + " ON *.* TO blind")
	h.await(c, fromP1, h.b)
}

func testHungServers(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{HostAttributes: `downAfter="2"`})
	var sessions sync.WaitGroup
	h.relay.Freeze()
	succeed(t, h.c.Suspend())
	for _, query := range []string{fromP1, fromP2, "SELECT v FROM items WHERE id = 1", "SELECT v FROM items WHERE id = 1", "SELECT COUNT(*) FROM items"} {
		c := h.Connect(t)
		sessions.Go(func() {
			for range 20 {
				if got := c.Query(query); got.Err != nil {
					t.Errorf("%s: %v", query, got.Err)
				}
			}
		})
	}
	sessions.Wait()
	h.awaitState("a", "down: it does not answer")
	h.awaitState("c", "down: it does not answer")
	h.relay.Restore()
	succeed(t, h.c.Resume())
	h.settle()

	c, stuck := h.Connect(t), h.Connect(t)
	stuck.Must("BEGIN", "UPDATE items SET v = 100 WHERE id = 3")
	succeed(t, h.p2.Suspend())
	defer h.p2.Resume() //nolint:errcheck // only for a test that has failed
	for _, message := range []string{stuck.Refused(unavailable, "UPDATE items SET v = v + 1 WHERE id = 2"), c.Refused(unavailable, "DELETE FROM items WHERE id = 6")} {
		if !strings.Contains(message, "Server 'h2' is unavailable: it does not answer") {
			t.Errorf("a write to a hung primary: %s", message)
		}
	}
	c.Must("UPDATE items SET v = 1 WHERE id = 1", "BEGIN", fromP1, "COMMIT")
	h.expect(c, fromP2, h.c)
	succeed(t, h.p2.Resume())
	h.await(c, "/*master*/"+fromP2, h.p2)
	c.Expect("SELECT SUM(v) FROM items FOR UPDATE", "1")
}

func testRestarts(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c, reader := h.Connect(t), h.Connect(t)
	c.Must("UPDATE items SET v = 1 WHERE id = 2")
	h.settle()
	h.p2.Kill()
	if message := c.Refused(unavailable, "UPDATE items SET v = 2 WHERE id = 3"); !strings.Contains(message, "'h2'") {
		t.Errorf("a write to a dead primary: %s", message)
	}
	h.awaitState("h2", "down")
	h.await(reader, fromP2, h.c)
	if got := reader.Prepared("SELECT v FROM items WHERE id = ?", 2).String(); got != "1" {
		t.Errorf("a prepared read while the primary is down: %s", got)
	}
	succeed(t, h.p2.Restart(t.Context()))
	c.Must("UPDATE items SET v = 2 WHERE id = 2")

	// Neither a restart nor wait_timeout costs a client an error, though both end pooled connections.
	succeed(t, h.p2.Restart(t.Context()))
	c.Must("UPDATE items SET v = 3 WHERE id = 2", "SET wait_timeout = 1", "UPDATE items SET v = 4 WHERE id = 2")
	direct := hubtest.Direct(t, h.p2, "")
	hubtest.Await(t, "the server has ended the idle connection", func() bool {
		return direct.Must("SELECT 1 FROM information_schema.processlist WHERE db = '"+h.Schema+"_n2'").Rows == nil
	})
	reader.Must("UPDATE items SET v = v + 1 WHERE id = 2")
	h.await(reader, fromP2, h.c)
	reader.Expect("SELECT v FROM items WHERE id = 2", "5")
}

func testChangesDuringAnOutage(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{HostAttributes: `downAfter="2"`})
	link := faultproxy.Start(t, h.p2.Addr())
	h.config.Addresses[1] = link.Addr()
	succeed(t, h.Reload(t, h.config))
	c := h.Connect(t)
	c.Must("SELECT COUNT(*) FROM items") // this waits until the new address has been searched for branches
	for i, fail := range []func(){link.Sever, link.Freeze} {
		h.settle()
		fail()
		h.awaitState("h2", "down")
		c.Must(fmt.Sprintf("CREATE TABLE during%d (n INT)", i))
		h.await(c, fromP2, h.c)
		c.Must("TRUNCATE TABLE plain")
		h.expect(c, fromP2, h.c)
		h.config.Schemas = fmt.Sprintf(`<dataBase name="new%d" proxyDataBase="spare"/>`, i)
		succeed(t, h.Reload(t, h.config))
		h.expect(c, fromP2, h.c)
		c.Expect("SELECT id FROM items ORDER BY id", "0; 1; 2; 3")
		link.Restore()
		h.awaitState("h2", "up")
	}

	// The unsharded tables' own server may be the one that is down.
	home := faultproxy.Start(t, h.p1.Addr())
	h.config.Addresses[0] = home.Addr()
	succeed(t, h.Reload(t, h.config))
	h.settle()
	home.Sever()
	h.awaitState("h1", "down")
	succeed(t, h.Reload(t, h.config))
	h.await(c, "SELECT COUNT(*) + @@server_id FROM plain", h.a, h.b)
	home.Restore()
	h.awaitState("h1", "up")

	// A replica that lacks DDL from before the outage stays out of use.
	h.settle()
	release := h.holdBack(h.c)
	h.Connect(t).Must("ALTER TABLE items ADD COLUMN w INT NOT NULL DEFAULT 7")
	link.Sever()
	h.awaitState("h2", "down")
	for range 10 {
		c.Must("TRUNCATE TABLE plain")
		c.Refused(unavailable, "SELECT * FROM items WHERE id = 2")
		time.Sleep(50 * time.Millisecond) // the hub takes a moment to give up its connections
	}
	release()
	link.Restore()
	h.settle()
}

func testPromotion(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{
		Rules: `<rule name="on_h2" ruleType="hash" maxLen="2"><shard nodeDataBase="n2" between="0-2"/></rule>`,
		Tables: hubtest.Table("numbered", "id", "on_h2", "id INT AUTO_INCREMENT PRIMARY KEY, code INT UNIQUE") +
			hubtest.Table("flakes", "id", "on_h2", "id BIGINT AUTO_INCREMENT PRIMARY KEY"),
	})
	link := faultproxy.Start(t, h.p2.Addr())
	c, open, locked := h.Connect(t), h.Connect(t), h.Connect(t)

	c.Must("INSERT INTO numbered (code) VALUES (1)", "INSERT INTO flakes VALUES (NULL)")

	// Another address of the same server harms nothing.
	open.Must("BEGIN", "UPDATE items SET v = 1 WHERE id = 3")
	h.config.Addresses[1] = link.Addr()
	succeed(t, h.Reload(t, h.config))
	h.await(c, fromP2, h.c)
	release := h.holdBack(h.c)
	open.Must("UPDATE items SET v = v - 1 WHERE id = 3", "COMMIT")
	h.expect(open, fromP2, h.p2) // the write counts as its own under the new address too
	release()

	// The primary is lost with a branch prepared, which its replica has too.
	open.Must("BEGIN", "UPDATE items SET v = 9 WHERE id = 3")
	locked.Must("DO GET_LOCK('x', 0)")
	link.DropRequest("XA COMMIT", link.Freeze)
	c.Must(transferOne)
	succeed(t, h.c.CatchUp(t.Context(), h.p2))

	h.config.Addresses[1], h.config.Replicas[1] = h.c.Addr(), ""
	if err := h.Reload(t, h.config); err == nil || !strings.Contains(err.Error(), `write host "h2" at `+h.c.Addr()+" is read-only") {
		t.Fatalf("a reload before the promotion: %v", err)
	}
	succeed(t, h.c.Promote(t.Context()))
	hubtest.Direct(t, h.c, "").Must("SET GLOBAL innodb_flush_log_at_trx_commit = 2")
	succeed(t, h.Reload(t, h.config))
	awaitRecord(t, h.Hub, "myhub.log", "innodb_flush_log_at_trx_commit is 2", "host=h2")

	if got := open.Query("COMMIT"); got.Err == nil {
		t.Error("a transaction committed on the old primary")
	}
	locked.Expect("SELECT IS_USED_LOCK('x') = CONNECTION_ID()", "1")
	c.Expect("SELECT v FROM items ORDER BY id", "0; 1; -1; 0")
	c.Must(transferOne, "INSERT INTO items VALUES (6, 0)")
	more := " VALUES (NULL)" + strings.Repeat(", (NULL)", 9999) // more ids than the hub holds
	c.Must("INSERT INTO numbered (code)"+more, "INSERT INTO flakes"+more)
	c.Refused(mysql.ER_DUP_ENTRY, "INSERT INTO numbered (code) VALUES (1)")
	h.expect(c, fromP2+" FOR UPDATE", h.c)
	hubtest.Direct(t, h.c, "").Expect("XA RECOVER", "")
}
