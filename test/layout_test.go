package test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestLayoutChangesInARunningHub(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T, sandbox.Flavor){
		"a new copy of a global table misses no write": globalCopyUnderLoad,
		"an empty table's rule waits for its writers":  ruleChangeOfEmptyTable,
		"unique keys hold through reloads":             claimsThroughReloads,
		"DDL outlasts a reload":                        definitionThroughReload,
		"retain":                                       retainDropsOldPeriods,
	})
}

func reloadAside(t *testing.T, hub *hubtest.Hub, config hubtest.Config) <-chan error {
	t.Helper()
	if err := hub.Configure(config); err != nil {
		t.Fatal(err)
	}
	outcome := make(chan error, 1)
	go func() {
		_, err := hub.Command(t, "reload")
		outcome <- err
	}()
	return outcome
}

// keepWriting runs statements on some sessions until stop is called.
func keepWriting(t *testing.T, hub *hubtest.Hub, sessions int, write func(c *hubtest.Conn, n int64)) (stop func()) {
	t.Helper()
	var all sync.WaitGroup
	var stopped atomic.Bool
	var next atomic.Int64
	for range sessions {
		c := hub.Connect(t)
		all.Go(func() {
			for !stopped.Load() {
				write(c, next.Add(1))
				time.Sleep(time.Millisecond)
			}
		})
	}
	hubtest.Await(t, "writes have begun", func() bool { return next.Load() > 20 })
	stop = func() {
		stopped.Store(true)
		all.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func globalCopyUnderLoad(t *testing.T, flavor sandbox.Flavor) {
	config := hubtest.Config{Tables: hubtest.GlobalTable("kinds", "id INT PRIMARY KEY") + hubtest.Table("things", "id", "hash4", "id INT PRIMARY KEY")}
	hub := hubtest.Start(t, flavor, config)
	twin := hub.Twin(t, config)
	stop := keepWriting(t, hub, 3, func(c *hubtest.Conn, n int64) {
		c.Query("BEGIN")
		if err := errors.Join(c.Prepared("INSERT INTO kinds VALUES (?)", n).Err, c.Query("COMMIT").Err); err != nil {
			t.Error(err)
		}
	})
	config.Tables += hubtest.Table("extras", "id", "aside", "id INT PRIMARY KEY")
	config.Rules = `<rule name="aside" ruleType="hash" maxLen="1"><shard nodeDataBase="spare" between="0-1"/></rule>`
	mustReload(t, hub, config)
	stop()
	const summary = "SELECT COUNT(*), COUNT(*) = MAX(id) FROM kinds"
	hub.Node(t, "spare").Expect(summary, hub.Node(t, "n2").Must("SELECT COUNT(*), 1 FROM kinds").String())

	twin.Connect(t).Must("DELETE FROM kinds WHERE id > 2")
	mustReload(t, twin, config)
	hub.Node(t, "spare").Expect(summary, "2,1")
}

func ruleChangeOfEmptyTable(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	hub := hubtest.Start(t, flavor, config)
	c, other := hub.Connect(t), hub.Connect(t)
	config.Tables = strings.Replace(config.Tables, "hash4", "six", 1)

	c.Must("BEGIN", "INSERT INTO purses VALUES (5, 1)")
	outcome := reloadAside(t, hub, config)
	select {
	case err := <-outcome:
		t.Fatalf("the reload did not wait for the transaction: %v", err)
	case <-time.After(500 * time.Millisecond):
	}
	other.Must("BEGIN", "INSERT INTO purses VALUES (6, 1)", "ROLLBACK")
	c.Must("COMMIT")
	expectSaid(t, fmt.Sprint(<-outcome), "myhub.xml:", "myhub reshard")
	expectTablesLike(t, hub, "n1", "purses_s.", 0)

	c.Must("DELETE FROM purses")
	mustReload(t, hub, config)
	other.Must("INSERT INTO purses VALUES (5, 1)")
	hub.Node(t, "n1").Expect("SELECT id FROM purses_s5", "5")
}

func claimsThroughReloads(t *testing.T, flavor sandbox.Flavor) {
	table := func(attributes string) hubtest.Config {
		return hubtest.Config{Tables: hubtest.Table("members", "id", "hash4", "id INT PRIMARY KEY, ticket INT UNIQUE", attributes)}
	}
	hub := hubtest.Start(t, flavor, table(`uniqueKeys="local"`))
	c := hub.Connect(t)
	c.Must("BEGIN", "INSERT INTO members VALUES (0, 0)")
	outcome := reloadAside(t, hub, table(""))
	c.Must("COMMIT")
	if err := <-outcome; err != nil {
		t.Fatal(err)
	}
	stop := keepWriting(t, hub, 3, func(c *hubtest.Conn, n int64) {
		if got := c.Prepared("INSERT INTO members VALUES (?, ?)", n, n/3); got.Err != nil && got.Code() != mysql.ER_DUP_ENTRY && got.Code() != mysql.ER_LOCK_DEADLOCK {
			t.Error(got.Err)
		}
	})
	for i := range 20 {
		next := table("")
		next.NodeAttributes = fmt.Sprintf(`maxOpenConns="%d"`, 8+i%2)
		mustReload(t, hub, next)
	}
	stop()
	c.Expect("SELECT ticket FROM members GROUP BY ticket HAVING COUNT(*) > 1", "")
}

func definitionThroughReload(t *testing.T, flavor sandbox.Flavor) {
	table := func(between string) hubtest.Config {
		return hubtest.Config{
			Tables: hubtest.Table("log", "id", "rising", "id INT PRIMARY KEY"),
			Rules:  `<rule name="rising" ruleType="range"><shard nodeDataBase="n1" rowLimit="10" between="` + between + `"/></rule>`,
		}
	}
	hub := hubtest.Start(t, flavor, table("0-2"))
	c, blocker, watcher := hub.Connect(t), hub.Node(t, "n1"), hub.Node(t, "n1")
	alter := func(statement string) <-chan error {
		blocker.Must("BEGIN", "SELECT * FROM log_1")
		outcome := make(chan error, 1)
		go func() { outcome <- c.Query(statement).Err }()
		hubtest.Await(t, "the ALTER waits", func() bool {
			return watcher.Query("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%metadata lock'").String() == "1"
		})
		return outcome
	}
	altered := alter("ALTER TABLE log ADD COLUMN first INT FIRST")
	mustReload(t, hub, table("0-2"))
	blocker.Must("COMMIT")
	if err := <-altered; err != nil {
		t.Fatal(err)
	}
	c.Must("INSERT INTO log VALUES (1, 15)")
	watcher.Expect("SELECT id FROM log_1", "15")

	altered = alter("ALTER TABLE log DROP COLUMN first")
	reloaded := reloadAside(t, hub, table("0-3"))
	blocker.Must("COMMIT")
	if err := errors.Join(<-altered, <-reloaded); err != nil {
		t.Fatal(err)
	}
	c.Must("INSERT INTO log VALUES (25)")
	watcher.Expect("SELECT * FROM log_2", "25")
}

func retainDropsOldPeriods(t *testing.T, flavor sandbox.Flavor) {
	year := time.Now().Year()
	retaining := func(retain string) hubtest.Config {
		return hubtest.Config{
			Tables: hubtest.Table("visits", "day", "yearly", "day DATE NOT NULL, ticket INT UNIQUE"),
			Rules: fmt.Sprintf(`<rule name="yearly" ruleType="date" format="y" %s><shard nodeDataBase="n2" between="%d-%d"/><shard nodeDataBase="n1" between="%[3]d-"/></rule>`,
				retain, year-6, year-4),
		}
	}
	hub := hubtest.Start(t, flavor, retaining(""))
	twin := hub.Twin(t, retaining(""))
	other := twin.Connect(t)
	for age := range 7 {
		other.Must(fmt.Sprintf("INSERT INTO visits VALUES ('%d-06-01', %d)", year-age, age))
	}
	const tickets = "SELECT ticket FROM visits ORDER BY ticket"

	expectSaid(t, fmt.Sprint(hub.Reload(t, retaining(`retain="3y"`))), "myhub.xml:", "3 of them at once", "-force")
	hub.Restart(t, retaining(`retain="3y"`))
	awaitLogged(t, hub, "drops none until")
	mustReload(t, hub, retaining(`retain="3y"`))
	hub.Connect(t).Expect(tickets, "0; 1; 2; 3")
	other.Expect(tickets, "0; 1; 2; 3; 4; 5; 6")

	if err := hub.Reload(t, retaining(`retain="3y"`), "-force"); err != nil {
		t.Fatal(err)
	}
	stop := keepWriting(t, twin, 1, func(c *hubtest.Conn, _ int64) {
		if err := c.Query("UPDATE visits SET ticket = ticket WHERE ticket + 0 = 1").Err; err != nil {
			t.Errorf("a hub whose file has no retain got %v", err)
		}
		time.Sleep(10 * time.Millisecond)
	})
	awaitValue(t, hub.Node(t, "n1"), countTablesLike(fmt.Sprint("visits_", year-4)), "0")
	stop()
	expectTablesLike(t, hub, "n2", "visits_.*", 0)
	other.Expect(tickets, "0; 1; 2; 3")
	other.Refused(mysql.ER_DUP_ENTRY, fmt.Sprintf("INSERT INTO visits VALUES ('%d-01-01', 3)", year))
	other.Must(fmt.Sprintf("INSERT INTO visits VALUES ('%d-01-01', 6)", year))
	claims := hub.Node(t, "n2")
	name := claims.Must("SELECT claims FROM _myhub_unique").String()
	awaitValue(t, claims, "SELECT k0 FROM "+name+" ORDER BY k0", "0; 1; 2; 3; 6")

	mustReload(t, twin, retaining(`retain="3y"`))
	expectSaid(t, fmt.Sprint(hub.Reload(t, retaining(`retain="35m"`))), "-force")
	mustReload(t, hub, retaining(`retain="9y"`))
	expectTablesLike(t, hub, "n2", "visits_.*", 0)
}
