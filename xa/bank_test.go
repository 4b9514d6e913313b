package xa

import (
	"cmp"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/faultproxy"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/internal/wire"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

// A bank has accounts 0 to 9, each with 100. Account n is on server n modulo the number of servers.
type bank struct {
	t        *testing.T
	servers  []*sandbox.Server
	direct   []*sql.DB
	database string
	poolSize int
}

const accounts, opening = 10, 100

var banks atomic.Int32

func newBank(t *testing.T, servers []*sandbox.Server) *bank {
	k := &bank{t: t, servers: servers, database: fmt.Sprint("bank_", banks.Add(1)), poolSize: 16}
	for i, server := range servers {
		k.direct = append(k.direct, sandboxtest.Open(t, server, k.database))
		k.direct[i].SetMaxIdleConns(0) // servers get killed
		k.exec(i, "CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL)")
		var rows []string
		for id := i; id < accounts; id += len(servers) {
			rows = append(rows, fmt.Sprintf("(%d, %d)", id, opening))
		}
		k.exec(i, "INSERT INTO accounts VALUES "+strings.Join(rows, ","))
	}
	return k
}

// eachFlavor runs a test beside the others, on two shared servers of each flavor.
func eachFlavor(t *testing.T, test func(t *testing.T, k *bank)) {
	t.Parallel()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Parallel()
		test(t, newBank(t, sandboxtest.SharedAll(t, flavor, 2)))
	})
}

// eachFlavorAlone is for tests that other tests' load or polling would disturb.
func eachFlavorAlone(t *testing.T, test func(t *testing.T, k *bank)) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		test(t, newBank(t, sandboxtest.SharedAll(t, flavor, 2)))
	})
}

func (k *bank) exec(server int, statement string) {
	k.t.Helper()
	_, err := k.direct[server].Exec(statement)
	must(k.t, err)
}

func (k *bank) number(server int, query string) (n int) {
	k.t.Helper()
	must(k.t, k.direct[server].QueryRow(query).Scan(&n))
	return n
}

// expect compares the first balances, and fails if one is still locked.
func (k *bank) expect(want ...int) {
	k.t.Helper()
	var got []int
	eventually(k.t, "the accounts are unlocked", func() bool {
		got = make([]int, len(want))
		for id := range want {
			if k.direct[id%len(k.direct)].QueryRow(fmt.Sprint("SELECT balance FROM accounts WHERE id = ", id, " FOR UPDATE NOWAIT")).Scan(&got[id]) != nil {
				return false
			}
		}
		return true
	})
	if !slices.Equal(got, want) {
		k.t.Fatalf("balances are %v, want %v", got, want)
	}
}

// A hub reaches each server through a relay of its own.
type hub struct {
	*Coordinator
	t      *testing.T
	nodes  []*backend.Node
	relays []*faultproxy.Proxy
	config *conf.Config
}

// newHub has no background work until it is started.
func (k *bank) newHub() *hub {
	h := &hub{t: k.t, config: &conf.Config{PoolWaitTimeout: 5 * time.Second}}
	for i, server := range k.servers {
		name := string(rune('a' + i))
		h.relays = append(h.relays, faultproxy.Start(k.t, server.Addr()))
		h.config.Hosts = append(h.config.Hosts, conf.Host{Name: name, Address: h.relays[i].Addr(), User: sandbox.User, Password: sandbox.Password, DownAfter: 5 * time.Second})
		h.config.Nodes = append(h.config.Nodes, conf.Node{Name: "node_" + name, Database: k.database, Host: name, MaxOpenConns: k.poolSize, MaxIdleConns: 4, MaxIdleTime: time.Minute})
	}
	h.Coordinator = NewCoordinator(h.newCluster(), slog.New(slog.DiscardHandler))
	h.topology.Load().trust = time.Hour // so that the statements sent do not depend on the time
	k.t.Cleanup(h.Close)
	return h
}

func (h *hub) newCluster() *backend.Cluster {
	cluster := backend.NewCluster(h.config, slog.New(slog.DiscardHandler))
	h.t.Cleanup(cluster.Close)
	h.nodes = cluster.Nodes
	return cluster
}

func (k *bank) startHub() *hub {
	h := k.newHub()
	h.Start(k.t.Context())
	return h
}

