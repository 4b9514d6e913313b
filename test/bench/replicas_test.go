package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

const replicatedRows = 10_000

// newReplicatedHub runs as a process, before two primaries of its own that have a replica each.
func newReplicatedHub(b *testing.B) (hub *hubtest.Hub, replicas []*sandbox.Server) {
	b.Helper()
	servers := sandboxtest.StartAll(b, flavor(), 4)
	config := hubtest.Config{NodeAttributes: `maxOpenConns="64"`, Tables: hubtest.Table(customers.name, customers.key, "hash4", customers.columns)}
	for i, replica := range servers[2:] {
		if err := replica.Follow(b.Context(), servers[i]); err != nil {
			b.Fatal(err)
		}
		config.Addresses[i], config.Replicas[i] = servers[i].Addr(), fmt.Sprintf(`<host type="read" address=%q/>`, replica.Addr())
	}
	hub = hubtest.Start(b, flavor(), config)
	rows := make([]string, replicatedRows)
	for id := range rows {
		rows[id] = fmt.Sprintf("(%d, 'city', 'name')", id)
	}
	hub.Connect(b).Must("INSERT INTO customers VALUES " + strings.Join(rows, ","))
	hub.Spawn(b)
	awaitServer(b, hub.Connect(b), servers[2])
	return hub, servers[2:]
}

func awaitServer(b *testing.B, c *hubtest.Conn, server *sandbox.Server) {
	hubtest.Await(b, "the replica takes reads", func() bool {
		return c.Must("SELECT @@server_id FROM customers WHERE id = 0").String() == fmt.Sprint(server.Port())
	})
}

// BenchmarkReplicas shows what splitting costs the hub. On one machine, replicas add no capacity.
func BenchmarkReplicas(b *testing.B) {
	const clients = 64
	hub, _ := newReplicatedHub(b)
	for _, policy := range []string{"disable", "random"} {
		db := hub.Open(b, "interpolateParams=true&read_write_splitting_policy="+policy)
		db.SetMaxIdleConns(clients)
		read := func(b *testing.B) {
			found, err := db.Query(lookup, rand.IntN(replicatedRows))
			count(b, found, err)
		}
		b.Run("lookups/"+policy, func(b *testing.B) { together(b, clients, func() { read(b) }) })
		b.Run("one-write-in-ten/"+policy, func(b *testing.B) {
			together(b, clients, func() {
				if rand.IntN(10) > 0 {
					read(b)
				} else if _, err := db.Exec("UPDATE customers SET name = ? WHERE id = ?", rand.Int(), rand.IntN(replicatedRows)); err != nil {
					b.Error(err)
				}
			})
		})
	}
}

// BenchmarkHungReplica reports, under the default downAfter, how long a read waits for a replica
// that hangs, and how soon that replica is used again once it goes on.
func BenchmarkHungReplica(b *testing.B) {
	hub, replicas := newReplicatedHub(b)
	c := hub.Connect(b)
	var out, back time.Duration
	for b.Loop() {
		if err := replicas[0].Suspend(); err != nil {
			b.Fatal(err)
		}
		began := time.Now()
		c.Must("SELECT name FROM customers WHERE id = 0")
		out = max(out, time.Since(began))
		if err := replicas[0].Resume(); err != nil {
			b.Fatal(err)
		}
		began = time.Now()
		awaitServer(b, c, replicas[0])
		back = max(back, time.Since(began))
	}
	b.ReportMetric(out.Seconds(), "longest-s-out")
	b.ReportMetric(back.Seconds(), "longest-s-back")
}
