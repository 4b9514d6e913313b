package xa

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// keepTransferring runs until the test ends, and counts the commits.
func (h *hub) keepTransferring() *atomic.Int64 {
	ctx, stop := context.WithCancel(context.Background())
	var tellers sync.WaitGroup
	var commits atomic.Int64
	for _, pair := range [][2]int{{0, 1}, {3, 2}, {4, 5}} {
		tellers.Go(func() {
			for ; ctx.Err() == nil; commits.Add(1) {
				if err := h.transfer(pair[0], pair[1]); err != nil {
					h.t.Error(err)
					return
				}
			}
		})
	}
	h.t.Cleanup(func() { stop(); tellers.Wait() })
	return &commits
}

func TestNoTornReadsUnderLoad(t *testing.T) {
	eachFlavorAlone(t, func(t *testing.T, k *bank) {
		h := k.startHub()
		commits := h.keepTransferring()
		for reads := 0; reads < 50 || commits.Load() < 200 && !t.Failed(); reads++ {
			h.expectWhole(nil, 0)
			for _, level := range []Isolation{ReadCommitted, RepeatableRead} {
				c := h.begin(level)
				if reads%2 == 0 {
					must(t, c.add(8, 0), c.add(9, 0))
				}
				_, err := c.read(reads%3, Read, "")
				must(t, err)
				h.expectWhole(c.Tx, 0)
				must(t, c.Commit())
			}
		}
	})
}

func TestSlowReadsAndCommitsBothGetThrough(t *testing.T) {
	eachFlavorAlone(t, func(t *testing.T, k *bank) {
		h := k.startHub()
		commits := h.keepTransferring()
		eventually(t, "transfers flow", func() bool { return commits.Load() > 0 })
		c := h.begin(ReadCommitted)
		for _, tx := range []*Tx{nil, c.Tx} {
			before := commits.Load()
			if h.expectWhole(tx, 0.5); commits.Load() < before+10 {
				t.Errorf("only %d commits during a slow read", commits.Load()-before)
			}
		}
		must(t, c.add(8, -1), c.add(9, 1))
		h.expectWhole(c.Tx, 0.3)
		c.Rollback()
		if k.number(1, "SELECT balance FROM accounts WHERE id = 9") != opening {
			t.Error("a write after the slow read was not part of the transaction")
		}
	})
}

func TestCommitDuringAnUngatedReadRepeatsIt(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		commit := make(chan error, 1)
		h.relays[1].Hold("SELECT SUM", func() { commit <- h.transfer(0, 1) })
		h.expectWhole(nil, 0)
		must(t, <-commit)
		k.expect(99, 101)
	})
}

func TestStalledCommitHoldsOnlyReadersOfItsServers(t *testing.T) {
	t.Parallel()
	k := newBank(t, sandboxtest.SharedAll(t, sandbox.MariaDB, 3))
	h := k.startHub()
	stalled, resume := make(chan struct{}), make(chan struct{})
	h.relays[1].Hold("XA COMMIT", func() { close(stalled); <-resume })
	commit := background(func() error { return h.transfer(0, 1) })
	<-stalled
	var total int
	read := background(func() (err error) { total, err = h.total(nil, 0); return err })
	time.Sleep(50 * time.Millisecond) // for the reader to queue
	must(t, h.transfer(3, 5))
	close(resume)
	if must(t, <-commit, <-read); total != accounts*opening {
		t.Fatalf("the total is %d", total)
	}
}

func TestServerOutsideTheSnapshot(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		early, late := h.begin(RepeatableRead), h.begin(RepeatableRead)
		for _, c := range []*client{early, late} {
			c.scope = h.nodes[:1]
			c.expect(0, 100)
			c.scope = h.nodes[1:]
		}
		early.expect(3, 100)
		must(t, h.transfer(0, 1))
		early.expect(1, 100)
		_, err := late.read(1, Read, "")
		expectCode(t, err, 1235)
		late.expect(0, 100)
		must(t, early.Commit(), late.Commit())
	})
}

func TestDownServerFailsOnlyItsOwnStatements(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.newHub()
		must(t, h.transfer(2, 3)) // leaves a pooled connection to go stale
		h.relays[1].Sever()
		for _, started := range []bool{false, true} {
			if started {
				h.Start(t.Context())
			}
			c := h.begin(RepeatableRead)
			c.expect(4, 100)
			_, err := c.read(1, Read, "")
			expectCode(t, err, 1429)
			must(t, c.add(0, 1), c.Commit())
		}
		h.relays[1].Restore()
		if total, err := h.total(nil, 0); total != accounts*opening+2 || err != nil {
			t.Fatalf("the total is %d (%v)", total, err)
		}
	})
}
