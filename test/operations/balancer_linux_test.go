package operations

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func freePort(t *testing.T) string {
	port, err := sandbox.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return strconv.Itoa(port)
}

func startHAProxy(t *testing.T, text string) {
	file := filepath.Join(t.TempDir(), "haproxy.cfg")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	program, err := exec.LookPath("haproxy")
	if err != nil {
		program = "/usr/sbin/haproxy"
	}
	balancer := exec.CommandContext(t.Context(), program, "-db", "-n", "100", "-f", file)
	balancer.Stderr, balancer.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := balancer.Start(); err != nil {
		t.Fatalf("%v; run scripts/install-test-clients", err)
	}
	t.Cleanup(func() { _ = balancer.Wait() }) // the end of the test's context has killed it
}

func TestSeveralHubsBehindHAProxy(t *testing.T) {
	hubtest.EachOwn(t, shop, func(t *testing.T, one *hubtest.Hub) {
		front, web := freePort(t), []string{freePort(t), freePort(t)}
		config := func(i int) hubtest.Config {
			config := shop
			config.Settings = examples(t, "Several hubs", "8521", web[i])[1]
			config.Users = `<user name="far" password="far" ip="127.0.1.*"/>`
			return config
		}
		one.Restart(t, config(0))
		two := one.Twin(t, config(1))
		startHAProxy(t, examples(t, "Several hubs", "3307", front, "127.0.0.1:8520", one.Addr, "8521", web[0], "127.0.0.1:8530", two.Addr, "8531", web[1])[0])
		hubtest.Await(t, "HAProxy listens", func() bool {
			conn, err := net.Dial("tcp", "127.0.0.1:"+front)
			return err == nil && conn.Close() == nil
		})

		const machines = 8
		from := func(machine int) *client.Conn {
			dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 1, byte(machine))}}
			conn, err := client.ConnectWithDialer(context.Background(), "tcp", "127.0.0.1:"+front, "far", "far", one.Schema, dialer.DialContext)
			if err != nil {
				t.Fatalf("from machine %d: %v", machine, err)
			}
			t.Cleanup(func() { conn.Close() })
			return conn
		}
		run := func(conn *client.Conn, statements ...string) (value string) {
			t.Helper()
			for _, statement := range statements {
				result, err := conn.Execute(statement)
				if err != nil {
					t.Fatalf("%s: %v", statement, err)
				} else if result.HasResultset() {
					value, _ = result.GetString(0, 0)
				}
			}
			return strings.Clone(value)
		}

		var open []*client.Conn
		for machine := 1; machine <= machines; machine++ {
			conn := from(machine)
			open = append(open, conn)
			if user := run(conn, "BEGIN", addMembers(machine, machine), "SELECT USER()"); user != fmt.Sprint("far@127.0.1.", machine) {
				t.Errorf("machine %d is %s", machine, user)
			}
			// A second connection from the machine reaches the same hub, which has some of the sessions.
			seen := run(from(machine), fmt.Sprintf("SELECT SUM(id = %d) AND COUNT(*) < %d FROM information_schema.processlist", conn.GetConnectionID(), 2*machines))
			if seen != "1" {
				t.Errorf("machine %d: its second connection reached another hub, or one hub has every client", machine)
			}
		}

		stopped := make(chan struct{})
		go func() { one.Stop(); close(stopped) }()
		hubtest.Await(t, "the first hub stops listening", func() bool {
			conn, err := net.Dial("tcp", one.Addr)
			return err != nil || conn.Close() != nil
		})
		for machine, conn := range open {
			run(conn, "COMMIT")
			run(from(machine+1), addMembers(100+machine, 100+machine))
		}
		<-stopped
		if ids := run(from(1), "SELECT COUNT(DISTINCT id) FROM members"); ids != fmt.Sprint(2*machines) {
			t.Errorf("%s distinct ids", ids)
		}
	})
}
