package test

import (
	"fmt"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

var guardedConfig = hubtest.Config{
	Tables:  hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY, n INT"),
	Schemas: `<dataBase name="other" proxyDataBase="spare"/>`,
}

// inBackground sends a statement whose reply may have to wait.
func inBackground(c *hubtest.Conn, statement string) <-chan *hubtest.Result {
	done := make(chan *hubtest.Result, 1)
	go func() { done <- c.Query(statement) }()
	return done
}

func TestNamedLocksHoldAcrossHubsAndWithinASchema(t *testing.T) {
	config := guardedConfig
	config.NodeAttributes = `maxOpenConns="2"`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		holder, rival, remote := hub.Connect(t), hub.Connect(t), hub.Twin(t, config).Connect(t)
		holder.Expect("SELECT GET_LOCK('job', 0)", "1")
		rival.Expect("SELECT GET_LOCK('job', 0), RELEASE_LOCK('job'), IS_USED_LOCK('job')", fmt.Sprint("0,0,", holder.GetConnectionID()))
		remote.Expect("SELECT GET_LOCK('job', 0), IS_FREE_LOCK('job')", "0,0")
		hub.ConnectAs(t, "neighbor", "other").Expect("SELECT GET_LOCK('job', 0)", "1")

		waiting := inBackground(remote, "SELECT GET_LOCK('job', 50)")
		if holder.Close(); (<-waiting).String() != "1" {
			t.Error("the lock outlived its session")
		}
		for range 3 { // more sessions than connections: each gives its own back with its last lock
			hub.Connect(t).Must("SET @name = 'brief'", "DO GET_LOCK(@name, 0)", "DO RELEASE_LOCK('brief')")
		}
	})
}

func TestASessionEndsWithTheConnectionThatHasItsLocks(t *testing.T) {
	hubtest.EachOwn(t, guardedConfig, func(t *testing.T, hub *hubtest.Hub) {
		c, node := hub.Connect(t), hub.Node(t, "main")
		c.Must("DO GET_LOCK('job', 0)")
		pinned := "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
		for _, id := range node.Must(pinned).Column(0) {
			node.Must("KILL " + id)
		}
		hubtest.Await(t, "the server has closed it", func() bool { return len(node.Must(pinned).Rows) == 0 })
		if c.Refused(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "SELECT * FROM items WHERE id = 2"); c.Ping() == nil {
			t.Error("the session goes on without its lock")
		}
	})
}

func TestTemporaryTablesAreTheSessionsOwn(t *testing.T) {
	hubtest.EachOwn(t, guardedConfig, func(t *testing.T, hub *hubtest.Hub) {
		owner, other := hub.Connect(t), hub.Connect(t)
		owner.Must("INSERT INTO items VALUES (1, 10)")
		earlier, err := owner.Prepare("SELECT n FROM items WHERE id = ?")
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range [][2]string{{"CREATE TEMPORARY TABLE items SELECT 1 AS id, 20 AS n", "20"}, {"DROP TABLE items", "10"}} {
			owner.Must(step[0])
			if got := hubtest.Execute(earlier, 1).String(); got != step[1] {
				t.Errorf("after %s: %s", step[0], got)
			}
			other.Expect("SELECT n FROM items WHERE id = 1", "10")
		}
		owner.Refused(mysql.ER_TABLEACCESS_DENIED_ERROR, "CREATE TEMPORARY TABLE _myhub_copy (id INT)")
		owner.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "CREATE TEMPORARY TABLE t LIKE other.secrets")
		owner.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "CREATE TEMPORARY TABLE t SELECT * FROM other.secrets")
		owner.Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, "CREATE TEMPORARY TABLE t (id INT) ENGINE = MRG_MyISAM")
	})
}

func TestLockTablesExcludesOtherSessions(t *testing.T) {
	hubtest.EachOwn(t, guardedConfig, func(t *testing.T, hub *hubtest.Hub) {
		locker, other, impatient := hub.Connect(t), hub.Connect(t), hub.Connect(t)
		impatient.Must("SET lock_wait_timeout = 1")

		other.Must("BEGIN", "INSERT INTO items VALUES (1, 1)")
		impatient.Refused(mysql.ER_LOCK_WAIT_TIMEOUT, "LOCK TABLES items READ")
		locking := inBackground(locker, "LOCK TABLES items READ")
		other.Must("INSERT INTO items VALUES (2, 2)", "COMMIT")
		if got := <-locking; got.Err != nil {
			t.Fatal(got.Err)
		}
		other.Expect("SELECT COUNT(*) FROM items", "2")
		writing := inBackground(other, "DELETE FROM items WHERE id = 2")
		impatient.Refused(mysql.ER_LOCK_WAIT_TIMEOUT, "DELETE FROM items WHERE id = 1")
		locker.Expect("SELECT COUNT(*) FROM items", "2")
		if locker.Must("UNLOCK TABLES"); (<-writing).Affected != 1 {
			t.Error("the write that waited was lost")
		}

		locker.Must("LOCK TABLES items WRITE")
		reading := inBackground(other, "SELECT n FROM items WHERE id = 1")
		locker.Must("UPDATE items SET n = 7")
		if locker.Close(); (<-reading).String() != "7" {
			t.Error("a read passed a WRITE lock")
		}
	})
}
