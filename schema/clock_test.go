package schema

import (
	"context"
	"fmt"
	"testing"
	"time"

	"myhub/internal/backend"
)

const dayColumn = "day DATE NOT NULL"

// yearly are the edits for a table with a sub-table for each year from some years ago.
func yearly(ago int, attributes string) []string {
	return []string{
		hashRule, fmt.Sprintf(`<rule name="r" ruleType="date" format="y" %s><shard nodeDataBase="two" between="%d-"/></rule>`, attributes, time.Now().Year()-ago),
		`ruleKey="id"`, `ruleKey="day"`, ordersColumn, dayColumn,
	}
}

func (l *lab) renew(c *Catalog, now time.Time) (*Catalog, error) {
	l.Helper()
	next, err := c.Renewed(now)
	l.must(err)
	return next, next.TakeOver(l.Context(), c, Takeover{Publish: func() {}, Hold: func(context.Context, []*Table) (func(), error) {
		l.Error("the clock made a table's writes wait")
		return func() {}, nil
	}})
}

func TestHubsAgreeOnThePeriodsAhead(t *testing.T) {
	eachLab(t, func(l *lab) {
		first, second := l.start(yearly(0, "")...), l.start(yearly(0, "")...)
		l.maintain(second)
		later := first.Now().AddDate(2, 0, 0)
		l.expect(!first.Aged(first.Now()) && first.Aged(later) && !second.Behind(), "only a later time calls for new sub-tables")

		ddl := backend.NewBorrower()
		l.must(orders(second).change(Change{Borrower: ddl}, func(*changer) error {
			_, err := l.renew(first, later)
			expectError(l.T, err, "while DDL")
			return nil
		}))
		first, err := l.renew(first, later)
		l.must(err)
		l.equal(l.query(l.b, fmt.Sprintf("SELECT COUNT(day) FROM {n}two.orders_%d", later.Year()+3)), "0")
		l.expect(IsOutdated(orders(second).change(Change{Borrower: ddl}, nil)), "DDL that would miss them is turned back")

		l.expect(second.Behind(), "the other hub has heard of them")
		second, err = l.renew(second, second.Now())
		l.must(err)
		for _, c := range []*Catalog{second, l.start(yearly(0, "")...)} {
			l.expect(orders(c).sameParts(orders(first)) && !c.Behind(), "a hub with an earlier clock has the same sub-tables")
		}
	})
}

func TestAWrongClockDropsNothing(t *testing.T) {
	eachLab(t, func(l *lab) {
		c := l.start(yearly(1, `retain="2y"`)...)
		l.expect(orders(c).mayDrop(), "a new table's retain needs no -force")
		c, err := l.renew(c, c.Now().AddDate(10, 0, 0))
		l.must(err)
		l.expect(!orders(c).announceExpiry(l.Context()), "the server's clock stands against it")
		l.equal(fmt.Sprint(len(c.Leftovers(l.Context())), c.Leftovers(l.Context())[0].Reason), "5expired")
		l.equal(orders(l.start(yearly(1, `retain="2y"`)...)).Parts[0].Name, fmt.Sprint("orders_", time.Now().Year()-1))
	})
}

func TestUsageFollowsTheFurthestRow(t *testing.T) {
	eachLab(t, func(l *lab) {
		for key, want := range map[string]string{"id": "0.85", "buyer": "0.55"} { // buyer has no index
			c := l.start(hashRule, rangeRule, `ruleKey="id"`, `ruleKey="`+key+`"`, "{n}", "{n}"+key)
			l.exec(l.a, "INSERT INTO {n}"+key+"one.orders_0 VALUES (3, 3)", "INSERT INTO {n}"+key+"one.orders_1 VALUES (16, 16)")
			l.maintain(c)
			l.eventually("the table is measured", func() bool { return c.Usage()[0].Used > 0 })
			l.equal(fmt.Sprint(c.Usage()), "[{shop orders "+key+" "+want+"}]")
		}
	})
}

func TestTakeoverWithoutChangesAsksNoServer(t *testing.T) {
	eachLab(t, func(l *lab) {
		running := l.start()
		l.definition(orders(running))
		next := l.catalog(`password="hub"`, `password="wrong"`)
		l.must(next.TakeOver(l.Context(), running, Takeover{Publish: func() {}}))
		home := next.Schema("shop").Home
		l.expect(l.definition(orders(next)).Key == 0 && next.Ready(l.Context(), home) == nil && !next.Hidden(home, "notes"), "all that was known still is")
	})
}
