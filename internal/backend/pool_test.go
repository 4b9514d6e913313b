package backend

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/internal/wire"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

var plainNeed = Need{Settings: OwnSettings}

// newTestNode uses one flavor, since the pool treats both alike.
func newTestNode(t *testing.T, size int, wait time.Duration) *Node {
	server := sandboxtest.Shared(t, sandbox.MariaDB)
	sandboxtest.Open(t, server, "pool")
	cluster := NewCluster(&conf.Config{
		PoolWaitTimeout: wait,
		Hosts:           []conf.Host{{Name: "h", Address: server.Addr(), User: sandbox.User, Password: sandbox.Password, DownAfter: time.Minute}},
		Nodes:           []conf.Node{{Name: "n", Database: "pool", Host: "h", MaxOpenConns: size, MaxIdleConns: 1, MaxIdleTime: time.Hour}},
	}, slog.New(slog.DiscardHandler))
	t.Cleanup(cluster.Close)
	return cluster.Nodes[0]
}

func mustBorrow(t *testing.T, node *Node) (c *Conn, giveBack func()) {
	t.Helper()
	b := NewBorrower()
	c, err := b.Borrow(node, plainNeed)
	if err != nil {
		t.Fatal(err)
	}
	return c, func() { b.Return(c) }
}

func (p *pool) counts() (open, idle, waiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open, len(p.idle), len(p.queue)
}

func awaitWaiters(p *pool, count int) {
	for _, _, waiting := p.counts(); waiting != count; _, _, waiting = p.counts() {
		time.Sleep(time.Millisecond)
	}
}

// However its last borrower left it, a connection comes with the settings asked for and nothing else.
func TestBorrowersLeaveNoTrace(t *testing.T) {
	const size = 3
	node := newTestNode(t, size, time.Minute)
	leavings := []func(*Conn) error{
		func(*Conn) error { return nil },
		func(c *Conn) error { return c.Exec("BEGIN") },
		func(c *Conn) error { return c.Send(Request{SQL: []byte("SELECT seq FROM seq_1_to_1000")}) },
		func(c *Conn) error { return c.Send(Request{SQL: []byte("SELECT missing")}) },
		func(c *Conn) error { c.Close(); return nil },
	}
	var borrowed atomic.Int32
	var clients sync.WaitGroup
	for client := range 10 {
		clients.Go(func() {
			r, b := rand.New(rand.NewPCG(1, uint64(client))), NewBorrower()
			for range 60 {
				need, zone := Need{Settings: OwnSettings}, fmt.Sprintf("+0%d:00", r.IntN(3))
				need.Settings = need.Settings.With("time_zone", "'"+zone+"'")
				variable := []string{"", "7"}[r.IntN(2)]
				need.Settings = need.Settings.With("@`v`", variable)
				c, err := b.Borrow(node, need)
				if err != nil {
					t.Error(err)
					return
				}
				if n := borrowed.Add(1); n > size {
					t.Errorf("%d connections are out", n)
				}
				result, err := c.Query("SELECT CONCAT_WS(' ', @@in_transaction, @@time_zone, IFNULL(@v, ''))")
				if want := "0 " + zone + " " + variable; err != nil || string(result.Rows[0][0]) != want {
					t.Errorf("got %v and %v, want %q", result, err, want)
				}
				if err := leavings[r.IntN(len(leavings))](c); err != nil {
					t.Error(err)
				}
				borrowed.Add(-1)
				b.Return(c)
			}
		})
	}
	clients.Wait()
	if open, idle, waiting := node.pool.counts(); open != idle || open > size || waiting > 0 {
		t.Errorf("at rest: %d open, %d idle, %d waiting", open, idle, waiting)
	}
}

func TestWaitersAreServedInOrder(t *testing.T) {
	node := newTestNode(t, 1, time.Minute)
	_, giveBack := mustBorrow(t, node)
	outcomes := make(chan string, 4)
	borrowers := make([]*Borrower, cap(outcomes))
	for i := range borrowers {
		b := NewBorrower()
		borrowers[i] = b
		go func() {
			c, err := b.Borrow(node, plainNeed)
			if outcomes <- fmt.Sprint(i, wire.Code(err)); err == nil {
				b.Return(c)
			}
		}()
		awaitWaiters(node.pool, i+1)
	}
	borrowers[1].Interrupt()
	got := <-outcomes
	giveBack()
	if got = fmt.Sprintf("%s, %s, %s, %s", got, <-outcomes, <-outcomes, <-outcomes); got != "1 1317, 0 0, 2 0, 3 0" {
		t.Errorf("waiters and their error numbers: %s", got)
	}
}

func TestFullPoolTimesOutButBlocksNoControl(t *testing.T) {
	node := newTestNode(t, 1, 20*time.Millisecond)
	_, giveBack := mustBorrow(t, node)
	defer giveBack()
	if _, err := NewBorrower().Borrow(node, plainNeed); wire.Code(err) != mysql.ER_CON_COUNT_ERROR {
		t.Errorf("borrowing from a full pool: %v", err)
	}
	if _, err := node.Server.Query(t.Context(), "SELECT 1"); err != nil {
		t.Error(err)
	}
}

func TestIdleConnectionThatTheServerClosedIsReplaced(t *testing.T) {
	node := newTestNode(t, 1, time.Minute)
	first, giveBack := mustBorrow(t, node)
	giveBack()
	if _, err := node.Server.Query(t.Context(), fmt.Sprint("KILL ", first.ID)); err != nil {
		t.Fatal(err)
	}
	for first.wire.Peer() == wire.PeerQuiet {
		time.Sleep(time.Millisecond)
	}
	node.pool.age()
	second, giveBack := mustBorrow(t, node)
	defer giveBack()
	if err := second.Exec("DO 1"); err != nil {
		t.Error(err)
	}
}

func TestIdleConnectionsShrinkToTheirLimit(t *testing.T) {
	node := newTestNode(t, 3, time.Minute)
	var giveBack [3]func()
	for i := range giveBack {
		_, giveBack[i] = mustBorrow(t, node)
	}
	for _, f := range giveBack {
		f()
	}
	for _, c := range []struct{ seconds, want int }{{60, 3}, {3600, 1}, {3600, 1}} {
		for range c.seconds {
			node.pool.age()
		}
		if open, idle, _ := node.pool.counts(); open != c.want || idle != c.want {
			t.Errorf("%d seconds later: %d open and %d idle, want %d", c.seconds, open, idle, c.want)
		}
	}
}
