package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// An oddColumn is a type, and values at its edges. Rows take the values in turn.
type oddColumn struct {
	name, definition, values string
	traits                   oddTraits
}

type oddTraits uint8

const (
	summed    oddTraits = 1 << iota // SUM and AVG are exact
	claimed                         // it also gets a unique key
	tied                            // it has equal values that look different
	unordered                       // one server's own order or equality depends on its plan
	onlyMaria
	onlyMySQL
)

const oddRows = 12

func oddColumns(flavor sandbox.Flavor) []oddColumn {
	members := make([]string, 64)
	for i := range members {
		members[i] = fmt.Sprintf("'m%d'", i)
	}
	const texts = `'a'|'a '|'a\0'|''|' '|'A'|'a\t'|'\\'''|'é'|'ß'|'ss'`
	foreign := onlyMaria
	if flavor == sandbox.MariaDB {
		foreign = onlyMySQL
	}
	return slices.DeleteFunc([]oddColumn{
		{"huge", "BIGINT UNSIGNED DEFAULT 18446744073709551615", "0|18446744073709551615|9223372036854775808|9223372036854775807|18446744073709551614", summed | claimed},
		{"signed", "BIGINT", "-9223372036854775808|9223372036854775807|-1|0", summed},
		{"filled", "DECIMAL(6,2) ZEROFILL DEFAULT 1.5", "0|9999.99|1.5", summed},
		{"fine", "DECIMAL(65,30)", "0.000000000000000000000000000001|-1.999999999999999999999999999999|1234567890123456789012345678901234.5|0", summed | claimed},
		{"vast", "DECIMAL(65,0)", strings.Repeat("9", 65) + "|1|" + strings.Repeat("8", 65), 0},
		{"single", "FLOAT DEFAULT 0.1", "-0e0|0|3.402823466e38|1e-45|16777217|0.1|-1.17549435e-38|1.0000001|1.0000002|-1.234567e-15|-1.234567e14", tied | claimed},
		{"rounded", "FLOAT(9,3)", "0.001|123456.789|-0.0001|1.1", tied},
		{"twice", "DOUBLE DEFAULT 0.30000000000000004", "-0e0|0|1.7976931348623157e308|5e-324|0.30000000000000004|0.3|-1e15|1e22|-1.2345678901234567e-300|-1.2345678901234567e-15", tied | claimed},
		{"bits", "BIT(64) DEFAULT b'101'", "0|18446744073709551615|9223372036854775808|48|1", summed | claimed},
		{"flag", "BIT(1) DEFAULT 1", "0|1", summed},
		{"yr", "YEAR DEFAULT 0", "0|1901|2155|2000", summed | claimed},
		{"span", "TIME(6) DEFAULT '-1:00:00.5'", "'-838:59:59'|'838:59:59'|'-00:00:00.000001'|0|'24:00:00.5'|'-00:00:01'", summed | claimed},
		{"day", "DATE", "0|'0000-01-01'|'9999-12-31'|'2024-02-31'|'2024-00-00'|'0001-01-01'", claimed},
		{"stamp", "TIMESTAMP(6) NULL DEFAULT '2020-01-01 00:00:00'", "0|FROM_UNIXTIME(1)|FROM_UNIXTIME(2147483647.999999)|FROM_UNIXTIME(1700000000.000001)", claimed},
		{"label", `ENUM('2','1','0','a''b\\c,)') DEFAULT '1'`, "1|2|3|4|'none'", summed | claimed},
		{"mood", "ENUM('😀','😢','é') COLLATE utf8mb4_bin DEFAULT '😢'", "1|2|3", 0},
		{"moods", "SET('?','😀','a''\\\\') COLLATE utf8mb4_bin DEFAULT '?,😀'", "0|2|7", 0},
		{"raw", "ENUM('a',x'ff',x'fe80') CHARACTER SET binary", "1|2|3", 0},
		{"many", "SET(" + strings.Join(members, ",") + ") DEFAULT 'm1,m63'", "''|'m63'|'m0,m63'|'m62'|'m1,m0'", claimed},
		{"fixed", "CHAR(4) COLLATE utf8mb4_general_ci DEFAULT 'x'", texts, tied | claimed},
		{"varied", "VARCHAR(4) DEFAULT '😀\\\\'", texts + "|'ﷺﷺﷺﷺ'", tied | claimed},
		{"exact", "VARCHAR(4) COLLATE utf8mb4_bin", texts, tied},
		{"unpadded", "CHAR(4) COLLATE utf8mb4_0900_bin", texts, tied | onlyMySQL | claimed},
		{"unpadded", "VARCHAR(4) COLLATE utf8mb4_nopad_bin", strings.Replace(texts, `\0`, "b", 1), tied | onlyMaria | claimed},
		{"german", "VARCHAR(4) COLLATE latin1_german2_ci DEFAULT 'é'", texts + "|x'81'", tied | claimed},
		{"chinese", "VARCHAR(4) CHARACTER SET gbk", "x'955c'|x'bf5c27'|'中'|'a'|'a '|''|x'a140'", tied | claimed},
		{"wide", "CHAR(4) CHARACTER SET utf16 DEFAULT 'ab'", texts + "|'😀'", tied | claimed},
		{"padded", "BINARY(3) DEFAULT x'ff'", "''|'a'|'a '|x'ff5c27'|x'000001'", claimed},
		{"bytes", "VARBINARY(3) DEFAULT x'80005c'", "''|'a'|'a '|x'6100'|x'00'|x'ff'", claimed},
		{"essay", "TEXT", "''|CONCAT(REPEAT('a',300),'b')|CONCAT(REPEAT('a',300),'a')|'😀 '", 0},
		{"doc", "JSON", `'null'|'1.0'|'1e2'|'{"a":1,"a":2}'|'18446744073709551615'|'"é😀"'|'-0.0'|'[0.1,1e308]'`, unordered},
		{"typed", "JSON", "JSON_ARRAY(1.50,99999999999999999999.99)|JSON_OBJECT('a\"<é', JSON_ARRAY(-0.10, 1e0, 1.0), 'at', DATE'2024-01-02')|CAST(2.500 AS JSON)|JSON_ARRAY(1000000000000000.5, 0.0000000000000001, 0.00000001, 100000000000000000000)|JSON_ARRAY(x'00ff')|JSON_ARRAY(TIME'1:2:3')|CAST(CAST(1 AS UNSIGNED) AS JSON)", unordered | onlyMySQL},
		{"shape", "GEOMETRY", "POINT(-0e0,1e308)|ST_GeomFromText('LINESTRING(0 0,1 2)',4326)|ST_GeomFromText('GEOMETRYCOLLECTION EMPTY')", unordered},
		{"address", "INET6 DEFAULT '::1'", "'::'|'::ffff:1.2.3.4'|'ffff::1'|'3a3a:3131:3131:3a31:3131:313a:3131:3131'", onlyMaria | claimed},
		{"uid", "UUID", "'00000000-0000-0000-0000-000000000000'|'ffffffff-0000-1000-8000-000000000001'|'00000001-0000-1000-8000-000000000002'|'10000000-0000-4000-8000-000000000000'", onlyMaria | claimed},
	}, func(c oddColumn) bool { return c.traits&foreign != 0 })
}

