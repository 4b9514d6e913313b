package xa

import (
	"errors"
	"slices"
	"testing"
	"time"

	"myhub/internal/wire"
)

// expectOneVictim has each client add to its account and commit, all at once.
func expectOneVictim(t *testing.T, clients []*client, wanted []int) {
	t.Helper()
	began := time.Now()
	var results []<-chan error
	for i, c := range clients {
		results = append(results, background(func() error {
			if err := c.add(wanted[i], 0); err != nil {
				return err
			}
			return c.Commit()
		}))
	}
	victims := 0
	for i, result := range results {
		if err := <-result; wire.Code(err) == 1213 && clients[i].Ended() {
			victims++
		} else {
			must(t, err)
		}
	}
	if took := time.Since(began); victims != 1 || took > 3*time.Second {
		t.Fatalf("%d victims after %v", victims, took)
	}
}

func (h *hub) holding(account int, lock string) *client {
	c := h.begin(RepeatableRead)
	_, err := c.read(account, Lock, lock)
	must(h.t, err)
	return c
}

func TestDeadlocks(t *testing.T) {
	const exclusive, shared = "FOR UPDATE", "LOCK IN SHARE MODE"
	eachFlavorAlone(t, func(t *testing.T, k *bank) {
		h, other := k.startHub(), k.startHub()
		t.Run("across servers", func(t *testing.T) {
			expectOneVictim(t, []*client{h.holding(0, exclusive), h.holding(1, exclusive)}, []int{1, 0})
		})
		t.Run("across hubs", func(t *testing.T) {
			expectOneVictim(t, []*client{h.holding(0, exclusive), other.holding(1, exclusive)}, []int{1, 0})
		})
		t.Run("over shared locks", func(t *testing.T) {
			expectOneVictim(t, []*client{h.holding(0, shared), h.holding(1, shared)}, []int{1, 0})
		})
		t.Run("through a one-server transaction, with a bystander", func(t *testing.T) {
			expectOneVictim(t, []*client{h.holding(0, exclusive), h.holding(1, exclusive), h.holding(2, exclusive), h.holding(3, exclusive)}, []int{1, 2, 0, 0})
		})
		t.Run("on one server", func(t *testing.T) {
			expectOneVictim(t, []*client{h.prepareTransfer(0, 1), h.prepareTransfer(2, 3)}, []int{3, 1})
			if k.number(0, "SELECT SUM(balance) FROM accounts") != 499 || k.number(1, "SELECT SUM(balance) FROM accounts") != 501 {
				t.Fatal("the victim's other branch was not rolled back")
			}
		})
	})
}

func TestLongWaitIsNoDeadlock(t *testing.T) {
	eachFlavor(t, func(t *testing.T, k *bank) {
		h := k.startHub()
		holder, waiter := h.prepareTransfer(0, 1), h.prepareTransfer(2, 3)
		waited := background(func() error { return errors.Join(waiter.add(1, 1), waiter.Commit()) })
		time.Sleep((confirmations + 3) * watchInterval)
		must(t, holder.Commit(), <-waited)
		k.expect(99, 102, 99, 101)
	})
}

func TestChoiceOfVictims(t *testing.T) {
	cases := []struct {
		name  string
		waits [][2]uint32 // waiter and blocker; the higher number is the younger
		want  []uint64
	}{
		{"a chain", [][2]uint32{{1, 2}, {2, 3}}, nil},
		{"the youngest on the cycle", [][2]uint32{{1, 2}, {2, 1}, {3, 1}}, []uint64{2}},
		{"not one that only queues", [][2]uint32{{1, 2}, {2, 1}, {3, 1}, {2, 3}}, []uint64{2}},
		{"one for two cycles", [][2]uint32{{1, 2}, {2, 1}, {1, 3}, {3, 1}}, []uint64{1}},
		{"one for each deadlock", [][2]uint32{{1, 2}, {2, 1}, {3, 4}, {4, 3}}, []uint64{4, 2}},
	}
	for _, test := range cases {
		var waits []wait
		owners := map[connection]txID{}
		for _, w := range test.waits {
			waits = append(waits, wait{connection{id: w[0]}, connection{id: w[1]}})
			owners[connection{id: w[0]}] = txID{began: uint64(w[0])}
		}
		var got []uint64
		for _, victim := range newWaitGraph(waits, owners).victims() {
			got = append(got, victim.began)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}
