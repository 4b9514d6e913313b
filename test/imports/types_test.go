package imports

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// A kind is a column type with awkward values, and an expression that shows all of a value.
type kind struct {
	definition string
	values     []string
	show       string
	key        bool
}

func kinds(flavor sandbox.Flavor) []kind {
	list := func(values string) []string { return strings.Split(values, " | ") }
	var members []string
	for i := range 64 {
		members = append(members, fmt.Sprintf("'m%d'", i))
	}
	all := []kind{
		{"TINYINT", list("-128 | 0 | 127"), "%s", true},
		{"TINYINT UNSIGNED", list("0 | 128 | 255"), "%s", true},
		{"SMALLINT UNSIGNED", list("1 | 32768 | 65535"), "%s", true},
		{"MEDIUMINT", list("-8388608 | -1 | 8388607"), "%s", true},
		{"MEDIUMINT UNSIGNED", list("0 | 8388608 | 16777215"), "%s", true},
		{"INT(7) UNSIGNED ZEROFILL", list("0 | 12 | 4294967295"), "%s+0", true},
		{"BIGINT", list("-9223372036854775808 | -1 | 9223372036854775807"), "%s", true},
		{"BIGINT UNSIGNED", list("9223372036854775808 | 18446744073709551614 | 18446744073709551615"), "%s", true},
		{"DECIMAL(65,30)", list("0 | -0.000000000000000000000000000001 | 99999999999999999999999999999999999.999999999999999999999999999999 | 1.5"), "%s", true},
		{"FLOAT", list("0.1 | 16777217 | 3.40282e38 | -1.1754944e-38 | 1.2345678 | -0e0 | 1e-45"), "%s*1e0", false},
		{"DOUBLE", list("0.1 | 1.7976931348623157e308 | 5e-324 | -0e0 | 0.30000000000000004 | 123456789012345678"), "%s", false},
		{"DOUBLE(12,3)", list("0.1 | -123456789.125"), "%s*1e0", false},
		{"BIT(1)", list("0 | 1"), "%s+0", true},
		{"BIT(64)", list("0 | 39 | 0x8000000000000000 | 0xFFFFFFFFFFFFFFFF"), "HEX(%s)", true},
		{"YEAR", list("0 | 1901 | 2000 | 2155"), "%s+0", true},
		{"DATE", list("'0000-00-00' | '2024-00-00' | '2023-02-31' | '0001-01-01' | '9999-12-31'"), "%s", true},
		{"DATETIME(6)", list("'0000-00-00' | '2024-03-31 02:30:00.000001' | '9999-12-31 23:59:59.999999' | '1000-00-01 01:00:00.5'"), "%s", true},
		{"TIMESTAMP(3)", list("0 | '1970-01-02 00:00:01.001' | '2024-10-27 02:30:00' | '2038-01-19 03:14:07.999'"), "UNIX_TIMESTAMP(%s)", true},
		{"TIME", list("'-838:59:59' | '00:00:00' | '838:59:59' | '-00:00:01'"), "%s", true},
		{"TIME(2)", list("'-00:00:00.01' | '-12:00:00.99' | '100:00:00.50'"), "%s", true},
		{"TIME(6)", list("'-00:00:00.000001' | '-838:59:58.999999' | '00:00:00'"), "%s", true},
		{"ENUM('2','1','','it''s','雪')", list("1 | 2 | 3 | 4 | 5 | 'invalid'"), "%s+0", true},
		{"ENUM('😀','?','😢') COLLATE utf8mb4_bin", list("1 | 2 | 3"), "HEX(%s)", false},
		{"SET('b','a','1')", list("0 | 1 | 4 | 7"), "%s+0", true},
		{"SET(" + strings.Join(members, ",") + ")", list("'' | 'm63' | 'm0,m62,m63'"), "%s", false},
		{"CHAR(8)", list(`'' | 'a ' | ' b' | 'A' | '雪😀' | 'q''\\"' | '\t'`), "HEX(%s)", true},
		{"CHAR(100) CHARACTER SET utf16", list("'' | 'a ' | '😀' | '†'"), "HEX(%s)", true},
		{"VARCHAR(300)", list(`'' | 'a' | 'A ' | 'NULL' | '\\N' | '\0\n\r\Z\\' | REPEAT('雪', 300)`), "HEX(%s)", true},
		{"VARCHAR(10) CHARACTER SET latin1", list("x'80819DE9FF' | x'5C27' | ''"), "HEX(%s)", true},
		{"VARCHAR(10) CHARACTER SET gbk", list("x'D55C' | x'D55C27' | x'8140'"), "HEX(%s)", true},
		{"TEXT CHARACTER SET sjis", list("x'955C' | x'5C' | x'955C5C27'"), "HEX(%s)", false},
		{"MEDIUMTEXT", list(`'' | REPEAT('''\\\n', 9000)`), "MD5(%s)", false},
		{"BINARY(4)", list("'' | x'20' | x'0001' | x'FF5C2720'"), "HEX(%s)", true},
		{"VARBINARY(8)", list("'' | x'00' | x'0000' | x'20' | x'FFFE5C27'"), "HEX(%s)", true},
		{"BLOB", list("'' | x'00FB5C27FF0A09' | REPEAT(x'F0', 40000)"), "MD5(%s)", false},
		{"GEOMETRY", list("POINT(0.1, -0e0) | ST_GeomFromText('POLYGON((0 0,1 0,1 1,0 0))') | ST_GeomFromText('POINT(1 2)', 4326)"), "HEX(%s)", false},
		{"JSON", list(`'null' | '{"b": [1, 1.0, 1e300, "雪😀\\u0000\\\\"], "a": 18446744073709551615}' | '"2024-01-01"' | JSON_OBJECT('k', 1.50) | ` +
			`JSON_OBJECT('k', 1.5, 'a "b"', JSON_ARRAY(1, JSON_OBJECT('', 123456789012345678901234567890.10))) | JSON_OBJECT('k', 1.5e0) | JSON_OBJECT('k', DATE'2024-01-01') | ` +
			`JSON_OBJECT('k', TIMESTAMP'2024-01-01 10:00:00.5', 'l', TIME'-30:00:00', 'm', TIME'100:00:00') | JSON_OBJECT('k', 0.23070499999999997e0, 'l', 9.532828e-307, 'm', -0.9999999999999999e0) | ` +
			`JSON_OBJECT('k', x'00FF', 'l', 'base64:type15:AP8=') | JSON_OBJECT('k', TIME'100:00:00', 'l', CAST(1 AS UNSIGNED)) | ` +
			`JSON_OBJECT('k', -123456789012345678901234567890)`), "CONCAT_WS(' ', %[1]s, JSON_TYPE(JSON_EXTRACT(%[1]s, '$.k')), JSON_TYPE(JSON_EXTRACT(%[1]s, '$.l')))", false},
	}
	if flavor == sandbox.MariaDB {
		return append(all,
			kind{"UUID", list("'123e4567-e89b-12d3-a456-426655440000' | '00000000-0000-0000-0000-000000000000' | '9f4e2b00-0000-4000-8000-000000000001'"), "CONCAT(%s)", true},
			kind{"INET6", list("'::' | '::1' | '2001:db8::' | '::ffff:10.0.0.1'"), "CONCAT(%s)", true},
			kind{"VARCHAR(500) COMPRESSED", list("'' | REPEAT('z', 500)"), "%s", false},
			kind{"BLOB COMPRESSED", list("'' | REPEAT('z', 5000)"), "MD5(%s)", false})
	}
	return all
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

const anyValues = "SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+05:30'"

// Random writes of every type, before and during the import, leave the target equal to the source.
// One node takes LOAD DATA, and the other only INSERT.
func TestEveryType(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		for i, node := range hubtest.Nodes(t, flavor) {
			hubtest.Direct(t, node, "").Must(fmt.Sprint("SET GLOBAL local_infile = ", i))
		}
		all, random := kinds(flavor), rand.New(rand.NewPCG(8, 1))
		columns, names, shown := "id INT PRIMARY KEY", "id, unseen", []string{"unseen", "twice", "kept"}
		for i, k := range all {
			name := fmt.Sprint("c", i)
			columns, names, shown = columns+", "+name+" "+k.definition+" NULL", names+", "+name, append(shown, fmt.Sprintf(k.show, name)+" AS "+name)
		}
		columns += ", unseen INT INVISIBLE, twice BIGINT AS (unseen * 2) VIRTUAL, kept BIGINT AS (unseen + 1) STORED"
		r := newRig(t, flavor, nil, hubtest.Config{Tables: hubtest.Table("everything", "id", "hash4", columns)})
		r.source.Must("CREATE TABLE everything ("+columns+")", anyValues)
		r.client.Must(anyValues)
		value := func(k kind) string { return pick(random, append(k.values[:len(k.values):len(k.values)], "NULL")) }
		write := func(count int) {
			for range count {
				id, column := random.IntN(150), random.IntN(len(all))
				switch random.IntN(6) {
				case 0:
					r.source.Must(fmt.Sprintf("UPDATE everything SET c%d = %s WHERE id BETWEEN %d AND %[3]d + 5", column, value(all[column]), id))
				case 1:
					r.source.Must(fmt.Sprintf("UPDATE IGNORE everything SET id = %d WHERE id = %d", random.IntN(150), id))
				case 2:
					r.source.Must(fmt.Sprint("DELETE FROM everything WHERE id = ", id))
				default:
					values := fmt.Sprint(id, ", ", random.Int32())
					for _, k := range all {
						values += ", " + value(k)
					}
					r.source.Must("REPLACE INTO everything (" + names + ") VALUES (" + values + ")")
				}
			}
		}
		expectEqual := func() {
			for _, item := range shown {
				r.expectEqual("SELECT id, " + item + " FROM everything")
			}
		}
		write(200)
		r.must("", "everything")
		expectEqual()
		write(200)
		r.must("finish", "everything")
		expectEqual()
	})
}