// oddSettings are crossed with the routes. Each is followed by the next, in one session.
var oddSettings = []string{
	"sql_mode = DEFAULT",
	"sql_mode = 'PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES,ANSI_QUOTES', time_zone = '-09:30', div_precision_increment = 0, character_set_results = latin1",
	"sql_mode = 'STRICT_ALL_TABLES', time_zone = '+13:00', div_precision_increment = 30, character_set_results = NULL, collation_connection = gbk_bin, sql_select_limit = 1000",
}

// oddTables are the tables of TestOddValues, on both sides.
type oddTables struct {
	*hubtest.Hub
	columns []oddColumn
}

func startOddTables(t *testing.T, flavor sandbox.Flavor) oddTables {
	columns := oddColumns(flavor)
	var all, keyed string
	for _, c := range columns {
		if all += ", " + c.name + " " + c.definition; c.traits&claimed != 0 {
			keyed += ", " + c.name + " " + c.definition + ", UNIQUE (" + c.name + ")"
		}
	}
	hub := hubtest.Start(t, flavor, hubtest.Config{Tables: hubtest.GlobalTable("everywhere", "id INT PRIMARY KEY, n INT"+all) +
		hubtest.Table("odd", "id", "hash4", "id INT PRIMARY KEY, n INT"+all) +
		hubtest.Table("keyless", "id", "hash4", "id INT, n INT"+all) +
		hubtest.Table("claims", "id", "hash4", "id INT PRIMARY KEY"+keyed)})
	hubtest.Direct(t, hub.Reference, hub.Schema).Must("SET sql_mode = ''", "CREATE TABLE odd (id INT PRIMARY KEY, n INT"+all+")", "CREATE TABLE everywhere LIKE odd",
		"CREATE TABLE keyless (id INT, n INT"+all+")", "CREATE TABLE claims (id INT PRIMARY KEY"+keyed+")")
	pair := hub.Pair(t)
	pair.Must("SET sql_mode = 'ALLOW_INVALID_DATES'")
	for id := range oddRows + 1 {
		row := fmt.Sprint(id, ",", id%3)
		for _, c := range columns {
			if values := strings.Split(c.values, "|"); id < oddRows {
				row += "," + values[id%len(values)]
			} else {
				row += ",NULL"
			}
		}
		pair.Must("INSERT INTO odd VALUES ("+row+")", "INSERT INTO keyless VALUES ("+row+")")
	}
	return oddTables{hub, columns}
}

