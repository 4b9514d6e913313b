package control

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

const (
	maxCallBytes = 1 << 20
	// patience bounds the wait for a call, and for a caller to take a message.
	patience = 10 * time.Second
)

// A Handler carries out a command. Its context ends when the caller leaves or the hub stops. The
// caller prints its error, and exits with 1.
type Handler func(context.Context, Request, *Reply) error

// A Listener is a hub's end of the channel.
type Listener struct {
	net.Listener
	path string
}

// Listen fails if another hub serves the file.
func Listen(path string) (*Listener, error) {
	address, err := addressOf(path)
	if err != nil {
		return nil, err
	}
	listener, err := listen(address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("a hub is already serving %s", path)
	}
	return &Listener{listener, path}, err
}

// Serve returns once ctx and the commands under way have ended.
func (l *Listener) Serve(ctx context.Context, handlers map[string]Handler) {
	var calls sync.WaitGroup
	defer calls.Wait()
	context.AfterFunc(ctx, func() { _ = l.Close() })
	for ctx.Err() == nil {
		conn, err := l.Accept()
		if err != nil { // such as too many open files
			time.Sleep(10 * time.Millisecond)
			continue
		}
		calls.Go(func() {
			defer conn.Close()
			reply, end := &Reply{conn: conn}, message{End: true}
			if err := l.answer(ctx, reply, handlers); err != nil {
				end.Failure = err.Error()
			}
			_ = reply.send(end) // the caller may have left
		})
	}
}

func (l *Listener) answer(ctx context.Context, reply *Reply, handlers map[string]Handler) (err error) {
	request, err := l.admit(ctx, reply)
	if err != nil {
		return err
	}
	handler := handlers[request.Command]
	if handler == nil {
		return fmt.Errorf("the running hub has no command %q; restart it if it is older than this program", request.Command)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, reply.conn)
		cancel()
	}()
	defer func() {
		if cause := recover(); cause != nil { // a command's trouble must not end the clients
			err = fmt.Errorf("%s failed in the hub: %v\n%s", request.Command, cause, debug.Stack())
		}
	}()
	return handler(ctx, request, reply)
}

func (l *Listener) admit(ctx context.Context, reply *Reply) (Request, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = reply.conn.Close() })()
	var c call
	challenge := rand.Text()
	if err := errors.Join(reply.send(message{Challenge: challenge}), json.NewDecoder(io.LimitReader(reply.conn, maxCallBytes)).Decode(&c)); err != nil {
		return Request{}, err
	}
	proof, err := prove(l.path, challenge)
	if err != nil {
		return Request{}, fmt.Errorf("the hub cannot read its configuration: %w", err)
	}
	if !hmac.Equal(proof, c.Proof) {
		return Request{}, errOtherFile
	}
	return c.Request, nil
}

var errOtherFile = errors.New("the hub reads another text from the file; if it was being written, try again")

// A Reply takes what the caller is to print. Several goroutines may use it.
type Reply struct {
	mu   sync.Mutex
	conn net.Conn
}

func (r *Reply) Write(text []byte) (int, error) {
	if err := r.send(message{Text: string(text)}); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Progress moves the caller's progress bar.
func (r *Reply) Progress(p Progress) { _ = r.send(message{Progress: &p}) } // the context tells of a lost caller

func (r *Reply) send(m message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := errors.Join(r.conn.SetWriteDeadline(time.Now().Add(patience)), json.NewEncoder(r.conn).Encode(m))
	if err != nil {
		_ = r.conn.Close()
	}
	return err
}
