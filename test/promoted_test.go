package test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

// often is more times than a connection must see a read before it prepares it.
const often = 12

// tookParameters reports whether a server has run a prepared statement since the last call.
func (h relayedHub) tookParameters() bool {
	return slices.ContainsFunc(slices.Concat(h.relays[0].TakeStatements(), h.relays[1].TakeStatements()), func(sql string) bool {
		return strings.Contains(sql, "?")
	})
}

// The hub prepares frequent text reads on the servers, which no client may be able to tell.
func TestFrequentReadsAnswerAsRareOnes(t *testing.T) {
	eachRelayedHub(t, hubtest.Config{Fixture: []string{"samples", "users"}}, func(t *testing.T, hub relayedHub) {
		hub.Pair(t).Must("SET sql_mode = 'ALLOW_INVALID_DATES'",
			"INSERT INTO samples (id, day, moment, stamp, yr) VALUES (12, 0, '2024-00-00 00:00:01', 0, 0), (16, '0001-02-31', '0099-05-00', NULL, 1901)",
			"INSERT INTO samples (id, tiny, medium, big, ubig, approx, clock, moment, stamp, bytes) VALUES "+randomSamples(40))
		for name, test := range map[string]func(*testing.T, relayedHub){
			"every type":        testFrequentReadsOfEveryType,
			"any integers":      testFrequentReadsWithAnyIntegers,
			"a changed column":  testFrequentReadOfChangedColumn,
			"a locked table":    testKillingFrequentRead,
			"no more prepared":  testFrequentReadOnFullServer,
			"DISTINCT outgrown": testDistinctOutgrowsTheHub,
		} {
			t.Run(name, func(t *testing.T) { test(t, hub) })
		}
	})
}

func testFrequentReadsOfEveryType(t *testing.T, hub relayedHub) {
	pair := hub.Pair(t)
	pair.Strictness.Exact = true
	for _, column := range pair.Reference.Must("SELECT * FROM samples LIMIT 0").Columns {
		for range often {
			pair.Compare(fmt.Sprintf("SELECT %s FROM samples WHERE id IN (4, 8, 12, 16, 100, 104) AND id <> 0", column.Name))
			pair.Compare(fmt.Sprintf("SELECT id, %s FROM samples WHERE id < 200", column.Name))
		}
		if !hub.tookParameters() {
			t.Errorf("no read of %s was prepared", column.Name)
		}
	}
	for id := range often { // a write takes nothing over from the read before it
		pair.Compare("SELECT tiny FROM samples WHERE id = 4 AND id > 0")
		pair.Compare(fmt.Sprintf("INSERT INTO samples (id) VALUES (%d)", 900+id))
	}
}

func testFrequentReadsWithAnyIntegers(t *testing.T, hub relayedHub) {
	r, pair := rand.New(rand.NewPCG(9, 9)), hub.Pair(t)
	pick := func(among ...string) string { return among[r.IntN(len(among))] }
	prepared := 0
	for range 40 {
		column := pick("id", "tiny", "small", "medium", "big", "ubig", "filled", "exact", "words", "yr", "size", "bits", "day")
		test := pick("%s = #", "%s < #", "# <= %s", "%s <> #", "%s <=> #", "%s BETWEEN # AND #", "%s IN (#, #, #)", "%s > -#", "%s IN (#, '#')", "%s BETWEEN # AND (# < #)")
		shape := fmt.Sprintf(pick("SELECT id FROM samples WHERE %s", "SELECT COUNT(*), SUM(big), AVG(tiny), MIN(moment), MAX(ubig) FROM samples WHERE %s",
			"SELECT DISTINCT size FROM samples WHERE %s AND id >= # ORDER BY size", "SELECT id, cased FROM samples WHERE %s ORDER BY big DESC, id LIMIT 3"), fmt.Sprintf(test, column))
		for range 2 * often {
			query := shape
			for strings.Contains(query, "#") {
				query = strings.Replace(query, "#", pick("0", "1", "2", "007", "24", "127", "128", "65535", "20240229", "2147483648", "9007199254740993",
					"9223372036854775807", "9223372036854775807", "9223372036854775808"), 1)
			}
			pair.Compare(query)
		}
		if hub.tookParameters() {
			prepared++
		}
	}
	if prepared < 5 {
		t.Errorf("only %d shapes were prepared", prepared)
	}
	pair.Must("SET sql_mode = 'ONLY_FULL_GROUP_BY'")
	for range often { // MySQL allows this since the literal fixes the column
		pair.Compare("SELECT age, COUNT(*) FROM users WHERE age = 31 AND id = 4")
	}
}

func testFrequentReadOfChangedColumn(t *testing.T, hub relayedHub) {
	pair := hub.Pair(t)
	pair.Must("ALTER TABLE users ADD score INT NOT NULL DEFAULT 16777217")
	for _, change := range []string{"MODIFY score BIGINT UNSIGNED", "MODIFY score FLOAT", "DROP score"} {
		for range often {
			pair.Compare("SELECT score FROM users WHERE id IN (4, 8) AND id > 1")
			pair.Compare("SELECT score FROM users WHERE id > 30")
		}
		pair.Must("ALTER TABLE users " + change)
	}
	pair.Compare("SELECT score FROM users WHERE id > 30")
}

// The read that waits is each in turn, so one of them waits while it is being prepared.
func testKillingFrequentRead(t *testing.T, hub relayedHub) {
	victim, killer, node := hub.Connect(t), hub.Connect(t), hub.Node(t, "n1")
	const query = "SELECT country FROM users WHERE id = 4 AND age > 1"
	victim.Must("BEGIN")
	node.Must("LOCK TABLES users_0 WRITE")
	for range often {
		answer := askLater(victim, query)
		hubtest.Await(t, "the read waits", func() bool {
			return len(node.Must("SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for table%' AND db = DATABASE()").Rows) > 0
		})
		killer.Must(fmt.Sprint("KILL QUERY ", victim.GetConnectionID()))
		if got := <-answer; got.Code() != mysql.ER_QUERY_INTERRUPTED {
			t.Fatalf("killed: %s", got)
		}
	}
	node.Must("UNLOCK TABLES")
	victim.Expect(query, "US")
	victim.Must("COMMIT")
}

func testFrequentReadOnFullServer(t *testing.T, hub relayedHub) {
	pair, node := hub.Pair(t), hub.Node(t, "n1")
	node.Must("SET GLOBAL max_prepared_stmt_count = 0")
	defer node.Must("SET GLOBAL max_prepared_stmt_count = DEFAULT")
	pair.Must("BEGIN")
	for range often {
		pair.Compare("SELECT email FROM users WHERE age <= 30")
	}
	pair.Must("COMMIT")
}

func testDistinctOutgrowsTheHub(t *testing.T, hub relayedHub) {
	pair := hub.Pair(t)
	const query = "SELECT DISTINCT country, age FROM users WHERE id > 0 ORDER BY country, age"
	for range often {
		pair.Compare(query)
	}
	hub.relays[1].TakeStatements()
	pair.Compare(query)
	if sent := strings.Join(hub.relays[1].TakeStatements(), "\n"); !strings.Contains(sent, "country") || strings.Contains(sent, "DISTINCT") {
		t.Errorf("for a few rows, the server was sent %s", sent)
	}
	rows := make([]string, 2400) // more than any part is asked for, and the last of each is new
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 'many', %d)", 1000+i, max(0, i-2395))
	}
	pair.Must("INSERT INTO users (id, name, age) VALUES " + strings.Join(rows, ", "))
	pair.Compare(query)
	pair.Compare(query)
	pair.Must("DELETE FROM users WHERE id >= 1000")
}
