package test

import (
	"fmt"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

func TestSmallReadsReuseTheirCopies(t *testing.T) {
	eachRelayedHub(t, hubtest.Config{Fixture: []string{"users", "orders"}}, func(t *testing.T, hub relayedHub) {
		pair := hub.Pair(t)
		count := func(verb string) int {
			return strings.Count(fmt.Sprint(hub.relays[0].TakeStatements(), hub.relays[1].TakeStatements()), verb+" TEMPORARY TABLE")
		}
		join := func(column string, id int) string {
			return fmt.Sprintf("SELECT u.%s, o.id FROM orders o JOIN users u ON u.id = o.quantity WHERE o.user_id = %d", column, id)
		}
		pair.Must("SET sql_safe_updates = 1")
		for id := range 20 { // no row of one execution may show in the next
			pair.Compare(join("name", id))
			pair.ComparePrepared(join("email", id))
		}
		if made := count("CREATE"); made == 0 || made > 6 {
			t.Errorf("40 reads of two shapes made %d tables", made)
		}

		pair.Compare("SELECT u.name, (SELECT id FROM orders) FROM orders o JOIN users u ON u.id = o.quantity") // it fails with its rows in place
		pair.Must("ALTER TABLE users MODIFY name VARCHAR(90) COLLATE utf8mb4_bin", "UPDATE users SET name = REPEAT('n', 90) WHERE id = 2")
		for id := range 10 {
			pair.Compare(join("name", id))
		}

		count("DROP")
		columns := []string{"name", "email", "country", "age", "balance", "joined"}
		for _, first := range columns { // more definitions than a connection keeps
			for _, second := range columns {
				pair.Compare(join(first+", u."+second, 2))
			}
		}
		if count("DROP") == 0 {
			t.Error("no table was ever dropped")
		}
	})
}
