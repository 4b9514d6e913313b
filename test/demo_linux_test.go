package test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// The built program runs its demo, and everything that it suggests is typed into the real client.
func TestDemo(t *testing.T) {
	program := filepath.Join(t.TempDir(), "myhub")
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/myhub").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	sandboxtest.ExpectNoLeftovers(t)
	demo := exec.CommandContext(t.Context(), program, "demo")
	demo.Stderr, demo.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	output, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}

	var welcome string
	for lines := bufio.NewScanner(output); !strings.Contains(welcome, "Ctrl-C") && lines.Scan(); {
		welcome += lines.Text() + "\n"
	}
	sessions := regexp.MustCompile(`-h(\S+) -P(\d+) (.*)\n\n((?: {4}.*\n)+)`).FindAllStringSubmatch(welcome, -1)
	if len(sessions) != 2 {
		t.Errorf("no session for each tenant in:\n%s", welcome)
	}
	for _, session := range sessions {
		addr, login, script := session[1]+":"+session[2], strings.Fields(session[3]), session[4]
		for _, flavor := range sandbox.Flavors() {
			got := commandLineClient(t, flavor, addr, append([]string{"-vv", "-e" + script}, login...)...)
			if strings.Contains(got, "ERROR") || strings.Count(got, " in set") != strings.Count(script, "SELECT") {
				t.Errorf("not every query gave rows in the %s client:\n%s", flavor, got)
			}
		}
	}

	if err := demo.Process.Signal(os.Interrupt); err != nil {
		t.Error(err)
	}
	if err := demo.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); strings.Contains(string(command), os.TempDir()+"/") {
			t.Errorf("still running: %q", command)
		}
	}
}
