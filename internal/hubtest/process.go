package hubtest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"myhub/internal/sandbox"
)

var program = sync.OnceValues(func() (string, error) {
	folder, err := sandbox.NewFolder()
	if err != nil {
		return "", err
	}
	shared.Lock()
	shared.folders = append(shared.folders, folder)
	shared.Unlock()
	path := filepath.Join(folder.Path, "myhub")
	if output, err := exec.Command("go", "build", "-o", path, "myhub/cmd/myhub").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// Program is the path of the myhub program, which is built on first use.
func Program(t testing.TB) string {
	t.Helper()
	path, err := program()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Run runs "myhub ARGS -cnf FILE", and returns what it prints and its exit status.
func (h *Hub) Run(t testing.TB, args ...string) (output string, status int) {
	t.Helper()
	command := exec.CommandContext(t.Context(), Program(t), append(args, "-cnf", h.File())...)
	printed, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(printed), command.ProcessState.ExitCode()
}

// Spawn stops the hub and serves its file from a process instead, which a test can signal or kill.
// It returns once that serves.
func (h *Hub) Spawn(t testing.TB) *exec.Cmd {
	t.Helper()
	h.Stop()
	process := exec.CommandContext(t.Context(), Program(t), "-cnf", h.File())
	process.Stderr = os.Stderr
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Wait() }) // the end of the test's context has killed it
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatalf("the hub did not start: %v", err)
	}
	return process
}
