package test

import (
	"cmp"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// crowded has two tenants whose sub-tables share pools of two connections.
func crowded(settings string) hubtest.Config {
	return hubtest.Config{
		Tables:         hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY, n INT"),
		Schemas:        `<dataBase name="other">` + hubtest.Table("things", "id", "hash4", "id INT PRIMARY KEY") + `</dataBase>`,
		NodeAttributes: `maxOpenConns="2"`, Settings: settings,
	}
}

func TestOpenTransactionsStarveOnlyTheirOwnUser(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, crowded(`<poolWaitTimeout>1</poolWaitTimeout>`))
	first, second, third := hub.Connect(t), hub.Connect(t), hub.Connect(t)
	for _, hog := range []*hubtest.Conn{first, second} {
		hog.Must("BEGIN", "SELECT * FROM items")
	}
	neighbor := hub.ConnectAs(t, "neighbor", "other")
	neighbor.Must("INSERT INTO things VALUES (1), (2)", "BEGIN", "DELETE FROM things WHERE id = 2")
	neighbor.Expect("SELECT COUNT(*) FROM things", "1")
	neighbor.Must("COMMIT")

	third.Refused(mysql.ER_CON_COUNT_ERROR, "SELECT * FROM items WHERE id = 1")
	first.Must("COMMIT")
	third.Must("SELECT * FROM items WHERE id = 1")
}

func TestAFloodDoesNotQueueAheadOfAnotherUser(t *testing.T) {
	const flooders, visits = 40, 10
	hub := hubtest.Start(t, sandbox.MariaDB, crowded(""))
	hub.Connect(t).Must("INSERT INTO items VALUES (1, 1), (2, 2)")
	neighbor := hub.ConnectAs(t, "neighbor", "other")
	neighbor.Must("SELECT * FROM things WHERE id > 0 AND id = 1")
	conns := make([]*hubtest.Conn, flooders)
	for i := range conns {
		conns[i] = hub.Connect(t)
	}
	var served atomic.Int64
	var over atomic.Bool
	var flood sync.WaitGroup
	defer flood.Wait()
	defer over.Store(true)
	for _, c := range conns {
		flood.Go(func() {
			for !over.Load() && c.Query("SELECT SLEEP(0.04) FROM items WHERE id = 1").Err == nil {
				served.Add(1)
			}
		})
	}
	hubtest.Await(t, "the flood runs", func() bool { return served.Load() > 4 })
	before := served.Load()
	for i := range visits {
		neighbor.Must(fmt.Sprint("INSERT INTO things VALUES (", 4*i+1, ")"))
	}
	// In order of arrival, each visit would wait for nearly all the flooders.
	if passed := served.Load() - before; passed > visits*flooders/2 {
		t.Errorf("%d of the flood's statements ran during %d of the neighbor's", passed, visits)
	}
}

func TestAnIdleTransactionIsRolledBack(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, crowded(`<idleTransactionTimeout>1</idleTransactionTimeout>`))
	idler, bystander, writer := hub.Connect(t), hub.Connect(t), hub.Connect(t)
	idler.Must("BEGIN", "INSERT INTO items VALUES (1, 1), (2, 1)")
	writer.Must("INSERT INTO items VALUES (1, 2)") // it waits for the idler's lock
	if idler.Query("COMMIT").Err == nil {
		t.Error("the idle transaction went on")
	}
	bystander.Expect("SELECT id, n FROM items", "1,2")
}

func TestNoSessionsStateReachesTheNextUserOfItsConnection(t *testing.T) {
	config := guardedConfig
	config.NodeAttributes = `maxOpenConns="1"`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hub.Node(t, "main").Must("CREATE TABLE plain (id INT AUTO_INCREMENT PRIMARY KEY)", "INSERT INTO plain VALUES (1)")
		const probe = `SELECT @a, @@sql_mode, @@time_zone, @@collation_connection, @@collation_database, @@sql_select_limit, @@sql_big_selects, @@max_join_size,
			@@foreign_key_checks, NOW() > '2020-01-01', LAST_INSERT_ID(), IS_FREE_LOCK('a'), (SELECT MIN(id) FROM plain)`
		want := hub.Connect(t).Must(probe).String()
		for _, statement := range []string{
			"SET @a = 1", "SELECT id INTO @a FROM plain LIMIT 1", "SELECT @a := 2, (SELECT 1 UNION SELECT 2)", "SET @a = 3, time_zone = 'Nowhere'",
			"SET sql_mode = 'ANSI', time_zone = '+01:00', NAMES gbk", "SET collation_database = latin1_bin", "SET sql_select_limit = 0", "SET max_join_size = 1",
			"SET foreign_key_checks = 0, timestamp = 5", "INSERT INTO plain VALUES (NULL)", "DO GET_LOCK('a', 0)", "DO GET_LOCK(CHAR(97 + 0 * RAND()), 0)",
			"CREATE TEMPORARY TABLE plain SELECT 7 AS id",
		} {
			c := hub.Connect(t)
			c.Query(statement) // some fail halfway, on purpose
			c.Query("SELECT * FROM plain")
			c.Close()
			hub.Connect(t).Expect(probe, want)
		}
	})
}

// Every variable that the hub lets a session set must reach its other connections, and no other session.
func TestEachSettableVariableIsRestored(t *testing.T) {
	config := guardedConfig
	config.NodeAttributes = `maxOpenConns="1"`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		bystander, changed := hub.Connect(t), 0
		for _, row := range hub.Node(t, "main").Must("SHOW SESSION VARIABLES").Rows {
			name, value := row[0], map[string]string{"ON": "OFF", "OFF": "ON"}[row[1]]
			if _, err := strconv.ParseUint(row[1], 10, 64); err == nil {
				value = "4096"
			}
			read, c := "SELECT @@"+name, hub.Connect(t)
			if before := bystander.Query(read).String(); c.Query("SET SESSION "+name+" = "+cmp.Or(value, "@@"+name)).Err == nil && name != "timestamp" {
				own := c.Query(read).String()
				bystander.Expect(read, before)
				c.Expect(read, own)
				if own != before {
					changed++
				}
			}
			c.Close()
		}
		if changed < 40 {
			t.Errorf("only %d variables could be changed", changed)
		}
	})
}
