// Package clients drives real programs through the hub. scripts/install-test-clients installs them.
package clients

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

const installHint = "run scripts/install-test-clients"

var peopleConfig = hubtest.Config{
	Tables: hubtest.GlobalTable("towns", "id INT PRIMARY KEY") + hubtest.Table("people", "id", "hash4",
		"id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) NOT NULL, age INT, town INT, KEY town (town), FOREIGN KEY (town) REFERENCES towns (id)"),
}

// withPeople gives a test a sharded, a global and an unsharded table, on each flavor.
func withPeople(t *testing.T, test func(t *testing.T, hub *hubtest.Hub)) {
	hubtest.EachOwn(t, peopleConfig, func(t *testing.T, hub *hubtest.Hub) {
		hub.Connect(t).Must("CREATE TABLE notes (id INT PRIMARY KEY)",
			"INSERT INTO people (id, name, age) VALUES (1, 'Ann', 30), (2, 'Bob', 50), (3, 'Cy', 20), (4, 'Dee', 60), (5, 'Eli', 40)")
		test(t, hub)
	})
}

// run returns what a program prints, and ends the test if it fails.
func run(t *testing.T, input, program string, arguments ...string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(cache, "myhub", "clients", "node_modules"))
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v (if it is missing, %s)\n%.2000s\n%s", program, err, installHint, output, &complaints)
	}
	return string(output)
}

func expectLines(t *testing.T, got string, want ...string) {
	t.Helper()
	if all := strings.Join(want, "\n") + "\n"; got != all {
		t.Errorf("got:\n%s\nwant:\n%s", got, all)
	}
}
