package bench

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"
)

func BenchmarkLookups(b *testing.B) {
	const rows, clients = 100_000, 64
	r := newRig(b)
	r.fill(b, customers, rows, true)
	const query = "SELECT name FROM customers WHERE id = "
	run := func(b *testing.B, lookup func(id int) (*sql.Rows, error)) {
		b.SetParallelism(max(clients/runtime.GOMAXPROCS(0), 1))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				found, err := lookup(rand.IntN(rows))
				count(b, found, err)
			}
		})
	}
	r.each(b, "text", func(b *testing.B, db *sql.DB) {
		run(b, func(id int) (*sql.Rows, error) { return db.Query(fmt.Sprint(query, id)) })
	})
	r.each(b, "prepared", func(b *testing.B, db *sql.DB) {
		prepared, err := db.Prepare(query + "?")
		if err != nil {
			b.Fatal(err)
		}
		defer prepared.Close()
		run(b, func(id int) (*sql.Rows, error) { return prepared.Query(id) })
	})
}

var queries = []struct{ name, sql string }{
	{"grouping", "SELECT id % 1000 g, COUNT(*), SUM(amount), AVG(amount) FROM orders WHERE amount > %s GROUP BY g"},
	{"grouping-having", "SELECT id % 1000 g, SUM(amount) / COUNT(*) FROM orders WHERE amount > %s GROUP BY g HAVING COUNT(*) > 1"},
	{"colocated-join", "SELECT c.city, SUM(o.amount) FROM customers c JOIN orders o ON o.customer = c.id WHERE o.amount > %s GROUP BY c.city"},
	{"cross-server-join", "SELECT c.city, SUM(o.amount) FROM customers c JOIN orders o ON o.referrer = c.id WHERE o.amount > %s GROUP BY c.city"},
	{"cross-server-join-of-10", "SELECT c.name FROM orders o JOIN customers c ON o.referrer = c.id WHERE o.customer = 7 AND o.amount >= %s - 1"},
	{"sort", "SELECT id, note FROM orders WHERE amount > %s ORDER BY note"},
}

func BenchmarkQueries(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			r := newRig(b)
			r.fill(b, customers, rows/10, true)
			r.fill(b, orders, rows, true)
			for _, q := range queries {
				r.each(b, q.name+"/text", func(b *testing.B, db *sql.DB) {
					for b.Loop() {
						found, err := db.Query(strings.Replace(q.sql, "%s", "1", 1))
						count(b, found, err)
					}
				})
				r.each(b, q.name+"/prepared", func(b *testing.B, db *sql.DB) {
					for b.Loop() {
						found, err := db.Query(strings.Replace(q.sql, "%s", "?", 1), 1)
						count(b, found, err)
					}
				})
			}
		})
	}
}

// BenchmarkMemory takes a few minutes. The peak that each step reports includes the steps before it.
func BenchmarkMemory(b *testing.B) {
	const rows = 10_000_000
	r := newRig(b)
	r.fill(b, orders, rows, false)
	for _, q := range []struct {
		name, sql string
		stall     time.Duration
	}{
		{"scan", "SELECT * FROM orders", 0},
		{"stalled-client", "SELECT * FROM orders", 5 * time.Second},
		{"sort", "SELECT * FROM orders ORDER BY amount, id", 0},
		{"grouping", "SELECT id, COUNT(*), SUM(amount) FROM orders GROUP BY id", 0},
	} {
		b.Run(q.name, func(b *testing.B) {
			for b.Loop() {
				found, err := r.sides[0].db.Query(q.sql)
				if time.Sleep(q.stall); count(b, found, err) != rows {
					b.Error("rows are missing")
				}
			}
			r.reportPeak(b)
		})
	}
}
