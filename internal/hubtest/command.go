package hubtest

import (
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/control"
)

// File is the path of the hub's myhub.xml.
func (h *Hub) File() string { return filepath.Join(h.Folder, "myhub.xml") }

// Command does what "myhub COMMAND ARGS" does, and returns what that prints. Flags are written
// "-name" or "-name=value", and {schema} stands for the hub's first schema.
func (h *Hub) Command(t testing.TB, command string, args ...string) (string, error) {
	request := control.Request{Command: command, Options: map[string]string{}}
	for _, arg := range args {
		arg = strings.ReplaceAll(arg, "{schema}", h.Schema)
		if option, isFlag := strings.CutPrefix(arg, "-"); !isFlag {
			request.Args = append(request.Args, arg)
		} else if name, value, hasValue := strings.Cut(option, "="); hasValue {
			request.Options[name] = value
		} else {
			request.Options[name] = "true"
		}
	}
	var out strings.Builder
	err := control.Call(t.Context(), h.File(), request, &out, nil)
	return out.String(), err
}

// Reload writes another configuration, and has the running hub load it.
func (h *Hub) Reload(t testing.TB, config Config, flags ...string) error {
	t.Helper()
	if err := h.Configure(config); err != nil {
		t.Fatal(err)
	}
	_, err := h.Command(t, "reload", flags...)
	return err
}
