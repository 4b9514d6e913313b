package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"time"
)

// A process is a child program. Its log and exitErr may be read once exited is closed.
type process struct {
	cmd     *exec.Cmd
	log     serverLog
	exitErr error
	exited  chan struct{}
}

func startProcess(program string, args []string) (*process, error) {
	p := &process{
		cmd:    exec.Command(program, args...),
		log:    serverLog{ready: make(chan struct{})},
		exited: make(chan struct{}),
	}
	// Output goes through a pipe, so Wait also outlasts the program's own children.
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	tieToParent(p.cmd)
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, not the process.
		// Holding that thread keeps the runtime from ending it on behalf of another goroutine.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = p.cmd.Wait()
			close(p.exited)
		}
	}()
	return p, <-started
}

// runProcess runs a program to its end.
func runProcess(ctx context.Context, program string, args []string) error {
	p, err := startProcess(program, args)
	if err != nil {
		return err
	}
	if err := p.await(ctx, p.exited); err != nil {
		return err
	}
	if p.exitErr != nil {
		return p.failure("ended with " + p.cmd.ProcessState.String())
	}
	return nil
}

// await returns nil once goal is closed. After an error the process is no longer running.
func (p *process) await(ctx context.Context, goal <-chan struct{}) error {
	select {
	case <-goal:
		return nil
	case <-p.exited:
		if isClosed(goal) {
			return nil
		}
		return p.failure("ended early with " + p.cmd.ProcessState.String())
	case <-time.After(startTimeout):
		p.kill()
		return p.failure("was not ready after " + startTimeout.String())
	case <-ctx.Done():
		p.kill()
		return context.Cause(ctx)
	}
}

func (p *process) kill() {
	if !isClosed(p.exited) {
		killTree(p.cmd.Process)
		<-p.exited
	}
}

func (p *process) failure(what string) error {
	return fmt.Errorf("%s %s; its log ends:\n%s", p.cmd.Path, what, bytes.TrimSpace(p.log.tail))
}

// serverLog keeps the end of a program's output, and closes ready when a server announces itself.
type serverLog struct {
	tail  []byte
	ready chan struct{}
}

const logTailSize = 8 << 10

func (l *serverLog) Write(output []byte) (int, error) {
	l.tail = append(l.tail, output...)
	if !isClosed(l.ready) && bytes.Contains(l.tail, []byte(": ready for connections")) {
		close(l.ready)
	}
	l.tail = l.tail[max(0, len(l.tail)-logTailSize):]
	return len(output), nil
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
