// Package soak runs two hubs under mixed load and faults. For a long run:
//
//	go test ./test/soak -v -timeout 0 -run Soak/MariaDB -soak 20m
package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"testing"
	"time"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

const clients = 12

var duration = flag.Duration("soak", 4*time.Second, "how long the load runs")

func TestMain(m *testing.M) { hubtest.Main(m) }

// A rig is a hub that lives through the whole run, and one that is killed again and again.
type rig struct {
	steady, mortal *hubtest.Hub
	process        *exec.Cmd // the mortal's
	// web is the steady hub's webListen.
	web string
}

func config(web string, poolSize int) hubtest.Config {
	c := hubtest.Config{
		HostAttributes: `downAfter="2"`, NodeAttributes: fmt.Sprintf(`maxOpenConns="%d" maxIdleTime="1"`, poolSize),
		Tables: hubtest.Table("accounts", "id", "hash4", "id INT PRIMARY KEY, balance BIGINT NOT NULL, note VARCHAR(200)") +
			hubtest.Table("transfers", "id", "hash4", "id BIGINT AUTO_INCREMENT PRIMARY KEY, ref BIGINT NOT NULL UNIQUE, payer INT, payee INT, amount INT"),
	}
	if web != "" {
		c.Settings = "<webListen>" + web + "</webListen><logSql>on</logSql>"
	}
	return c
}

func TestSoak(t *testing.T) {
	port, err := sandbox.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	web := fmt.Sprint("127.0.0.1:", port)
	hubtest.EachOwn(t, config(web, 8), func(t *testing.T, hub *hubtest.Hub) {
		r := &rig{steady: hub, mortal: hub.Twin(t, config("", 8)), web: web}
		r.steady.Spawn(t)
		r.process = r.mortal.Spawn(t)
		b := openBank(t, hub)
		atRest, steadyID := r.measure(t), r.decisions(t)[0]

		ctx, stop := context.WithCancel(t.Context())
		var working sync.WaitGroup
		defer working.Wait()
		defer stop()
		for i := range clients {
			working.Go(func() {
				b.work(ctx, t, []string{r.steady.Addr, r.mortal.Addr}[i%2], rand.New(rand.NewPCG(1, uint64(i))))
			})
		}
		var samples []usage
		for began, round := time.Now(), 0; time.Since(began) < *duration; round++ {
			earlier := b.committed.Load()
			r.disturb(t, round, func() {
				before := b.committed.Load()
				hubtest.Await(t, "transfers go on", func() bool { return b.committed.Load() > before+20 })
				time.Sleep(*duration / 200)
			})
			samples = append(samples, r.measure(t))
			samples[round].Transfers = int(b.committed.Load() - earlier)
			t.Logf("%4.0f s: %+v, %d transfers, %d failed", time.Since(began).Seconds(), samples[round], b.committed.Load(), b.failed.Load())
		}
		stop()
		working.Wait()

		b.audit(t, hub)
		r.expectLevel(t, steadyID, atRest, samples)
	})
}

// disturb causes each kind of fault once.
func (r *rig) disturb(t *testing.T, round int, recovered func()) {
	server := r.steady.Nodes[round%2]
	for _, fault := range []func() error{
		func() error { return r.steady.Reload(t, config(r.web, 6+round%5)) },
		func() error {
			err := r.process.Process.Kill()
			_ = r.process.Wait() // it tells of the kill
			r.process = r.mortal.Spawn(t)
			return err
		},
		func() error { return r.mortal.Reload(t, config("", 6+round%3)) },
		func() error {
			err := server.Suspend()
			time.Sleep(time.Duration(1+round%3*2) * time.Second)
			return errors.Join(err, server.Resume())
		},
		func() error { return server.Restart(t.Context()) },
	} {
		recovered()
		if err := fault(); err != nil {
			t.Fatal(err)
		}
	}
	recovered()
}
