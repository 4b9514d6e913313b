package test

import (
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func TestNodeThatIsDownAtStart(t *testing.T) {
	const unreachable = mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE
	config := hubtest.Config{Fixture: []string{"addresses", "products"}}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		config := config
		config.Addresses = [2]string{hub.relays[0].Addr(), hub.relays[1].Addr()}
		config.Tables = hubtest.Table("fresh", "id", "hash4", "id INT PRIMARY KEY")
		hub.Stop()
		hub.relays[1].Sever()
		hub.Restart(t, config)

		pair := hub.Pair(t)
		pair.Compare("SELECT * FROM addresses WHERE user_id IN (4, 5)")
		pair.Compare("UPDATE products SET price = 1 WHERE id = 1")
		pair.Hub.Must("INSERT INTO fresh VALUES (1)")
		pair.Hub.Refused(unreachable, "SELECT * FROM addresses WHERE user_id = 2")
		pair.Hub.Refused(unreachable, "SELECT COUNT(*) FROM addresses")
		pair.Hub.Refused(unreachable, "DELETE FROM addresses")
		pair.Hub.Refused(unreachable, "INSERT INTO addresses VALUES (100, 1, 'up'), (102, 1, 'down')")

		hub.relays[1].Restore()
		hubtest.Await(t, "the node has its new sub-tables", func() bool { return pair.Hub.Query("INSERT INTO fresh VALUES (2)").Err == nil })
		pair.Hub.Expect("SELECT id FROM fresh ORDER BY id", "1; 2")
		hub.Restore(t)
	})
}

// The first server is where statements without tables, and reads of global tables, usually run.
func TestOtherShardsServeWhileTheFirstServerIsDown(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY") + hubtest.GlobalTable("kinds", "id INT PRIMARY KEY")}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		c := hub.Connect(t)
		c.Must("INSERT INTO kinds VALUES (7)", "INSERT INTO items VALUES (1), (2)", "SELECT * FROM kinds")
		hub.relays[0].Sever()
		hubtest.Await(t, "the hub has noticed", func() bool { return c.Query("SELECT * FROM kinds").String() == "7" })

		c = hub.Connect(t)
		c.Must("SET time_zone = '+01:00', @x = 1", "SHOW VARIABLES LIKE 'version'", "BEGIN", "INSERT INTO items VALUES (3)")
		c.Expect("SELECT id, @x, DATABASE() FROM items WHERE id = 3", "3,1,"+hub.Schema)
		c.Must("COMMIT")
		for _, statement := range []string{"SELECT * FROM items WHERE id = 1", "SELECT * FROM kinds FOR UPDATE", "SELECT GET_LOCK('x', 0)"} {
			if got := c.Refused(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, statement); !strings.Contains(got, "'h1'") {
				t.Errorf("%s: %s", statement, got)
			}
		}
		hub.relays[0].Restore()
		c.Expect("SELECT COUNT(*) FROM items", "3")
	})
}

func TestTransactionEndsWithItsConnection(t *testing.T) {
	eachRelayedHub(t, hubtest.Config{Fixture: []string{"addresses"}}, func(t *testing.T, hub relayedHub) {
		const change = "UPDATE addresses SET city = 'uncommitted' WHERE user_id = 2"
		const read = "SELECT city FROM addresses WHERE user_id = 2"
		writer, pair := hub.Connect(t), hub.Pair(t)
		if got := writer.Must("BEGIN", change); got.Status&mysql.SERVER_STATUS_IN_TRANS == 0 {
			t.Errorf("status %#x inside a transaction", got.Status)
		}
		pair.Compare(read)
		writer.Close()
		pair.Compare(read + " FOR UPDATE") // waits for the rollback

		writer = hub.Connect(t)
		writer.Must("BEGIN", change)
		hub.relays[1].Sever()
		hub.relays[1].Restore()
		if got := writer.Query("COMMIT"); got.Err == nil {
			t.Error("COMMIT succeeded after the server had rolled back")
		}
		hubtest.Await(t, "the server answers again", func() bool { return pair.Hub.Query(read).Err == nil })
		hub.Restore(t)
	})
}
