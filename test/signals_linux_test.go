package test

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestSignalsReload(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{})
	process := hub.Spawn(t)
	for user, signal := range map[string]syscall.Signal{"hup": syscall.SIGHUP, "usr1": syscall.SIGUSR1} {
		if err := hub.Configure(hubtest.Config{Users: `<user name="` + user + `" password=""/>`}); err != nil {
			t.Fatal(err)
		}
		if err := process.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		hubtest.Await(t, user+" can log in", func() bool {
			_, err := hubtest.Dial(t, hub.Addr, user, "", "")
			return err == nil
		})
	}
	if output, status := hub.Run(t); status != 1 || !strings.Contains(output, "already serving") {
		t.Errorf("a second hub on the file: status %d and %q", status, output)
	}
}

func TestStopLetsTransactionsFinish(t *testing.T) {
	config := bankConfig()
	config.Settings = "<drainTimeout>4</drainTimeout>"
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		process := hub.Spawn(t)
		idle, prompt, stuck := openAccounts(t, hub), hub.Connect(t), hub.Connect(t)
		prompt.Must("BEGIN", "UPDATE accounts SET balance = 90 WHERE id = 0")
		stuck.Must("BEGIN", "UPDATE accounts SET balance = 0 WHERE id IN (1, 3)")
		if err := process.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		hubtest.Await(t, "the idle session ends", func() bool { return idle.Ping() != nil })
		if conn, err := net.Dial("tcp", hub.Addr); err == nil {
			conn.Close()
			t.Error("the hub still accepts clients")
		}
		prompt.Must("UPDATE accounts SET balance = 110 WHERE id = 2", "COMMIT")
		if err := process.Wait(); err != nil {
			t.Errorf("the hub ended with %v", err)
		}
		if output, status := hub.Run(t, "reload"); status != 1 || !strings.Contains(output, "no hub is running") {
			t.Errorf("a reload without a hub: status %d and %q", status, output)
		}
		hub.Restart(t, config)
		hub.Connect(t).Expect("SELECT balance FROM accounts ORDER BY id FOR UPDATE", "90; 100; 110; 100")
	})
}
