package test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// With every replica held back, a read that reached one would miss the write.
func testOwnWrites(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{Tables: hubtest.GlobalTable("everywhere", "id INT PRIMARY KEY")})
	h.Connect(t).Must("CREATE PROCEDURE set_plain(n INT) UPDATE plain SET v = n WHERE id = 1",
		"CREATE FUNCTION put(n INT) RETURNS INT DETERMINISTIC BEGIN UPDATE plain SET v = n WHERE id = 1; RETURN n; END", "CREATE VIEW puts AS SELECT put(9) AS n")
	h.settle()
	defer h.holdBack(h.a, h.b)()
	defer h.holdBack(h.c)()
	const plain = "SELECT v FROM plain WHERE id = 1"
	for _, step := range []struct {
		writes     []string
		read, want string
	}{
		{[]string{"UPDATE plain SET v = 1"}, plain, "1"},
		{[]string{"BEGIN", "UPDATE items SET v = 2 WHERE id = 2", "COMMIT"}, "SELECT v FROM items WHERE id = 2", "2"},
		{[]string{"SET autocommit = 0", "UPDATE plain SET v = 3", "SET autocommit = 1"}, plain, "3"},
		{[]string{"BEGIN", "UPDATE items SET v = 4 WHERE id = 1", "UPDATE items SET v = 4 WHERE id = 2", "COMMIT"}, "SELECT v FROM items WHERE id = 2", "4"},
		{[]string{"INSERT INTO items VALUES (5, 5), (6, 5)"}, "SELECT v FROM items WHERE id = 6", "5"},
		{[]string{"INSERT INTO everywhere VALUES (6)"}, "SELECT everywhere.id FROM items, everywhere WHERE items.id = 2", "6"},
		{[]string{"CALL set_plain(7)"}, plain, "7"},
		{[]string{"SELECT put(8)"}, plain, "8"},
		{[]string{"SELECT * FROM puts"}, plain, "9"},
		{[]string{"SELECT * FROM puts FOR UPDATE"}, plain, "9"},
		{[]string{"SET @x = (SELECT n FROM puts)"}, plain, "9"},
		{[]string{"SET @x = put(10)"}, plain, "10"},
		{[]string{"DO GET_LOCK('x', 0)", "UPDATE plain SET v = 11", "DO RELEASE_LOCK('x')"}, plain, "11"},
		{[]string{"LOCK TABLES plain WRITE", "UPDATE plain SET v = 12", "UNLOCK TABLES"}, plain, "12"},
		{[]string{"UPDATE plain SET v = 13", "USE `" + h.Schema + "@replica`"}, "SELECT /*vt+ ROLE=REPLICA*/ v FROM plain", "13"},
		{[]string{"UPDATE plain SET v = 14", "SET enable_read_write_splitting_for_read_only_txn = 1", "START TRANSACTION READ ONLY"}, plain, "14"},
	} {
		c := h.Connect(t)
		c.Expect(plain, "0")
		c.Must(step.writes...)
		if got := c.Query(step.read).String(); got != step.want {
			t.Errorf("after %q: got %s, want %s", step.writes, got, step.want)
		}
		c.Close()
	}

	c := h.ConnectAs(t, "root", h.Schema)
	c.Must("/*main*/ UPDATE plain SET v = 15")
	c.Expect(plain, "15")
	h.expect(c, fromP2, h.c) // it has written nothing there
	raw := packetClient{c, t}
	if raw.send(mysql.COM_RESET_CONNECTION); raw.code() != 0 {
		t.Error("the session was not reset")
	}
	c.Expect(plain, "15")

	c = h.Connect(t)
	c.Must("SET NAMES latin1", "BEGIN", fromPlain+" FOR UPDATE", "COMMIT", "SHOW TABLES")
	h.expect(c, fromPlain, h.a, h.b) // none of that is a write
}

// Other sessions may read old rows, but never from tables that are not as the hub describes them.
func testNewDefinitions(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	open := h.ConnectAs(t, "app", h.Schema+"@replica")
	open.Must("SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION READ ONLY")
	h.expect(open, fromPlain, h.a, h.b)
	release := h.holdBack(h.a, h.b)
	releaseC := h.holdBack(h.c)
	h.Connect(t).Must("ALTER TABLE items ADD COLUMN w INT NOT NULL DEFAULT 7 FIRST", "TRUNCATE TABLE plain")
	c := h.Connect(t)
	c.Expect("SELECT * FROM items ORDER BY id LIMIT 2, 1", "7,2,0")
	c.Expect("SELECT COUNT(*) FROM plain", "0")
	open.Expect("SELECT * FROM items WHERE id = 1", "7,1,0")
	open.Must("COMMIT")
	release()
	releaseC()
	h.settle()

	defer h.holdBack(h.a, h.b)()
	hubtest.Direct(t, h.p1, h.Schema+"_main").Must("CREATE TABLE behind_its_back (n INT)")
	c.Expect("SELECT COUNT(*) FROM behind_its_back", "0")
	h.config.Tables += hubtest.Table("added", "id", "hash4", "id INT PRIMARY KEY")
	succeed(t, h.Reload(t, h.config))
	c.Expect("SELECT COUNT(*) FROM added", "0")
	h.expect(c, fromP1, h.p1)
}

