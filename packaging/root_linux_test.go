package packaging

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shared is where a throwaway root has the folder that it was given.
const shared = "/throwaway"

var systemd = flag.Bool("systemd", false, "boot systemd in the throwaway roots, in place of using the init script")

func isThrowaway() bool { return os.Args[0] == shared+"/tests" }

// newShared makes a folder for throwaway roots, with the test program in it.
func newShared(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	must(t, "chmod 755 "+folder+" && mkdir "+folder+"/root && cp "+program+" "+folder+"/tests")
	return folder
}

// inThrowawayRoot starts this test again as the root user of a copy of the machine, where it runs test.
func inThrowawayRoot(t *testing.T, folder string, test func(*testing.T)) {
	if isThrowaway() {
		defer func() {
			printed, _ := shell(t, "cat /var/log/myhub.out; journalctl --no-pager --lines 60")
			t.Log(printed)
		}()
		test(t)
		return
	}
	t.Parallel()
	command := []string{filepath.Join("testdata", "throwaway-root.sh"), "sysv", folder, shared + "/tests", "-test.v", "-test.timeout=5m", "-test.run=" + t.Name()}
	if *systemd {
		command[1] = "systemd"
		command = append(command, "-systemd")
	}
	if os.Geteuid() != 0 {
		command = append([]string{"sudo", "--non-interactive"}, command...)
	}
	output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	if !strings.Contains(string(output), "=== RUN") {
		t.Fatalf("cannot make a throwaway root, which takes root (or sudo -v first), namespaces and overlayfs: %v\n%s", err, output)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, output)
	}
}

// shell returns what a command line prints, and its exit status.
func shell(t *testing.T, line string) (output string, status int) {
	t.Helper()
	command := exec.Command("sh", "-c", line)
	printed, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Errorf("%s: %v", line, err)
	}
	return strings.TrimSpace(string(printed)), command.ProcessState.ExitCode()
}

func must(t *testing.T, line string) string {
	t.Helper()
	return expect(t, line, 0, "")
}

// expect ends the test unless a command line exits with that status, and prints that among other things.
func expect(t *testing.T, line string, status int, text string) string {
	t.Helper()
	output, got := shell(t, line)
	if got != status || !strings.Contains(output, text) {
		t.Fatalf("%s\nexited with %d, want %d and %q:\n%s", line, got, status, text, output)
	}
	return output
}