// die is kill -9, as the servers see it.
func (h *hub) die() {
	for _, relay := range h.relays {
		relay.Sever()
	}
}

var need = backend.Need{Settings: backend.OwnSettings}

// A client drives a transaction as a session does.
type client struct {
	*Tx
	hub   *hub
	scope []*backend.Node
}

func (h *hub) begin(level Isolation) *client { return h.beginWith(Options{Isolation: level}) }

func (h *hub) beginWith(o Options) *client {
	return &client{Tx: h.Begin(backend.NewBorrower(), o), hub: h, scope: h.nodes}
}

// run sends a statement to an account's server, and returns the first number in its answer.
func (c *client) run(account int, access Access, statement string) (int, error) {
	node := c.hub.nodes[account%len(c.hub.nodes)]
	c.borrower.Resume()
	conns, err := c.Join([]*backend.Node{node}, c.scope, need, nil, access, nil)
	if err == nil {
		err = conns[0].Send(backend.Request{SQL: []byte(statement)})
	}
	var result *backend.Result
	if err == nil {
		result, err = conns[0].Result(wire.Text)
	}
	if err != nil {
		return 0, c.Failed(err)
	}
	if len(result.Rows) == 0 {
		return 0, nil
	}
	return wire.Number[int](result.Rows[0][0]), nil
}

func (c *client) add(account, amount int) error {
	_, err := c.run(account, Write, fmt.Sprintf("UPDATE accounts SET balance = balance + %d WHERE id = %d", amount, account))
	return err
}

func (c *client) read(account int, access Access, suffix string) (int, error) {
	return c.run(account, access, fmt.Sprintf("SELECT balance FROM accounts WHERE id = %d %s", account, suffix))
}

func (c *client) expect(account, want int) {
	c.hub.t.Helper()
	if got, err := c.read(account, Read, ""); got != want || err != nil {
		c.hub.t.Fatalf("account %d has %d (%v), want %d", account, got, err, want)
	}
}

// prepareTransfer moves 1 from one account to another, short of committing.
func (h *hub) prepareTransfer(from, to int) *client {
	h.t.Helper()
	c := h.begin(RepeatableRead)
	must(h.t, c.add(from, -1))
	must(h.t, c.add(to, 1))
	return c
}

func (h *hub) transfer(from, to int) error {
	c := h.begin(RepeatableRead)
	defer c.Rollback()
	if err := c.add(from, -1); err != nil {
		return err
	}
	if err := c.add(to, 1); err != nil {
		return err
	}
	return c.Commit()
}

// total adds up all accounts in one statement, which takes the given number of seconds on the
// first server. In autocommit, tx is nil.
func (h *hub) total(tx *Tx, seconds float64) (total int, err error) {
	b := backend.NewBorrower()
	var conns []*backend.Conn
	if tx != nil {
		if conns, err = tx.Join(h.nodes, h.nodes, need, nil, Read, nil); err != nil {
			return 0, tx.Failed(err)
		}
	}
	for _, node := range h.nodes[len(conns):] {
		conn, err := b.Borrow(node, need)
		if err != nil {
			return 0, err
		}
		defer b.Return(conn)
		conns = append(conns, conn)
	}
	done, err := h.ReadTogether(b, tx, conns, func() (err error) {
		total = 0
		for i, conn := range conns { // one after the other, to invite a commit in between
			var result *backend.Result
			if err = conn.Send(backend.Request{SQL: fmt.Appendf(nil, "SELECT SUM(balance), SLEEP(%g) FROM accounts", seconds*float64(1-min(i, 1)))}); err == nil {
				result, err = conn.Result(wire.Text)
			}
			if err != nil {
				return err
			}
			total += wire.Number[int](result.Rows[0][0])
		}
		return nil
	})
	if done != nil {
		done()
	}
	return total, err
}

func (h *hub) expectWhole(tx *Tx, seconds float64) {
	h.t.Helper()
	if total, err := h.total(tx, seconds); total != accounts*opening || err != nil {
		h.t.Fatalf("the total is %d (%v)", total, err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

// expectCode takes 0 for success.
func expectCode(t *testing.T, err error, code uint16) {
	t.Helper()
	if wire.Code(err) != code || code == 0 && err != nil {
		t.Fatalf("got %v, want error %d", err, code)
	}
}

// eventually allows the time within which recovery is promised.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(10 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func background(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}