// Values at the edges of their types give one server's answers on every route.
func TestOddValues(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		tables := startOddTables(t, flavor)
		t.Run("reads", tables.reads)
		t.Run("lookups", tables.lookups)
		t.Run("writes", tables.writes)
		t.Run("claims", tables.claims)
	})
}

// compareInTurn prepares every other statement.
func compareInTurn(pair *hubtest.Pair, turn int, statement string) *hubtest.Result {
	if turn%2 == 0 {
		return pair.Compare(statement)
	}
	return pair.ComparePrepared(statement)
}

func (o oddTables) reads(t *testing.T) {
	queries := []struct {
		sql         string
		needs, bars oddTraits
	}{
		{sql: "SELECT id, @ FROM odd"},
		{sql: "SELECT id, COALESCE(@), IF(n, @, NULL), CONCAT(@) FROM odd"},
		{sql: "SELECT id, @ + 0, LOWER(@), GREATEST(@, @), CAST(@ AS CHAR), IFNULL(@, 'x') FROM odd", bars: unordered},
		{sql: "SELECT id FROM odd ORDER BY @, id", bars: unordered},
		{sql: "SELECT id, @ FROM odd ORDER BY COALESCE(@) DESC, id LIMIT 9", bars: unordered},
		{sql: "SELECT MIN(id), COUNT(*) FROM odd GROUP BY @", bars: unordered},
		{sql: "SELECT DISTINCT @ FROM odd", bars: unordered | tied},
		{sql: "SELECT MIN(@), MAX(@) FROM odd", bars: unordered | tied},
		{sql: "SELECT n, MIN(@), MAX(@) FROM odd GROUP BY n HAVING COUNT(*) > 1", bars: unordered | tied},
		{sql: "SELECT SUM(@), AVG(@) FROM odd", needs: summed},
		{sql: "SELECT SUM(@) + 0, AVG(@) + 0 FROM odd", needs: summed},
		{sql: "SELECT a.id, b.@, HEX(b.@) FROM odd a JOIN odd b ON b.id = 12 - a.id"},
		{sql: "SELECT a.id, b.id FROM odd a JOIN keyless b ON b.@ = a.@ WHERE a.n < 2", bars: unordered},
	}
	pair := o.Pair(t)
	pair.Hub.Refused(1235, "SELECT SUM(vast) FROM odd")
	pair.Hub.Refused(1235, "SELECT AVG(vast) + 0 FROM odd")
	for s, settings := range oddSettings {
		pair.Must("SET " + settings)
		for _, c := range o.columns {
			for i, q := range queries {
				if c.traits&q.needs == q.needs && c.traits&q.bars == 0 {
					compareInTurn(pair, s+i, strings.ReplaceAll(q.sql, "@", c.name))
				}
			}
		}
	}
}

