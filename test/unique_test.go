package test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"myhub/internal/hubtest"
)

func uniqueConfig(attributes ...string) hubtest.Config {
	return hubtest.Config{Tables: hubtest.Table("seats", "hall", "hash4", "id INT PRIMARY KEY, hall INT NOT NULL", attributes...) +
		hubtest.Table("posts", "author", "hash4", "id BIGINT AUTO_INCREMENT PRIMARY KEY, author INT NOT NULL")}
}

// claims names the table of claims for a table's only such key.
func claims(t *testing.T, hub *hubtest.Hub, table string) string {
	t.Helper()
	names := hub.Node(t, "n1").Must("SELECT claims FROM _myhub_unique WHERE claims LIKE '%" + table + "%'").Column(0)
	if len(names) != 1 {
		t.Fatalf("tables of claims for %s: %v", table, names)
	}
	return names[0]
}

func TestOneOfRacingInsertsWins(t *testing.T) {
	hubtest.EachOwn(t, uniqueConfig(), func(t *testing.T, hub *hubtest.Hub) {
		const seats = 40
		hubs := []*hubtest.Hub{hub, hub.Twin(t, uniqueConfig())}
		var wins [4][seats]bool
		var racers sync.WaitGroup
		for hall := range wins {
			conn := hubs[hall%2].Connect(t)
			racers.Go(func() {
				for seat := range seats {
					result := conn.Query(fmt.Sprintf("INSERT INTO seats VALUES (%d, %d)", seat, hall))
					if wins[hall][seat] = result.Err == nil; result.Err != nil && result.Code() != 1062 {
						t.Errorf("seat %d in hall %d: %v", seat, hall, result.Err)
					}
				}
			})
		}
		racers.Wait()
		var want []string
		for seat := range seats {
			for hall := range wins {
				if wins[hall][seat] {
					want = append(want, fmt.Sprintf("%d,%d", seat, hall))
				}
			}
		}
		if len(want) != seats {
			t.Errorf("%d inserts won %d seats", len(want), seats)
		}
		hub.Connect(t).Expect("SELECT id, hall FROM seats ORDER BY id", strings.Join(want, "; "))
	})
}

func TestUniqueKeyOverStoredRows(t *testing.T) {
	hubtest.EachOwn(t, uniqueConfig(`uniqueKeys="local"`), func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		hub.Connect(t).Must("INSERT INTO seats VALUES (1, 0), (2, 1), (3, 2), (9, 1), (9, 3)")
		hub.Restart(t, uniqueConfig())
		conn, node := hub.Connect(t), hub.Node(t, "n1")
		check := func() {
			t.Helper()
			conn.Refused(1062, "INSERT INTO seats VALUES (1, 3)")
			conn.Refused(1062, "INSERT INTO seats VALUES (9, 0)")
			conn.Expect("SELECT hall FROM seats WHERE id = 9 ORDER BY hall", "1; 3")
			conn.Expect("SELECT hall FROM seats WHERE id = 3", "2")
		}
		check()
		conn.Must("INSERT INTO seats VALUES (4, 3)", "DELETE FROM seats WHERE id = 4")
		table := claims(t, hub, "seats")
		hubtest.Await(t, "claims for the stored rows, and none for the deleted one", func() bool {
			return node.Query("SELECT k0, part FROM "+table+" ORDER BY k0").String() == "1,seats_0; 2,seats_1; 3,seats_2; 9,"
		})
		check()

		// A lookup now asks only the sub-table that has the claim.
		node.Must("LOCK TABLES seats_0 WRITE")
		conn.Must("SET lock_wait_timeout = 1")
		conn.Expect("SELECT hall FROM seats WHERE id = 3", "2")
		conn.Must("DELETE FROM seats WHERE id = 3")
		node.Must("UNLOCK TABLES")

		// Claims that were not kept up are never trusted again.
		hub.Restart(t, uniqueConfig(`uniqueKeys="local"`))
		hub.Connect(t).Must("INSERT INTO seats VALUES (5, 1)")
		hub.Restart(t, uniqueConfig())
		hub.Connect(t).Refused(1062, "INSERT INTO seats VALUES (5, 2)")
	})
}

func TestSnowflakesNeedNoClaim(t *testing.T) {
	hubtest.EachOwn(t, uniqueConfig(), func(t *testing.T, hub *hubtest.Hub) {
		conn := hub.Connect(t)
		id := conn.Must("INSERT INTO posts (author) VALUES (2), (3)").InsertID
		hub.Node(t, "n1").Expect("SELECT COUNT(*) FROM "+claims(t, hub, "posts"), "0")
		conn.Expect(fmt.Sprint("SELECT author FROM posts WHERE id = ", id+1), "3")
		conn.Refused(1062, fmt.Sprintf("INSERT INTO posts VALUES (%d, 0)", id))

		// Nor may an explicit id take one whose row is not committed yet.
		conn.Must("BEGIN")
		id = conn.Must("INSERT INTO posts (author) VALUES (2)").InsertID
		other := hub.Connect(t)
		other.Must("SET innodb_lock_wait_timeout = 1")
		other.Refused(1205, fmt.Sprintf("INSERT INTO posts VALUES (%d, 0)", id))
	})
}
