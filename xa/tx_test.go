package xa

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestWhatEachServerReceives(t *testing.T) {
	verb := regexp.MustCompile(`^(XA )?\w+|ONE PHASE$`)
	cases := []struct {
		name string
		work func(c *client) error
		a, b string
	}{
		{"one server", func(c *client) error {
			c.scope = c.scope[:1]
			c.expect(2, opening)
			return c.add(0, 1)
		}, "SELECT, UPDATE, COMMIT", ""},
		{"two written", func(c *client) error { return errors.Join(c.add(0, 1), c.add(1, 1)) },
			"UPDATE, INSERT, COMMIT", "XA START, UPDATE, XA END, XA PREPARE, XA COMMIT"},
		{"one read and one written", func(c *client) error {
			c.expect(2, opening)
			return c.add(1, 1)
		}, "START, SELECT, COMMIT", "XA START, SELECT, UPDATE, XA END, XA COMMIT ONE PHASE"},
		{"a statement's savepoint", func(c *client) error {
			c.expect(2, opening)
			return c.Atomically(func() error {
				c.expect(3, opening)
				return errors.Join(c.add(0, 1), c.add(0, 1))
			})
		}, "START, SELECT, SAVEPOINT, UPDATE, UPDATE, COMMIT", "XA START, SELECT, SELECT, XA END, XA COMMIT ONE PHASE"},
	}
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		warm := h.begin(RepeatableRead)
		warm.expect(0, opening)
		must(t, warm.Commit())
		for _, test := range cases {
			h.relays[0].TakeStatements()
			h.relays[1].TakeStatements()
			c := h.begin(RepeatableRead)
			must(t, test.work(c), c.Commit())
			for i, want := range []string{test.a, test.b} {
				var verbs []string
				for _, statement := range h.relays[i].TakeStatements() {
					verbs = append(verbs, strings.Join(verb.FindAllString(statement, -1), " "))
				}
				if got := strings.Join(verbs, ", "); got != want {
					t.Errorf("%s: server %d received %q, want %q", test.name, i, got, want)
				}
			}
			if !c.Ended() || len(c.borrower.Held()) > 0 {
				t.Errorf("%s: the transaction is not over", test.name)
			}
		}
		k.expect(104, 102)
	})
}

func TestSavepoints(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		for _, level := range []Isolation{RepeatableRead, ReadCommitted} {
			c := h.begin(level)
			expectCode(t, c.RollbackTo("s"), 1305)
			must(t, c.Savepoint("first"), c.add(0, 1), c.Savepoint("s"), c.add(0, 10), c.add(1, 10))
			must(t, c.Savepoint("later"), c.add(1, 100), c.RollbackTo("S"))
			expectCode(t, c.Release("later"), 1305)
			c.expect(0, 101)
			c.expect(1, 100)

			must(t, c.add(1, 2), c.Savepoint("kept"), c.add(1, 3), c.Savepoint("s"), c.add(1, 4), c.RollbackTo("s"))
			c.expect(1, 105)
			must(t, c.RollbackTo("kept"), c.add(0, 5), c.Release("kept"))
			expectCode(t, c.RollbackTo("s"), 1305)
			c.expect(0, 106)
			c.expect(1, 102)

			must(t, c.RollbackTo("first"), c.add(2, 1), c.add(3, 1), c.Commit())
		}
		k.expect(100, 100, 102, 102)
	})
}

func TestGoingBackKeepsTheSnapshot(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		c := h.begin(RepeatableRead)
		must(t, c.Savepoint("s"), c.add(2, 1), c.add(3, 1), h.transfer(0, 1))
		c.expect(0, 99)
		must(t, h.transfer(0, 1), c.RollbackTo("s"))
		c.expect(0, 99)
		c.expect(1, 101)
		c.Rollback()
	})
}

func TestFailedStatementIsUndoneEverywhere(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		for _, implicit := range []bool{false, true} {
			c := h.beginWith(Options{Isolation: RepeatableRead, Implicit: implicit})
			must(t, c.add(0, 1))
			err := c.Atomically(func() error {
				must(t, c.add(0, 10), c.add(1, 10))
				_, err := c.run(1, Write, "INSERT INTO accounts VALUES (1, 0)")
				return err
			})
			expectCode(t, c.Failed(err), 1062)
			if err := c.Commit(); (err != nil) != implicit {
				t.Fatalf("implicit %v: COMMIT gave %v", implicit, err)
			}
			k.expect(101, 100)
		}
	})
}

