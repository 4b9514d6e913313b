package wire

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Waking a sleeping thread takes longer than all the hub's work on a short statement. So while a
// single client sends one command after another, and the hub has a CPU to spare, reads poll for a
// moment before they sleep. A second client, or one poll in vain, ends that.
const (
	eagerAfter = 32 // commands in a row
	eagerFor   = 200 * time.Microsecond
	// Every so often a command sleeps all the same, so that the runtime notices other clients.
	eagerRun = 16
)

var (
	lastClient atomic.Pointer[Conn]
	streak     atomic.Uint32
)

// NoteCommand counts a command from this client.
func (c *Conn) NoteCommand() {
	if lastClient.Load() == c {
		streak.Add(1)
	} else if lastClient.Store(c); streak.Load() != 0 {
		streak.Store(0)
	}
}

// poll repeats an attempt until it succeeds, if that is worth it, and reports whether it did.
func poll(attempt func() bool) bool {
	if n := streak.Load(); n < eagerAfter || n%eagerRun == 0 || runtime.GOMAXPROCS(0) < 2 {
		return false
	}
	for start := time.Now(); time.Since(start) < eagerFor; {
		if attempt() {
			return true
		}
	}
	streak.Store(0)
	return false
}
