package console

import (
	"fmt"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/move"
)

// An Alert is something that needs an operator. It is Urgent if statements fail because of it.
type Alert struct {
	Urgent bool
	Text   string
}

func alertsOf(s *State, consoleClosedBecause string) []Alert {
	var urgent, others []Alert
	add := func(isUrgent bool, format string, args ...any) {
		if alert := (Alert{isUrgent, fmt.Sprintf(format, args...)}); isUrgent {
			urgent = append(urgent, alert)
		} else {
			others = append(others, alert)
		}
	}
	for _, server := range s.Servers {
		if !slices.Contains([]backend.State{backend.Up, backend.Starting, backend.Unused}, server.State) {
			add(server.Role == "primary", "The %s %s is %s: %s", server.Role, server.Name, server.State, server.Reason)
		}
	}
	for _, table := range s.Troubled {
		if table.Dispute != "" {
			add(true, "%s is out of service until `myhub verify %[1]s` passes: %s", table.Name, table.Dispute)
		}
		if table.Rule != "" {
			add(false, "%s has been resharded, and the file still names its old rule; write rule=%q", table.Name, table.Rule)
		}
	}
	if n := len(s.InDoubt); n > 0 {
		add(true, "Transaction branches in doubt hold their locks: %d, the oldest on %s", n, s.InDoubt[0].Server)
	}
	if s.Clients.Connected*10 >= s.Clients.Limit*9 {
		add(s.Clients.Connected >= s.Clients.Limit, "%d clients are connected, and maxConnections is %d", s.Clients.Connected, s.Clients.Limit)
	}
	for _, m := range s.Moves {
		if m.Phase == move.Paused || m.Phase == move.Retrying {
			add(false, "The %s of %s.%s is %s: %s", m.Kind, m.Schema, m.Table, m.Phase, m.Cause)
		}
	}
	for _, usage := range s.Usage {
		if usage.Used >= nearlyFull {
			add(false, "%s", usage)
		}
	}
	for _, file := range s.Logs {
		if file.Problem != "" {
			add(false, "Records of %s are being dropped: %s", file.Name, file.Problem)
		}
	}
	if consoleClosedBecause != "" {
		add(false, "webListen stays closed: %s", consoleClosedBecause)
	}
	return append(urgent, others...)
}
