package xa

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// A step is a place in the commit of a transfer whose anchor is on server 0.
type step struct {
	server    int
	statement string
	ran       bool
	committed bool
}

var steps = []step{
	{0, "INSERT", false, false}, {0, "INSERT", true, false},
	{1, "XA END", false, false}, {1, "XA PREPARE", false, false}, {1, "XA PREPARE", true, false},
	{0, "COMMIT", false, false}, {0, "COMMIT", true, true},
	{1, "XA COMMIT", false, true}, {1, "XA COMMIT", true, true},
}

func (s step) String() string {
	if s.ran {
		return "after " + s.statement
	}
	return "before " + s.statement
}

// breakAt commits a transfer, cutting its connection at the step once then has returned.
func (h *hub) breakAt(s step, then func()) error {
	c := h.prepareTransfer(0, 1)
	if s.ran {
		h.relays[s.server].DropReply(s.statement, then)
	} else {
		h.relays[s.server].DropRequest(s.statement, then)
	}
	return c.Commit()
}

// expectOutcome checks the balances and that the client was told the truth, and resets the balances.
func (k *bank) expectOutcome(s step, told error, mayBeUnknown bool) {
	k.t.Helper()
	switch {
	case mayBeUnknown && s.statement == "COMMIT":
		expectCode(k.t, told, 1180)
	case s.committed:
		must(k.t, told)
	default:
		expectCode(k.t, told, 1402)
	}
	if !s.committed {
		k.expect(100, 100)
		return
	}
	k.expect(99, 101)
	for server := range k.servers {
		k.exec(server, "UPDATE accounts SET balance = 100")
	}
}

func eachStep(t *testing.T, k *bank, test func(t *testing.T, s step)) {
	for _, s := range steps {
		t.Run(s.String(), func(t *testing.T) { k.t = t; test(t, s) })
	}
}

func TestLostConnectionAtEachStep(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		eachStep(t, k, func(_ *testing.T, s step) {
			h := k.startHub()
			told := h.breakAt(s, nil)
			if c := h.begin(ReadCommitted); s.committed {
				c.expect(1, 101)
				c.Rollback()
			}
			h.expectWhole(nil, 0)
			k.expectOutcome(s, told, false)
		})
	})
}

func TestHubDiesAtEachStep(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		eachStep(t, k, func(_ *testing.T, s step) {
			h := k.startHub()
			told := h.breakAt(s, h.die)
			k.startHub().expectWhole(nil, 0)
			k.expectOutcome(s, told, true)
		})
	})
}

func TestServerDiesAtEachStep(t *testing.T) {
	t.Parallel()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Parallel()
		k := newBank(t, sandboxtest.StartAll(t, flavor, 2))
		eachStep(t, k, func(t *testing.T, s step) {
			h := k.startHub()
			told := h.breakAt(s, k.servers[s.server].Kill)
			if doubts := h.InDoubt(); strings.Contains(s.statement, "COMMIT") && (len(doubts) != 1 || doubts[0].Server != "b") {
				t.Errorf("in doubt: %v", doubts)
			}
			must(t, k.servers[s.server].Restart(t.Context()))
			eventually(t, "reads work", func() bool {
				total, err := h.total(nil, 0)
				if err == nil && total != accounts*opening {
					t.Errorf("the total is %d", total)
				}
				return err == nil
			})
			k.expectOutcome(s, told, true)
			eventually(t, "nothing is in doubt", func() bool { return len(h.InDoubt()) == 0 })
		})
	})
}

func TestHubLosesPower(t *testing.T) {
	for _, s := range []step{{0, "COMMIT", false, false}, {1, "XA COMMIT", false, true}} {
		t.Run(s.String(), func(t *testing.T) {
			eachFlavor(t, func(_ *testing.T, k *bank) {
				h, other := k.newHub(), k.startHub()
				c, frozen := h.prepareTransfer(0, 1), make(chan struct{})
				h.relays[s.server].Hold(s.statement, func() { h.relays[0].Freeze(); h.relays[1].Freeze(); close(frozen) })
				background(c.Commit)
				<-frozen
				if s.committed {
					k.expect(99, 101)
				} else {
					k.expect(100, 100)
				}
				other.expectWhole(nil, 0)
			})
		})
	}
}

func TestSlowCommitOfAnotherHubIsLeftAlone(t *testing.T) {
	for _, statement := range []string{"INSERT", "COMMIT"} {
		t.Run(statement, func(t *testing.T) {
			eachFlavor(t, func(t *testing.T, k *bank) {
				h, other := k.startHub(), k.startHub()
				c := h.prepareTransfer(0, 1)
				h.relays[0].Hold(statement, func() { time.Sleep(2*recoveryInterval + grace) })
				commit := background(c.Commit)
				eventually(t, "the other hub sees it", func() bool { return len(other.InDoubt()) == 1 })
				other.expectWhole(nil, 0)
				must(t, <-commit)
				k.expect(99, 101)
			})
		})
	}
}

