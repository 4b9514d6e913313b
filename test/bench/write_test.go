package bench

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

func mustChange(b *testing.B, want int64, result sql.Result, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
	if got, _ := result.RowsAffected(); got != want {
		b.Fatalf("%d rows were written, not %d", got, want)
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, rows := range []int64{1, 1000, 10_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) { benchmarkInsert(b, rows) })
	}
}

func benchmarkInsert(b *testing.B, rows int64) {
	const head = "INSERT INTO customers VALUES "
	r, next := newRig(b), 0
	r.each(b, "text", func(b *testing.B, db *sql.DB) {
		for b.Loop() {
			statement := []byte(head)
			for range rows {
				statement, next = fmt.Appendf(statement, "(%d,'city %d','customer %[1]d'),", next, next%997), next+1
			}
			result, err := db.Exec(string(statement[:len(statement)-1]))
			mustChange(b, rows, result, err)
		}
	})
	r.each(b, "prepared", func(b *testing.B, db *sql.DB) {
		prepared, err := db.Prepare(head + strings.Repeat("(?,?,?),", int(rows)-1) + "(?,?,?)")
		if err != nil {
			b.Fatal(err)
		}
		defer prepared.Close()
		for b.Loop() {
			var values []any
			for range rows {
				values, next = append(values, next, fmt.Sprint("city ", next%997), fmt.Sprint("customer ", next)), next+1
			}
			result, err := prepared.Exec(values...)
			mustChange(b, rows, result, err)
		}
	})
}

func BenchmarkLargeRow(b *testing.B) {
	r := newRigOf(b, table{name: "files", key: "id", columns: "id INT PRIMARY KEY, body LONGTEXT"})
	for _, size := range []int{1600 << 10, 16 << 20} {
		body, name := strings.Repeat("0123456789abcdef", size/16), fmt.Sprint(size>>10, "KB")
		write := func(statement string, args ...any) func(*testing.B, *sql.DB) {
			return func(b *testing.B, db *sql.DB) {
				for b.Loop() {
					_, deleteErr := db.Exec("DELETE FROM files WHERE id = 1")
					result, err := db.Exec(statement, args...)
					mustChange(b, 1, result, errors.Join(deleteErr, err))
				}
			}
		}
		r.each(b, name+"-write/text", write("INSERT INTO files VALUES (1, '"+body+"')"))
		r.each(b, name+"-write/prepared", write("INSERT INTO files VALUES (1, ?)", body))
		r.inBothForms(b, name+"-read", func(b *testing.B, s sender) {
			for b.Loop() {
				s.read(b, "SELECT body FROM files WHERE id = ?", 1)
			}
		})
	}
}

func BenchmarkLoadData(b *testing.B) {
	const rows = 1_000_000
	r := newRig(b)
	var file []byte
	for n := range rows {
		file = fmt.Appendf(file, "%d\tcity %d\tcustomer %[1]d\n", n, n%997)
	}
	mysql.RegisterReaderHandler("rows", func() io.Reader { return bytes.NewReader(file) })
	r.each(b, fmt.Sprint(rows), func(b *testing.B, db *sql.DB) {
		for b.Loop() {
			b.StopTimer()
			if _, err := db.Exec("TRUNCATE customers"); err != nil {
				b.Fatal(err)
			}
			b.StartTimer()
			result, err := db.Exec("LOAD DATA LOCAL INFILE 'Reader::rows' INTO TABLE customers")
			mustChange(b, rows, result, err)
		}
		r.reportPeak(b)
	})
}
