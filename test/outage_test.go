package test

import (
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
