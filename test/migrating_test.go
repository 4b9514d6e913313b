package test

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

func existing(name, key, rule string, attributes ...string) string {
	return fmt.Sprintf("<table name=%q ruleKey=%q rule=%q %s/>", name, key, rule, strings.Join(attributes, " "))
}

func createAll(c *hubtest.Conn, columns string, names ...string) {
	for _, name := range names {
		c.Must("CREATE TABLE " + name + " (" + columns + ")")
	}
}

func expectOutOfService(t *testing.T, app *hubtest.Conn, table string) {
	t.Helper()
	for _, sql := range []string{"SELECT * FROM " + table, "DELETE FROM " + table} {
		if message := app.Refused(1105, sql); !strings.Contains(message, "myhub verify") || strings.Contains(message, table+"_") {
			t.Errorf("%s: %s", sql, message)
		}
	}
}

func TestMigratingFromOneServer(t *testing.T) {
	const columns = "id INT PRIMARY KEY, v INT"
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		old := hub.Node(t, "main")
		createAll(old, columns, "orders")
		old.Must("INSERT INTO orders VALUES (1, 1), (2, 2)")
		if err := hub.Reload(t, hubtest.Config{Tables: hubtest.Table("orders", "id", "hash4", columns)}); err != nil {
			t.Fatal(err)
		}
		expectVerify(t, hub, false, "-repair", "taken for the original of an import")
		old.Expect("SELECT COUNT(*) FROM orders", "2")
		if out, err := hub.Command(t, "import", "h1.{schema}_main.orders", "{schema}.orders"); err != nil {
			t.Fatal(err, out)
		}
		old.Must("INSERT INTO orders VALUES (3, 3)")
		expectVerify(t, hub, false, "-repair", "its import has not finished")
		if out, err := hub.Command(t, "import finish", "{schema}.orders"); err != nil {
			t.Fatal(err, out)
		}
		app := hub.Connect(t)
		app.Must("DELETE FROM orders WHERE id = 2")
		expectVerify(t, hub, false, "-repair", "if that table is an old copy")
		old.Must("DELETE FROM orders WHERE id <> 2") // so that they have no row in common
		expectVerify(t, hub, false, "-repair", "taken for the original of an import")
		old.Must("RENAME TABLE orders TO orders_before")
		expectVerify(t, hub, true, "")
		app.Expect("SELECT id FROM orders ORDER BY id", "1; 3")
	})
}

