package bench

import (
	"strings"
	"sync"
	"testing"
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
			for range 24 {
				conn := r.hub.Connect(b)
				conn.ReadTimeout, conn.WriteTimeout = 0, 0
				clients.Go(func() {
					if got := conn.Query(kind.sql); got.Err != nil && got.Code() != 1104 && got.Code() != 1041 {
						b.Error(got.Err)
					}
				})
			}
			clients.Wait()
			r.reportPeak(b)
		})
	}
}
