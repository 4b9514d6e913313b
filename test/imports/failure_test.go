package imports

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// inBackground starts a command. The function that it returns waits for its success.
func (r *rig) inBackground(command, table string, flags ...string) (wait func()) {
	done := make(chan error, 1)
	go func() {
		_, err := r.try(command, table, flags...)
		done <- err
	}()
	return func() {
		r.t.Helper()
		if err := <-done; err != nil {
			r.t.Fatalf("import %s %s: %v", command, table, err)
		}
	}
}

// churn writes to a plain source table until the function that it returns is called.
func (r *rig) churn(table string, rows int) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var writers sync.WaitGroup
	conn, random := r.onSource(), rand.New(rand.NewPCG(8, 3))
	writers.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			id, xid := random.IntN(rows), fmt.Sprintf("'%s'", r.Schema)
			statements := []string{pick(random, []string{
				fmt.Sprintf("REPLACE INTO %s VALUES (%d, '%d')", table, id, n),
				fmt.Sprintf("UPDATE IGNORE %s SET id = %d WHERE id = %d", table, random.IntN(2*rows), id),
				fmt.Sprintf("UPDATE %s SET v = MD5(v) WHERE id BETWEEN %d AND %[2]d + 9", table, id),
				fmt.Sprintf("DELETE FROM %s WHERE id = %d", table, id),
			})}
			if n%3 == 0 {
				statements = []string{"XA START " + xid, statements[0], "XA END " + xid, "XA PREPARE " + xid, "XA " + pick(random, []string{"COMMIT ", "ROLLBACK "}) + xid}
			}
			for _, statement := range statements {
				if err := conn.Query(statement).Err; err != nil {
					r.t.Errorf("%s: %v", statement, err)
					return
				}
			}
			time.Sleep(3 * time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		writers.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

// The hub is killed in each phase, at the moment when a statement is with a server.
func TestKilledInEveryPhase(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		const rows = 3000
		nodes, config := hubtest.Nodes(t, flavor), plain("killed")
		proxy := faultproxy.Start(t, nodes[0].Addr())
		config.Addresses[0] = proxy.Addr()
		r := newRig(t, flavor, nil, config)
		r.create("killed", rows)
		stop := r.churn("killed", rows)
		process := r.Spawn(t).Process
		killAt := func(prefix string, provoke func()) {
			t.Helper()
			killed, victim := make(chan struct{}), process
			proxy.DropReply(prefix, func() {
				_ = victim.Kill()
				close(killed)
			})
			provoke()
			select {
			case <-killed:
			case <-time.After(time.Minute):
				t.Fatalf("the hub never sent %s", prefix)
			}
			_, _ = victim.Wait()
			process = r.Spawn(t).Process
		}
		command := func(name string, flags ...string) func() {
			return func() { _, _ = r.try(name, "killed", flags...) } // the kill ends it
		}
		record := "`" + r.Schema + "_n1`.`_myhub_moves`"
		killAt("INSERT INTO "+record, command("", "-rate=1500"))
		killAt("COMMIT", func() {})
		killAt("UPDATE "+record, func() {})
		r.awaitStatus("killed", "following")
		killAt("DELETE FROM `"+r.Schema+"_n1`.`killed", func() {})
		killAt("START TRANSACTION WITH", command("start", "-resync"))
		r.awaitStatus("killed", "following")
		r.must("compare", "killed")
		stop()
		killAt("TRUNCATE", func() { r.source.Must("TRUNCATE killed", "INSERT INTO killed SELECT n, n FROM "+numbers(9)) })
		killAt("START TRANSACTION WITH", command("finish"))
		killAt("DELETE FROM "+record, command("finish"))
		r.refused("status", "killed", []string{"is not being imported"})
		r.client = r.Connect(t)
		r.expectEqual("SELECT * FROM killed")
	})
}

// A comparison finds the two sides equal while the source is being written.
func TestComparesOnline(t *testing.T) {
	each(t, plain("busy"), func(r *rig) {
		r.create("busy", 200)
		stop := r.churn("busy", 200)
		r.must("", "busy")
		for range 4 {
			r.must("compare", "busy")
		}
		stop()
		r.finish("busy")
	})
}

func TestLostSource(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		proxy, config := faultproxy.Start(t, sandboxtest.SharedAll(t, flavor, 3)[2].Addr()), plain("cut")
		config.Hosts = oldHost(proxy.Addr(), "{account}")
		r := newRig(t, flavor, nil, config)
		r.create("cut", 1500)
		stop := r.churn("cut", 1500)
		imported := r.inBackground("", "cut", "-rate=1000")
		for _, phase := range []string{"copying", "following"} {
			r.awaitStatus("cut", phase)
			if phase == "following" {
				imported()
			}
			proxy.Sever()
			r.awaitStatus("cut", "retrying", "cause:")
			proxy.Restore()
		}
		stop()
		r.awaitEqual("cut")
		r.finish("cut")
	})
}

func TestAnotherHubTakesOver(t *testing.T) {
	each(t, plain("shared"), func(r *rig) {
		r.create("shared", 100)
		stop := r.churn("shared", 100)
		r.must("", "shared")
		other := *r
		other.Hub = r.Twin(r.t, r.config)
		other.client = other.Connect(r.t)
		other.client.Refused(1290, "DELETE FROM shared")
		other.must("stop", "shared")
		r.awaitStatus("shared", "stopped")
		r.must("start", "shared")
		other.must("compare", "shared")
		r.Stop()
		stop()
		r.source.Must("REPLACE INTO shared VALUES (1, 'after the first hub')")
		other.awaitEqual("shared")
		other.finish("shared")
	})
}