// lookups runs clients at once, so that their lookups are merged.
func (o oddTables) lookups(t *testing.T) {
	pairs := make([]*hubtest.Pair, 6)
	for i := range pairs {
		pairs[i] = o.Pair(t)
	}
	for s, settings := range oddSettings[:2] {
		for _, pair := range pairs {
			pair.Must("SET " + settings)
		}
		for _, c := range o.columns {
			if s > 0 && !strings.Contains(c.definition, "CHAR") && !strings.Contains(c.definition, "TIMESTAMP") {
				continue
			}
			query := "SELECT " + c.name + " FROM odd WHERE id = "
			var want [2][oddRows]*hubtest.Result
			for id := range oddRows {
				want[0][id], want[1][id] = pairs[0].Reference.Query(fmt.Sprint(query, id)), pairs[0].Reference.Prepared(query+"?", id)
			}
			var clients sync.WaitGroup
			for i, pair := range pairs {
				clients.Go(func() {
					for n := range oddRows {
						id, got := (n+i)%oddRows, (*hubtest.Result)(nil)
						if i%2 == 0 {
							got = pair.Hub.Query(fmt.Sprint(query, id))
						} else {
							got = pair.Hub.Prepared(query+"?", id)
						}
						if diff := got.Diff(want[i%2][id], hubtest.Strictness{}); diff != "" {
							t.Errorf("%s%d\n%s", query, id, diff)
							return
						}
					}
				})
			}
			clients.Wait()
		}
	}
}

func (o oddTables) writes(t *testing.T) {
	pair := o.Pair(t)
	if o.Flavor == sandbox.MariaDB { // it copies 2024-02-31 unchecked, but would not take it as a literal
		pair.Hub.Refused(1235, "INSERT IGNORE INTO everywhere SELECT * FROM odd ON DUPLICATE KEY UPDATE n = 1")
	}
	for s, settings := range oddSettings[:2] {
		pair.Must("SET " + settings)
		for i, w := range []struct{ table, sql string }{
			{"odd", "UPDATE odd SET id = id + 101"},
			{"odd", "UPDATE odd a JOIN keyless b ON b.id = 12 - a.id SET a.n = b.id"},
			{"odd", "INSERT INTO odd (id) SELECT id + 101 FROM keyless"},
			{"keyless", "REPLACE INTO keyless SELECT * FROM odd"},
			{"keyless", "UPDATE keyless SET id = id + 1"},
			{"keyless", "DELETE FROM keyless ORDER BY id LIMIT 11"},
			{"everywhere", "INSERT IGNORE INTO everywhere SELECT * FROM odd WHERE id % 6 < 3 ON DUPLICATE KEY UPDATE n = 1"},
		} {
			pair.Must("BEGIN")
			if compareInTurn(pair, s+i, w.sql).Err == nil {
				for _, c := range o.columns {
					pair.ComparePrepared(fmt.Sprintf("SELECT id, %s, HEX(%[1]s) FROM %s -- after %.22s", c.name, w.table, w.sql))
				}
			}
			pair.Must("ROLLBACK")
		}
	}
}

// claims inserts each value twice, and reads it by its key.
func (o oddTables) claims(t *testing.T) {
	pair := o.Pair(t)
	columns := slices.DeleteFunc(slices.Clone(o.columns), func(c oddColumn) bool { return c.traits&claimed == 0 })
	pair.Must("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:00'")
	for _, c := range columns {
		var names []string
		for _, other := range columns {
			if other != c {
				names = append(names, other.name+" = NULL")
			}
		}
		pair.Must("BEGIN")
		for i, value := range strings.Split(c.values, "|") {
			for id := 2 * i; id < 2*i+2; id++ {
				pair.Compare(fmt.Sprintf("INSERT INTO claims SET %s = %s, id = %d, %s", c.name, value, id, strings.Join(names, ", ")))
			}
			pair.Compare(fmt.Sprintf("SELECT id FROM claims WHERE %s = %s", c.name, value))
		}
		pair.Must("ROLLBACK")
	}
}