// Each type that can be in a key is walked in order by the copy, and found again from the binlog.
func TestEveryTypeOfKey(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		var keys []kind
		for _, k := range kinds(flavor) {
			if k.key {
				keys = append(keys, k)
			}
		}
		const perTable = 7
		random, config := rand.New(rand.NewPCG(8, 2)), hubtest.Config{}
		random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		type table struct {
			name, columns, shown string
			keys                 []kind
		}
		var tables []table
		for first := 0; first < len(keys); first += perTable {
			tb := table{name: fmt.Sprint("keyed", first), shown: "id, v", keys: keys[first:min(first+perTable, len(keys))]}
			key := ""
			for i, k := range tb.keys {
				name := fmt.Sprint("k", i)
				tb.columns, key, tb.shown = tb.columns+name+" "+k.definition+" NOT NULL, ", key+name+", ", tb.shown+", "+fmt.Sprintf(k.show, name)+" AS "+name
			}
			tb.columns = strings.ReplaceAll(tb.columns, "TIMESTAMP(3) NOT NULL", "TIMESTAMP(3) NOT NULL DEFAULT '2000-01-01'") + "id INT NOT NULL, v INT, PRIMARY KEY (" + key + "id)"
			tables, config.Tables = append(tables, tb), config.Tables+hubtest.Table(tb.name, "id", "hash4", tb.columns)
		}
		r := newRig(t, flavor, nil, config)
		r.source.Must(anyValues)
		r.client.Must(anyValues)
		for _, tb := range tables {
			insert := func(count int) {
				rows := make([]string, count)
				for n := range rows {
					for _, k := range tb.keys {
						rows[n] += pick(random, k.values) + ", "
					}
					rows[n] = fmt.Sprintf("(%s%d, %d)", rows[n], random.IntN(4), random.IntN(100))
				}
				r.source.Must("REPLACE INTO " + tb.name + " VALUES " + strings.Join(rows, ", "))
			}
			r.source.Must("CREATE TABLE " + tb.name + " (" + tb.columns + ")")
			insert(150)
			r.must("", tb.name, "-rate=100", "-workers=2")
			insert(50)
			for i, k := range tb.keys {
				r.source.Must(fmt.Sprintf("UPDATE IGNORE %s SET k%d = %s WHERE v %% %d = %[2]d", tb.name, i, pick(random, k.values), perTable))
			}
			r.source.Must("DELETE FROM "+tb.name+" WHERE v < 20", "UPDATE "+tb.name+" SET v = v + 1")
			r.must("finish", tb.name)
			r.expectEqual("SELECT " + tb.shown + " FROM " + tb.name)
		}
	})
}

