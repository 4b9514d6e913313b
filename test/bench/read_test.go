package bench

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const lookup = "SELECT name FROM customers WHERE id = ?"

func BenchmarkLookups(b *testing.B) {
	const rows = 100_000
	r := newRig(b)
	r.fill(b, customers, rows, true)
	lookups := func(name string, clients int) {
		r.inBothForms(b, name, func(b *testing.B, s sender) {
			connect(b, s.db, clients)
			together(b, clients, func() { s.read(b, lookup, rand.IntN(rows)) })
		})
	}
	for _, clients := range []int{1, 64, 2000} {
		lookups(fmt.Sprint(clients, "-clients"), clients)
	}
	r.config.Settings += "<logSql>on</logSql>"
	if err := r.hub.Reload(b, r.config); err != nil {
		b.Fatal(err)
	}
	lookups("64-clients-logged", 64)
}

// BenchmarkNewShapes sends statements that no cache has seen.
func BenchmarkNewShapes(b *testing.B) {
	const rows, clients = 100_000, 16
	r := newRig(b)
	r.fill(b, customers, rows, true)
	var shapes atomic.Int64
	for _, q := range []struct{ name, sql string }{
		{"lookup", "SELECT name AS c%d FROM customers WHERE id = ?"},
		{"top-ten", "SELECT id, name AS c%d FROM customers WHERE id > ? ORDER BY id LIMIT 10"},
	} {
		r.each(b, q.name+"/text", func(b *testing.B, db *sql.DB) {
			together(b, clients, func() { sender{db: db}.read(b, fmt.Sprintf(q.sql, shapes.Add(1)), rand.IntN(rows-10)) })
		})
		r.each(b, q.name+"/prepared", func(b *testing.B, db *sql.DB) {
			together(b, clients, func() {
				found, err := db.Query(fmt.Sprintf(q.sql, shapes.Add(1)), rand.IntN(rows-10))
				count(b, found, err)
			})
		})
	}
}

func BenchmarkInLists(b *testing.B) {
	const rows, clients = 100_000, 16
	r := newRig(b)
	r.fill(b, customers, rows, true)
	for length := 1; length <= 10_000; length *= 10 {
		query := "SELECT name FROM customers WHERE id IN (?" + strings.Repeat(",?", length-1) + ")"
		r.inBothForms(b, fmt.Sprint(length), func(b *testing.B, s sender) {
			together(b, clients, func() {
				ids := make([]int, length)
				for i := range ids {
					ids[i] = rand.IntN(rows)
				}
				s.read(b, query, ids...)
			})
		})
	}
}

var queries = []struct{ name, sql string }{
	{"grouping", "SELECT id % 1000 g, COUNT(*), SUM(amount), AVG(amount) FROM orders WHERE amount > ? GROUP BY g"},
	{"grouping-having", "SELECT id % 1000 g, SUM(amount) / COUNT(*) FROM orders WHERE amount > ? GROUP BY g HAVING COUNT(*) > 1"},
	{"colocated-join", "SELECT c.city, SUM(o.amount) FROM customers c JOIN orders o ON o.customer = c.id WHERE o.amount > ? GROUP BY c.city"},
	{"cross-server-join", "SELECT c.city, SUM(o.amount) FROM customers c JOIN orders o ON o.referrer = c.id WHERE o.amount > ? GROUP BY c.city"},
	{"cross-server-join-of-10", "SELECT c.name FROM orders o JOIN customers c ON o.referrer = c.id WHERE o.customer = 7 AND o.amount >= ? - 1"},
	{"sort", "SELECT id, note FROM orders WHERE amount > ? ORDER BY note"},
}

func BenchmarkQueries(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			r := newRig(b)
			r.fill(b, customers, rows/10, true)
			r.fill(b, orders, rows, true)
			for _, q := range queries {
				r.inBothForms(b, q.name, func(b *testing.B, s sender) {
					for b.Loop() {
						s.read(b, q.sql, 1)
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
