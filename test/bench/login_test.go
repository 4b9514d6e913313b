package bench

import (
	"database/sql"
	"testing"
)

// BenchmarkLogins opens a connection for each lookup, as a PHP page does.
func BenchmarkLogins(b *testing.B) {
	const rows, clients = 1000, 16
	r := newRig(b)
	r.fill(b, customers, rows, true)
	r.each(b, "lookup", func(b *testing.B, db *sql.DB) {
		db.SetMaxIdleConns(0)
		together(b, clients, func() { sender{db: db}.read(b, lookup, 7) })
	})
}