func TestMigratingFromSgoby(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		home, n1, n2 := hub.Node(t, "main"), hub.Node(t, "n1"), hub.Node(t, "n2")
		const plain, dated = "id INT AUTO_INCREMENT PRIMARY KEY, v INT", "id INT, day DATE, PRIMARY KEY (id, day)"
		createAll(n1, plain, "good_0", "good_1", "batch_0", "batch_1", "spill_0", "copied_0", "copied_1", "padded_0000")
		createAll(n2, plain, "good_2", "good_3", "batch_2", "batch_3", "copied_2", "copied_3")
		createAll(home, plain, "spill", "copied")
		createAll(n1, dated, "kept_201801", "split_201801")
		n1.Must("INSERT INTO good_1 VALUES (1, 1)", "INSERT INTO batch_1 VALUES (1, 1), (2, 2), (3, 3)", "INSERT INTO spill_0 VALUES (1, 1)",
			"INSERT INTO copied_1 VALUES (1, 1)", "INSERT INTO padded_0000 VALUES (4, 4)",
			"INSERT INTO kept_201801 VALUES (1, '2018-01-05'), (2, '2018-11-05')", "INSERT INTO split_201801 SELECT * FROM kept_201801")
		home.Must("INSERT INTO spill VALUES (15, 15), (25, 25)", "INSERT INTO copied VALUES (1, 1), (2, 2)")
		configured := func(lastRange int, keptPeriod, padded string) hubtest.Config {
			months := `<rule name=%q ruleType="date" format="ym"><shard nodeDataBase="n1" rowLimit=%q between="201801-201901"/></rule>`
			return hubtest.Config{
				Tables: existing("good", "id", "hash4") + existing("batch", "id", "hash4") + existing("spill", "id", "tens") + existing("copied", "id", "hash4") +
					existing("kept", "day", "kept") + existing("split", "day", "split") + hubtest.Table("padded", "id", "padded", plain),
				Rules: fmt.Sprintf(`<rule name="tens" ruleType="range"><shard nodeDataBase="n1" rowLimit="10" between="0-%d"/></rule>`, lastRange) +
					fmt.Sprintf(`<rule name="padded" ruleType="hash" maxLen="2" format=%q><shard nodeDataBase="n1" between="0-2"/></rule>`, padded) +
					fmt.Sprintf(months, "kept", keptPeriod) + fmt.Sprintf(months, "split", "1ym"),
			}
		}
		first := configured(2, "1ym", "%d")
		hub.Restart(t, first)
		app := hub.Connect(t)
		app.Expect("SELECT * FROM good", "1,1")
		for _, table := range []string{"batch", "spill", "copied", "kept", "split", "padded"} {
			expectOutOfService(t, app, table)
		}
		app.Expect("SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'good'", "2")

		n1.Must("DELETE FROM batch_1 WHERE id > 1") // as if a repair had got past the sample, and then stopped
		hub.Restart(t, first)
		app = hub.Connect(t)
		expectOutOfService(t, app, "batch")
		n1.Must("INSERT INTO batch_1 VALUES (2, 2), (3, 3)")
		expectVerify(t, hub, false, "{schema}.batch", "2 rows in the wrong sub-table", "out of service")
		expectVerify(t, hub, true, "-repair {schema}.batch", "moved 2 rows", "put the table into service")
		app.Expect("SELECT v FROM batch WHERE id = 3", "3")

		expectVerify(t, hub, false, "{schema}.split", `taking a rowLimit in "ym" for years`)
		expectVerify(t, hub, true, "-repair {schema}.split", "moved 1 row")
		app.Expect("SELECT id FROM split WHERE day = '2018-11-05'", "2")

		expectVerify(t, hub, false, "-repair {schema}.spill", "moved 1 row", "id=25 is in main.spill", "out of service")
		expectVerify(t, hub, false, "-repair {schema}.copied", "id=1 is in main.copied and in n1.copied_1")
		home.Expect("SELECT COUNT(*) FROM copied", "2")
		home.Must("RENAME TABLE copied TO copied_before")
		expectVerify(t, hub, false, "{schema}.padded", "padded_0000 on ", "the rule names no such sub-table")

		if err := hub.Reload(t, configured(3, "1y", "%04d")); err != nil {
			t.Fatal(err)
		}
		expectVerify(t, hub, true, "-repair", "clean: 7 tables")
		hub.Restart(t, configured(3, "1y", "%04d"))
		app = hub.Connect(t)
		app.Must("INSERT INTO spill (v) VALUES (26)")
		app.Expect("SELECT id FROM spill ORDER BY id", "1; 15; 25; 26")
		app.Expect("SELECT id FROM kept WHERE day = '2018-11-05'", "2")
		app.Expect("SELECT v FROM padded WHERE id = 4", "4")
		app.Expect("SELECT * FROM copied", "1,1")
		n1.Expect("SELECT COUNT(*) FROM _myhub_disputes", "0")
	})
}

