package test

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// A proxiedHub is a process that reaches its servers through relays.
type proxiedHub struct {
	*hubtest.Hub
	config  hubtest.Config
	proxies [2]*faultproxy.Proxy
	process atomic.Pointer[exec.Cmd]
}

func startProxiedHub(t *testing.T, flavor sandbox.Flavor) *proxiedHub {
	t.Helper()
	h := &proxiedHub{config: pursesConfig()}
	for i, node := range hubtest.Nodes(t, flavor) {
		h.proxies[i] = faultproxy.Start(t, node.Addr())
		h.config.Addresses[i] = h.proxies[i].Addr()
	}
	h.Hub = hubtest.Start(t, flavor, h.config)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(logOf(h.Hub))
		}
	})
	fillPurses(t, h.Hub).Close()
	h.process.Store(h.Spawn(t))
	return h
}

// A reshardStep is the nth statement with a prefix that a server gets.
type reshardStep struct {
	server, nth int
	prefix      string
	// ran lets the statement take effect first.
	ran bool
}

// at calls then at the step, and returns a wait for that.
func (h *proxiedHub) at(t *testing.T, step reshardStep, fault func(*faultproxy.Proxy, string, func()), then func()) (await func()) {
	proxy, prefix := h.proxies[step.server], strings.ReplaceAll(step.prefix, "{schema}", h.Schema)
	for range step.nth - 1 {
		proxy.Hold(prefix, func() {})
	}
	var reached atomic.Bool
	fault(proxy, prefix, func() {
		then()
		reached.Store(true)
	})
	return func() { awaitMove(t, "the hub sends "+prefix, reached.Load) }
}

func (h *proxiedHub) signal(signal syscall.Signal) func() {
	return func() { _ = h.process.Load().Process.Signal(signal) }
}

const updateHistory = "UPDATE `{schema}_n1`.`_myhub_rules`"

var reshardSteps = map[string]reshardStep{
	"before the move is recorded": {nth: 1, prefix: updateHistory},
	"while staging":               {server: 1, nth: 2, prefix: "CREATE TABLE IF NOT EXISTS `{schema}_n2`.`_myhub_new_"},
	"once the attempt is open":    {nth: 2, prefix: updateHistory, ran: true},
	"half fenced":                 {server: 1, nth: 1, prefix: "RENAME TABLE", ran: true},
	"before the commit":           {nth: 3, prefix: updateHistory},
	"after the commit":            {nth: 3, prefix: updateHistory, ran: true},
	"half put in place":           {server: 1, nth: 2, prefix: "RENAME TABLE"},
	"while recording the layout":  {server: 1, nth: 1, prefix: "INSERT INTO `{schema}_n2`.`_myhub_layout`"},
	"before the job ends":         {nth: 4, prefix: updateHistory, ran: true},
}

func (s reshardStep) cut() func(*faultproxy.Proxy, string, func()) {
	if s.ran {
		return (*faultproxy.Proxy).DropReply
	}
	return (*faultproxy.Proxy).DropRequest
}

func TestReshardResumesAfterACrash(t *testing.T) {
	cases := map[string]func(*testing.T, sandbox.Flavor){}
	for name, step := range reshardSteps {
		cases[name] = func(t *testing.T, flavor sandbox.Flavor) {
			h := startProxiedHub(t, flavor)
			p := startPayers(t, h.Hub)
			crashed := h.at(t, step, step.cut(), h.signal(syscall.SIGKILL))
			reshardAside(t, h.Hub, "purses", "six")
			crashed()
			_, _ = h.process.Load().Process.Wait()

			h.Spawn(t)
			h.Connect(t).Expect("SELECT COUNT(*), SUM(coins) FROM purses", fmt.Sprint(purses, ",", pursesTotal))
			awaitValue(t, h.Node(t, "n1"), "SELECT COUNT(*) FROM _myhub_moves", "0")
			p.audit(t, h.Hub)
			expectPursesInSix(t, h.Hub)
		}
	}
	sideBySide(t, cases)
}

