package hubtest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"myhub/internal/preflight"
	"myhub/internal/sandbox"
	"myhub/schema"
)

var accountsMade atomic.Int64

// NewAccount makes an account without privileges on each server. Its password is its name.
func NewAccount(t testing.TB, servers ...*sandbox.Server) (name, attributes string) {
	t.Helper()
	name = fmt.Sprint("least", accountsMade.Add(1))
	for _, server := range servers {
		Direct(t, server, "").Must("SET sql_log_bin = 0", fmt.Sprintf("CREATE USER %s@'127.0.0.1' IDENTIFIED BY '%[1]s'", name))
	}
	return name, fmt.Sprintf("user=%q password=%[1]q", name)
}

// Check writes the configuration, and does for it what "myhub check -connect" does.
func (h *Hub) Check(t testing.TB, config Config) (string, error) {
	t.Helper()
	if err := h.Configure(config); err != nil {
		t.Fatal(err)
	}
	loaded, err := schema.Load(h.File(), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	err = preflight.Run(t.Context(), &report, loaded.Config, loaded.Rules)
	return report.String(), err
}

// GrantAsAdvised runs each GRANT of a report of Check, on the server that it is listed under.
func GrantAsAdvised(t testing.TB, report string, servers ...*sandbox.Server) {
	t.Helper()
	for _, server := range servers {
		conn, listed := Direct(t, server, ""), false
		conn.Must("SET sql_log_bin = 0")
		for line := range strings.Lines(report) {
			if !strings.HasPrefix(line, "    ") {
				listed = strings.Contains(line, " at "+server.Addr()+":")
			} else if listed && strings.HasPrefix(strings.TrimSpace(line), "GRANT ") {
				conn.Must(line)
			}
		}
	}
}

// WithLeastGrants restarts the hub under an account that has just what Check asks for, and returns
// the configuration with that account.
func (h *Hub) WithLeastGrants(t testing.TB, config Config) Config {
	t.Helper()
	_, config.Account = NewAccount(t, h.Nodes...)
	report, _ := h.Check(t, config)
	GrantAsAdvised(t, report, h.Nodes...)
	for _, server := range h.Nodes {
		Direct(t, server, "").Must("SET GLOBAL log_bin_trust_function_creators = ON")
	}
	h.Restart(t, config)
	return config
}

// SharedWithLeastGrants is WithLeastGrants for the shared hub, until the test ends.
func (h *Hub) SharedWithLeastGrants(t testing.TB) {
	t.Helper()
	h.WithLeastGrants(t, fixtureConfig())
	t.Cleanup(func() { h.Restart(t, fixtureConfig()) })
}