// The rows lie where kingshard puts them, and the rules are those of docs/migrating.md.
func TestMigratingFromKingshard(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		nodes := []*hubtest.Conn{hub.Node(t, "n1"), hub.Node(t, "n2")}
		config := hubtest.Config{}
		for _, rule := range []struct{ name, attributes, rowLimit, first, second string }{
			{"hash", `ruleType="hash" format="%04d" maxLen="6"`, "1", "0-2", "2-6"},
			{"range", `ruleType="range" format="%04d"`, "100", "0-2", "2-6"},
			{"year", `ruleType="date" format="y"`, "1y", "2015-2016", "2016-2017"},
			{"month", `ruleType="date" format="ym"`, "1m", "201603-201605", "201609-201610"},
			{"day", `ruleType="date" format="ymd"`, "1d", "20160306-20160307", "20160308-20160309"},
		} {
			config.Rules += fmt.Sprintf(`<rule name=%q %s><shard nodeDataBase="n1" rowLimit=%q between=%q/><shard nodeDataBase="n2" rowLimit=%[3]q between=%[5]q/></rule>`,
				rule.name, rule.attributes, rule.rowLimit, rule.first, rule.second)
		}
		sixths := map[string]int{"0000": 0, "0001": 0, "0002": 1, "0003": 1, "0004": 1, "0005": 1}
		hashed := func(n uint64) string { return fmt.Sprintf("%04d", n%6) }
		minusOne := int64(-1)
		tables := []struct {
			name, kind, rule, attributes string
			homes                        map[string]int
			rows                         map[string]string // key to suffix
			moves                        bool
		}{
			{"ints", "BIGINT", "hash", "", sixths, map[string]string{"7": hashed(7), "11": hashed(11)}, false},
			{"negative", "BIGINT", "hash", "", sixths, map[string]string{"-1": hashed(uint64(minusOne))}, true},
			{"digits", "VARCHAR(20)", "hash", `keyType="number"`, sixths, map[string]string{"'13800000005'": hashed(13800000005), "'007'": hashed(7)}, false},
			{"words", "VARCHAR(20)", "hash", `keyType="collated"`, sixths, map[string]string{
				"'ann'": hashed(uint64(crc32.ChecksumIEEE([]byte("ann")))), "'bob'": hashed(uint64(crc32.ChecksumIEEE([]byte("bob")))), "'12'": hashed(12),
			}, true},
			{"ranged", "INT", "range", "", sixths, map[string]string{"0": "0000", "199": "0001", "200": "0002", "599": "0005"}, false},
			{"yearly", "DATETIME", "year", "", map[string]int{"2015": 0, "2016": 1}, map[string]string{"'2015-12-31 23:59:59'": "2015", "'2016-01-01'": "2016"}, false},
			{"monthly", "DATE", "month", "", map[string]int{"201603": 0, "201604": 0, "201609": 1}, map[string]string{"'2016-04-30'": "201604", "'2016-09-01'": "201609"}, false},
			{"daily", "VARCHAR(19)", "day", "", map[string]int{"20160306": 0, "20160308": 1}, map[string]string{"'2016-03-08 10:00:00'": "20160308"}, false},
		}
		for _, table := range tables {
			config.Tables += existing(table.name, "k", table.rule, table.attributes)
			for suffix, node := range table.homes {
				createAll(nodes[node], "k "+table.kind+" PRIMARY KEY", table.name+"_"+suffix)
			}
			for key, suffix := range table.rows {
				nodes[table.homes[suffix]].Must("INSERT INTO " + table.name + "_" + suffix + " VALUES (" + key + ")")
			}
		}
		hub.Restart(t, config)
		app := hub.Connect(t)
		for _, table := range tables {
			if table.moves {
				expectOutOfService(t, app, table.name)
				expectVerify(t, hub, true, "-repair {schema}."+table.name, "moved")
			}
			for key := range table.rows {
				app.Expect("SELECT COUNT(*) FROM "+table.name+" WHERE k = "+key, "1")
			}
		}
		expectVerify(t, hub, true, "")

		createAll(nodes[0], "k INT PRIMARY KEY", "unix_2015")
		config.Tables += existing("unix", "k", "year")
		if err := hub.Reload(t, config); err == nil || !strings.Contains(err.Error(), "a date rule needs a DATE") {
			t.Errorf("a date rule on Unix times gave %v", err)
		}
	})
}
