package sandbox_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

const ownerVariable = "MYHUB_TEST_OWN_A_SERVER"

// The test binary runs itself as the owner, in which this variable is set.
func TestServerDiesWithItsOwner(t *testing.T) {
	if flavor := os.Getenv(ownerVariable); flavor != "" {
		fmt.Println(sandboxtest.Start(t, sandbox.Flavor(flavor)).Port())
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed
		return
	}
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Setenv("TMPDIR", newFolder(t).Path)
		owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestServerDiesWithItsOwner$")
		owner.Env = append(os.Environ(), ownerVariable+"="+string(flavor))
		_, err := owner.StdinPipe()
		must(t, err)
		output, err := owner.StdoutPipe()
		must(t, err)
		must(t, owner.Start())
		var port int
		if _, err := fmt.Fscan(output, &port); err != nil || sandbox.PortIsFree(port) {
			t.Fatalf("the owner has no server on port %d: %v", port, err)
		}

		must(t, owner.Process.Kill())
		_ = owner.Wait() // reports the kill
		for deadline := time.Now().Add(20 * time.Second); !sandbox.PortIsFree(port); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the server on port %d outlived its owner", port)
			}
		}
	})
}

func TestServerOutlivesTheThreadThatStartedIt(t *testing.T) {
	var server *sandbox.Server
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		var err error
		server, err = sandbox.Start(t.Context(), sandbox.MariaDB)
		started <- err
	}()
	must(t, <-started)
	defer func() { must(t, server.Stop()) }()
	if got := queryValue(t, sandboxtest.Open(t, server, ""), "SELECT SLEEP(0.2)"); got != "0" {
		t.Errorf("SLEEP was interrupted: %s", got)
	}
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	inUse := newFolder(t).Path
	abandoned, justMade, unrelated := inUse+"-abandoned", inUse+"-new", os.TempDir()+"/unrelated"
	for _, path := range []string{abandoned, justMade, unrelated} {
		must(t, os.Mkdir(path, 0o700))
	}
	for _, path := range []string{inUse, abandoned, unrelated} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}

	newFolder(t)
	for path, want := range map[string]bool{inUse: true, justMade: true, unrelated: true, abandoned: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: exists = %t, want %t", path, err == nil, want)
		}
	}
}

func newFolder(t *testing.T) *sandbox.Folder {
	t.Helper()
	folder, err := sandbox.NewFolder()
	must(t, err)
	t.Cleanup(func() { must(t, folder.Remove()) })
	return folder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
