package bench

import (
	"database/sql"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// together shares a benchmark's operations among clients.
func together(b *testing.B, clients int, operation func()) {
	b.SetParallelism(max(clients/runtime.GOMAXPROCS(0), 1))
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			operation()
		}
	})
}

// connect fills the pool, one login after another, before the timing starts.
func connect(b *testing.B, db *sql.DB, clients int) {
	defer b.ResetTimer()
	for range clients {
		conn, err := db.Conn(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		defer conn.Close()
	}
}

// A sender has statements whose markers all stand for integers. It writes those into the text, or
// prepares each statement once.
type sender struct {
	db       *sql.DB
	prepared *sync.Map // nil for text
}

// inBothForms is each, with text and with prepared statements.
func (r *rig) inBothForms(b *testing.B, name string, run func(b *testing.B, s sender)) {
	b.Helper()
	r.each(b, name+"/text", func(b *testing.B, db *sql.DB) { run(b, sender{db: db}) })
	r.each(b, name+"/prepared", func(b *testing.B, db *sql.DB) {
		s := sender{db, new(sync.Map)}
		run(b, s)
		b.StopTimer()
		for _, statement := range s.prepared.Range {
			_ = statement.(*sql.Stmt).Close()
		}
	})
}

// send runs a statement in tx, which may be nil.
func (s sender) send(tx *sql.Tx, statement string, values ...int) (*sql.Rows, error) {
	if s.prepared == nil {
		var text []byte
		for _, value := range values {
			var before string
			before, statement, _ = strings.Cut(statement, "?")
			text = strconv.AppendInt(append(text, before...), int64(value), 10)
		}
		if tx != nil {
			return tx.Query(string(text) + statement)
		}
		return s.db.Query(string(text) + statement)
	}
	known, found := s.prepared.Load(statement)
	if !found {
		fresh, err := s.db.Prepare(statement)
		if err != nil {
			return nil, err
		}
		known, _ = s.prepared.LoadOrStore(statement, fresh)
	}
	prepared, args := known.(*sql.Stmt), make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	if tx != nil {
		prepared = tx.Stmt(prepared)
	}
	return prepared.Query(args...)
}

// read runs a query.
func (s sender) read(b *testing.B, query string, values ...int) {
	rows, err := s.send(nil, query, values...)
	count(b, rows, err)
}
