package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestPrintedCommandsWork(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		runUntil(t, flavor, "Press Ctrl-C", func(welcome string) {
			var client []string
			answered := 0
			for line := range strings.Lines(welcome) {
				query := strings.TrimPrefix(strings.TrimSpace(line), "EXPLAIN ROUTE ") // the hub's own syntax
				switch {
				case strings.Contains(line, " -h127.0.0.1 "):
					client = strings.Fields(line)
				case strings.HasPrefix(query, "SELECT"), strings.HasPrefix(query, "INSERT"):
					cmd := exec.Command(client[0], append([]string{"--no-defaults"}, client[1:]...)...)
					cmd.Stdin = strings.NewReader(query)
					rows, err := cmd.Output()
					if err != nil || strings.HasPrefix(query, "SELECT") && len(rows) == 0 {
						t.Errorf("%s on %v: got %q, %v", query, client, rows, err)
					}
					answered++
				}
			}
			if answered == 0 {
				t.Errorf("no queries to try in:\n%s", welcome)
			}
		})
	})
}

func TestCancelingAtAnyStageLeavesNothing(t *testing.T) {
	for _, stage := range []string{"Starting two", "Starting the hub", "Loading"} {
		t.Run(stage, func(t *testing.T) { runUntil(t, sandbox.MariaDB, stage, func(string) {}) })
	}
}

func TestFailedHubIsReportedAndLeavesNothing(t *testing.T) {
	sandboxtest.ExpectNoLeftovers(t)
	refusal := errors.New("the hub refused to start")
	err := Run(t.Context(), io.Discard, func(string) (func(), error) { return nil, refusal })
	if !errors.Is(err, refusal) {
		t.Errorf("got %v, want %v", err, refusal)
	}
}

func TestTakenPortIsAvoided(t *testing.T) {
	// If this fails, something else has taken the port, which serves as well.
	if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", usualPort)); err == nil {
		defer listener.Close()
	}
	if port, err := listenPort(usualPort); err != nil || port == usualPort {
		t.Errorf("got port %d, %v", port, err)
	}
}

func TestMonthsCountFromAnyDay(t *testing.T) {
	c := cluster{Today: time.Date(2024, time.March, 31, 23, 0, 0, 0, time.UTC)}
	for offset, want := range map[int]string{-3: "202312", -1: "202402", 1: "202404", 10: "202501"} {
		if got := c.Month(offset); got != want {
			t.Errorf("Month(%d) = %s, want %s", offset, got, want)
		}
	}
}

// runUntil runs the demo until it prints cue, hands the output so far to inspect, cancels the
// demo, and checks that all of it is gone.
func runUntil(t *testing.T, flavor sandbox.Flavor, cue string, inspect func(output string)) {
	t.Helper()
	sandboxtest.ExpectNoLeftovers(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	hub := &standIn{t: t}
	out := &cueWriter{cue: cue, onCue: func(output string) {
		inspect(output)
		cancel()
	}}
	if err := runOn(ctx, flavor, out, hub.start); err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		t.Fatalf("got %v, after printing:\n%s", err, out.text)
	}
	if hub.running {
		t.Error("the hub was not stopped")
	}
	for _, host := range hub.config.Hosts {
		if conn, err := net.Dial("tcp", host.Address); err == nil {
			conn.Close()
			t.Errorf("the server at %s was not stopped", host.Address)
		}
	}
}

type cueWriter struct {
	cue, text string
	onCue     func(text string)
}

func (w *cueWriter) Write(p []byte) (int, error) {
	w.text += string(p)
	if strings.Contains(string(p), w.cue) {
		w.onCue(w.text)
	}
	return len(p), nil
}
