package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

const ordersSQL = "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, buyer INT)"

func TestFirstStart(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.catalog()
		shop := c.Schema("shop")
		l.expect(c.Hidden(shop.Home, "notes"), "everything is hidden until the records are read")
		l.must(c.Provision(l.Context()))
		l.equal(l.tables(l.a, "one"), "orders_0 orders_1")
		l.equal(l.tables(l.b, "two"), "orders_2 orders_3")
		l.expect(c.cluster.Info() != nil && len(shop.Nodes) == 2 && shop.Nodes[0] == shop.Home, "both servers are known, in order")
		l.expect(c.Hidden(shop.Home, "ORDERS_1") && c.Hidden(shop.Home, "_MyHub_ids") && !c.Hidden(shop.Home, "notes"), "only the hub's tables are hidden")
		l.expect(c.Schema("SHOP") == nil && shop.Table("Orders") == nil, "names keep their case")
		d := l.definition(orders(c))
		l.expect(d.Key == 0 && d.AutoIncrement == 0 && d.Placement != nil, "the definition has the rule")

		database, table := []byte(shop.Home.Database), []byte("orders_1")
		l.expect(c.Owner(database, table) == orders(c) && c.OwnerOn(shop.Nodes[1].Server, database, table) == nil, "a sub-table has its owner on its own server")
		l.expect(testing.AllocsPerRun(10, func() { c.Owner(database, table) }) == 0, "Owner does not allocate")

		before := l.everything()
		l.start()
		l.equal(l.everything(), before)
	})
}

func TestHubsStartTogether(t *testing.T) {
	eachLab(t, func(l *lab) {
		var hubs sync.WaitGroup
		faults := make([]error, 3)
		for i := range faults {
			c := l.catalog(`maxLen="4"`, `maxLen="128"`, `"0-2"`, `"0-64"`, `"2-4"`, `"64-128"`, ordersColumn, "buyer INT, CONSTRAINT known CHECK (buyer != 0)")
			hubs.Go(func() {
				faults[i] = c.Provision(l.Context())
				for part := range orders(c).Parts {
					faults[i] = errors.Join(faults[i], orders(c).Missing(part))
				}
				if !orders(c).settled.Load() {
					faults[i] = errors.Join(faults[i], errors.New("provisioning is unfinished"))
				}
			})
		}
		hubs.Wait()
		l.must(errors.Join(faults...))
		l.equal(fmt.Sprint(len(strings.Fields(l.tables(l.a, "one")+" "+l.tables(l.b, "two")))), "128")
	})
}

func TestLiveDefinitionOutranksCreateSQL(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.exec(l.a, "CREATE DATABASE {n}one", `CREATE TABLE {n}one.orders_1 (id INT AUTO_INCREMENT PRIMARY KEY,
			mood VARCHAR(9) DEFAULT 'ok😀', CONSTRAINT sane CHECK (id2 > 0), id2 INT) AUTO_INCREMENT=77 CHARSET=utf8mb4`)
		l.equal(l.definition(orders(l.start())).Columns[1].Name, "mood")
		l.exec(l.b, "INSERT INTO {n}two.orders_3 () VALUES ()")
		l.equal(l.query(l.b, "SELECT id, mood FROM {n}two.orders_3"), "1 ok😀")
		_, err := l.b.Exec(l.names.Replace("INSERT INTO {n}two.orders_2 (id2) VALUES (0)"))
		expectError(l.T, err, "sane")
		l.start(`createSql="`+ordersSQL+`"`, "")
	})
}

func TestCreateSQLFromADump(t *testing.T) {
	const dump = "/*M!999999\\- enable the sandbox mode */\n-- orders; all of them\nDROP TABLE IF EXISTS `orders`;\n/*!40101 SET @saved = @@character_set_client */;\n" +
		"CREATE TABLE IF NOT EXISTS `old`.`orders` (`id` BIGINT NOT NULL, orders VARCHAR(20) DEFAULT 'orders; ok', land INT,\n" +
		"CONSTRAINT by_land FOREIGN KEY (land) REFERENCES lands (id)) /*!50100 COMMENT 'orders' */; -- done"
	eachLab(t, func(l *lab) {
		l.exec(l.a, "CREATE DATABASE {n}one COLLATE utf8mb4_bin")
		l.exec(l.b, "CREATE DATABASE {n}two CHARSET latin1")
		l.start(ordersSQL, dump, "</dataBase></schema>", `<table name="lands" global="true" createSql="CREATE TABLE x (id INT PRIMARY KEY)"/></dataBase></schema>`)
		l.equal(l.tables(l.b, "two"), "lands orders_2 orders_3")
		l.exec(l.b, "INSERT INTO {n}two.lands VALUES (1)", "INSERT INTO {n}two.orders_3 (id, land) VALUES (3, 1)")
		l.equal(l.query(l.b, "SELECT orders, COLLATION(orders) FROM {n}two.orders_3"), "orders; ok utf8mb4_bin")
		_, err := l.b.Exec(l.names.Replace("INSERT INTO {n}two.orders_2 (id, land) VALUES (2, 9)"))
		expectError(l.T, err, "orders_2_by_land")
	})
}

