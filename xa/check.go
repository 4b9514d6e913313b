package xa

import (
	"context"

	"myhub/internal/backend"
)

const atRisk = "transactions across servers are at risk: "

const cannotSeeWaits = "the account cannot read lock waits, so only a lock timeout ends a deadlock across servers; " +
	"grant PROCESS, and on MySQL SELECT on performance_schema"

// Check lists the settings and missing grants that keep a server from doing its part in
// transactions across servers.
func Check(ctx context.Context, server *backend.Server) ([]string, error) {
	problems, err := CheckSettings(ctx, server)
	if err != nil {
		return nil, err
	}
	if _, err = prepared(ctx, server); isDenied(err) {
		problems = append(problems, "the account cannot run XA RECOVER, so a commit that a crash interrupts keeps its locks; grant XA_RECOVER_ADMIN")
	}
	if _, err = lockWaits(ctx, server); isDenied(err) {
		problems = append(problems, cannotSeeWaits)
	}
	return problems, nil
}

// CheckSettings is Check without the grants.
func CheckSettings(ctx context.Context, server *backend.Server) (problems []string, err error) {
	result, err := server.Query(ctx, "SHOW GLOBAL VARIABLES WHERE variable_name IN "+
		"('innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format', 'innodb_snapshot_isolation', 'performance_schema')")
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, row := range result.Rows {
		settings[string(row[0])] = string(row[1])
	}
	report := func(found bool, problem string) {
		if found {
			problems = append(problems, problem)
		}
	}
	flush, logging := settings["innodb_flush_log_at_trx_commit"], settings["log_bin"] == "ON"
	report(flush != "1" && flush != "3", "innodb_flush_log_at_trx_commit is "+flush+", so a crash can lose part of a commit; set it to 1")
	report(logging && settings["sync_binlog"] != "1",
		"sync_binlog is "+settings["sync_binlog"]+", so a power failure can lose part of a commit; set it to 1")
	report(logging && settings["binlog_format"] == "STATEMENT", "binlog_format is STATEMENT, which is unsafe with XA; set it to ROW")
	report(settings["innodb_snapshot_isolation"] == "ON",
		"innodb_snapshot_isolation is ON, so a transaction that writes before it reads can see half of a commit; set it to OFF")
	report(!server.Info().MariaDB && settings["performance_schema"] != "ON",
		"performance_schema is OFF, so only a lock timeout ends a deadlock across servers; set it to ON")
	return problems, nil
}
