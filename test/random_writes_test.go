package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

var randomWrites = flag.Int("writes", 250, "statements in TestRandomWrites")

// A writer makes statements over so few values that they keep running into each other's keys.
type writer struct{ *rand.Rand }

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) rows() string {
	rows := make([]string, 1+w.IntN(4))
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d%s, %d, %s, %d)", w.IntN(30), w.pick("", "", "", "+0"), w.IntN(8), w.code(), w.IntN(5))
	}
	return strings.Join(rows, ", ")
}

func (w writer) code() string {
	return w.pick("NULL", fmt.Sprintf("'%c'", 'a'+w.IntN(20)), fmt.Sprintf("'%c'", 'A'+w.IntN(20)))
}

func (w writer) where() string {
	return w.pick(fmt.Sprint("id = ", w.IntN(30)), fmt.Sprint("shard = ", w.IntN(8)), fmt.Sprint("n > ", w.IntN(6)), "code = "+w.code(),
		fmt.Sprintf("id BETWEEN %d AND 20", w.IntN(20)), "n IN (SELECT n FROM heap)")
}

func (w writer) statement() string {
	change := w.pick("n = n + 1", "shard = shard + 1", fmt.Sprint("shard = ", w.IntN(8)), "id = (id + 7) % 30", "code = "+w.code(), "code = UPPER(code), shard = n")
	return w.pick(
		"INSERT INTO things VALUES "+w.rows(),
		"INSERT IGNORE INTO things VALUES "+w.rows(),
		"REPLACE INTO things VALUES "+w.rows(),
		"INSERT INTO things VALUES "+w.rows()+" ON DUPLICATE KEY UPDATE n = n + VALUES(n)",
		"INSERT IGNORE INTO things SELECT n * 5, shard, word, n FROM heap ORDER BY shard, n, BINARY word",
		"UPDATE things SET "+change+" WHERE "+w.where()+" ORDER BY id"+w.pick("", " DESC", " LIMIT 2"),
		"DELETE FROM things WHERE "+w.where()+w.pick("", " ORDER BY id LIMIT 2"),
		"INSERT INTO heap SELECT shard, code, n FROM things WHERE "+w.where(),
		"UPDATE heap SET "+w.pick("shard = shard + n", "n = (n + 1) % 5")+" ORDER BY n, shard, BINARY word LIMIT 3",
		"DELETE FROM heap ORDER BY BINARY word, shard, n LIMIT 4",
		"SELECT * FROM things WHERE "+w.where(),
		w.pick("BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s"),
	)
}

func TestRandomWrites(t *testing.T) {
	const things, heap = "id INT PRIMARY KEY, shard INT NOT NULL, code VARCHAR(5) UNIQUE, n INT", "shard INT NOT NULL, word VARCHAR(5), n INT"
	config := hubtest.Config{Tables: hubtest.Table("things", "shard", "hash4", things) + hubtest.Table("heap", "shard", "hash4", heap)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		pair.Reference.Must("CREATE TABLE things ("+things+")", "CREATE TABLE heap ("+heap+")")
		w := writer{rand.New(rand.NewPCG(4, uint64(*randomWrites)))}
		for i := 0; i < *randomWrites && !t.Failed(); i++ {
			statement := w.statement()
			pair.Compare(statement)
			if pair.Compare("SELECT id, shard, code, n FROM things UNION ALL SELECT NULL, shard, word, n FROM heap"); t.Failed() {
				t.Logf("after statement %d: %s", i, statement)
			}
		}
	})
}
