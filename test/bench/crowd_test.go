package bench

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// BenchmarkCrowd shows what the hub's memory comes to when many clients press on its limits at once.
func BenchmarkCrowd(b *testing.B) {
	for _, kind := range []struct{ name, sql string }{
		{"refused", "SELECT 1" + strings.Repeat("+1", 8<<20)},
		{"parsed", "EXPLAIN ROUTE SELECT * FROM customers WHERE " + strings.Repeat("id <> 1 AND ", 39_000) + "TRUE"},
		{"inserts", "EXPLAIN ROUTE INSERT INTO customers (id) VALUES " + strings.Repeat("(1234567),", 1_600_000) + "(1)"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			r := newRigOf(b, customers)
			var clients sync.WaitGroup
			for range 16 {
				clients.Go(func() {
					_, err := r.sides[0].db.Exec(kind.sql)
					if refusal, ok := errors.AsType[*mysql.MySQLError](err); err != nil && (!ok || refusal.Number != 1104 && refusal.Number != 1041) {
						b.Error(err)
					}
				})
			}
			clients.Wait()
			r.reportPeak(b)
		})
	}
}
