package imports

import (
	"syscall"
	"testing"
	"time"

	"myhub/internal/hubtest"
)

// A hub that has lost the move could still write when it wakes, so the next one waits for its connections to end.
func TestSuccessorWaitsForFrozenHub(t *testing.T) {
	each(t, plain("frozen"), func(r *rig) {
		r.create("frozen", 8)
		process := r.Spawn(r.t).Process
		r.must("", "frozen")
		other := *r
		other.Hub = r.Twin(r.t, r.config)
		other.client = other.Connect(r.t)
		signal := func(s syscall.Signal) {
			if err := process.Signal(s); err != nil {
				r.t.Fatal(err)
			}
		}
		home := r.Node(r.t, "n1")
		owner := func() string {
			return home.Must("SELECT IS_USED_LOCK(CONVERT(token USING utf8mb4)) FROM _myhub_moves").String()
		}
		signal(syscall.SIGSTOP)
		first := owner()
		home.Must("KILL " + first)
		r.source.Must("DELETE FROM frozen WHERE id > 4")
		hubtest.Await(r.t, "the other hub has the move", func() bool { now := owner(); return now != first && now != "NULL" })
		time.Sleep(time.Second)
		other.client.Expect("SELECT COUNT(*) FROM frozen", "8")
		signal(syscall.SIGCONT)
		other.awaitEqual("frozen")
		other.finish("frozen")
	})
}