func TestReshardSurvivesOtherHubs(t *testing.T) {
	cases := map[string]func(*testing.T, sandbox.Flavor){
		"one that was frozen throughout":       reshardPastFrozenHub,
		"its own, frozen before it can commit": reshardByFrozenHub,
	}
	for _, name := range []string{"half fenced", "after the commit"} {
		step := reshardSteps[name]
		cases["its own, dead "+name] = func(t *testing.T, flavor sandbox.Flavor) {
			h := startProxiedHub(t, flavor)
			twin := h.Twin(t, h.config)
			p := startPayers(t, twin)
			crashed := h.at(t, step, step.cut(), h.signal(syscall.SIGKILL))
			reshardAside(t, h.Hub, "purses", "six")
			crashed()
			mustReshard(t, twin, "purses", "six")
			p.audit(t, twin)
			p.expectNoFailure(t)
			expectPursesInSix(t, twin)
		}
	}
	cases["a lost reply to the commit"] = func(t *testing.T, flavor sandbox.Flavor) {
		h := startProxiedHub(t, flavor)
		p := startPayers(t, h.Hub)
		lost := h.at(t, reshardSteps["after the commit"], (*faultproxy.Proxy).DropReply, func() {})
		mustReshard(t, h.Hub, "purses", "six")
		lost()
		p.audit(t, h.Hub)
		p.expectNoFailure(t)
		expectPursesInSix(t, h.Hub)
	}
	sideBySide(t, cases)
}

func reshardPastFrozenHub(t *testing.T, flavor sandbox.Flavor) {
	frozen := startProxiedHub(t, flavor)
	hub := frozen.Twin(t, frozen.config)
	reader, writer, transaction, definer := frozen.Connect(t), frozen.Connect(t), frozen.Connect(t), frozen.Connect(t)
	read, err := reader.Prepare("SELECT coins FROM purses WHERE id = ?")
	if err != nil {
		t.Fatal(err)
	}
	transaction.Must("BEGIN", "INSERT INTO payments VALUES (1, 5, 6)")
	frozen.signal(syscall.SIGSTOP)()
	mustReshard(t, hub, "purses", "six")
	hub.Connect(t).Must("UPDATE purses SET coins = 7 WHERE id = 4")

	// These wait in the hub's sockets, and so run before it can have heard of anything.
	outcomes := make(chan string, 4)
	go func() { outcomes <- "read " + hubtest.Execute(read, 4).String() }()
	go func() {
		outcomes <- fmt.Sprint("write ", writer.Query("UPDATE purses SET coins = coins + 1 WHERE id > 9").Err)
	}()
	go func() {
		outcomes <- fmt.Sprint("transaction ", transaction.Query("UPDATE purses SET coins = 0 WHERE id = 5").Err, transaction.Query("COMMIT").Err)
	}()
	go func() { outcomes <- fmt.Sprint("DDL ", definer.Query("CREATE INDEX by_coins ON purses (coins)").Err) }()
	frozen.signal(syscall.SIGCONT)()
	expectSaid(t, <-outcomes+";"+<-outcomes+";"+<-outcomes+";"+<-outcomes+";", "read 7;", "write <nil>;", "transaction <nil> <nil>;", "DDL <nil>;")
	hub.Node(t, "n1").Expect("SELECT coins FROM purses_s5 FORCE INDEX (by_coins) ORDER BY id", "0; 101; 101; 101")
	expectPursesInSix(t, hub)
	reader.Refused(mysql.ER_NO_SUCH_TABLE, "SELECT * FROM purses, nothing")
}

func reshardByFrozenHub(t *testing.T, flavor sandbox.Flavor) {
	h := startProxiedHub(t, flavor)
	twin := h.Twin(t, h.config)
	p := startPayers(t, twin)
	thawed := make(chan struct{})
	var frozen atomic.Bool
	h.at(t, reshardSteps["before the commit"], (*faultproxy.Proxy).Hold, func() {
		h.signal(syscall.SIGSTOP)()
		frozen.Store(true)
		select {
		case <-thawed:
		case <-t.Context().Done():
		}
	})
	outcome := reshardAside(t, h.Hub, "purses", "six")
	awaitMove(t, "the hub is about to commit", frozen.Load)
	p.awaitPayments(t) // on the old sub-tables, so the copy is out of date
	close(thawed)
	h.signal(syscall.SIGCONT)()
	if out, err := outcome(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	p.audit(t, twin)
	p.expectNoFailure(t)
	expectPursesInSix(t, twin)
}
