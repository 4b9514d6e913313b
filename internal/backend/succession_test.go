package backend

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"myhub/conf"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// twoHosts names one server twice, which is all the same to a cluster.
func twoHosts(t *testing.T) *conf.Config {
	server := sandboxtest.Shared(t, sandbox.MariaDB)
	sandboxtest.Open(t, server, "pool")
	cfg := &conf.Config{PoolWaitTimeout: time.Minute}
	for _, name := range []string{"one", "two"} {
		cfg.Hosts = append(cfg.Hosts, conf.Host{Name: name, Address: server.Addr(), User: sandbox.User, Password: sandbox.Password, DownAfter: time.Minute})
		cfg.Nodes = append(cfg.Nodes, conf.Node{Name: name, Database: "pool", Host: name, MaxOpenConns: 1, MaxIdleConns: 1, MaxIdleTime: time.Hour})
	}
	return cfg
}

func startCluster(t *testing.T, cfg *conf.Config) *Cluster {
	c := NewCluster(cfg, slog.New(slog.DiscardHandler))
	t.Cleanup(c.Close)
	return c
}

func TestWhatAReloadKeepsAndRetires(t *testing.T) {
	old, cfg := startCluster(t, twoHosts(t)), twoHosts(t)
	kept, returnKept := mustBorrow(t, old.Node("two"))
	removed, returnRemoved := mustBorrow(t, old.Node("one"))
	waited := make(chan error)
	go func() {
		_, err := NewBorrower().Borrow(old.Node("two"), plainNeed)
		waited <- err
	}()
	awaitWaiters(old.Node("two").pool, 1)
	cfg.Hosts[0].Name, cfg.Nodes[0].Host, cfg.Nodes[1].MaxOpenConns = "three", "three", 2

	discarded := old.Next(cfg)
	tried, giveBack := mustBorrow(t, discarded.Node("one"))
	giveBack()
	discarded.Discard()
	if _, _, waiting := old.Node("two").pool.counts(); waiting != 1 || !tried.Closed() || old.Node("one").pool.isClosed() {
		t.Errorf("after a discarded reload: %d wait, and its connection is closed: %t", waiting, tried.Closed())
	}

	next := old.Next(cfg)
	next.Commit()
	if err := <-waited; err != nil {
		t.Errorf("the higher limit did not serve a waiter: %v", err)
	}
	if next.Node("two") != old.Node("two") || next.Server("two").Order != 1 || next.Server("three").Order != 2 {
		t.Error("the unchanged node or its rank has changed")
	}
	if err := removed.Exec("DO 1"); err != nil {
		t.Errorf("a borrowed connection to a removed host: %v", err)
	}
	returnKept()
	returnRemoved()
	for !removed.Closed() {
		time.Sleep(time.Millisecond)
	}
	if kept.Closed() {
		t.Error("the unchanged node lost its connection")
	}
}

func TestAReloadChangesTheAccount(t *testing.T) {
	admin := sandboxtest.Open(t, sandboxtest.Shared(t, sandbox.MariaDB), "")
	run := func(statement string) {
		if _, err := admin.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	withPassword := func(password string) *conf.Config {
		cfg := twoHosts(t)
		cfg.Hosts[0].User, cfg.Hosts[0].Password = "rotated", password
		return cfg
	}
	run("CREATE OR REPLACE USER rotated IDENTIFIED BY 'first'")
	run("GRANT ALL ON pool.* TO rotated")
	old := startCluster(t, withPassword("first"))
	before, giveBack := mustBorrow(t, old.Node("one"))
	run("ALTER USER rotated IDENTIFIED BY 'second'")

	wrong := old.Next(withPassword("third"))
	if err := wrong.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "Access denied") {
		t.Errorf("a wrong password: %v", err)
	}
	wrong.Discard()

	next := old.Next(withPassword("second"))
	if err := next.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := next.Server("one").Query(t.Context(), "DO 1"); err != nil {
		t.Errorf("provisioning, before the commit: %v", err)
	}
	next.Commit()
	giveBack()
	after, giveBack := mustBorrow(t, next.Node("one"))
	defer giveBack()
	if !before.Closed() || after.Server != before.Server {
		t.Error("the server must stay, and the old account's connection go")
	}
}

func TestHostWithoutNodesIsNoFault(t *testing.T) {
	old, cfg := startCluster(t, twoHosts(t)), twoHosts(t)
	cfg.Hosts = slices.Insert(cfg.Hosts, 0, conf.Host{Name: "outside", Address: "127.0.0.1:1", DownAfter: time.Minute})
	next := old.Next(cfg)
	if err := next.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	if next.Commit(); next.Status().Servers[0].State != Unused {
		t.Errorf("got %+v", next.Status().Servers[0])
	}
}
