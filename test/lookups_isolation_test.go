package test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

// askLater sends a query from another goroutine.
func askLater(c *hubtest.Conn, query string) <-chan *hubtest.Result {
	answer := make(chan *hubtest.Result, 1)
	go func() { answer <- c.Query(query) }()
	return answer
}

func awaitTableLockWaits(t *testing.T, server *hubtest.Conn, table string, count int) {
	t.Helper()
	hubtest.Await(t, "the lookups wait for "+table, func() bool {
		return len(server.Must("SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for table%' AND info LIKE '%"+table+"%'").Rows) >= count
	})
}

func TestMergedLookupsAreIndependent(t *testing.T) {
	eachRelayedHub(t, hubtest.Config{Fixture: []string{"users", "products"}}, func(t *testing.T, hub relayedHub) {
		hub.slowLinks()
		for name, test := range map[string]func(*testing.T, relayedHub){
			"a commit is seen at once": testLookupsSeeCommits,
			"a commit is seen whole":   testListsSeeWholeCommits,
			"a transaction goes alone": testLookupsInTransaction,
			"a stalled client":         testLookupsPassStalledClient,
			"a locked sub-table":       testLookupsPassLockedSubTable,
			"a locked table":           testLookupsOfLockedTable,
			"a killed member":          testKillingOneLookup,
			"a batch is lost":          testLookupsSurviveLostBatch,
		} {
			t.Run(name, func(t *testing.T) { test(t, hub) })
		}
	})
}

func testLookupsSeeCommits(t *testing.T, hub relayedHub) {
	hub.Connect(t).Must("CREATE TABLE counter (id INT PRIMARY KEY, n INT)", "INSERT INTO counter VALUES (1, 0)")
	var committed atomic.Int64
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	for range 8 {
		reader := hub.Connect(t)
		readers.Go(func() {
			for !done.Load() {
				least := committed.Load()
				got := reader.Query("SELECT n FROM counter WHERE id = 1")
				if n, err := strconv.ParseInt(got.String(), 10, 64); err != nil || n < least {
					t.Errorf("read %s after %d was committed", got, least)
					return
				}
			}
		})
	}
	writer, batches := hub.Node(t, "main"), 0
	hub.takeTraffic()
	hubtest.Await(t, "enough batches have raced with commits", func() bool {
		writer.Must("UPDATE counter SET n = n + 1")
		committed.Add(1)
		_, more := hub.takeTraffic()
		batches += more
		return batches >= 50 || t.Failed()
	})
}

func testListsSeeWholeCommits(t *testing.T, hub relayedHub) {
	writer := hub.Connect(t)
	writer.Must("UPDATE users SET balance = 0 WHERE id IN (37, 38)") // on different servers
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	for range 6 {
		reader := hub.Connect(t)
		readers.Go(func() {
			for !done.Load() {
				if got := reader.Query("SELECT balance FROM users WHERE id IN (37, 38)"); len(got.Rows) != 2 || got.Rows[0][0] != got.Rows[1][0] {
					t.Errorf("read %s", got)
					return
				}
			}
		})
	}
	batches := 0
	hubtest.Await(t, "enough batches have raced with commits", func() bool {
		writer.Must("UPDATE users SET balance = balance + 1 WHERE id IN (37, 38)")
		for _, statement := range hub.relays[1].TakeStatements() {
			if strings.HasPrefix(statement, "SELECT balance, id") {
				batches++
			}
		}
		return batches >= 30 || t.Failed()
	})
}

func testLookupsInTransaction(t *testing.T, hub relayedHub) {
	const query = "SELECT age FROM users WHERE id = ?"
	outside, _ := hub.lookers(t, query, []int{1, 1, 1, 4, 5, 5, 8, 9})
	writer := hub.Pair(t)
	writer.Must("BEGIN", "UPDATE users SET age = 99 WHERE id = 1")
	const own = "SELECT age FROM users WHERE id = 1"
	hub.expectMerging(t, outside, []looker{{"the writer", func() *hubtest.Result { return writer.Hub.Query(own) }, writer.Reference.Query(own)}})
	writer.Must("ROLLBACK")
}

