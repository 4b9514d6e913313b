package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// cursorTrace opens a cursor and fetches it to its end, and lists what the client can see of that.
func cursorTrace(c packetClient, query string, step uint32) (trace []string) {
	const cursorFlags = mysql.SERVER_STATUS_CURSOR_EXISTS | mysql.SERVER_STATUS_LAST_ROW_SEND
	statement, err := c.Prepare(query)
	if err != nil {
		c.t.Fatal(err)
	}
	c.send(mysql.COM_STMT_EXECUTE, slices.Concat(littleEndian(statement.ID), []byte{mysql.CURSOR_TYPE_READ_ONLY}, littleEndian(1))...)
	columns, status := c.untilEnd()
	trace = append(trace, fmt.Sprint(len(columns), status&cursorFlags))
	for status&mysql.SERVER_STATUS_LAST_ROW_SEND == 0 {
		trace = append(trace, c.Query("SELECT 1").String()) // the connection is free between fetches
		c.send(mysql.COM_STMT_FETCH, littleEndian(statement.ID, step)...)
		var rows [][]byte
		rows, status = c.untilEnd()
		trace = append(trace, fmt.Sprintf("%x %d", rows, status&mysql.SERVER_STATUS_LAST_ROW_SEND))
	}
	c.send(mysql.COM_STMT_FETCH, littleEndian(statement.ID, step)...)
	return append(trace, fmt.Sprint(c.code()))
}

func dialDeprecatingEOF(t *testing.T, addr, user, password string) *hubtest.Conn {
	conn, err := client.Connect(addr, user, password, "shop")
	if err != nil || !strings.Contains(conn.CapabilityString(), "CLIENT_DEPRECATE_EOF") {
		t.Fatal("no connection with CLIENT_DEPRECATE_EOF:", err)
	}
	t.Cleanup(func() { conn.Close() })
	return &hubtest.Conn{Conn: conn}
}

func TestCursorsFetchAsOnAServer(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		withoutEOF := &hubtest.Pair{Hub: dialDeprecatingEOF(t, hub.Addr, "app", "app"), Reference: dialDeprecatingEOF(t, hub.Reference.Addr(), sandbox.User, sandbox.Password)}
		for _, pair := range []*hubtest.Pair{hub.Pair(t), withoutEOF} {
			for query, step := range map[string]uint32{
				"SELECT id, name FROM users ORDER BY id":                10,
				"SELECT id FROM users WHERE id < 0":                     3,
				"SELECT id, REPEAT(name, 9000) FROM users ORDER BY id ": 17, // more than is kept in memory
			} {
				got, want := cursorTrace(packetClient{pair.Hub, t}, query, step), cursorTrace(packetClient{pair.Reference, t}, query, step)
				if !slices.Equal(got, want) {
					t.Errorf("%s\n got %.80s\nwant %.80s", query, got, want)
				}
			}
		}
	})
}

const leftovers = "SELECT @left IS NULL, @@autocommit, LAST_INSERT_ID(), IS_FREE_LOCK('left'), @@time_zone"

func leaveState(c *hubtest.Conn) {
	c.Must("SET @left = 1, time_zone = '+04:00'", "DO LAST_INSERT_ID(9), GET_LOCK('left', 0)", "PREPARE left_over FROM 'SELECT 1'",
		"CREATE TEMPORARY TABLE products (id INT)", "SET autocommit = 0", "LOCK TABLES users WRITE", "DELETE FROM users")
}

func expectNoState(c *hubtest.Conn) {
	c.Expect(leftovers, "1,1,0,1,SYSTEM")
	c.Expect("SELECT (SELECT COUNT(*) FROM users), (SELECT COUNT(*) FROM products)", "40,10")
	c.Refused(mysql.ER_UNKNOWN_STMT_HANDLER, "EXECUTE left_over")
}

func TestResetAndChangeOfUserLeaveNoState(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		c := packetClient{hub.Connect(t), t}
		leaveState(c.Conn)
		if c.send(mysql.COM_RESET_CONNECTION); c.code() != 0 {
			t.Fatal("the reset failed")
		}
		expectNoState(c.Conn)
		for _, method := range []string{mysql.AUTH_NATIVE_PASSWORD, mysql.AUTH_CACHING_SHA2_PASSWORD} {
			leaveState(c.Conn)
			if code := c.changeUser("app", "app", "shop", method); code != 0 {
				t.Fatal(method, code)
			}
			expectNoState(c.Conn)
		}
		if code := c.changeUser("neighbor", "neighbor", "other", mysql.AUTH_NATIVE_PASSWORD); code != 0 {
			t.Fatal(code)
		}
		c.Expect("SELECT USER(), DATABASE(), @@character_set_client, CONNECTION_ID()", fmt.Sprint("neighbor@127.0.0.1,other,latin1,", c.GetConnectionID()))
		c.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "SELECT * FROM shop.users")
	})
}

