package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/xa"
)

const settingsQuery = "SHOW GLOBAL VARIABLES WHERE variable_name IN ('binlog_format', 'gtid_mode', 'log_bin', " +
	"'log_bin_trust_function_creators', 'max_connections', 'partial_revokes', 'read_only')"

// A finding is what one server showed.
type finding struct {
	server *backend.Server
	// account is quoted. It is empty if the server did not answer.
	account  string
	held     holding
	settings map[string]string
	// problems need mending. Notes limit what can be done, and harm nothing.
	problems, notes []string
}

func (f *finding) examine(ctx context.Context, cfg *conf.Config, cluster *backend.Cluster) {
	pooled := 0
	for _, node := range cfg.Nodes {
		if node.Host == f.server.Primary().Name {
			pooled += node.MaxOpenConns
		}
	}
	err := f.server.Probe(ctx, f.read)
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok { // without the library's names for its steps
		err = refusal
	}
	switch {
	case pooled == 0:
		if f.note("no node database is on it"); err != nil {
			f.note("it could not hold one: %v", err)
		}
		return
	case err != nil:
		f.problem("cannot connect as %s: %v", f.server.Host().User, err)
		return
	}
	for _, n := range needsOf(cfg, f.server, f.settings) {
		if lacking := f.held.lacks(n); len(lacking) > 0 {
			f.problem("the hub needs %s to %s\n      %s", strings.Join(lacking, ", "), n.purpose, f.held.statement(n, f.account))
		}
	}
	if most, _ := strconv.Atoi(f.settings["max_connections"]); pooled >= most {
		f.note("max_connections is %d, and one hub's pools alone can take %d", most, pooled)
	}
	if f.server.IsReplica() {
		f.examineReplica(ctx, cluster)
	} else {
		f.examinePrimary(ctx)
	}
}

func (f *finding) read(conn *backend.Conn) error {
	settings, settingsErr := conn.Query(settingsQuery)
	grants, grantsErr := conn.Query("SHOW GRANTS")
	account, accountErr := conn.Query("SELECT CURRENT_USER()")
	if err := cmp.Or(settingsErr, grantsErr, accountErr); err != nil {
		return err
	}
	f.settings = map[string]string{}
	for _, row := range settings.Rows {
		f.settings[string(row[0])] = string(row[1])
	}
	for _, row := range grants.Rows {
		f.held.add(string(row[0]))
	}
	f.account, f.held.literal = quoteAccount(string(account.Rows[0][0])), f.settings["partial_revokes"] == "ON"
	return nil
}

func (f *finding) examinePrimary(ctx context.Context) {
	unsafe, err := xa.CheckSettings(ctx, f.server)
	if f.problems = append(f.problems, unsafe...); err != nil {
		f.problem("cannot read its settings: %v", err)
	}
	if f.settings["read_only"] != "OFF" {
		f.problem("read_only is %s, though the file has it as a primary", f.settings["read_only"])
	}
	if n := binlogNeed(f.server.Info()); len(f.held.lacks(n)) > 0 {
		f.note("to %s, the hub would need: %s", n.purpose, f.held.statement(n, f.account))
	}
	if f.settings["log_bin"] == "ON" && f.settings["log_bin_trust_function_creators"] == "OFF" && !f.held.has("SUPER", scope{}) {
		f.note("creating triggers and stored functions needs log_bin_trust_function_creators=ON")
	}
}

func (f *finding) examineReplica(ctx context.Context, cluster *backend.Cluster) {
	if len(f.held.lacks(global(f.server.Info().MonitorGrant(), ""))) > 0 {
		return
	}
	cluster.AwaitReplicas(ctx)
	switch status := f.server.Status(); {
	case slices.Contains([]backend.State{backend.Stopped, backend.Unknown}, status.State):
		f.problem("it would take no reads: %s", status.Reason)
	case status.State != backend.Starting && status.Reason != "":
		f.note("%s", status.Reason)
	}
}

func (f *finding) problem(format string, args ...any) {
	f.problems = append(f.problems, fmt.Sprintf(format, args...))
}

func (f *finding) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *finding) print(out io.Writer) {
	name := f.server.Name
	if f.server.IsReplica() {
		name = "replica " + name
	}
	fmt.Fprintf(out, "  %s at %s", name, f.server.Host().Address)
	if f.account != "" {
		fmt.Fprintf(out, ": %s, as %s", f.server.Info(), f.account)
	}
	fmt.Fprintln(out)
	for _, problem := range f.problems {
		fmt.Fprintln(out, "    problem:", problem)
	}
	for _, note := range f.notes {
		fmt.Fprintln(out, "    note:", note)
	}
}
