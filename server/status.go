package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"myhub/internal/backend"
	"myhub/internal/console"
	"myhub/internal/control"
	"myhub/internal/move"
	"myhub/schema"
)

func (s *Server) statusCommand(ctx context.Context, _ control.Request, reply *control.Reply) error {
	var text strings.Builder
	state := s.State()
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	printSummary(w, &state)
	printServers(w, state.Status)
	printTenants(w, &state)
	printMoves(w, s.moves.Statuses())
	printLeftovers(w, s.hub.Snapshot().Engine.Catalog.Leftovers(ctx))
	_ = w.Flush() // to memory
	_, err := io.WriteString(reply, text.String())
	return err
}

func printSummary(w io.Writer, state *console.State) {
	doing := "serving"
	if state.Draining {
		doing = "stopping"
	}
	fmt.Fprintf(w, "myhub is %s on %s, process %d, up %v\n", doing, state.Listen, os.Getpid(), state.At.Sub(state.Started).Round(time.Second))
	if state.Console != "" {
		fmt.Fprintln(w, "Console:", state.Console)
	}
	c := state.Clients
	fmt.Fprintf(w, "Clients: %d of %d, %d running a statement, %d in a transaction\n", c.Connected, c.Limit, c.Running, c.InTransaction)
	fmt.Fprintf(w, "Statements: %d, of which %d failed\n", state.Statements, state.Errors)
	fmt.Fprintf(w, "Transactions in doubt: %d\n", len(state.InDoubt))
	if len(state.Alerts) > 0 {
		fmt.Fprintln(w, "\nNeeds attention")
	}
	for _, alert := range state.Alerts {
		fmt.Fprintln(w, " ", alert.Text)
	}
}

func printServers(w io.Writer, status backend.Status) {
	fmt.Fprintln(w, "\nSERVER\tROLE\tADDRESS\tVERSION\tLAG\tSTATE")
	for _, server := range status.Servers {
		name, lag := server.Name, "-"
		if server.Name != server.Primary {
			name, lag = "  "+name, server.Lag.Round(time.Millisecond).String()
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", name, server.Role, server.Address, cmp.Or(server.Version, "-"), lag, explained(string(server.State), server.Reason))
	}
	fmt.Fprintln(w, "\nNODE\tSERVER\tIN USE\tIDLE\tLIMIT\tWAITING")
	for _, pool := range status.Pools {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\t%d\n", pool.Node, pool.Server, pool.Lent, pool.Idle, pool.Limit, pool.Waiting)
	}
}

func printTenants(w io.Writer, state *console.State) {
	fmt.Fprintln(w, "\nSCHEMA\tTABLES\tSUB-TABLES\tCLIENTS\tSTATEMENTS\tFAILED")
	for _, t := range state.Tenants {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\n", t.Name, t.Tables, t.SubTables, t.Clients, t.Statements, t.Errors)
	}
}

func printMoves(w io.Writer, moves []move.Status) {
	if len(moves) > 0 {
		fmt.Fprintln(w, "\nMOVE\tTABLE\tFROM\tCOPIED\tLAG\tPHASE")
	}
	for _, m := range moves {
		fmt.Fprintf(w, "%s\t%s.%s\t%s\t%d of about %d\t%v\t%s\n", m.Kind, m.Schema, m.Table, m.From, m.Copied, m.Estimated, m.Lag.Round(time.Millisecond), explained(string(m.Phase), m.Cause))
	}
}

func printLeftovers(w io.Writer, leftovers []schema.Leftover) {
	if len(leftovers) > 0 {
		fmt.Fprintln(w, "\nHIDDEN SUB-TABLE\tSERVER\tOF\tWHY")
	}
	for _, l := range leftovers {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", l.Quoted, l.Host, l.Table, l.Reason)
	}
}

func explained(state, reason string) string {
	if reason == "" {
		return state
	}
	return state + ": " + reason
}