func TestUnsoundTablesChangeNothing(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.refused(`refuses createSql`, ordersColumn, "buyer NONSENSE")
		l.refused(`does not suit rule "r"`, "id BIGINT AUTO_INCREMENT", "id DOUBLE")
		l.refused("needs createSql", `createSql="`+ordersSQL+`"`, "")
		l.exec(l.b, "CREATE DATABASE {n}two", "CREATE TABLE {n}two.orders_2 (id INT) ENGINE=MyISAM")
		l.refused("use ENGINE=InnoDB")
		l.exec(l.b, "ALTER TABLE {n}two.orders_2 ENGINE=InnoDB, CHANGE id other INT")
		l.refused(`no column "id"`)
	})
}

func TestNewNodeGetsTheRowsOfAGlobalTable(t *testing.T) {
	const table = `<table name="lands" global="true" createSql="CREATE TABLE lands (id INT AUTO_INCREMENT PRIMARY KEY, f FLOAT, b BIT(9), j JSON,
		s VARCHAR(9) CHARSET latin1, raw BLOB, e ENUM('1','é'), at TIMESTAMP(3) NULL, p POINT, y YEAR, twice FLOAT AS (f * 2), CONSTRAINT low CHECK (y != 1999)) CHARSET utf8mb4"/></dataBase></schema>`
	eachLab(t, func(l *lab) {
		narrow := []string{"</dataBase></schema>", table, hashRule, rangeRule}
		wide := slices.Concat(narrow, []string{"</rule>", `<shard nodeDataBase="two" rowLimit="10" between="2-3"/></rule>`})
		l.start(narrow...)
		l.exec(l.a, `INSERT INTO {n}one.lands (f, b, j, s, raw, e, at, p, y) VALUES (1.2345678, 300, '{"a": "é😀"}', 'é''\\', X'ff5c2700e2', 'é', NOW(3), POINT(1, 2), 2024)`,
			"INSERT INTO {n}one.lands () VALUES ()", "UPDATE {n}one.lands SET id = 0 WHERE id = 1", "INSERT INTO {n}one.lands (raw) SELECT REPEAT('x', 60000) FROM information_schema.collations LIMIT 9")
		l.must(orders(l.start(wide...)).Schema.Table("lands").Missing(1))
		const all = "SELECT id, f + 0e0, b + 0, j, s, MD5(raw), e, at, ST_AsText(p), y FROM "
		l.equal(l.query(l.b, all+"{n}two.lands"), l.query(l.a, all+"{n}one.lands"))
		l.equal(l.tables(l.b, "two"), "lands orders_2")

		l.start(narrow...)
		l.refused("out of date", wide...)
	})
}

func TestOpenEndedRuleHidesItsFuture(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.start("id BIGINT AUTO_INCREMENT", "id DATE", hashRule, `<rule name="r" ruleType="date" format="y"><shard nodeDataBase="one" between="2024-"/></rule>`)
		home := c.Schema("shop").Home
		l.expect(c.Hidden(home, "Orders_2999") && !c.Hidden(home, "orders_29") && !c.Hidden(home, "orders_old"), "just the names of the series are hidden")
	})
}

// MySQL cannot change this setting once its data folder is made.
func TestServerThatFoldsNames(t *testing.T) {
	server := sandboxtest.Start(t, sandbox.MariaDB, "--lower-case-table-names=1")
	l := newLab(t, []*sandbox.Server{server, server})
	mixed := []string{`name="orders"`, `name="Orders"`, "{n}one", "{n}One"}
	l.start(mixed...)
	c := l.start(mixed...)
	table := c.Schema("SHOP").Table("orders")
	l.must(table.Missing(0))
	l.expect(c.Owner([]byte(l.names.Replace("{n}one")), []byte("orders_0")) == table, "the name that the server reports has its owner")
}

func TestNewerFormatIsRefused(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		l.exec(l.b, "UPDATE {n}two._myhub_layout SET format = 2 LIMIT 1")
		l.refused("upgrade the hub")
	})
}
