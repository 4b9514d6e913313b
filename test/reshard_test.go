package test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/server"
)

const (
	purses, pursesTotal = 24, "2400"

	sixRule = `<rule name="six" ruleType="hash" format="s%d" maxLen="6">
		<shard nodeDataBase="n2" between="0-3"/><shard nodeDataBase="n1" between="3-6"/></rule>`
)

func pursesConfig() hubtest.Config {
	return hubtest.Config{Settings: "<logLevel>warn</logLevel>", Rules: sixRule, Tables: hubtest.Table("purses", "id", "hash4", "id INT PRIMARY KEY, coins INT NOT NULL") +
		hubtest.Table("payments", "id", "hash4", "id INT PRIMARY KEY, payer INT, payee INT")}
}

func fillPurses(t *testing.T, hub *hubtest.Hub) *hubtest.Conn {
	t.Helper()
	var rows []string
	for id := range purses {
		rows = append(rows, fmt.Sprintf("(%d, 100)", id))
	}
	c := hub.Connect(t)
	c.Must("INSERT INTO purses VALUES " + strings.Join(rows, ","))
	return c
}

// sideBySide runs the cases at once on each flavor, since they mostly wait.
func sideBySide(t *testing.T, cases map[string]func(*testing.T, sandbox.Flavor)) {
	t.Helper()
	t.Parallel()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		var all sync.WaitGroup
		for name, test := range cases {
			all.Go(func() { t.Run(name, func(t *testing.T) { test(t, flavor) }) })
		}
		all.Wait()
	})
}

// payers move coins between purses, two tables in a transaction, until they are stopped.
type payers struct {
	next, paid, failed atomic.Int64
	failure            atomic.Pointer[error]
	acknowledged       sync.Map
	stopped            atomic.Bool
	all                sync.WaitGroup
}

// unowned is for connections that the test's end must not close under their goroutine.
type unowned struct{ testing.TB }

func (unowned) Cleanup(func()) {}

func startPayers(t *testing.T, hubs ...*hubtest.Hub) *payers {
	t.Helper()
	p := &payers{}
	for i, hub := range hubs {
		addr, random := hub.Addr, rand.New(rand.NewPCG(1, uint64(i)))
		p.all.Go(func() {
			for !p.stopped.Load() {
				c, err := hubtest.Dial(unowned{t}, addr, "app", "app", hub.Schema)
				for err == nil && !p.stopped.Load() {
					began := time.Now()
					err = p.pay(c, random)
					// On a slow machine they rest for longer, since a switch needs it to answer in time.
					time.Sleep(max(40*time.Millisecond, 3*time.Since(began)))
				}
				if err != nil {
					p.failed.Add(1)
					p.failure.Store(&err)
					time.Sleep(100 * time.Millisecond)
				}
				if c != nil {
					c.Close()
				}
			}
		})
	}
	t.Cleanup(p.stop)
	p.awaitPayments(t)
	return p
}

func (p *payers) pay(c *hubtest.Conn, random *rand.Rand) error {
	id, payer := p.next.Add(1), random.IntN(purses-1)
	payee := payer + 1 + random.IntN(purses-1-payer)
	err := c.Query("BEGIN").Err
	for _, step := range []func() *hubtest.Result{
		func() *hubtest.Result {
			return c.Query(fmt.Sprint("UPDATE purses SET coins = coins - 1 WHERE id = ", payer))
		},
		func() *hubtest.Result { return c.Prepared("UPDATE purses SET coins = coins + 1 WHERE id = ?", payee) },
		func() *hubtest.Result { return c.Prepared("INSERT INTO payments VALUES (?, ?, ?)", id, payer, payee) },
		func() *hubtest.Result { return c.Query("COMMIT") },
	} {
		if err == nil {
			err = step().Err
		}
	}
	if err == nil {
		p.acknowledged.Store(strconv.FormatInt(id, 10), true)
		p.paid.Add(1)
	}
	return err
}

func (p *payers) awaitPayments(t *testing.T) {
	t.Helper()
	before := p.paid.Load()
	awaitMove(t, "payments go through", func() bool { return p.paid.Load() > before+2 })
}

func (p *payers) stop() {
	p.stopped.Store(true)
	p.all.Wait()
}

func (p *payers) expectNoFailure(t *testing.T) {
	t.Helper()
	if failure := p.failure.Load(); failure != nil {
		t.Errorf("%d of %d payments failed, the last with: %v", p.failed.Load(), p.next.Load(), *failure)
	}
}