// Rows are placed as a client's would be, whatever the type of the rule key, and also when it is not in the primary key.
func TestEveryRuleKey(t *testing.T) {
	for name, c := range map[string]struct {
		column, rule, attributes string
		values                   []string
	}{
		"text":      {"VARCHAR(20)", "hash4", "", []string{"'a'", "'A'", "'a '", "'雪'", `'it''s'`, "''"}},
		"latin1":    {"VARCHAR(20) CHARACTER SET latin1", "hash4", "", []string{"'é'", "'€'", "'b'", "'ß'"}},
		"collated":  {"VARCHAR(20)", "hash4", `keyType="collated"`, []string{"'a'", "'B'", "'é'", "'zz'", "'雪'"}},
		"timestamp": {"TIMESTAMP(3) NULL", "months", "", []string{"'2024-01-15 00:00:00.5'", "'2024-02-15'", "'2024-03-15'"}},
		"date":      {"DATE", "months", "", []string{"'2024-01-31'", "'2024-02-01'", "'2024-03-31'"}},
	} {
		t.Run(name, func(t *testing.T) {
			columns := "id INT PRIMARY KEY, k " + c.column
			each(t, hubtest.Config{
				Tables: hubtest.Table("placed", "k", c.rule, columns, c.attributes, `uniqueKeys="local"`),
				Rules:  `<rule name="months" ruleType="date" format="ym"><shard nodeDataBase="n1" between="202401-202403"/><shard nodeDataBase="n2" between="202403-202404"/></rule>`,
			}, func(r *rig) {
				r.source.Must("CREATE TABLE placed (" + columns + ")")
				for i, value := range c.values {
					r.source.Must(fmt.Sprintf("INSERT INTO placed VALUES (%d, %s), (10 + %[1]d, %[2]s)", i, value))
				}
				r.must("", "placed")
				for i := range c.values {
					r.source.Must(fmt.Sprintf("UPDATE placed SET k = %s WHERE id = %d", c.values[(i+1)%len(c.values)], i))
				}
				r.finish("placed")
				for _, value := range c.values {
					r.expectEqual("SELECT id FROM placed WHERE k = " + value)
				}
				// The same rows, written by a client, lie in the same sub-tables.
				for _, row := range r.source.Must("SELECT id, k FROM placed").Rows {
					if got := r.client.Prepared("INSERT INTO placed VALUES (?, ?)", row[0], row[1]); got.Code() != 1062 {
						r.t.Errorf("row %q is not where a client's would be: %v", row, got)
					}
				}
			})
		})
	}
}

