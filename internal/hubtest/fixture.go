package hubtest

import (
	"fmt"
	"time"
)

const fixtureRules = `
<rule name="hundreds" ruleType="range" format="%02d">
	<shard nodeDataBase="n1" rowLimit="100" between="0-2"/>
	<shard nodeDataBase="n2" rowLimit="100" between="2-4"/>
</rule>
<rule name="quarters" ruleType="date" format="ym">
	<shard nodeDataBase="n1" rowLimit="3m" between="202401-202407"/>
	<shard nodeDataBase="n2" rowLimit="3m" between="202407-202501"/>
</rule>
<rule name="spare2" ruleType="hash" maxLen="2"><shard nodeDataBase="spare" between="0-2"/></rule>`

func fixtureConfig() Config {
	elements := map[string]string{}
	for _, table := range fixture() {
		elements[table.schema] += table.element()
	}
	return Config{
		Tables: elements["shop"], Rules: fixtureRules,
		Schemas: `<dataBase name="other" proxyDataBase="spare">` + elements["other"] + `</dataBase>`,
	}
}

// rows makes the rows numbered 1 to count.
func rows(count int, row func(n int) string) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = row(i + 1)
	}
	return all
}

func cycle(n int, values ...string) string { return values[n%len(values)] }

func day(n int) string { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func fixture() []fixtureTable {
	return []fixtureTable{{
		schema: "shop", name: "users", key: "id", rule: "hash4",
		columns: "id INT NOT NULL PRIMARY KEY, name VARCHAR(40) NOT NULL, email VARCHAR(60), country CHAR(2), age INT, " +
			"balance DECIMAL(10,2) NOT NULL DEFAULT 0, joined DATE, UNIQUE KEY email (email), KEY age (age)",
		rows: rows(40, func(n int) string {
			return fmt.Sprintf("%d, '%s', %s, %s, %s, %d.%02d, '%s'", n,
				cycle(n, "zoë", "ann", "Bob", "cy", "ANN", "dee", "Émile", "o''neil", "bob", "fay", "gus"),
				cycle(n, "NULL", fmt.Sprintf("'u%d@example.com'", n), fmt.Sprintf("'u%d@example.org'", n)),
				cycle(n, "'DE'", "'FR'", "'JP'", "NULL", "'US'", "'FR'", "'XX'"),
				cycle(n, "NULL", "18", "25", "25", "31", "40", "52", "67", "18"), n*37%500-50, n*13%100, day(n*9))
		}),
	}, { // beside its user; the primary key lacks the rule key
		schema: "shop", name: "orders", key: "user_id", rule: "hash4",
		columns: "id INT NOT NULL PRIMARY KEY, user_id INT NOT NULL, product_id INT, quantity INT NOT NULL DEFAULT 1, " +
			"total DECIMAL(10,2), status ENUM('new','paid','sent','cancelled') NOT NULL DEFAULT 'new', placed DATETIME, KEY user_id (user_id)",
		rows: rows(100, func(n int) string {
			return fmt.Sprintf("%d, %d, %s, %d, %s, '%s', '%s %02d:30:00'", 1000+n, n*n%43+1,
				cycle(n, "NULL", "1", "2", "3", "4", "5", "6", "7", "8", "2", "99"), n%5+1,
				cycle(n, "NULL", "9.99", "120.00", fmt.Sprintf("%d.25", n*3), "0.01", fmt.Sprintf("%d.50", n), "-5.00"),
				cycle(n, "new", "paid", "sent", "paid", "cancelled", "sent"), day(n*3), n%24)
		}),
	}, { // beside its user; the primary key has the rule key
		schema: "shop", name: "addresses", key: "user_id", rule: "hash4",
		columns: "user_id INT NOT NULL, n TINYINT NOT NULL, city VARCHAR(30), PRIMARY KEY (user_id, n)",
		rows: rows(45, func(n int) string {
			return fmt.Sprintf("%d, %d, %s", n%30+1, n/30+1, cycle(n, "'Lyon'", "'Köln'", "'東京'", "NULL", "'lyon'", "'Austin'", "'Oslo'"))
		}),
	}, { // keys 0 to 399
		schema: "shop", name: "invoices", key: "id", rule: "hundreds",
		columns: "id INT NOT NULL PRIMARY KEY, user_id INT, amount DECIMAL(12,3), note VARCHAR(40)",
		rows: append(rows(39, func(n int) string {
			return fmt.Sprintf("%d, %d, %d.125, %s", n*10, n*7%45, n*11%90, cycle(n, "NULL", "'due'", "'paid'"))
		}), "0, 1, 0, 'first'", "99, 2, NULL, ''", "199, NULL, 1, 'due'", "399, 3, 2, 'last'"),
	}, { // keys in 2024
		schema: "shop", name: "events", key: "at", rule: "quarters",
		columns: "id INT NOT NULL, at DATETIME NOT NULL, user_id INT, kind VARCHAR(10), PRIMARY KEY (id, at)",
		rows: append(rows(36, func(n int) string {
			return fmt.Sprintf("%d, '%s 12:00:00', %d, '%s'", n, day(n*10), n%12+1, cycle(n, "login", "view", "buy", "view", "leave"))
		}), "37, '2024-01-01 00:00:00', 1, NULL", "38, '2024-06-30 23:59:59', 2, 'buy'", "39, '2024-07-01 00:00:00', NULL, 'buy'"),
	}, { // hashed by its bytes, though it compares without case
		schema: "shop", name: "tags", key: "label", rule: "hash4", keyType: "string",
		columns: "label VARCHAR(30) NOT NULL PRIMARY KEY, uses INT",
		rows:    []string{"'red', 3", "'Green', 5", "'blue', NULL", "'café', 1", "'it''s', 8", "'', 0", "'7', 7", "'a\\\\b', 2", "'😀', 5"},
	}, {
		schema: "shop", name: "samples", key: "id", rule: "hash4",
		columns: "id INT NOT NULL PRIMARY KEY, tiny TINYINT, small SMALLINT UNSIGNED, medium MEDIUMINT, big BIGINT, ubig BIGINT UNSIGNED, " +
			"filled INT(6) ZEROFILL, exact DECIMAL(30,10), single FLOAT, approx DOUBLE, fixed DOUBLE(8,3), bits BIT(12), " +
			"day DATE, clock TIME(2), moment DATETIME(6), stamp TIMESTAMP(3) NULL, yr YEAR, " +
			"padded CHAR(5), words VARCHAR(20), latin VARCHAR(20) CHARACTER SET latin1, cased VARCHAR(20) COLLATE utf8mb4_bin, story TEXT, " +
			"raw BINARY(3), bytes VARBINARY(20), lump BLOB, size ENUM('small','medium','large'), flags SET('x','b','a'), doc JSON",
		rows: sampleRows,
	}, {
		schema: "shop", name: "tickets", key: "id", rule: "hash4",
		columns: "id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, subject VARCHAR(40)",
		rows:    rows(6, func(n int) string { return fmt.Sprintf("%d, 'ticket %d'", n, n) }),
	}, {
		schema: "shop", name: "messages", key: "user_id", rule: "hash4",
		columns: "id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, user_id INT NOT NULL, body VARCHAR(40)",
		rows:    rows(6, func(n int) string { return fmt.Sprintf("%d, %d, 'message %d'", n, n*3, n) }),
	}, {
		schema: "shop", name: "countries", global: true,
		columns: "code CHAR(2) NOT NULL PRIMARY KEY, name VARCHAR(30) NOT NULL, region VARCHAR(10)",
		rows:    []string{"'DE', 'Germany', 'Europe'", "'FR', 'France', 'Europe'", "'JP', 'Japan', 'Asia'", "'US', 'United States', 'America'", "'AQ', 'Antarctica', NULL"},
	}, {
		schema: "shop", name: "products",
		columns: "id INT NOT NULL PRIMARY KEY, title VARCHAR(30) NOT NULL, price DECIMAL(8,2), category VARCHAR(10)",
		rows: rows(10, func(n int) string {
			return fmt.Sprintf("%d, 'product %d', %d.95, %s", n, n, n*n, cycle(n, "'tools'", "'toys'", "'books'", "NULL"))
		}),
	}, {
		schema: "shop", name: "notes",
		columns: "id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, user_id INT, body VARCHAR(40)",
		rows:    rows(5, func(n int) string { return fmt.Sprintf("%d, %d, 'note %d'", n, n*2, n) }),
	}, {
		schema: "other", name: "users", key: "id", rule: "spare2",
		columns: "id INT NOT NULL PRIMARY KEY, name VARCHAR(40)",
		rows:    rows(4, func(n int) string { return fmt.Sprintf("%d, 'neighbor %d'", n, n) }),
	}, {
		schema: "other", name: "secrets",
		columns: "id INT NOT NULL PRIMARY KEY, secret VARCHAR(40)",
		rows:    []string{"1, 'not for shop'"},
	}}
}

var sampleRows = []string{
	`1, -128, 0, -8388608, -9223372036854775808, 0, 0, -99999999999999999999.9999999999, -3.40282e38, -1.7976931348623157e308, -99999.999, 0,
	'1000-01-01', '-838:59:59', '1000-01-01 00:00:00', '1971-01-01 00:00:01', 1901, '', '', '', '', '', '', '', '', 'small', '', '[]'`,
	`2, 127, 65535, 8388607, 9223372036854775807, 18446744073709551615, 4294967295, 99999999999999999999.9999999999, 3.40282e38, 1.7976931348623157e308, 99999.999, 4095,
	'9999-12-31', '838:59:59', '9999-12-31 23:59:59.999999', '2038-01-01 03:14:07.999', 2155, 'zzzzz', 'Zebra', 'ÿ', 'Z', REPEAT('long ', 80), x'ffffff', x'ff00ff', REPEAT(x'fb', 300), 'large', 'x,b,a', '{"a": [1, 2.5, null]}'`,
	`3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL`,
	`4, 0, 1, 0, 0, 9223372036854775808, 42, 0, 0.1, 0.1, 0.5, 1,
	'2024-02-29', '00:00:00', '2024-02-29 00:00:00', '2024-03-31 01:30:00.120', 2024, 'a', 'apple', 'é', 'a', 'it''s', 'a', 'a', 'a', 'medium', 'a', '"text"'`,
	`5, -1, 256, -1, -1, 1, 7, -0.0000000001, 1.2345678, 1e-300, -0.001, 256,
	'2024-02-29', '-00:00:00.01', '2024-02-29 00:00:00.000001', '2024-10-27 01:30:00', 2000, 'A', 'APPLE', 'E', 'A', 'tab\tand\nline', x'00', 'a ', x'00', 'small', 'x', '1'`,
	`6, 1, 10, 100, 9007199254740993, 10, 123456, 1.5, 16777216, 1e15, 10, 10,
	'1999-12-31', '25:00:00.50', '1999-12-31 23:59:59', '1999-12-31 23:59:59.999', 1999, 'é', 'äpple 😀', 'Ångström', 'a ', 'back\\slash', 'abc', 'A', 'B', 'large', 'b,a', '{"b": "é"}'`,
	`7, 1, 9, 99, 9007199254740992, 9, 42, 1.5, -0.5, -2.25, 9.999, 2,
	'2000-01-01', '09:05:00', '2000-01-01 09:05:00.5', '2000-01-01 09:05:00', 1970, 'b', 'banana', 'a', 'b', 'NULL', 'ab', 'b', 'b', 'medium', 'b', 'null'`,
	`-8, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3,
	'2024-12-31', '12:00:00', '2024-12-31 12:00:00', '2024-12-31 12:00:00.001', 2024, 'a', 'apple', 'é', 'é', '0', 'a', 'a', 'a', 'medium', 'x,a', 'true'`,
}