// audit stops the payers, and checks that every purse agrees with the stored payments, and those with the replies.
func (p *payers) audit(t *testing.T, hub *hubtest.Hub) {
	t.Helper()
	p.awaitPayments(t)
	p.stop()
	c := hub.Connect(t)
	c.Expect("SELECT COUNT(*), SUM(coins) FROM purses", fmt.Sprint(purses, ",", pursesTotal))
	c.Expect("SELECT id FROM purses WHERE coins <> 100 - (SELECT COUNT(*) FROM payments WHERE payer = purses.id) + (SELECT COUNT(*) FROM payments WHERE payee = purses.id)", "")
	for id := range strings.SplitSeq(c.Must("SELECT id FROM payments").String(), "; ") {
		p.acknowledged.Delete(id)
	}
	for id := range p.acknowledged.Range {
		t.Errorf("payment %s was acknowledged, and is lost", id)
	}
}

func mustReshard(t *testing.T, hub *hubtest.Hub, table, rule string, flags ...string) string {
	t.Helper()
	out, err := hub.Command(t, "reshard", append(flags, "{schema}."+table, rule)...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// reshardAside returns the outcome once it is called for.
func reshardAside(t *testing.T, hub *hubtest.Hub, table, rule string) func() (string, error) {
	t.Helper()
	outcome := sync.OnceValues(func() (string, error) { return hub.Command(t, "reshard", "{schema}."+table, rule) })
	go func() { _, _ = outcome() }()
	return outcome
}

func expectSaid(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %q, want it to say %q", text, part)
		}
	}
}

func logOf(hub *hubtest.Hub) string {
	text, _ := os.ReadFile(filepath.Join(hub.Folder, "myhub.log"))
	return string(text)
}

// awaitMove is hubtest.Await for what a move has yet to reach. It allows for many attempts at a
// switch, which a slow machine fails, and asks less often, since many tests do so at once.
func awaitMove(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func awaitLogged(t *testing.T, hub *hubtest.Hub, text string) {
	t.Helper()
	awaitMove(t, "the log says "+text, func() bool { return strings.Contains(logOf(hub), text) })
}

func awaitValue(t *testing.T, c *hubtest.Conn, query, want string) {
	t.Helper()
	awaitMove(t, query+" gives "+want, func() bool { return c.Query(query).String() == want })
}

func countTablesLike(pattern string) string {
	return "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name RLIKE '^(" + pattern + ")$'"
}

// tablesLike counts a node's tables whose names match.
func tablesLike(t *testing.T, hub *hubtest.Hub, node, pattern string) int {
	t.Helper()
	c := hub.Node(t, node)
	defer c.Close()
	count, _ := strconv.Atoi(c.Must(countTablesLike(pattern)).String())
	return count
}

func expectTablesLike(t *testing.T, hub *hubtest.Hub, node, pattern string, want int) {
	t.Helper()
	if got := tablesLike(t, hub, node, pattern); got != want {
		t.Errorf("%s has %d tables like %s, want %d", node, got, pattern, want)
	}
}

func expectPursesInSix(t *testing.T, hub *hubtest.Hub) {
	t.Helper()
	hub.Node(t, "n1").Expect("SELECT id FROM purses_s5 ORDER BY id", "5; 11; 17; 23")
	for _, node := range []string{"n1", "n2"} {
		expectTablesLike(t, hub, node, "purses_[0-9]|_myhub_new_.*", 0)
		expectTablesLike(t, hub, node, "_myhub_old_.*_purses_[0-9]", 2)
	}
}

func TestReshard(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T, sandbox.Flavor){
		"under load on two hubs":       reshardUnderLoad,
		"past open transactions":       reshardPastTransactions,
		"with unique keys and ids":     reshardKeysAndIDs,
		"onto a new node, and back":    reshardOntoNewNode,
		"past a prepared branch":       reshardPastPreparedBranch,
		"of a date rule":               reshardByDate,
		"amid slow transactions":       reshardAmidSlowTransactions,
		"cancelled":                    reshardCancelled,
		"refused":                      reshardRefused,
		"of rows that fit no new part": reshardMisfits,
	})
}

