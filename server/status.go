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
)

func (s *Server) statusCommand(_ context.Context, _ control.Request, reply *control.Reply) error {
	var text strings.Builder
	state := s.State()
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	printSummary(w, &state)
	printServers(w, state.Status)
	printTenants(w, &state)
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
		name, lag, state := server.Name, "-", string(server.State)
		if server.Name != server.Primary {
			name, lag = "  "+name, server.Lag.Round(time.Millisecond).String()
		}
		if server.Reason != "" {
			state += ": " + server.Reason
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", name, server.Role, server.Address, cmp.Or(server.Version, "-"), lag, state)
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
