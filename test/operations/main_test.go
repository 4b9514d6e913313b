// Package operations runs what docs/operations.md says, taking its examples from the page itself.
package operations

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

var fenced = regexp.MustCompile("(?s)```\\w+\n(.*?) *```")

// examples returns the fenced blocks of a section of the page, with pairs of old and new texts replaced.
func examples(t *testing.T, heading string, pairs ...string) (blocks []string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/operations.md")
	_, section, found := strings.Cut(string(page), "\n## "+heading+"\n")
	if err != nil || !found {
		t.Fatalf("no section %q: %v", heading, err)
	}
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range fenced.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, strings.NewReplacer(pairs...).Replace(match[1]))
	}
	return blocks
}

// A terminal runs command lines in a folder of its own, with one flavor's client programs.
type terminal struct {
	t               *testing.T
	folder, prelude string
}

// newTerminal has $hub log in as app, $server reach the hub's first server, and $other_server its second.
func newTerminal(t *testing.T, hub *hubtest.Hub) *terminal {
	t.Helper()
	term := &terminal{t: t, folder: t.TempDir(), prelude: "set -eo pipefail\n"}
	for name, mariaDB := range map[string]string{"mysql": "mariadb", "mysqldump": "mariadb-dump"} {
		tool, options := name, "--get-server-public-key"
		if hub.Flavor == sandbox.MariaDB {
			tool, options = mariaDB, ""
		}
		program, err := sandbox.Tool(hub.Flavor, tool)
		if err != nil {
			t.Fatal(err)
		}
		term.prelude += fmt.Sprintf("%s() { '%s' --no-defaults %s \"$@\"; }\n", name, program, options)
	}
	term.set("hub", hub.Addr, "app")
	term.set("server", hub.Nodes[0].Addr(), sandbox.User)
	term.set("other_server", hub.Nodes[1].Addr(), sandbox.User)
	return term
}

// set gives a variable the options for a user whose password is its name.
func (term *terminal) set(variable, address, user string) {
	host, port, _ := net.SplitHostPort(address)
	term.prelude += fmt.Sprintf("%s='-h%s -P%s -u%s -p%[4]s'\n", variable, host, port, user)
}

func (term *terminal) run(lines string) {
	term.t.Helper()
	command := exec.CommandContext(term.t.Context(), "bash", "-c", term.prelude+lines)
	command.Dir = term.folder
	if output, err := command.CombinedOutput(); err != nil {
		term.t.Fatalf("%s%v\n%s", lines, err, output)
	}
}

func reload(t *testing.T, hub *hubtest.Hub, config hubtest.Config) {
	t.Helper()
	if err := hub.Reload(t, config); err != nil {
		t.Fatal(err)
	}
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// setGlobal changes a setting of the servers until the test ends.
func setGlobal(t *testing.T, name, value string, servers ...*sandbox.Server) {
	t.Helper()
	for _, server := range servers {
		conn := hubtest.Direct(t, server, "")
		conn.Must("SET @before = @@global."+name, "SET GLOBAL "+name+" = "+value)
		t.Cleanup(func() { conn.Must("SET GLOBAL " + name + " = @before") })
	}
}

var accounts = hubtest.Table("accounts", "id", "hash4", "id INT PRIMARY KEY, balance INT NOT NULL")

// The first two are on one server, and the others on another.
const openAccounts = "INSERT INTO accounts VALUES (0, 100), (1, 100), (2, 100), (3, 100)"

func transfer(from, to int) []string {
	return []string{"BEGIN", fmt.Sprint("UPDATE accounts SET balance = balance - 1 WHERE id = ", from),
		fmt.Sprint("UPDATE accounts SET balance = balance + 1 WHERE id = ", to)}
}
