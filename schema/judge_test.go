package schema

import (
	"strings"
	"testing"
)

const reshard = "myhub reshard shop.orders"

func TestRuleChanges(t *testing.T) {
	six := []string{`maxLen="4"`, `maxLen="6"`, `"2-4"`, `"2-6"`}
	eachLab(t, func(l *lab) {
		l.start()
		l.exec(l.b, "INSERT INTO {n}two.orders_3 VALUES (7, 1)")
		expectError(l.T, l.catalog(six...).Provision(l.Context()), ordersLine, "orders_3")
		l.refused(reshard, six...)
		l.refused(reshard, `ruleKey="id"`, `ruleKey="buyer"`)
		l.refused(reshard, `maxLen="4"`, `maxLen="4" format="%02d"`)
		l.refused(reshard, `"0-2"`, `"0-1"`, `"2-4"/>`, `"1-3"/><shard nodeDataBase="one" between="3-4"/>`)
		l.refused(reshard, `{n}two`, `{n}three`)
		l.refused(reshard, `ruleKey="id" rule="r"`, `global="true"`)
		l.refused("myhub reshard store.orders", append(six, `name="shop"`, `name="store"`)...)
	})
}

func TestChangesThatStrandNothing(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		l.exec(l.a, "INSERT INTO {n}one.orders_0 VALUES (4, 1)")
		l.start(`name="shop"`, `name="store"`)
		l.start(`name="two"`, `name="deux"`, `nodeDataBase="two"`, `nodeDataBase="deux"`)
		l.start(`{n}two`, `{n}three`)
		l.equal(l.tables(l.b, "three"), "orders_2 orders_3")

		l.exec(l.a, "DELETE FROM {n}one.orders_0")
		c := l.start(hashRule, rangeRule)
		l.expect(c.Hidden(c.cluster.Node("two"), "orders_3"), "a retired sub-table stays hidden")
		l.exec(l.a, "INSERT INTO {n}one.orders_0 VALUES (4, 1)")
		l.start(hashRule, rangeRule, "</rule>", `<shard nodeDataBase="two" rowLimit="10" between="2-5"/></rule>`)
		l.equal(l.tables(l.b, "two"), "orders_2 orders_3 orders_4")
		l.start(hashRule, rangeRule, `rowLimit="10"`, `rowLimit="20"`)
		l.refused(reshard, hashRule, rangeRule)
	})
}

func TestKeyTypeChange(t *testing.T) {
	text := []string{"id BIGINT AUTO_INCREMENT", "id VARCHAR(9)"}
	eachLab(t, func(l *lab) {
		l.start(text...)
		l.exec(l.a, "INSERT INTO {n}one.orders_0 VALUES ('4', 1)")
		l.start(append(text, `rule="r"`, `rule="r" keyType="string"`)...)
		l.refused(reshard, append(text, `rule="r"`, `rule="r" keyType="number"`)...)
	})
}

func TestServerAtANewAddress(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		l.exec(l.b, "INSERT INTO {n}two.orders_3 VALUES (7, 1)", "DROP TABLE {n}two.orders_2")
		alias := strings.Replace(l.servers[1].Addr(), "127.0.0.1", "localhost", 1)
		for _, address := range []string{alias, "{b}", alias} {
			c := l.start("{b}", address)
			l.must(orders(c).Missing(3))
			expectError(l.T, orders(c).Missing(2), "orders_2")
		}
		l.refused(reshard, "{b}", "{a}")
	})
}

func TestHomePointedElsewhere(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		l.refused("its unsharded tables are in", "{n}one", "{n}uno")
		l.exec(l.a, "CREATE DATABASE {n}uno")
		l.start("{n}one", "{n}uno")
		l.equal(l.tables(l.a, "uno"), "orders_0 orders_1")
	})
}

func TestReloadRemembersNodesThatLeftTheFile(t *testing.T) {
	eachLab(t, func(l *lab) {
		running := l.start()
		l.exec(l.b, "INSERT INTO {n}two.orders_3 VALUES (7, 1)")
		next := l.catalog("{n}", "{n}other_")
		expectError(l.T, next.TakeOver(l.Context(), running, Takeover{}), ordersLine, reshard)
	})
}

func TestRemovedTableStaysHidden(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		c := l.start(`name="orders"`, `name="carts"`)
		l.equal(l.tables(l.a, "one"), "carts_0 carts_1 orders_0 orders_1")
		_, err := c.Schema("shop").Unsharded(l.Context(), "orders_0")
		expectError(l.T, err, "Table 'shop.orders_0' doesn't exist")
	})
}

func TestWhatIsLostIsNotMadeAfresh(t *testing.T) {
	eachLab(t, func(l *lab) {
		l.start()
		l.exec(l.a, "DROP TABLE {n}one.orders_0")
		l.exec(l.b, "DROP DATABASE {n}two")
		before := l.everything()
		c := l.start()
		l.equal(l.everything(), before)
		two := c.cluster.Node("two")
		expectError(l.T, orders(c).Missing(0), "orders_0", "shop.orders")
		expectError(l.T, orders(c).Missing(2), "orders_2")
		expectError(l.T, c.Ready(l.Context(), two), two.Database, "missing")
		l.must(orders(c).Missing(1))
		l.equal(l.definition(orders(c)).Columns[1].Name, "buyer")

		l.exec(l.b, "CREATE DATABASE {n}two", "CREATE TABLE {n}two.orders_3 (id BIGINT AUTO_INCREMENT PRIMARY KEY, buyer INT)")
		l.must(c.Ready(l.Context(), two))
		l.must(orders(c).Missing(3))
		l.equal(l.tables(l.b, "two"), "orders_3")
	})
}