// Each type goes by a prepared INSERT to the node that refuses LOAD DATA, and by LOAD DATA to the
// other. Values that would make either give way to a plain INSERT are left out.
func TestEveryTypeInBulk(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		const prepared, loaded = 60, 40
		columns, shown, rows := "id INT PRIMARY KEY", "id", make([]string, prepared+loaded)
		for i, k := range kinds(flavor) {
			name := fmt.Sprint("c", i)
			columns, shown = columns+", "+name+" "+k.definition+" NULL", shown+", "+fmt.Sprintf(k.show, name)+" AS "+name
			values := slices.DeleteFunc(append(k.values, "NULL"), func(v string) bool {
				return strings.HasPrefix(v, "JSON_OBJECT") || strings.Contains(v, "1e300") // which need SQL
			})
			for n := range rows {
				if value := values[n%len(values)]; value == "'invalid'" && n >= prepared { // which warns
					rows[n] += ", NULL"
				} else {
					rows[n] += ", " + value
				}
			}
		}
		config := hubtest.Config{Tables: hubtest.Table("bulk", "id", "hash4", columns)}
		var proxies [2]*faultproxy.Proxy
		for i, node := range hubtest.Nodes(t, flavor) {
			hubtest.Direct(t, node, "").Must(fmt.Sprint("SET GLOBAL local_infile = ", i))
			proxies[i] = faultproxy.Start(t, node.Addr())
			config.Addresses[i] = proxies[i].Addr()
		}
		r := newRig(t, flavor, nil, config)
		r.source.Must("CREATE TABLE bulk ("+columns+")", anyValues)
		for n, row := range rows {
			r.source.Must(fmt.Sprintf("INSERT INTO bulk VALUES (%d%s)", 4*n+3*(n/prepared), row))
		}
		r.must("", "bulk")
		if sent := strings.Join(proxies[0].TakeStatements(), "\n"); !strings.Contains(sent, "),(?,") || strings.Contains(sent, "),(80,") {
			t.Error("the rows did not go by a prepared INSERT")
		}
		if sent := strings.Join(proxies[1].TakeStatements(), "\n"); !strings.Contains(sent, "LOAD DATA") || strings.Contains(sent, "ROLLBACK TO") {
			t.Error("the rows did not go by LOAD DATA")
		}
		r.must("finish", "bulk")
		r.client.Must(anyValues)
		r.expectEqual("SELECT " + shown + " FROM bulk")
	})
}