func TestAFailedChangeOfUserEndsTheConnection(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		for _, try := range []struct {
			password, database string
			code               uint16
		}{{"wrong", "other", mysql.ER_ACCESS_DENIED_ERROR}, {"neighbor", "shop", mysql.ER_DBACCESS_DENIED_ERROR}} {
			c := packetClient{hub.Connect(t), t}
			if code := c.changeUser("neighbor", try.password, try.database, mysql.AUTH_NATIVE_PASSWORD); code != try.code || c.Ping() == nil {
				t.Errorf("%v: error %d, or the connection lives", try, code)
			}
		}
	})
}

func TestLongDataAndPacketsOver16MB(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		c := packetClient{hub.Connect(t), t}
		statement, err := c.Prepare("SELECT id FROM users WHERE email = ?")
		if err != nil {
			t.Fatal(err)
		}
		for _, piece := range []string{"u4@exam", "ple.com"} {
			c.send(mysql.COM_STMT_SEND_LONG_DATA, append(littleEndian(statement.ID), "\x00\x00"+piece...)...)
		}
		c.send(mysql.COM_STMT_EXECUTE, append(littleEndian(statement.ID), 0, 1, 0, 0, 0, 0, 1, mysql.MYSQL_TYPE_STRING, 0)...)
		c.untilEnd()
		if rows, _ := c.untilEnd(); fmt.Sprint(rows) != "[[0 0 4 0 0 0]]" {
			t.Errorf("long data found %v", rows)
		}

		const size = 1<<24 + 100
		large := strings.Repeat("x", size)
		query := "SELECT '" + large + "' AS large FROM users WHERE id = 2"
		if hub.Flavor == sandbox.MariaDB { // whose own limit is 16 MB
			c.Refused(mysql.ER_NET_PACKET_TOO_LARGE, query)
			c.Expect("SELECT id FROM users WHERE id = 2", "2")
		} else if got := c.Must(query); got.Rows[0][0] != large {
			t.Errorf("%d of %d bytes came back", len(got.Rows[0][0]), size)
		}
	})
}

func TestSmallCommands(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		c := packetClient{hub.Connect(t), t}
		if c.send(mysql.COM_STATISTICS); !strings.HasPrefix(string(c.receive()), "Uptime: ") {
			t.Error("no statistics")
		}
		c.send(mysql.COM_SET_OPTION, mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON, 0)
		c.untilEnd()
		c.Expect("SET @a = 5; SELECT @a", "5")
		c.send(mysql.COM_SET_OPTION, mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF, 0)
		c.untilEnd()
		c.Refused(mysql.ER_PARSE_ERROR, "SET @a = 6; SELECT @a")

		// Two commands are sent before either reply is read.
		c.send(mysql.COM_RESET_CONNECTION)
		c.send(mysql.COM_QUERY, []byte("SET NAMES latin1")...)
		for range 2 {
			if c.Sequence = 1; c.code() != 0 {
				t.Error("a pipelined command failed")
			}
		}
		c.Expect("SELECT @a, @@character_set_client", "NULL,latin1")
	})
}

func TestKillByCommandAndByExpression(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		c, first, second := packetClient{hub.Connect(t), t}, hub.Connect(t), hub.Connect(t)
		stranger := packetClient{hub.ConnectAs(t, "neighbor", "other"), t}
		if stranger.send(mysql.COM_PROCESS_KILL, littleEndian(first.GetConnectionID())...); stranger.code() != mysql.ER_KILL_DENIED_ERROR {
			t.Error("another user may kill")
		}
		if c.send(mysql.COM_PROCESS_KILL, littleEndian(first.GetConnectionID())...); c.code() != 0 || first.Ping() == nil {
			t.Error("COM_PROCESS_KILL ended nothing")
		}
		if c.Must(fmt.Sprint("SET @id = ", second.GetConnectionID()-1), "KILL CONNECTION @id + 1"); second.Ping() == nil {
			t.Error("KILL ended nothing")
		}
		c.Refused(mysql.ER_NO_SUCH_THREAD, fmt.Sprint("KILL ", uint64(c.GetConnectionID())+1<<32))
	})
}

func TestEachClientGetsItsOwnCountOfRows(t *testing.T) {
	foundRows := func(c *client.Conn) error { return c.SetCapability(mysql.CLIENT_FOUND_ROWS) }
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		plain, finding := hub.Pair(t), hub.Pair(t, foundRows)
		for _, update := range []string{"UPDATE users SET age = age WHERE id = 2", "UPDATE users SET age = age", "DO GET_LOCK(CONCAT('own', CONNECTION_ID()), 0)", "UPDATE notes SET body = body"} {
			plain.Compare(update)
			finding.Compare(update)
		}
	})
}