func TestOptionsReachEveryServerAndDoNotLinger(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		c := h.beginWith(Options{Isolation: RepeatableRead, ReadOnly: true, Override: true})
		must(t, c.Snapshot(h.nodes, need), h.transfer(0, 1))
		expectCode(t, c.add(0, 1), 1792)
		expectCode(t, c.add(1, 1), 1792)
		c.expect(0, 100)
		c.expect(1, 100)
		must(t, c.Commit())

		for i, level := range []Isolation{ReadCommitted, RepeatableRead} {
			c = h.begin(level)
			c.expect(0, 99-i)
			c.expect(1, 101+i)
			must(t, h.transfer(0, 1))
			c.expect(0, 98)
			c.expect(1, 102)
			must(t, c.Commit())
		}
	})
}

func TestLostLockFailsTheCommit(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		c := h.begin(RepeatableRead)
		_, err := c.read(1, Lock, "FOR UPDATE")
		must(t, err, c.add(0, 1))
		h.relays[1].Sever()
		expectCode(t, c.Commit(), 1402)
		k.expect(100, 100)
	})
}

func TestLockTimeout(t *testing.T) {
	t.Parallel()
	strict := sandboxtest.Start(t, sandbox.MariaDB, "--innodb-rollback-on-timeout")
	k := newBank(t, []*sandbox.Server{sandboxtest.Shared(t, sandbox.MariaDB), strict})
	h := k.newHub()
	holder, c := h.prepareTransfer(0, 1), h.prepareTransfer(2, 3)
	for account, wantEnded := range []bool{false, true} {
		_, err := c.read(account, Lock, "FOR UPDATE WAIT 1")
		if expectCode(t, err, 1205); c.Ended() != wantEnded {
			t.Fatalf("after a timeout on server %d, Ended is %v", account, c.Ended())
		}
	}
	holder.Rollback()
	k.expect(100, 100, 100, 100)
}

func TestOppositeOrdersDoNotJamThePools(t *testing.T) {
	k := newBank(t, sandboxtest.SharedAll(t, sandbox.MariaDB, 2))
	k.poolSize = 2
	h := k.newHub()
	var second sync.WaitGroup
	errs := make([]error, 4)
	clients := make([]*client, len(errs))
	for i := range clients {
		clients[i] = h.begin(RepeatableRead)
		must(t, clients[i].add(i, -1))
	}
	for i, c := range clients {
		second.Go(func() { errs[i] = errors.Join(c.add(i+5, 1), c.Commit()) })
	}
	second.Wait()
	must(t, errs...)
	k.expect(99, 99, 99, 99, 100, 101, 101, 101, 101)
}

func TestReloadInMidTransaction(t *testing.T) {
	k := newBank(t, sandboxtest.SharedAll(t, sandbox.MariaDB, 2))
	h := k.startHub()
	c := h.prepareTransfer(0, 1)
	h.SetCluster(h.newCluster())
	must(t, c.add(0, -1), c.add(1, 1), c.Commit())
	h.expectWhole(nil, 0)
	k.expect(98, 102)
}

func TestNewerFormatIsRefused(t *testing.T) {
	k := newBank(t, sandboxtest.SharedAll(t, sandbox.MariaDB, 2))
	k.exec(0, "CREATE TABLE _myhub_commits (x INT) COMMENT 'myhub format 2 id x'")
	if err := k.newHub().transfer(0, 1); err == nil || !strings.Contains(err.Error(), "newer MyHub") {
		t.Fatalf("got %v", err)
	}
	k.expect(100, 100)
}

func TestCheck(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		k.exec(0, "CREATE USER "+k.database+" IDENTIFIED BY '"+sandbox.Password+"'")
		k.exec(0, "GRANT ALL ON "+k.database+".* TO "+k.database)
		h := k.newHub()
		restricted := *h.config // the running cluster reads the old one
		restricted.Hosts = slices.Clone(restricted.Hosts)
		restricted.Hosts[0].User, h.config = k.database, &restricted
		problems, err := Check(t.Context(), h.newCluster().Servers[0])
		must(t, err)
		want := []string{"XA_RECOVER_ADMIN", "grant PROCESS"}
		if k.servers[0].Flavor() == sandbox.MariaDB {
			want[0] = "sync_binlog is 0"
		}
		if !slices.EqualFunc(problems, want, strings.Contains) {
			t.Fatalf("got %q, want %q", problems, want)
		}
	})
}
