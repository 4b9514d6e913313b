package bench

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// differentRows gives each a shape of its own, by its white space.
func differentRows(count int) string {
	var rows strings.Builder
	spaces := strings.NewReplacer("0", " ", "1", "\t", "2", "\n", "3", "\r")
	for i := range int64(count) {
		rows.WriteString("(1234567" + spaces.Replace(strconv.FormatInt(i, 4)) + "),")
	}
	return rows.String()
}

// BenchmarkCrowd shows what the hub's memory comes to when many clients press on its limits at once.
func BenchmarkCrowd(b *testing.B) {
	for _, kind := range []struct{ name, sql string }{
		{"refused", "SELECT 1" + strings.Repeat("+1", 8<<20)},
		{"parsed", "EXPLAIN ROUTE SELECT * FROM customers WHERE " + strings.Repeat("id <> 1 AND ", 39_000) + "TRUE"},
		{"inserts", "EXPLAIN ROUTE INSERT INTO customers (id) VALUES " + strings.Repeat("(1234567),", 1_600_000) + "(1)"},
		{"calls", "EXPLAIN ROUTE INSERT INTO customers (id, name) VALUES " + strings.Repeat("(1234567,NOW()),", 1_000_000) + "(1,'')"},
		{"shapes", "EXPLAIN ROUTE INSERT INTO customers (id) VALUES " + differentRows(490_000) + "(1)"},
		{"lists", "EXPLAIN ROUTE SELECT * FROM customers WHERE id IN (" + strings.Repeat("123,", 3_990_000) + "1)"},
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
