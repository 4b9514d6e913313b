package schema

import (
	"net"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestChangesOnTheServersAreFollowed(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.start()
		shop, table := c.Schema("shop"), orders(c)
		l.exec(l.a, "CREATE TABLE {n}one.notes (id INT AUTO_INCREMENT PRIMARY KEY)", "CREATE VIEW {n}one.recent AS SELECT id FROM {n}one.notes")
		idType := func(name string) string {
			d, err := shop.Unsharded(l.Context(), name)
			l.must(err)
			return d.Columns[0].typeName()
		}
		l.equal(idType("notes")+" "+idType("recent"), "int int")
		first, version := l.definition(table), c.Version()
		l.maintain(c)
		l.exec(l.a, "INSERT INTO {n}one.orders_0 VALUES (8, 1)", "INSERT INTO {n}one.notes VALUES (8)")
		time.Sleep(10 * roundInterval)
		l.expect(c.Version() == version && l.definition(table) == first, "rows alone leave plans valid")

		l.exec(l.a, "ALTER TABLE {n}one.orders_0 ADD note TEXT", "ALTER TABLE {n}one.notes MODIFY id BIGINT")
		l.eventually("ALTER is seen", func() bool {
			return len(l.definition(table).Columns) == 3 && idType("notes") == "bigint" && idType("recent") == "bigint"
		})
		l.expect(c.Version() > version, "the version has grown")

		l.exec(l.b, "RENAME TABLE {n}two.orders_2 TO {n}two.aside")
		l.eventually("the sub-table is missed", func() bool { return table.Missing(2) != nil })
		l.exec(l.b, "RENAME TABLE {n}two.aside TO {n}two.orders_2")
		l.eventually("the sub-table is back", func() bool { return table.Missing(2) == nil })

		l.start(`name="orders"`, `name="carts"`)
		l.eventually("another hub's table is hidden", func() bool { return c.Hidden(shop.Home, "carts_0") })

		l.exec(l.a, "ALTER TABLE {n}one.orders_0 MODIFY id VARCHAR(20)")
		l.eventually("a key of another type stops the table", func() bool {
			_, err := table.Definition(l.Context())
			return err != nil
		})
	})
}

func TestDatabaseLostWhileRunning(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.start()
		l.maintain(c)
		l.exec(l.b, "DROP DATABASE {n}two")
		l.eventually("the loss is noticed", func() bool { return c.Ready(l.Context(), c.cluster.Node("two")) != nil })
		expectError(l.T, orders(c).Missing(2), "orders_2")
		l.equal(l.query(l.b, "SHOW DATABASES LIKE '{n}two'"), "")
	})
}

func TestHubWithAnOutdatedRuleStops(t *testing.T) {
	eachLab(t, func(l *lab) {
		outdated := l.start()
		l.maintain(outdated)
		l.start(hashRule, rangeRule)
		l.eventually("the old layout is out of use", func() bool { return orders(outdated).Missing(0) != nil && orders(outdated).Missing(3) != nil })
	})
}

func TestChangedForgetsUnshardedDefinitions(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.start()
		shop := c.Schema("shop")
		_, err := shop.Unsharded(l.Context(), "notes")
		expectError(l.T, err, "Table 'shop.notes' doesn't exist")
		l.exec(l.a, "CREATE TABLE {n}one.notes (id INT)")
		_, err = shop.Unsharded(l.Context(), "notes")
		l.must(err)
		l.exec(l.a, "DROP TABLE {n}one.notes")
		version := c.Version()
		shop.Changed()
		_, err = shop.Unsharded(l.Context(), "notes")
		expectError(l.T, err, "Table 'shop.notes' doesn't exist")
		l.expect(c.Version() > version, "the version has grown")
	})
}

func TestServerThatIsDown(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		a := sandboxtest.Start(t, flavor)
		l := newLab(t, []*sandbox.Server{a, sandboxtest.Shared(t, flavor)})
		l.start(hashRule, rangeRule)
		l.exec(l.a, "ALTER TABLE {n}one.orders_0 ADD note TEXT", "ALTER TABLE {n}one.orders_1 ADD note TEXT")
		a.Kill()

		expectError(t, l.catalog().Provision(t.Context()), ordersLine, "cannot be checked")
		grown := []string{hashRule, rangeRule, "</rule>", `<shard nodeDataBase="two" rowLimit="10" between="2-3"/></rule>`,
			"</dataBase></schema>", `<table name="carts" ruleKey="id" rule="r" createSql="CREATE TABLE carts (id INT)"/></dataBase></schema>`}
		asked, patient := l.start(grown...), l.start(grown...)
		l.maintain(patient)
		home := asked.Schema("shop").Home
		l.equal(l.tables(l.b, "two"), "carts_2")
		l.expect(asked.cluster.Info() != nil && asked.Hidden(home, "notes"), "the dialect is known, and the absent node shows nothing")
		l.expect(l.definition(asked.Schema("shop").Table("carts")).Key == 0, "a definition comes from the server that is up")
		expectError(t, orders(asked).Missing(2), "could not be made yet")
		expectError(t, asked.Ready(t.Context(), home), "unavailable")

		l.must(a.Restart(t.Context()))
		l.must(asked.Ready(t.Context(), home))
		l.must(orders(asked).Missing(2))
		l.equal(l.query(l.b, "SELECT COUNT(note) FROM {n}two.orders_2"), "0")
		l.eventually("Maintain finishes by itself", func() bool { return orders(patient).settled.Load() })
		l.equal(l.tables(sandboxtest.Open(t, a, ""), "one"), "carts_0 carts_1 orders_0 orders_1")
	})
}

func TestServerThatHangs(t *testing.T) {
	eachLab(t, func(l *lab) {
		mute, err := net.Listen("tcp", "127.0.0.1:0")
		l.must(err)
		defer mute.Close()
		began := time.Now()
		l.start(`address="{b}"`, `downAfter="1" address="`+mute.Addr().String()+`"`)
		l.expect(time.Since(began) < 4*time.Second, "the start waits about downAfter")
		l.equal(l.tables(l.a, "one"), "orders_0 orders_1")
	})
}