// There are more sub-tables than a worker keeps statements for.
func TestManyPreparedInserts(t *testing.T) {
	t.Parallel()
	node, columns := hubtest.Nodes(t, sandbox.MariaDB)[0], "id INT PRIMARY KEY"
	for i := range 149 { // so that ten rows make a batch
		columns += fmt.Sprintf(", c%d TINYINT DEFAULT -1", i)
	}
	hubtest.Direct(t, node, "").Must("SET GLOBAL local_infile = 0")
	proxy := faultproxy.Start(t, node.Addr())
	r := newRig(t, sandbox.MariaDB, nil, hubtest.Config{
		Tables: hubtest.Table("many", "id", "thirties", columns), Addresses: [2]string{proxy.Addr()},
		Rules: `<rule name="thirties" ruleType="range"><shard nodeDataBase="n1" between="0-70" rowLimit="30"/></rule>`,
	})
	r.source.Must("CREATE TABLE many ("+columns+")", "INSERT INTO many (id) SELECT n FROM "+numbers(2099))
	r.must("", "many", "-workers=1")
	if !slices.ContainsFunc(proxy.TakeStatements(), func(sql string) bool { return strings.Contains(sql, "`many_69`") && strings.Contains(sql, "),(?,") }) {
		t.Error("the last sub-table got no prepared INSERT")
	}
	r.must("finish", "many")
	r.client.Expect("SELECT COUNT(*), SUM(c148) FROM many", "2099,-2099")
}

// The binlog has columns that SHOW COLUMNS has not, and a key need not be the primary one, nor come first.
func TestHiddenColumns(t *testing.T) {
	const target = "note TEXT, half INT AS (id DIV 2), id INT NOT NULL, UNIQUE (id)"
	each(t, hubtest.Config{Tables: hubtest.Table("hiding", "id", "hash4", target)}, func(r *rig) {
		index := map[sandbox.Flavor]string{sandbox.MySQL: "KEY ((LENGTH(note)))", sandbox.MariaDB: "UNIQUE (note)"}[r.Flavor]
		r.source.Must("CREATE TABLE hiding (note TEXT, "+index+")", "ALTER TABLE hiding ADD id INT NOT NULL UNIQUE", "ALTER TABLE hiding ADD half INT AS (id DIV 2) AFTER note",
			"INSERT INTO hiding (id, note) SELECT n, n FROM "+numbers(9))
		r.must("", "hiding")
		r.source.Must("UPDATE hiding SET id = id + 101 WHERE id < 4", "DELETE FROM hiding WHERE id = 5")
		r.finish("hiding")
	})
}

func TestGeneratedRuleKey(t *testing.T) {
	const columns = "id INT PRIMARY KEY, n INT, v INT, k INT AS (n * 3) VIRTUAL"
	each(t, hubtest.Config{Tables: hubtest.Table("derived", "k", "hash4", columns, `uniqueKeys="local"`)}, func(r *rig) {
		r.source.Must("CREATE TABLE derived ("+columns+")", "INSERT INTO derived (id, n) SELECT n, n FROM "+numbers(12))
		r.must("", "derived")
		r.source.Must("UPDATE derived SET n = n + 1 WHERE id < 4", "UPDATE derived SET v = 1 WHERE id = 6", "DELETE FROM derived WHERE id > 9", "INSERT INTO derived (id, n) VALUES (20, 7)")
		r.finish("derived")
	})
}

