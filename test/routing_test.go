package test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

var subTableName = regexp.MustCompile("\\.`((?:users|invoices|events|tags|names)_\\d+)`")

// takeSubTables lists the sub-tables that statements have named since the last call.
func (h relayedHub) takeSubTables() string {
	var names []string
	for _, relay := range h.relays {
		for _, statement := range relay.TakeStatements() {
			if !strings.Contains(statement, "/* routed */") {
				continue
			}
			for _, match := range subTableName.FindAllStringSubmatch(statement, -1) {
				names = append(names, match[1])
			}
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestServersReceiveOnlyTheSubTablesNeeded(t *testing.T) {
	config := hubtest.Config{Fixture: []string{"users", "invoices", "events", "tags"}}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		pair := hub.Pair(t)
		for _, c := range []struct{ table, condition, want string }{
			{"users", "id = 6", "users_2"},
			{"users", "id = -1", "users_3"},
			{"users", "'5' = id AND age > 1", "users_1"},
			{"users", "id IN (1, 5, 2, NULL)", "users_1 users_2"},
			{"users", "id = 4 OR id = 7", "users_0 users_3"},
			{"users", "id IN (1, 2) AND id IN (2, 3)", "users_2"},
			{"users", "id BETWEEN 3 AND 4", "users_0 users_3"},
			{"users", "id = 4 OR age = 18", "users_0 users_1 users_2 users_3"},
			{"invoices", "id < 100", "invoices_00"},
			{"invoices", "id <= 100", "invoices_00 invoices_01"},
			{"invoices", "id > 199 AND id < 300", "invoices_02"},
			{"invoices", "id < 50 OR id >= 350", "invoices_00 invoices_03"},
			{"invoices", "id BETWEEN 150 AND 250", "invoices_01 invoices_02"},
			{"events", "at = '2024-06-30 23:59:59'", "events_202404"},
			{"events", "at >= '2024-07-01'", "events_202407 events_202410"},
			{"events", "at >= 20240401 AND at < '2024-07-01'", "events_202404"},
			{"tags", "label = 'red'", "tags_0 tags_1 tags_2 tags_3"},
		} {
			for _, verb := range []string{"SELECT * FROM ", "DELETE FROM "} {
				statement := verb + c.table + " WHERE /* routed */ " + c.condition
				pair.Compare(statement)
				if got := hub.takeSubTables(); got != c.want {
					t.Errorf("%s reached %q, want %q", statement, got, c.want)
				}
			}
		}
		hub.Restore(t)
	})
}

// Each table is compared with a whole one, and its rows are found again by their stored keys.
func TestUnusualKeys(t *testing.T) {
	const days = `<rule name="days" ruleType="date" format="ymd">
		<shard nodeDataBase="n1" between="20240228-20240301"/><shard nodeDataBase="n2" between="20240301-20240304"/></rule>`
	tables := []struct {
		name, columns, rule, keyType string
		statements                   []string
	}{
		{"stamps", "k TIMESTAMP(3) NOT NULL DEFAULT '2024-03-02 12:00:00', n INT", "days", "", []string{
			"INSERT INTO stamps VALUES ('2024-02-29 12:00:00', 1), ('2024-02-29 23:59:59.9996', 2), (DEFAULT, 3)",
			"SET time_zone = '+13:00'",
			"INSERT INTO stamps VALUES ('2024-03-01 01:00:00', 4), ('2024-03-01 23:00:00', 5)",
			"SELECT * FROM stamps WHERE k = '2024-03-01 01:00:00'",
			"SELECT * FROM stamps WHERE k >= '2024-03-01'",
			"SET time_zone = '-12:00'",
			"SELECT * FROM stamps WHERE k < '2024-03-01'",
		}},
		{"dates", "k DATE NOT NULL, n INT", "days", "", []string{
			"INSERT INTO dates VALUES ('2024-02-29 23:59:59', 1), (20240301, 2), (DATE '2024-02-28' + INTERVAL 3 DAY, 3)",
			"SELECT * FROM dates WHERE k < '2024-03-01 00:00:01'",
			"SELECT * FROM dates WHERE k > '2024-02-29 12:00:00'",
			"INSERT INTO dates VALUES ('2024-02-30', 4)",
		}},
		{"names", "k VARCHAR(8) NOT NULL PRIMARY KEY, n INT", "hash4", "collated", []string{
			"INSERT INTO names VALUES ('ann', 1), ('Émile', 2), ('bob', 3), ('', 4), (12, 5), ('clipped     ', 6)",
			"SELECT * FROM names WHERE k IN ('ANN', 'emile', 'bob  ')",
			"SELECT * FROM names WHERE k = 'ANN' COLLATE utf8mb4_bin",
			"SELECT * FROM names WHERE k = 0",
			"INSERT INTO names VALUES ('ÄNN', 7)",
			"INSERT INTO names VALUES ('BOB', 8) ON DUPLICATE KEY UPDATE n = 9",
		}},
		{"latin", "k CHAR(8) CHARACTER SET latin1 COLLATE latin1_bin NOT NULL, n INT", "hash4", "string", []string{
			"INSERT INTO latin VALUES ('é', 1), ('a  ', 2), ('€', 3), (_latin1 x'fc', 4)",
			"SELECT * FROM latin WHERE k IN ('a', 'é ')",
			"SET NAMES latin1",
			"INSERT INTO latin VALUES ('\xe5', 5)",
			"SELECT * FROM latin WHERE k = '\xe9'",
		}},
		{"digests", "k BINARY(4) NOT NULL, n INT", "hash4", "string", []string{
			"INSERT INTO digests VALUES ('abcd', 1), ('ab', 2), (x'00ff275c', 3), (UNHEX('01'), 4)",
			"SELECT * FROM digests WHERE k = 'ab'",
			"SELECT * FROM digests WHERE k = 'ab\\0\\0'",
		}},
		{"defaulted", "k INT NOT NULL DEFAULT 6, n INT", "hash4", "", []string{
			"INSERT INTO defaulted (n) VALUES (1)",
			"INSERT INTO defaulted VALUES (DEFAULT, 2), (DEFAULT(k) + 1, 3), (), (1, 4)",
			"INSERT INTO defaulted VALUES (DEFAULT, 2), (1, 4)",
			"INSERT INTO defaulted () VALUES ()",
			"INSERT INTO defaulted SET n = 5",
		}},
		{"large", "k BIGINT UNSIGNED NOT NULL, n INT", "hash4", "", []string{
			"INSERT INTO large VALUES (18446744073709551615, 1), ('9223372036854775809', 2), (9007199254740993, 3), (9007199254740992, 4)",
			"SELECT * FROM large WHERE k = 9007199254740993e0",
			"SELECT * FROM large WHERE k = '9007199254740993'",
			"SELECT * FROM large WHERE k = -1",
			"INSERT INTO large VALUES (-1, 5)",
		}},
	}
	config := hubtest.Config{Rules: days}
	for _, table := range tables {
		config.Tables += hubtest.Table(table.name, "k", table.rule, table.columns, `keyType="`+table.keyType+`"`)
	}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		for _, table := range tables {
			pair := hub.Pair(t)
			pair.Reference.Must("CREATE TABLE " + table.name + " (" + table.columns + ")")
			for _, statement := range table.statements {
				pair.Compare(statement)
			}
			pair = hub.Pair(t)
			keys := pair.Compare("SELECT k, n FROM " + table.name).Column(0)
			for _, key := range keys {
				pair.ComparePrepared("SELECT n FROM "+table.name+" WHERE k = ?", key)
			}
			if len(keys) < 3 {
				t.Errorf("%s holds only %q", table.name, keys)
			}
		}
	})
}

func TestKeyWithoutASubTableIsNamed(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		message := hub.Connect(t).Refused(mysql.ER_NO_PARTITION_FOR_GIVEN_VALUE, "INSERT INTO invoices (id) VALUES (4321)")
		if !strings.Contains(message, "4321") || !strings.Contains(message, "399") {
			t.Errorf("the key and the rule's span are not in %q", message)
		}
	})
}