func TestOthersBranchesAreLeftAlone(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		foreign := "'" + k.database + "'"
		conn, err := k.direct[1].Conn(t.Context())
		must(t, err)
		for _, statement := range []string{"XA START " + foreign, "INSERT INTO accounts VALUES (11, 0)", "XA END " + foreign, "XA PREPARE " + foreign} {
			_, err := conn.ExecContext(t.Context(), statement)
			must(t, err)
		}
		must(t, conn.Close())

		neighbour := newBank(t, k.servers)
		dead := neighbour.newHub()
		expectCode(t, dead.breakAt(step{0, "COMMIT", true, true}, dead.die), 1180)
		// Not even a copy of the neighbour's table makes its branches ours.
		k.exec(0, "CREATE TABLE _myhub_commits LIKE "+neighbour.database+"._myhub_commits")

		h := k.startHub()
		must(t, h.transfer(0, 1))
		h.recoverOnce(t.Context())
		h.expectWhole(nil, 0)
		k.exec(1, "XA ROLLBACK "+foreign)
		neighbour.startHub()
		neighbour.expect(99, 101)
	})
}

// The table goes when its database is dropped, and another hub or a restore may bring a new one.
func TestLedgerThatIsMadeAfresh(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		dead, survivor := k.newHub(), k.newHub()
		must(t, dead.transfer(2, 3), survivor.transfer(2, 3))
		dead.topology.Load().trust, survivor.topology.Load().trust = 0, 0

		k.exec(0, "DROP TABLE _myhub_commits")
		c := dead.begin(RepeatableRead)
		must(t, c.Savepoint("s"), c.add(2, 3), c.add(3, -3), c.Commit())

		k.exec(0, "DROP TABLE _myhub_commits")
		must(t, k.newHub().transfer(2, 3))
		expectCode(t, dead.breakAt(step{0, "COMMIT", true, true}, dead.die), 1180)
		survivor.Start(t.Context())
		k.expect(99, 101, 100, 100)

		k.exec(0, "DROP DATABASE "+k.database)
		_, err := survivor.topology.Load().ensureLedger(t.Context(), survivor.nodes[0])
		expectCode(t, err, 1049)
	})
}

func TestPruningKeepsWhatIsNeeded(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		const count = "SELECT COUNT(*) FROM _myhub_commits"
		dead, h := k.newHub(), k.newHub()
		expectCode(t, dead.breakAt(step{0, "COMMIT", true, true}, dead.die), 1180)
		var inDoubt txID
		must(t, k.direct[0].QueryRow("SELECT began, hub FROM _myhub_commits").Scan(&inDoubt.began, &inDoubt.hub))
		must(t, h.transfer(2, 3), h.transfer(2, 3))
		k.exec(0, fmt.Sprintf("INSERT INTO _myhub_commits VALUES (1, 1, 1, 0), (2, 1, 0, 0), (%d, 1, 0, 0)", time.Now().UnixMicro()))
		h.spent.add(h.topology.Load().knownLedger(h.nodes[0]), inDoubt)
		spent := h.spent.take()

		h.relays[1].Sever()
		if h.prune(t.Context(), spent, true) || k.number(0, count) != 6 {
			t.Fatal("pruned without hearing from every server")
		}
		h.relays[1].Restore()
		eventually(t, "pruning works", func() bool { return h.prune(t.Context(), spent, true) })
		if n := k.number(0, count); n != 2 {
			t.Fatalf("%d decisions are left, want the one in doubt and the recent abort", n)
		}
		k.startHub()
		k.expect(99, 101)
	})
}

func TestDecisionsOfADeadHubArePruned(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		const count = "SELECT COUNT(*) FROM _myhub_commits"
		dead, h := k.newHub(), k.newHub()
		must(t, dead.transfer(2, 3), dead.transfer(2, 3))
		expectCode(t, dead.breakAt(step{0, "COMMIT", true, true}, dead.die), 1180)
		left := func() int {
			h.adoptOrphans(t.Context(), time.Now())
			h.prune(t.Context(), h.spent.take(), false)
			return k.number(0, count)
		}
		if n := left(); n != 3 {
			t.Fatalf("a hub that knows the servers by other addresses left %d decisions of 3", n)
		}
		h.topology.Load().fingerprint = dead.topology.Load().fingerprint
		if n := left(); n == 0 {
			t.Fatal("the decision of a branch in doubt is gone")
		}
		k.startHub()
		k.expect(99, 101)
		eventually(t, "all are pruned", func() bool {
			time.Sleep(150 * time.Millisecond) // or InnoDB does not refresh its list
			return left() == 0
		})
	})
}

func TestParseXID(t *testing.T) {
	want := xid{ledger: 0xab, tx: txID{began: 2, hub: 1}, branch: 3, owner: 4, anchor: 5}
	if got, ok := parseXID("1", "13", "myhub1.ab.1.2.3.4.5"); !ok || got != want {
		t.Errorf("got %v, %v", got, ok)
	}
	for _, row := range [][3]string{
		{"2", "13", "myhub1.ab.1.2.3.4.5"}, {"1", "12", "myhub1.ab.1.2.3.4.5"}, {"1", "99", "myhub1.ab.1.2.3.4.5"},
		{"1", "13", "myhub2.ab.1.2.3.4.5"}, {"1", "13", "myhub1.AB.1.2.3.4.5"}, {"1", "13", "myhub1.ab.1.2.3.4.5'"}, {"1", "0", ""},
	} {
		if _, ok := parseXID(row[0], row[1], row[2]); ok {
			t.Errorf("accepted %q", row)
		}
	}
}