// The copy is written in UTC, where a stored column can come out otherwise.
func TestColumnGeneratedByZone(t *testing.T) {
	const columns = "id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED"
	each(t, hubtest.Config{Tables: hubtest.Table("zoned", "id", "hash4", columns)}, func(r *rig) {
		r.source.Must("CREATE TABLE zoned ("+columns+")", anyValues, "INSERT INTO zoned (id, at) VALUES (1, '2024-01-02 01:00:00'), (2, '2024-01-02 12:00:00')")
		r.must("", "zoned")
		r.refused("finish", "zoned", []string{"id=1 has other values in `day`"})
		r.source.Must("DELETE FROM zoned WHERE id = 1")
		r.must("finish", "zoned")
	})
}

func TestFromTheOtherFlavor(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		other := map[sandbox.Flavor]sandbox.Flavor{sandbox.MySQL: sandbox.MariaDB, sandbox.MariaDB: sandbox.MySQL}[flavor]
		columns, rows := "id INT PRIMARY KEY", make([]string, 12)
		for i, k := range kinds(sandbox.MySQL) {
			columns += fmt.Sprintf(", c%d %s NULL", i, k.definition)
			for n := range rows {
				rows[n] += ", " + k.values[n%len(k.values)]
			}
		}
		// MySQL's JSON would rewrite MariaDB's text.
		r := newRig(t, flavor, sandboxtest.SharedAll(t, other, 3)[2], hubtest.Config{Tables: hubtest.Table("foreign_rows", "id", "hash4", strings.Replace(columns, "JSON", "LONGTEXT", 1))})
		r.source.Must("CREATE TABLE foreign_rows ("+columns+")", anyValues)
		for n, row := range rows {
			if r.source.Must(fmt.Sprintf("INSERT INTO foreign_rows VALUES (%d%s)", n, row)); n == len(rows)/2 {
				r.must("", "foreign_rows")
			}
		}
		r.must("finish", "foreign_rows")
		r.client.Expect("SELECT COUNT(*) FROM foreign_rows", "12")
	})
}

func TestWiderTarget(t *testing.T) {
	each(t, hubtest.Config{Tables: hubtest.Table("wider", "id", "hash4",
		"note TEXT, name VARCHAR(300) COLLATE utf8mb4_bin NOT NULL, id BIGINT NOT NULL, added INT DEFAULT 7, PRIMARY KEY (id, name)")}, func(r *rig) {
		var every strings.Builder
		for b := range 256 {
			fmt.Fprintf(&every, "%02x", b)
		}
		r.source.Must("CREATE TABLE wider (id INT UNSIGNED, name VARCHAR(256) CHARACTER SET latin1, note VARCHAR(9) CHARACTER SET utf8mb3, PRIMARY KEY (id, name))",
			"INSERT INTO wider VALUES (4294967295, x'"+every.String()+"', '雪'), (1, 'é', NULL), (2, '€', '')")
		r.must("", "wider")
		r.source.Must("UPDATE wider SET note = 'new' WHERE id <> 1", "UPDATE wider SET name = 'É' WHERE id = 1")
		r.must("finish", "wider")
		r.expectEqual("SELECT id, name, note FROM wider")
		r.client.Expect("SELECT DISTINCT added FROM wider", "7")
	})
}

func TestLargeRows(t *testing.T) {
	const columns = "id INT PRIMARY KEY, body LONGBLOB"
	each(t, hubtest.Config{Tables: hubtest.Table("large", "id", "hash4", columns)}, func(r *rig) {
		r.source.Must("CREATE TABLE large ("+columns+")", "INSERT INTO large SELECT n, REPEAT(MD5(n), IF(n > 100, 30000, 1)) FROM "+numbers(108))
		r.must("", "large")
		r.source.Must("UPDATE large SET id = id + 1001 WHERE id > 104")
		if r.Flavor == sandbox.MariaDB { // whose packets are the smaller
			r.source.Must(`INSERT INTO large VALUES (0, REPEAT('\\', @@max_allowed_packet DIV 2))`)
			r.awaitStatus("large", "paused", "id=0", "raise max_allowed_packet")
			r.source.Must("DELETE FROM large WHERE id = 0")
			r.must("start", "large")
		}
		r.must("finish", "large")
		r.expectEqual("SELECT id, MD5(body) FROM large")
	})
}
