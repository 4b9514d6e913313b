package hubtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/server"
)

// A Hub runs in the test's process.
type Hub struct {
	Flavor    sandbox.Flavor
	Addr      string
	Schema    string // also the name of a database on Reference
	Folder    string // holds myhub.xml and the logs
	Nodes     []*sandbox.Server
	Reference *sandbox.Server
	Server    *server.Server // nil while stopped

	tables []fixtureTable // what Restore puts back
}

var shared struct {
	sync.Mutex
	hubs    map[sandbox.Flavor]*Hub
	folders []*sandbox.Folder
}

var hubsStarted atomic.Int64

// Main runs a package's tests, removes the hubs and servers they shared, and exits.
func Main(m *testing.M) {
	shared.hubs = map[sandbox.Flavor]*Hub{}
	status := sandboxtest.Run(m)
	for _, folder := range shared.folders {
		if err := folder.Remove(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// Each runs test on each flavor's shared hub, as the subtests MariaDB and MySQL.
func Each(t *testing.T, test func(t *testing.T, hub *Hub)) {
	t.Helper()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) { test(t, Shared(t, flavor)) })
}

// EachOwn is Each with a hub that Start made for the subtest.
func EachOwn(t *testing.T, config Config, test func(t *testing.T, hub *Hub)) {
	t.Helper()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) { test(t, Start(t, flavor, config)) })
}

// Shared returns the hub that serves the fixture, started on first use.
func Shared(t testing.TB, flavor sandbox.Flavor) *Hub {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if hub, tried := shared.hubs[flavor]; tried {
		if hub == nil {
			t.Fatal("the shared hub failed to start in an earlier test")
		}
		return hub
	}
	shared.hubs[flavor] = nil
	folder, err := sandbox.NewFolder()
	if err != nil {
		t.Fatal(err)
	}
	shared.folders = append(shared.folders, folder)
	hub := newHub(t, flavor, "shop", folder.Path)
	hub.Restart(t, fixtureConfig())
	Direct(t, hub.Reference, "").Must("CREATE DATABASE other")
	hub.load(t, fixture())
	shared.hubs[flavor] = hub
	return hub
}

// Nodes returns the two shared servers that hubs keep their data on.
func Nodes(t testing.TB, flavor sandbox.Flavor) []*sandbox.Server {
	t.Helper()
	return sandboxtest.SharedAll(t, flavor, 3)[:2]
}

// Start returns a hub with fresh databases, which is stopped when the test ends. Its database on
// the reference server starts empty.
func Start(t testing.TB, flavor sandbox.Flavor, config Config) *Hub {
	t.Helper()
	hub := newHub(t, flavor, fmt.Sprintf("own%d", hubsStarted.Add(1)), t.TempDir())
	t.Cleanup(hub.Stop)
	hub.Restart(t, config)
	if len(config.Fixture) > 0 {
		hub.load(t, config.fixtureTables(hub.Schema))
	}
	return hub
}

// Twin starts another hub on the same databases.
func (h *Hub) Twin(t testing.TB, config Config) *Hub {
	t.Helper()
	twin := *h
	twin.Folder, twin.Server = t.TempDir(), nil
	t.Cleanup(twin.Stop)
	twin.Restart(t, config)
	return &twin
}

func newHub(t testing.TB, flavor sandbox.Flavor, schema, folder string) *Hub {
	t.Helper()
	servers := sandboxtest.SharedAll(t, flavor, 3)
	hub := &Hub{Flavor: flavor, Schema: schema, Folder: folder, Nodes: servers[:2], Reference: servers[2]}
	reference := Direct(t, hub.Reference, "")
	defer reference.Close()
	reference.Must("CREATE DATABASE " + schema)
	return hub
}

// Restart stops the hub and starts it with another configuration, on the same databases and a new port.
func (h *Hub) Restart(t testing.TB, config Config) {
	t.Helper()
	h.Stop()
	err := h.start(config)
	for attempt := 0; errors.Is(err, syscall.EADDRINUSE) && attempt < 5; attempt++ {
		err = h.start(config)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (h *Hub) start(config Config) error {
	port, err := sandbox.FreePort()
	if err != nil {
		return err
	}
	h.Addr = fmt.Sprintf("127.0.0.1:%d", port)
	if err = h.Configure(config); err == nil {
		h.Server, err = server.Start(h.File())
	}
	return err
}

// Configure writes myhub.xml and the files beside it.
func (h *Hub) Configure(config Config) error {
	text, err := config.render(h)
	for name, content := range config.Files {
		err = errors.Join(err, os.WriteFile(filepath.Join(h.Folder, name), []byte(content), 0o600))
	}
	return errors.Join(err, os.WriteFile(h.File(), []byte(text), 0o600))
}

// Stop does nothing to a hub that is already stopped.
func (h *Hub) Stop() {
	if h.Server != nil {
		h.Server.Stop()
		h.Server = nil
	}
}

// Node connects straight to the node database main, n1, n2 or spare.
func (h *Hub) Node(t testing.TB, name string) *Conn {
	t.Helper()
	host := h.Nodes[0]
	if name == "n2" {
		host = h.Nodes[1]
	}
	return Direct(t, host, h.Schema+"_"+name)
}