func testLookupsOnReplicas(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	h.Connect(t).Must("INSERT INTO items SELECT 4 * (1 + x.id * 4 + y.id), 0 FROM items x, items y")
	h.reloadWith(readHost("a", h.relay.Addr(), ""))
	h.await(h.Connect(t), fromP1, h.a)
	h.relay.Delay(2 * time.Millisecond)
	h.relay.TakeStatements()
	var done atomic.Bool
	var clients sync.WaitGroup
	for client := range 12 {
		c, id := h.Connect(t), 4*(1+client)
		clients.Go(func() {
			for v := 0; !done.Load(); {
				if client%3 == 0 && rand.IntN(20) == 0 { // these share lanes with the others
					v++
					if got := c.Query(fmt.Sprintf("UPDATE items SET v = %d WHERE id = %d", v, id)); got.Err != nil {
						t.Error(got.Err)
					}
				}
				if got := c.Query(fmt.Sprint("SELECT v FROM items WHERE id = ", id)).String(); got != fmt.Sprint(v) {
					t.Errorf("row %d has %s, want %d", id, got, v)
					return
				}
			}
		})
	}
	defer clients.Wait()
	defer done.Store(true)
	batches := 0
	hubtest.Await(t, "the replica has been sent many batches", func() bool {
		batches += strings.Count(fmt.Sprint(h.relay.TakeStatements()), " IN (")
		return batches > 100 || t.Failed()
	})
}

var wholeReads = [][]string{
	{"SELECT SUM(v) FROM items"},
	{"SELECT x.v + y.v FROM items x JOIN items y ON y.id = x.id + 1 WHERE x.id = 1"},
	{"START TRANSACTION READ ONLY", "SELECT v INTO @first FROM items WHERE id = 1", "SELECT v + @first FROM items WHERE id = 2"},
	{"START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT", "SELECT SUM(v) FROM items"},
	{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION READ ONLY", "SELECT v FROM items WHERE id = 2", "SELECT SUM(v) FROM items"},
}

const transferOne = "UPDATE items SET v = v + IF(id = 1, 1, -1) WHERE id IN (1, 2)"

// readWhole says what was wrong with a way of summing the rows that transferOne changes, or "".
func readWhole(c *hubtest.Conn, statements []string) string {
	defer c.Query("COMMIT")
	for i, statement := range statements {
		if got := c.Query(statement); got.Err != nil || i == len(statements)-1 && got.String() != "0" {
			return fmt.Sprintf("%q gave %s", statements[:i+1], got)
		}
	}
	return ""
}

func testNoTornReads(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	release := h.holdBack(h.c)
	writer, c := h.Connect(t), h.Connect(t)
	writer.Must(transferOne)
	h.await(writer, fromP1, h.a, h.b)
	c.Must("SET enable_read_write_splitting_for_read_only_txn = 1")
	c.Expect("SELECT v FROM items WHERE id = 1", "1")
	c.Expect("SELECT v FROM items WHERE id = 2", "0")
	for _, statements := range wholeReads {
		if fault := readWhole(c, statements); fault != "" {
			t.Error(fault)
		}
	}
	release()
	h.await(c, "SELECT @@server_id FROM items ORDER BY id DESC", h.c)
}

func testBankOverReplicas(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	var done atomic.Bool
	var readers sync.WaitGroup
	for _, statements := range wholeReads {
		c := h.Connect(t)
		c.Must("SET enable_read_write_splitting_for_read_only_txn = 1")
		readers.Go(func() {
			for !done.Load() {
				if fault := readWhole(c, statements); fault != "" {
					t.Error(fault)
					return
				}
			}
		})
	}
	defer readers.Wait()
	defer done.Store(true)
	// Each transfer comes as the reads have just returned to the replicas.
	writer := h.Connect(t)
	for range 25 {
		writer.Must(transferOne)
		h.await(writer, fromP2, h.c)
	}
}

func testWithoutGTIDs(t *testing.T, r *replication) {
	if r.flavor == sandbox.MariaDB { // which always has them, so another primary's must not pass for one's own
		testStrangersReplica(t, r)
		return
	}
	h := r.start(t, hubtest.Config{})
	primary, replica := hubtest.Direct(t, h.p2, ""), hubtest.Direct(t, h.c, "")
	setMode := func(mode string) {
		replica.Must("SET GLOBAL gtid_mode = " + mode)
		primary.Must("SET GLOBAL gtid_mode = " + mode)
	}
	succeed(t, h.c.CatchUp(t.Context(), h.p2))
	setMode("ON_PERMISSIVE")
	defer setMode("ON")
	h.awaitState("c", "up: without gtid_mode=ON")
	writer, c := h.Connect(t), h.Connect(t)
	writer.Must("UPDATE items SET v = 1 WHERE id = 2")
	hubtest.Await(t, "the replica has the write", func() bool {
		return c.Query("SELECT v, @@server_id FROM items WHERE id = 2").String() == fmt.Sprint("1,", h.c.Port())
	})
	writer.Must("CREATE TABLE later (n INT)")
	h.await(c, fromP2, h.c)
	h.expect(writer, fromP2, h.p2)
	h.await(writer, fromP1, h.a, h.b)
}

func testStrangersReplica(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	h.config.Replicas = [2]string{"", readHost("b", h.b.Addr(), "")}
	succeed(t, h.Reload(t, h.config))
	h.awaitState("b", "stopped: it has transactions that its primary lacks")
	h.expect(h.Connect(t), "SELECT @@server_id FROM items WHERE id = 2", h.p2)
}
