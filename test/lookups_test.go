package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// A relayedHub reaches its servers through relays, which show what it sends them.
type relayedHub struct {
	*hubtest.Hub
	relays [2]*faultproxy.Proxy
}

func eachRelayedHub(t *testing.T, config hubtest.Config, test func(t *testing.T, hub relayedHub)) {
	t.Helper()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		var hub relayedHub
		for i, node := range hubtest.Nodes(t, flavor) {
			hub.relays[i] = faultproxy.Start(t, node.Addr())
			config.Addresses[i] = hub.relays[i].Addr()
		}
		hub.Hub = hubtest.Start(t, flavor, config)
		test(t, hub)
	})
}

// slowLinks keeps each lookup in flight for long enough that others queue behind it.
func (h relayedHub) slowLinks() {
	for _, relay := range h.relays {
		relay.Delay(2 * time.Millisecond)
	}
}

// takeTraffic counts the reads of users' tables since the last call, and the batches among them.
func (h relayedHub) takeTraffic() (reads, batches int) {
	for _, relay := range h.relays {
		for _, statement := range relay.TakeStatements() {
			if strings.HasPrefix(strings.TrimPrefix(statement, "("), "SELECT") && strings.Contains(statement, h.Schema) &&
				!strings.Contains(statement, "_myhub_") && !strings.Contains(statement, "information_schema") {
				if reads++; strings.Contains(statement, " IN (") {
					batches++
				}
			}
		}
	}
	return reads, batches
}

// A looker is a client that repeats one lookup, and knows the reference's answer to it.
type looker struct {
	label string
	ask   func() *hubtest.Result
	want  *hubtest.Result
}

// lookers returns a text client and a prepared one for each key. Setup runs first on each session.
func (h relayedHub) lookers(t *testing.T, query string, keys []int, setup ...string) (text, prepared []looker) {
	t.Helper()
	for _, key := range keys {
		literal := strings.Replace(query, "?", fmt.Sprint(key), 1)
		label := fmt.Sprintf("%s after %q", literal, setup)
		pair, second := h.Pair(t), h.Connect(t)
		pair.Must(setup...)
		second.Must(setup...)
		statement, err := second.Prepare(query)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		text = append(text, looker{label, func() *hubtest.Result { return pair.Hub.Query(literal) }, pair.Reference.Query(literal)})
		prepared = append(prepared, looker{
			"prepared " + label, func() *hubtest.Result { return hubtest.Execute(statement, key) }, pair.Reference.Prepared(query, key),
		})
		pair.Reference.Close()
	}
	return text, prepared
}

// rush has all ask at once, a few times over, and returns how many lookups that made.
func rush(t *testing.T, crowd []looker) int {
	t.Helper()
	const repeats = 4
	var clients sync.WaitGroup
	for _, l := range crowd {
		clients.Go(func() {
			for range repeats {
				got := l.ask()
				if diff := got.Diff(l.want, hubtest.Strictness{Exact: true, Ordered: hubtest.IsOrdered(l.label)}); diff != "" {
					t.Errorf("%s\n%s", l.label, diff)
				} else if (got.Status^l.want.Status)&(mysql.SERVER_STATUS_IN_TRANS|mysql.SERVER_STATUS_AUTOCOMMIT) != 0 {
					t.Errorf("%s: status %#x, want %#x", l.label, got.Status, l.want.Status)
				}
			}
		})
	}
	clients.Wait()
	if t.Failed() {
		t.FailNow()
	}
	return repeats * len(crowd)
}

// expectMerging rushes until the servers have answered far fewer reads than the clients made.
func (h relayedHub) expectMerging(t *testing.T, crowds ...[]looker) {
	t.Helper()
	hubtest.Await(t, "lookups are merged", func() bool {
		h.takeTraffic()
		asked := rush(t, slices.Concat(crowds...))
		reads, batches := h.takeTraffic()
		return batches > 0 && reads <= asked*3/4
	})
}

