package backend

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"myhub/conf"
)

func mustPosition(t *testing.T, mariaDB bool, text string) position {
	t.Helper()
	p, err := gtidPosition(&Info{MariaDB: mariaDB}, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// However writes, samples and the replica's progress interleave, a ticket is honoured only with its write.
func TestTicketsAreNeverHonouredEarly(t *testing.T) {
	for name, at := range map[string]func(n int) position{
		"MariaDB": func(n int) position { return mustPosition(t, true, fmt.Sprint("7-1-3,0-1-", n)) },
		"MySQL": func(n int) position {
			return mustPosition(t, false, fmt.Sprint("11111111-1111-1111-1111-111111111111:1-3:tag:1,\n22222222-2222-2222-2222-222222222222:1-", n))
		},
		"files": func(n int) position {
			return filePosition(fmt.Sprintf("bin.log.%06d", 999990+n/50), fmt.Sprint(n%50*40))
		},
	} {
		r, s := rand.New(rand.NewPCG(1, 2)), newSource()
		written, applied, reached, needs := 1, 1, uint64(0), map[uint64]int{}
		for step := range 20000 {
			stalled := step > 5000 && step < 15000 // for longer than the samples that are kept
			switch r.IntN(3) {
			case 0:
				written++
				needs[s.ticket()] = written
			case 1:
				s.record(sample{number: s.begun.Add(1), written: at(written), first: time.Now()}, nil, reached)
			default:
				if !stalled {
					applied += r.IntN(written - applied + 1)
				}
				before := reached
				reached, _ = s.locate(at(applied), time.Now())
				for ticket := before; ticket <= reached; ticket++ {
					if needs[ticket] > applied {
						t.Fatalf("%s: ticket %d needs write %d, and the replica has %d", name, ticket, needs[ticket], applied)
					}
				}
			}
			if len(s.samples) > maxSamples {
				t.Fatalf("%s: %d samples", name, len(s.samples))
			}
		}
		ticket := s.ticket()
		s.record(sample{number: s.begun.Add(1), written: at(written)}, nil, reached)
		if reached, lag := s.locate(at(written), time.Now()); reached != ticket || lag != 0 {
			t.Errorf("%s: a replica with everything has reached %d of %d, and lags by %v", name, reached, ticket, lag)
		}
	}
}

func TestAReplicaThatOutrunsItsPrimary(t *testing.T) {
	for _, c := range []struct {
		applied, written, received string
		want                       bool
	}{
		{"0-1-5", "0-1-5", "0-1-5", false},
		{"0-1-5", "0-2-6", "0-2-6", false},
		{"0-1-5", "0-2-1", "0-1-5", false}, // just promoted
		{"0-1-5,9-9-9", "0-1-5", "0-1-5", false},
		{"0-1-6", "0-1-5", "0-1-5", true},
		{"0-1-5", "0-2-5", "0-2-5", true},
	} {
		if got := mustPosition(t, true, c.applied).outruns(mustPosition(t, true, c.written), mustPosition(t, true, c.received)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestChoosingAReplicaAllocatesNothing(t *testing.T) {
	c := (&Cluster{lineage: &lineage{log: slog.New(slog.DiscardHandler), orders: map[string]int{}}}).Next(&conf.Config{
		Hosts: []conf.Host{{Name: "h"}}, Nodes: []conf.Node{{Name: "n", Host: "h"}},
	})
	replicas := []*Server{c.newReplica(c.Servers[0], &conf.Host{Weight: 1}), c.newReplica(c.Servers[0], &conf.Host{Weight: 2})}
	for _, r := range replicas {
		r.copy.verdict.Store(&verdict{state: Up})
		r.copyOf(c.Nodes[0])
	}
	c.Servers[0].source.replicas.Store(&replicas)
	b := NewBorrower()
	for policy := range conf.ReadLeastBehindPrimary + 1 {
		allocations := testing.AllocsPerRun(100, func() {
			if b.Offload(policy); !b.Place(c.Nodes[0], false).Server.IsReplica() {
				t.Fatal("no replica was chosen")
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", policy, allocations)
		}
	}
}
