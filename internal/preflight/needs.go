package preflight

import (
	"fmt"
	"slices"
	"strings"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

var (
	tablePrivileges   = []string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "INDEX", "REFERENCES", "CREATE TEMPORARY TABLES"}
	programPrivileges = []string{"CREATE VIEW", "SHOW VIEW", "CREATE ROUTINE", "ALTER ROUTINE", "EXECUTE", "TRIGGER", "EVENT"}
)

// includedIn lists the wider privileges that MySQL takes in place of one.
var includedIn = map[string][]string{
	"SESSION_VARIABLES_ADMIN": {"SYSTEM_VARIABLES_ADMIN", "SUPER"},
	"REPLICATION CLIENT":      {"SUPER"},
}

// A need is what one GRANT gives.
type need struct {
	scope
	privileges []string
	// purpose follows the word "to".
	purpose string
}

func global(privilege, purpose string) need {
	return need{privileges: []string{privilege}, purpose: purpose}
}

// needsOf lists the least that the hub's account must hold on a server.
func needsOf(cfg *conf.Config, server *backend.Server, settings map[string]string) (needs []need) {
	for _, node := range cfg.Nodes {
		if node.Host != server.Primary().Name {
			continue
		}
		home := slices.ContainsFunc(cfg.Schemas, func(s conf.Schema) bool { return s.ProxyNode == node.Name })
		n := need{scope{database: node.Database}, tablePrivileges, "use the node database " + node.Name}
		switch {
		case server.IsReplica() && home:
			n.privileges = []string{"SELECT", "SHOW VIEW", "EXECUTE"}
		case server.IsReplica():
			n.privileges = []string{"SELECT"}
		case home:
			n.privileges = slices.Concat(tablePrivileges, programPrivileges)
		}
		needs = append(needs, n)
	}
	return append(needs, serverWideNeeds(server, settings)...)
}

func serverWideNeeds(server *backend.Server, settings map[string]string) (needs []need) {
	const endDeadlocks = "end deadlocks across servers"
	switch info := server.Info(); {
	case server.IsReplica():
		needs = []need{global(info.MonitorGrant(), "see whether it replicates, and its lag")}
	case info.MariaDB:
		needs = []need{global("PROCESS", endDeadlocks)}
		if settings["log_bin"] == "ON" && settings["binlog_format"] != "ROW" {
			needs = append(needs, global("BINLOG ADMIN", "keep its temporary tables out of the binlog"))
		}
	default:
		needs = []need{
			global("XA_RECOVER_ADMIN", "finish commits that a crash interrupts"),
			global("SESSION_VARIABLES_ADMIN", "serve mysqlimport, and make temporary tables under sql_require_primary_key"),
			{scope{"performance_schema", "data_lock_waits"}, []string{"SELECT"}, endDeadlocks},
			{scope{"performance_schema", "threads"}, []string{"SELECT"}, endDeadlocks},
		}
		if len(server.Replicas()) > 0 && settings["gtid_mode"] != "ON" {
			needs = append(needs, global(info.MonitorGrant(), "measure its replicas' lag without GTIDs"))
		}
	}
	return needs
}

// binlogNeed is for those who move tables off a server.
func binlogNeed(info *backend.Info) need {
	n := need{privileges: []string{"REPLICATION SLAVE", "REPLICATION CLIENT"}, purpose: "reshard or import from here"}
	if info.MariaDB {
		n.privileges[1] = "BINLOG MONITOR"
	}
	return n
}

func (h *holding) lacks(n need) []string {
	return slices.DeleteFunc(slices.Clone(n.privileges), func(privilege string) bool {
		return h.has(privilege, n.scope) || slices.ContainsFunc(includedIn[privilege], func(wider string) bool { return h.has(wider, n.scope) })
	})
}

// statement also gives the privileges that are held, because a grant on a name outranks one on a pattern.
func (h *holding) statement(n need, account string) string {
	on := "*.*"
	switch {
	case n.table != "":
		on = n.database + "." + n.table
	case n.database != "":
		on = sqltext.QuoteName(h.pattern(n.database)) + ".*"
	}
	return fmt.Sprintf("GRANT %s ON %s TO %s;", strings.Join(n.privileges, ", "), on, account)
}

// quoteAccount takes the value of CURRENT_USER(), whose name may hold an @.
func quoteAccount(account string) string {
	host := account[strings.LastIndex(account, "@")+1:]
	return sqltext.QuoteName(strings.TrimSuffix(account, "@"+host)) + "@" + sqltext.QuoteName(host)
}