// expectBatch rushes until a batch has been tried, whether or not its answer could be used.
func (h relayedHub) expectBatch(t *testing.T, crowds ...[]looker) {
	t.Helper()
	h.takeTraffic()
	hubtest.Await(t, "a batch is sent", func() bool {
		rush(t, slices.Concat(crowds...))
		_, batches := h.takeTraffic()
		return batches > 0
	})
}

func TestMergedLookupsAnswerAsLoneOnes(t *testing.T) {
	config := hubtest.Config{Fixture: []string{"users", "samples", "products", "addresses", "invoices"}}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		hub.slowLinks()
		keys := []int{1, 2, 3, 4, 5, 6, 7, -8, 4, 4, 6, 100, 102} // with repeated keys, missing rows and NULLs
		const exactInText = "tiny, small, medium, big, ubig, exact, approx, day, clock, moment, stamp, " +
			"padded, words, latin, cased, story, raw, bytes, lump"

		for name, query := range map[string]string{
			"all columns":     "SELECT * FROM users WHERE id = ?",
			"without the key": "SELECT u.email AS address, name, name FROM users u WHERE u.id = ? LIMIT 1",
			"further tests":   "SELECT name FROM users WHERE age >= 25 AND id = ? AND email IS NOT NULL",
			"composite key":   "SELECT city FROM addresses WHERE n = ? AND user_id = 4",
			"list of one":     "SELECT name FROM users WHERE id IN (?)",
			"list":            "SELECT name, joined FROM users WHERE id IN (?, 7, 2, 100, 2) ORDER BY id",
			"list, unordered": "SELECT * FROM users WHERE age >= 25 AND id IN (13, ?, 6, 8, 9, 10, 11, 12, 14) LIMIT 9",
			"list, unsharded": "SELECT title FROM products WHERE id IN (9, ?) ORDER BY id",
			"list, composite": "SELECT city FROM addresses WHERE n IN (?, 2, 1) AND user_id = 4",
			"range rule":      "SELECT * FROM invoices WHERE id = ?",
			"unsharded":       "SELECT * FROM products WHERE id = ?",
			"many types":      "SELECT " + exactInText + " FROM samples WHERE id = ?",
		} {
			t.Run(name, func(t *testing.T) {
				text, prepared := hub.lookers(t, query, keys)
				hub.expectMerging(t, text)
				hub.expectMerging(t, prepared)
			})
		}

		t.Run("lists that a batch would order or cut otherwise", func(t *testing.T) {
			for _, query := range []string{
				"SELECT id FROM users WHERE id IN (?, 9, 10) ORDER BY id DESC", "SELECT email AS id FROM users WHERE id IN (?, 10, 11) ORDER BY id",
				"SELECT id FROM users WHERE id IN (?, 9, 10) ORDER BY age, id", "SELECT id FROM users WHERE id IN (?, 9, 10) ORDER BY id LIMIT 2",
				"SELECT user_id, n FROM addresses WHERE user_id IN (?, 9) AND n IN (1, 2)",
			} {
				text, prepared := hub.lookers(t, query, keys[:8])
				rush(t, slices.Concat(text, prepared))
			}
			cut, _ := hub.lookers(t, "SELECT id FROM users WHERE id IN (?, 9, 10) ORDER BY id", keys[:8], "SET sql_select_limit = 2")
			rush(t, cut)
		})

		// A UNION or a text row would alter these, so the hub may discard a batch's answer. The
		// test of id <> gives each crowd a lane that has not yet given up.
		for _, column := range []string{"filled", "single", "fixed", "bits", "yr", "size", "flags", "doc", "*"} {
			t.Run("type of "+column, func(t *testing.T) {
				for _, keys := range [][]int{{1, 2, 3, 4, 5, 6, 7, -8}, {1, 5, 5, 9, 2, 6, 6}} { // several sub-tables of a server, then one
					query := fmt.Sprintf("SELECT %s FROM samples WHERE id = ? AND id <> %d", column, 100+len(keys))
					text, _ := hub.lookers(t, query, keys)
					_, prepared := hub.lookers(t, query+"0", keys)
					hub.expectBatch(t, text)
					hub.expectBatch(t, prepared)
				}
			})
		}

		t.Run("differing settings", func(t *testing.T) {
			var crowd []looker
			for _, setting := range []string{
				"SET time_zone = '+09:00'", "SET time_zone = '-03:00'", "SET NAMES latin1", "SET character_set_results = NULL",
				"SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'", "SET sql_select_limit = 1", "SET sql_select_limit = 0",
			} {
				text, prepared := hub.lookers(t, "SELECT stamp, padded, latin FROM samples WHERE id = ?", []int{4, 5, 1}, setting)
				crowd = slices.Concat(crowd, text, prepared)
			}
			hub.expectMerging(t, crowd)
		})

		t.Run("differing values", func(t *testing.T) {
			young, _ := hub.lookers(t, "SELECT age FROM users WHERE id = ? AND age < 26", keys)
			old, _ := hub.lookers(t, "SELECT age FROM users WHERE id = ? AND age < 60", keys)
			hub.expectMerging(t, young, old)
		})

		t.Run("parameters beside the key", func(t *testing.T) {
			for column, values := range map[string][]any{
				"words": {"apple", "äpple 😀", "it's", 0}, "latin": {"é", "日"}, "bytes": {"a ", "\xff\x00\xff"}, "size": {"medium", 2, "2"},
				"big": {int64(1<<53 + 1), "9007199254740993", float64(1 << 53)}, "exact": {"1.5", 1.5}, "single": {"0.1", 2}, "bits": {1, "1"},
				"day": {"2024-02-29", 20240229, "soon"}, "clock": {"09:05", 90500}, "yr": {24, "24"}, "doc": {1, "text", "true"},
			} {
				hub.expectParametersToCompareAlike(t, "SELECT id FROM samples WHERE id = ? AND "+column+" = ?", values, column == "words" || column == "big")
			}
		})

		t.Run("warnings", func(t *testing.T) {
			// Only the rows that exist are compared, so only their readers are warned.
			text, prepared := hub.lookers(t, "SELECT id FROM users WHERE id = ? AND name = 0", keys)
			if text[0].want.Warnings == 0 {
				t.Fatal("the reference gave no warning")
			}
			hub.expectBatch(t, text, prepared)
		})

		t.Run("errors", func(t *testing.T) {
			pair := hub.Pair(t)
			pair.Must("CREATE TABLE lost (id INT PRIMARY KEY, n INT)", "INSERT INTO lost VALUES (1, 1), (2, 2)")
			text, prepared := hub.lookers(t, "SELECT n FROM lost WHERE id = ?", keys)
			hub.expectMerging(t, text, prepared)
			hub.Node(t, "main").Must("ALTER TABLE lost DROP n")
			pair.Reference.Must("ALTER TABLE lost DROP n")
			crowd := slices.Concat(text, prepared)
			for i := range crowd {
				crowd[i].want = pair.Reference.Query("SELECT n FROM lost WHERE id = 1")
			}
			rush(t, crowd)
		})
	})
}

// A batch is text, so it has each parameter as a literal, which a server may convert differently.
// The first value is of the column's own kind, and must be merged if mergeable is set.
func (h relayedHub) expectParametersToCompareAlike(t *testing.T, query string, values []any, mergeable bool) {
	t.Helper()
	crowds := make([][]looker, len(values))
	for _, key := range []int{1, 2, 4, 5, 6, 7, -8, 4, 6, 7} {
		pair := h.Pair(t)
		defer pair.Close()
		for i, value := range values {
			statement := prepareOnBoth(t, pair, query)
			crowds[i] = append(crowds[i], looker{
				fmt.Sprintf("%s with %d and %#v", query, key, value),
				func() *hubtest.Result { return hubtest.Execute(statement.hub, key, value) },
				hubtest.Execute(statement.reference, key, value),
			})
		}
	}
	for _, crowd := range crowds {
		rush(t, crowd)
	}
	if mergeable {
		h.expectMerging(t, crowds[0])
	}
}