func testLookupsPassStalledClient(t *testing.T, hub relayedHub) {
	hub.Pair(t).Must("CREATE TABLE pages (id INT PRIMARY KEY, body LONGBLOB)",
		"INSERT INTO pages VALUES (1, REPEAT('x', 3000000)), (2, 'two'), (3, 'three')")
	stalled := hub.Connect(t)
	for range 12 { // more than the sockets' buffers hold, and never read
		stalled.ResetSequence()
		if err := stalled.WritePacket(append([]byte{0, 0, 0, 0, mysql.COM_QUERY}, "SELECT body FROM pages WHERE id = 1"...)); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := hub.lookers(t, "SELECT body FROM pages WHERE id = ?", []int{2, 3, 4, 2, 3, 4, 2, 3})
	for range 5 {
		hub.expectMerging(t, text)
	}
}

func testLookupsPassLockedSubTable(t *testing.T, hub relayedHub) {
	free, _ := hub.lookers(t, "SELECT name FROM users WHERE id = ?", []int{1, 5, 9, 13, 17, 21}) // users_1, on the same server
	node := hub.Node(t, "n1")
	node.Must("LOCK TABLES users_0 WRITE")
	var blocked []<-chan *hubtest.Result
	for range 3 {
		blocked = append(blocked, askLater(hub.Connect(t), "SELECT name FROM users WHERE id = 4"))
		rush(t, free)
	}
	awaitTableLockWaits(t, hub.Node(t, "n1"), "users_0", len(blocked))
	hub.expectMerging(t, free)
	node.Must("UPDATE users_0 SET name = 'unlocked' WHERE id = 4", "UNLOCK TABLES")
	for _, answer := range blocked {
		if got := (<-answer).String(); got != "unlocked" {
			t.Errorf("after the lock: %s", got)
		}
	}
}

func testLookupsOfLockedTable(t *testing.T, hub relayedHub) {
	node := hub.Node(t, "main")
	node.Must("LOCK TABLES products WRITE")
	const query = "SELECT title FROM products WHERE id = 2"
	patient := askLater(hub.Connect(t), query)
	var hasty []<-chan *hubtest.Result
	for range 3 {
		c := hub.Connect(t)
		c.Must("SET lock_wait_timeout = 1")
		hasty = append(hasty, askLater(c, query))
	}
	for _, answer := range hasty {
		if got := <-answer; got.Code() != mysql.ER_LOCK_WAIT_TIMEOUT {
			t.Errorf("with a short timeout: %s", got)
		}
	}
	node.Must("UNLOCK TABLES")
	if got := (<-patient).String(); got != "product 2" {
		t.Errorf("after the lock: %s", got)
	}
}

// The kill falls while a batch is held back, so its victim is aboard, waiting, or already alone.
func testKillingOneLookup(t *testing.T, hub relayedHub) {
	const query = "SELECT title, price FROM products WHERE id = ?"
	others, _ := hub.lookers(t, query, []int{1, 2, 3, 4, 5, 6})
	victim, killer := hub.Connect(t), hub.Connect(t)
	hubtest.Await(t, "a lookup is killed among others", func() bool {
		var killed bool
		var sent atomic.Bool
		hub.relays[0].Hold("SELECT title, price, id", func() {
			killer.Query(fmt.Sprint("KILL QUERY ", victim.GetConnectionID()))
			sent.Store(true)
		})
		hubtest.Await(t, "the kill is sent", func() bool {
			rush(t, append(others[:len(others):len(others)], looker{"the victim", func() *hubtest.Result {
				got := victim.Query(strings.Replace(query, "?", "1", 1))
				if got.Code() == mysql.ER_QUERY_INTERRUPTED {
					killed = true
					return others[0].want
				}
				return got
			}, others[0].want}))
			return sent.Load()
		})
		return killed
	})
	victim.Expect("SELECT title FROM products WHERE id = 1", "product 1")
}

func testLookupsSurviveLostBatch(t *testing.T, hub relayedHub) {
	text, prepared := hub.lookers(t, "SELECT category FROM products WHERE id = ?", []int{1, 2, 3, 4, 50})
	hub.relays[0].DropRequest("SELECT category, id", nil)
	hub.expectBatch(t, text, prepared)
}