// Some transaction is open on the table at every moment.
func reshardAmidSlowTransactions(t *testing.T, flavor sandbox.Flavor) {
	hub := hubtest.Start(t, flavor, pursesConfig())
	fillPurses(t, hub)
	var all sync.WaitGroup
	var done atomic.Bool
	for id := range 5 {
		c := hub.Connect(t)
		all.Go(func() {
			for time.Sleep(time.Duration(id) * 80 * time.Millisecond); !done.Load(); {
				err := errors.Join(c.Query("BEGIN").Err, c.Query(fmt.Sprint("UPDATE purses SET coins = coins + 1 WHERE id = ", id)).Err)
				time.Sleep(400 * time.Millisecond)
				if err := errors.Join(err, c.Query("COMMIT").Err); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer all.Wait()
	defer done.Store(true)
	mustReshard(t, hub, "purses", "six")
}

func reshardUnderLoad(t *testing.T, flavor sandbox.Flavor) {
	hub := hubtest.Start(t, flavor, pursesConfig())
	fillPurses(t, hub)
	lacking := pursesConfig()
	lacking.Rules = ""
	twin := hub.Twin(t, lacking)
	hubtest.Program(t) // which is built faster without the load
	p := startPayers(t, hub, hub, twin, twin)
	before, err := os.ReadFile(hub.File())
	if err != nil {
		t.Fatal(err)
	}

	payments := reshardAside(t, hub, "payments", "six")
	out, status := hub.Run(t, "reshard", hub.Schema+".purses", "six")
	if _, err := payments(); status != 0 || err != nil {
		t.Fatalf("status %d: %s\n%v", status, out, err)
	}
	expectSaid(t, out, `now follows rule "six"`, "on host h2: DROP TABLE")
	p.audit(t, twin)
	p.expectNoFailure(t)
	expectPursesInSix(t, hub)
	after, _ := os.ReadFile(hub.File())
	if want := strings.Replace(string(before), `rule="hash4"`, `rule="six"`, 1); string(after) != want {
		t.Errorf("the file is now\n%s", after)
	}
	expectSaid(t, mustReshard(t, hub, "purses", "six"), "already")

	twin.Restart(t, lacking)
	awaitLogged(t, twin, "outranks the file")
	c := twin.Connect(t)
	c.Expect("SELECT SUM(coins) FROM purses", pursesTotal)
	c.Expect("SHOW TABLES", "payments; purses")
	expectPursesInSix(t, hub)
}

func reshardPastTransactions(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	hub := hubtest.Start(t, flavor, config)
	c, twin := fillPurses(t, hub), hub.Twin(t, config)
	local, remote, outside, reader := hub.Connect(t), twin.Connect(t), hub.Node(t, "n1"), hub.Connect(t)
	local.Must("BEGIN", "UPDATE purses SET coins = coins + 1 WHERE id = 1")
	remote.Must("BEGIN", "UPDATE purses SET coins = coins - 1 WHERE id = 2")
	outside.Must("BEGIN", "SELECT * FROM purses_0")

	outcome := reshardAside(t, hub, "purses", "six")
	awaitLogged(t, hub, "cannot switch yet")
	reader.Must("BEGIN", "SELECT * FROM payments")
	for _, step := range []struct {
		holder *hubtest.Conn
		logged string
	}{
		{local, fmt.Sprintf(`cause="connection %d of`, local.GetConnectionID())},
		{remote, fmt.Sprintf(`): connection %d of`, remote.GetConnectionID())},
		{outside, "no hub answers for"},
	} {
		awaitLogged(t, hub, step.logged)
		c.Must("UPDATE purses SET coins = coins + 10 WHERE id = 3")
		expectSaid(t, c.Refused(mysql.ER_NOT_SUPPORTED_YET, "TRUNCATE TABLE purses"), "being resharded")
		step.holder.Must("COMMIT")
	}
	if out, err := outcome(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	expectPursesInSix(t, hub)
	remote.Expect("SELECT coins FROM purses WHERE id IN (1, 2, 3) ORDER BY id", "101; 99; 130")

	reader.Refused(mysql.ER_TABLE_DEF_CHANGED, "SELECT * FROM purses") // in its snapshot the copy may lag
	reader.Must("UPDATE purses SET coins = 0 WHERE id = 3", "COMMIT")
	reader.Expect("SELECT SUM(coins) FROM purses", "2300")
	remote.Must("ALTER TABLE purses ADD COLUMN note INT")
	hub.Node(t, "n1").Expect("SELECT COUNT(note) FROM purses_s5", "0")
}

// The new rule uses the old names with other keys, each in another node.
func reshardKeysAndIDs(t *testing.T, flavor sandbox.Flavor) {
	hub := hubtest.Start(t, flavor, hubtest.Config{
		Tables: hubtest.Table("members", "team", "hash4", "id INT AUTO_INCREMENT PRIMARY KEY, team INT NOT NULL, email VARCHAR(40) UNIQUE"),
		Rules:  `<rule name="three" ruleType="hash" maxLen="3"><shard nodeDataBase="spare" between="0-3"/></rule>`,
	})
	c := hub.Connect(t)
	c.Must("INSERT INTO members (team, email) VALUES (4, 'ann'), (5, 'bob'), (6, 'gone')", "DELETE FROM members WHERE email = 'gone'")
	mustReshard(t, hub, "members", "three")
	expectTablesLike(t, hub, "n1", "_myhub_(old_.*)?unique_.*", 0)

	hub.Restart(t, hubtest.Config{Tables: hubtest.Table("members", "team", "hash4", "team INT")})
	c = hub.Connect(t)
	for team := range 3 {
		c.Refused(mysql.ER_DUP_ENTRY, fmt.Sprintf("INSERT INTO members VALUES (2, %d, 'other')", team))
	}
	c.Must("INSERT INTO members (team, email) VALUES (1, 'cy')")
	c.Expect("SELECT id > 3 FROM members WHERE email = 'cy'", "1")
	awaitValue(t, hub.Node(t, "spare"), "SELECT SUM(filled) FROM _myhub_unique", "2")
	for team := range 3 {
		c.Refused(mysql.ER_DUP_ENTRY, fmt.Sprintf("INSERT INTO members (team, email) VALUES (%d, 'ann')", team))
	}
	c.Expect("SELECT team FROM members WHERE email = 'bob'", "5")
}

func reshardOntoNewNode(t *testing.T, flavor sandbox.Flavor) {
	const (
		oddOnes = ", doc JSON INVISIBLE, mood ENUM('😀','😢') COLLATE utf8mb4_bin INVISIBLE, zero FLOAT INVISIBLE"
		setOdd  = " SET doc = JSON_ARRAY(DATE'2024-01-02', _binary'b', 1.50), mood = 2, zero = -0e0"
		readOdd = "SELECT DISTINCT doc, JSON_TYPE(JSON_EXTRACT(doc, '$[0]')), JSON_TYPE(JSON_EXTRACT(doc, '$[1]')), mood, zero FROM "
	)
	config := hubtest.Config{
		Tables: hubtest.GlobalTable("kinds", "id INT PRIMARY KEY"+oddOnes) + hubtest.Table("things", "id", "hash4",
			"id INT PRIMARY KEY, kind INT"+oddOnes+", CONSTRAINT known FOREIGN KEY (kind) REFERENCES kinds (id), CONSTRAINT small CHECK (id < 100)"),
		Rules: `<rule name="wider" ruleType="hash" maxLen="4">
			<shard nodeDataBase="n1" between="0-2"/><shard nodeDataBase="n2" between="2-3"/><shard nodeDataBase="spare" between="3-4"/></rule>`,
	}
	hub := hubtest.Start(t, flavor, config)
	twin := hub.Twin(t, config)
	c, other := hub.Connect(t), twin.Connect(t)
	c.Must("INSERT INTO kinds VALUES (1), (2)", "INSERT INTO things VALUES (0, 1), (2, 1), (3, 2), (7, 1)", "UPDATE kinds"+setOdd, "UPDATE things"+setOdd)
	odd := hub.Node(t, "n1").Must(readOdd + "things_0").String()

	outcome := reshardAside(t, hub, "things", "wider")
	awaitValue(t, hub.Node(t, "spare"), "SELECT COUNT(*) FROM kinds", "2")
	other.Must("INSERT INTO kinds VALUES (3)") // most likely before that hub has heard of the copy
	out, err := outcome()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	expectSaid(t, out, "3 sub-tables stay")
	hub.Node(t, "spare").Expect("SELECT id FROM things_3 ORDER BY id", "3; 7")
	hub.Node(t, "spare").Expect(readOdd+"things_3", odd)
	hub.Node(t, "spare").Expect(readOdd+"kinds WHERE id = 1", odd)
	expectVerify(t, hub, true, "")
	expectTablesLike(t, hub, "n2", "things_2|_myhub_old_.*", 2)
	other.Must("INSERT INTO things VALUES (11, 3)", "DELETE FROM things WHERE id = 3", "DELETE FROM kinds WHERE id = 2")
	c.Refused(mysql.ER_NO_REFERENCED_ROW_2, "INSERT INTO things VALUES (15, 9)")

	mustReshard(t, hub, "things", "hash4")
	hub.Node(t, "n2").Expect("SELECT id FROM things_3 ORDER BY id", "7; 11")
	other.Must("ALTER TABLE things DROP CONSTRAINT small", "INSERT INTO things VALUES (103, 1)")
	c.Expect("SELECT id FROM things ORDER BY id", "0; 2; 7; 11; 103")
	_, err = hub.Command(t, "reshard", "{schema}.things", "wider")
	expectSaid(t, fmt.Sprint(err), "fresh copy of global table")
}

func reshardPastPreparedBranch(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	hub := hubtest.Start(t, flavor, config)
	c, outside, xid := fillPurses(t, hub), hub.Node(t, "n1"), "'"+hub.Schema+"'"
	c.Must("BEGIN", "SELECT * FROM purses")
	outcome := reshardAside(t, hub, "purses", "six")
	awaitLogged(t, hub, "cannot switch yet")
	outside.Must("XA START "+xid, "UPDATE purses_1 SET coins = 1 WHERE id = 5", "XA END "+xid, "XA PREPARE "+xid)
	outside.Close()
	c.Must("COMMIT")
	awaitLogged(t, hub, "XA RECOVER")
	c.Expect("SELECT coins FROM purses WHERE id = 5", "100")
	hub.Node(t, "n1").Must("XA COMMIT " + xid)
	if out, err := outcome(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	hub.Node(t, "n1").Expect("SELECT coins FROM purses_s5 WHERE id = 5", "1")
}

func reshardByDate(t *testing.T, flavor sandbox.Flavor) {
	year := time.Now().Year()
	config := hubtest.Config{
		Tables: hubtest.Table("visits", "day", "yearly", "id BIGINT AUTO_INCREMENT, day DATE, PRIMARY KEY (id, day)"),
		Rules: fmt.Sprintf(`<rule name="yearly" ruleType="date" format="y"><shard nodeDataBase="n1" between="%[1]d-"/></rule>
			<rule name="split" ruleType="date" format="y"><shard nodeDataBase="n1" between="%[1]d-%[2]d"/><shard nodeDataBase="n2" between="%[2]d-"/></rule>
			<rule name="halves" ruleType="date" format="ym"><shard nodeDataBase="n2" rowLimit="6m" between="%[1]d01-"/></rule>`, year-1, year),
	}
	hub := hubtest.Start(t, flavor, config)
	hub.Connect(t).Must(fmt.Sprintf("INSERT INTO visits (day) VALUES ('%d-02-01'), ('%[1]d-08-01'), ('%d-08-01')", year-1, year))
	expectSaid(t, mustReshard(t, hub, "visits", "split"), "1 sub-tables stay")
	hub.Node(t, "n2").Expect(fmt.Sprint("SELECT COUNT(*) FROM visits_", year), "1")
	mustReshard(t, hub, "visits", "halves")
	config.Rules, _, _ = strings.Cut(config.Rules, "\n") // the file keeps only the first
	hub.Restart(t, config)
	hub.Connect(t).Must(fmt.Sprintf("INSERT INTO visits (day) VALUES ('%d-07-01')", year-1))
	hub.Node(t, "n2").Expect(fmt.Sprintf("SELECT COUNT(DISTINCT id) FROM visits_%d07", year-1), "2")
	expectTablesLike(t, hub, "n1", "visits_.*", 0)
}

func reshardCancelled(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	hub := hubtest.Start(t, flavor, config)
	twin, c := hub.Twin(t, config), fillPurses(t, hub)
	c.Must("BEGIN", "DELETE FROM purses WHERE id = 0")
	outcome := reshardAside(t, hub, "purses", "six")
	awaitValue(t, hub.Node(t, "n1"), countTablesLike("_myhub_new_.*"), "3")

	_, err := twin.Command(t, "reshard", "{schema}.purses", "hash4")
	expectSaid(t, fmt.Sprint(err), `is being resharded to rule "six"`)
	early := config
	early.Tables = strings.Replace(config.Tables, "hash4", "six", 1)
	hubtest.Await(t, "the hub knows of the move", func() bool { // until then, the stored record refuses
		err := hub.Reload(t, early)
		expectSaid(t, fmt.Sprint(err), "reshard")
		return err == nil || strings.Contains(err.Error(), "cannot change while it is being resharded")
	})
	twin.Stop()
	if err := twin.Configure(early); err != nil {
		t.Fatal(err)
	}
	_, err = server.Start(twin.File())
	expectSaid(t, fmt.Sprint(err), "has not switched yet")
	twin.Restart(t, config)
	mustReload(t, hub, config)

	if out, err := twin.Command(t, "reshard cancel", "{schema}.purses"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	_, err = outcome()
	expectSaid(t, fmt.Sprint(err), "was cancelled")
	for _, node := range []string{"n1", "n2"} {
		expectTablesLike(t, hub, node, "_myhub_(new|old)_.*|purses_s.", 0)
	}
	c.Must("ROLLBACK", "ALTER TABLE purses ADD COLUMN note INT")
	_, err = hub.Command(t, "reshard cancel", "{schema}.purses")
	expectSaid(t, fmt.Sprint(err), "is not being resharded")
	mustReshard(t, hub, "purses", "six")
	expectPursesInSix(t, hub)
}

func reshardRefused(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	config.Tables += hubtest.GlobalTable("kinds", "id INT PRIMARY KEY") + hubtest.Table("heap", "id", "hash4", "id INT") +
		hubtest.Table("counted", "id", "hash4", "id INT AUTO_INCREMENT PRIMARY KEY")
	config.Rules += `<rule name="eight" ruleType="hash" maxLen="8"><shard nodeDataBase="n1" between="0-4"/><shard nodeDataBase="n2" between="4-8"/></rule>
		<rule name="monthly" ruleType="date" format="ym"><shard nodeDataBase="spare" between="202401-202403"/></rule>
		<rule name="ends" ruleType="hash" maxLen="4"><shard nodeDataBase="spare" between="0-1"/><shard nodeDataBase="n1" between="1-2"/><shard nodeDataBase="spare" between="2-4"/></rule>`
	hub := hubtest.Start(t, flavor, config)
	hub.Node(t, "n1").Must("CREATE TABLE payments_s4 (mine INT)")
	hub.Node(t, "n2").Must("CREATE TRIGGER stamp BEFORE INSERT ON purses_2 FOR EACH ROW SET NEW.coins = 1")
	for _, refusal := range [][3]string{
		{"purses", "eight", `format="v2_%d"`},
		{"purses", "nine", `no rule "nine"`},
		{"purses", "monthly", "does not suit"},
		{"purses", "six", "the trigger stamp"},
		{"payments", "six", "payments_s4 on " + hub.Nodes[0].Addr() + " exists already"},
		{"counted", "ends", "in two steps"},
		{"heap", "six", "no primary key"},
		{"kinds", "six", "global table"},
		{"nothing", "six", "no sharded table"},
	} {
		_, err := hub.Command(t, "reshard", "{schema}."+refusal[0], refusal[1])
		expectSaid(t, fmt.Sprint(err), refusal[2])
	}
	expectSaid(t, mustReshard(t, hub, "counted", "six", "-check"), "4 sub-tables go to 6 new ones")
	expectTablesLike(t, hub, "n1", "_myhub_(new_.*|moves|rules)", 0)
}

func reshardMisfits(t *testing.T, flavor sandbox.Flavor) {
	config := pursesConfig()
	config.Rules += `<rule name="short" ruleType="range" format="r%d"><shard nodeDataBase="n1" rowLimit="10" between="0-2"/></rule>`
	hub := hubtest.Start(t, flavor, config)
	c := fillPurses(t, hub)
	_, err := hub.Command(t, "reshard", "{schema}.purses", "short")
	expectSaid(t, fmt.Sprint(err), "paused", "still has its old rule")
	c.Expect("SELECT SUM(coins) FROM purses", pursesTotal)
	c.Must("DELETE FROM purses WHERE id >= 20")
	mustReshard(t, hub, "purses", "short")
	hub.Node(t, "n1").Expect("SELECT MIN(id), MAX(id), COUNT(*) FROM purses_r1", "10,19,10")
}
