package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
)

// ErrNoHub is the cause when no hub serves the file.
var ErrNoHub = errors.New("no hub is running")

// Call has the hub that serves the file carry out a request, and returns the command's error.
// Progress may be nil.
func Call(ctx context.Context, path string, request Request, out io.Writer, progress func(Progress)) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	address, err := addressOf(path)
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if err != nil {
		return fmt.Errorf("%w with %s", ErrNoHub, path)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for messages := json.NewDecoder(conn); err == nil; {
		var m message
		switch lost := messages.Decode(&m); {
		case ctx.Err() != nil:
			return ctx.Err()
		case lost != nil:
			return fmt.Errorf("lost the hub before %q had finished: %w", request.Command, lost)
		case m.Failure != "":
			return errors.New(m.Failure)
		case m.End:
			return nil
		case m.Challenge != "":
			err = sendCall(conn, path, m.Challenge, request)
		case m.Progress == nil:
			_, err = io.WriteString(out, m.Text)
		case progress != nil:
			progress(*m.Progress)
		}
	}
	return err
}

func sendCall(conn net.Conn, path, challenge string, request Request) error {
	proof, err := prove(path, challenge)
	if err != nil {
		return fmt.Errorf("only those who may read the configuration can command its hub: %w", err)
	}
	return json.NewEncoder(conn).Encode(call{proof, request})
}
