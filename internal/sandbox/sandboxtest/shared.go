package sandboxtest

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"myhub/internal/sandbox"
)

var shared struct {
	sync.Mutex
	servers map[sandbox.Flavor][]*sandbox.Server // nil outside Main
}

// Main runs a package's tests, removes the servers they shared, and exits:
//
//	func TestMain(m *testing.M) { sandboxtest.Main(m) }
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main for a caller that has more to clean up. It returns the exit status.
func Run(m *testing.M) int {
	shared.servers = map[sandbox.Flavor][]*sandbox.Server{}
	status := m.Run()
	for _, servers := range shared.servers {
		if err := sandbox.StopAll(servers); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	return status
}

// Shared returns the server that all tests of the package share, started on first use. Each test
// should keep to its own databases; one that kills or reconfigures a server needs Start.
func Shared(t testing.TB, flavor sandbox.Flavor) *sandbox.Server {
	t.Helper()
	return SharedAll(t, flavor, 1)[0]
}

// SharedAll is Shared for several servers. The first is the one that Shared returns.
func SharedAll(t testing.TB, flavor sandbox.Flavor, count int) []*sandbox.Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.servers == nil {
		t.Fatal("shared servers need a TestMain that calls sandboxtest.Main")
	}
	if missing := count - len(shared.servers[flavor]); missing > 0 {
		started, err := sandbox.StartAll(t.Context(), flavor, missing)
		if err != nil {
			t.Fatal(err)
		}
		shared.servers[flavor] = append(shared.servers[flavor], started...)
	}
	return slices.Clone(shared.servers[flavor][:count])
}
