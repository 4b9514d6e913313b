package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func serveFile(t *testing.T, handler Handler) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "myhub.xml")
	if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { listener.Serve(t.Context(), map[string]Handler{"try": handler}) })
	t.Cleanup(serving.Wait)
	return path
}

func TestCallerGetsTextProgressAndFailure(t *testing.T) {
	path := serveFile(t, func(_ context.Context, r Request, reply *Reply) error {
		fmt.Fprint(reply, r.Args, r.Has("flag"))
		reply.Progress(Progress{Stage: "copy", Done: 1, Total: 2})
		return errors.New("two\nlines")
	})
	t.Chdir(filepath.Dir(path))
	var out strings.Builder
	err := Call(t.Context(), "myhub.xml", Request{"try", []string{"a b"}, map[string]string{"flag": "true"}}, &out, func(p Progress) { fmt.Fprint(&out, p) })
	if got := fmt.Sprint(out.String(), err); got != "[a b] true{copy 1 2}two\nlines" {
		t.Errorf("got %q", got)
	}
}

func TestCallerWhoCannotReadTheFileIsRefused(t *testing.T) {
	path := serveFile(t, func(context.Context, Request, *Reply) error {
		t.Error("the command ran")
		return nil
	})
	address, addressErr := addressOf(path)
	conn, err := net.Dial("unix", address)
	if err = errors.Join(addressErr, err); err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	earlier, proofErr := prove(path, "an earlier challenge")
	var challenge, end message
	messages := json.NewDecoder(conn)
	err = errors.Join(proofErr, messages.Decode(&challenge), json.NewEncoder(conn).Encode(call{earlier, Request{Command: "try"}}), messages.Decode(&end))
	if err != nil || end.Failure != errOtherFile.Error() {
		t.Errorf("got %+v and %v", end, err)
	}
}

func TestCommandEndsWithItsCaller(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	ended := make(chan struct{})
	path := serveFile(t, func(ctx context.Context, _ Request, _ *Reply) error {
		leave()
		<-ctx.Done()
		close(ended)
		return nil
	})
	if err := Call(ctx, path, Request{Command: "try"}, nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestPanicEndsOnlyTheCommand(t *testing.T) {
	path := serveFile(t, func(context.Context, Request, *Reply) error { panic("trouble") })
	if err := Call(t.Context(), path, Request{Command: "try"}, nil, nil); err == nil || !strings.Contains(err.Error(), "trouble") {
		t.Errorf("got %v", err)
	}
}
