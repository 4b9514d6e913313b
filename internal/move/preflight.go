package move

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A survey is what the sources are like.
type survey struct {
	layout   *layout
	cascades map[*backend.Server]map[tableName]*cascade
	// lacks are what must be fixed before a move can run.
	lacks []string
	// unfit is set if the columns are among them.
	unfit bool
}

// check lists all that keeps the plan from running, each with the statement that fixes it. It
// changes nothing, and the plan's Parts need not exist.
func check(ctx context.Context, plan *Plan) (*survey, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conns, err := connectAll(ctx, plan.sourceServers())
	if err != nil {
		return nil, err
	}
	return surveyPlan(ctx, plan, conns)
}

// surveyPlan fails with a pause if anything is lacking.
func surveyPlan(ctx context.Context, plan *Plan, conns links) (*survey, error) {
	s := &survey{cascades: map[*backend.Server]map[tableName]*cascade{}}
	accounts := map[*backend.Server]string{}
	for _, server := range plan.sourceServers() {
		conn := conns[server]
		if info := conn.Server.Info(); info.MariaDB && info.Version < 101100 || info.Version < 50700 {
			return nil, Pausef("host %q runs %s; a source must be MySQL 5.7 or later, or MariaDB 10.11 or later", server.Name, info.Greeting)
		}
		result, err := conn.Query("SELECT CURRENT_USER()")
		if err != nil {
			return nil, err
		}
		account := string(result.Rows[0][0])
		at := strings.LastIndexByte(account, '@')
		accounts[server] = sqltext.QuoteName(account[:at]) + "@" + sqltext.QuoteName(account[at+1:])
		s.cascades[server] = map[tableName]*cascade{}
		if err := errors.Join(s.checkSettings(conn), s.checkGrants(ctx, server, conn, accounts[server]), s.checkFilters(conn, plan, server)); err != nil {
			return nil, err
		}
	}
	for _, source := range plan.Sources {
		known := len(s.lacks)
		if err := s.checkTable(ctx, conns[source.Server], source, plan, accounts[source.Server]); err != nil {
			return nil, err
		} else if len(s.lacks) > known { // the other sources would repeat them
			break
		}
	}
	if len(s.lacks) > 0 {
		return nil, &pause{cause: strings.Join(s.lacks, "\n"), stale: s.unfit}
	}
	return s, nil
}

func (s *survey) lack(conn *backend.Conn, what string, fixes ...string) {
	s.lacks = append(s.lacks, fmt.Sprintf("host %q: %s\n    %s", conn.Server.Name, what, strings.Join(fixes, "\n    ")))
}

func (s *survey) checkSettings(conn *backend.Conn) error {
	result, err := conn.Query("SHOW GLOBAL VARIABLES WHERE Variable_name IN " +
		"('log_bin', 'binlog_format', 'binlog_row_image', 'gtid_mode', 'log_slave_updates', 'log_replica_updates')")
	if err != nil {
		return err
	}
	values := map[string]string{}
	for _, row := range result.Rows {
		values[string(row[0])] = string(row[1])
	}
	info, set := conn.Server.Info(), "SET GLOBAL "
	if !info.MariaDB && info.Version >= 80000 {
		set = "SET PERSIST "
	}
	if values["log_bin"] != "ON" {
		s.lack(conn, "it keeps no binlog. Add these to its option file, and restart it:", "log-bin", "server-id=1")
	}
	if format := values["binlog_format"]; format != "ROW" && format != "" {
		s.lack(conn, "binlog_format is "+format+". Run this, and have its clients, hubs too, connect again:", set+"binlog_format = 'ROW';")
	}
	if image := values["binlog_row_image"]; !strings.HasPrefix(image, "FULL") {
		s.lack(conn, "binlog_row_image is "+image+". Run this, and have its clients, hubs too, connect again:", set+"binlog_row_image = 'FULL';")
	}
	if mode := values["gtid_mode"]; !info.MariaDB && mode != "ON" {
		steps, modes := []string{set + "enforce_gtid_consistency = ON;"}, []string{"OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"}
		for _, next := range modes[slices.Index(modes, mode)+1:] {
			steps = append(steps, set+"gtid_mode = "+next+";")
		}
		s.lack(conn, "gtid_mode is "+mode+". Run each of these on it and on all its replicas before the next:", steps...)
	}
	if (values["log_slave_updates"] == "OFF" || values["log_replica_updates"] == "OFF") && isReplica(conn) {
		s.lack(conn, "it is a replica, and does not log what it applies. Add this to its option file, and restart it:", "log-slave-updates")
	}
	return nil
}

// isReplica is false if the account may not ask.
func isReplica(conn *backend.Conn) bool {
	statement := "SHOW REPLICA STATUS"
	if info := conn.Server.Info(); !info.MariaDB && info.Version < 80022 {
		statement = "SHOW SLAVE STATUS"
	}
	result, err := conn.Query(statement)
	return err == nil && len(result.Rows) > 0
}

func isDenied(err error) bool {
	switch wire.Code(err) {
	case mysql.ER_ACCESS_DENIED_ERROR, mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR,
		mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_COLUMNACCESS_DENIED_ERROR:
		return true
	}
	return false
}

// checkGrants tries what a move does, which also counts the grants of roles.
func (s *survey) checkGrants(ctx context.Context, server *backend.Server, conn *backend.Conn, account string) error {
	monitor := "REPLICATION CLIENT"
	if conn.Server.Info().MariaDB {
		monitor = "BINLOG MONITOR"
	}
	_, statusErr := binlogStatus(conn)
	_, recoverErr := preparedXIDs(conn)
	var missing []string
	for _, tried := range []struct {
		grant string
		err   error
	}{{"REPLICATION SLAVE", tryBinlog(ctx, server, conn)}, {monitor, statusErr}, {"XA_RECOVER_ADMIN", recoverErr}} {
		if isDenied(tried.err) || wire.Code(tried.err) == mysql.ER_XAER_RMERR {
			missing = append(missing, tried.grant)
		} else if tried.err != nil {
			return tried.err
		}
	}
	if missing != nil {
		s.lack(conn, "the account may not follow the binlog. Run:", "GRANT "+strings.Join(missing, ", ")+" ON *.* TO "+account+";")
	}
	return nil
}

// newServerID is from the upper half of the range, which people rarely give to servers.
func newServerID() uint32 { return 1<<31 + rand.Uint32N(1<<31-1<<16) }

func tryBinlog(ctx context.Context, server *backend.Server, conn *backend.Conn) error {
	now, _, err := horizon(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	syncer, _, err := openBinlog(ctx, server, replication.BinlogSyncerConfig{ServerID: newServerID(), Flavor: flavorOf(conn.Server.Info()), RawModeEnabled: true}, now)
	if cancel(); err == nil {
		syncer.Close()
	}
	return err
}

func (s *survey) checkFilters(conn *backend.Conn, plan *Plan, server *backend.Server) error {
	status, err := binlogStatus(conn)
	if isDenied(err) || err == nil && len(status.Rows) == 0 { // which is reported already
		return nil
	} else if err != nil {
		return err
	}
	only, never := string(status.Rows[0][2]), string(status.Rows[0][3])
	for _, source := range plan.Sources {
		listed := func(list string) bool { return slices.Contains(strings.Split(list, ","), source.Database) }
		if source.Server == server && (only != "" && !listed(only) || only == "" && listed(never)) {
			s.lack(conn, "its binlog leaves out database "+source.Database+". Remove these from its option file, and restart it:", "binlog-do-db", "binlog-ignore-db")
			break
		}
	}
	return nil
}

func (s *survey) checkTable(ctx context.Context, conn *backend.Conn, source Source, plan *Plan, account string) error {
	table := source.quoted()
	_, err := conn.Query("SELECT * FROM " + table + " LIMIT 0")
	switch {
	case isMissing(err):
		return gonef("the source %s does not exist", source)
	case isDenied(err):
		s.lack(conn, "the account may not read "+table+". Run:", "GRANT SELECT ON "+table+" TO "+account+";")
		return nil
	case err != nil:
		return err
	}
	d, created, err := schema.ReadOutside(conn, table)
	if err != nil {
		return err
	}
	key := usableKey(d)
	switch options := created[strings.LastIndex(created, "\n) ")+1:]; {
	case d.View:
		return Pausef("the source %s is a view; name the table behind it", source)
	case !strings.Contains(options, "ENGINE=InnoDB"):
		s.lack(conn, table+" is not an InnoDB table. Run:", "ALTER TABLE "+table+" ENGINE=InnoDB;")
	case strings.Contains(options, "WITH SYSTEM VERSIONING"):
		s.lack(conn, table+" keeps its history, which cannot be moved. This discards it:", "ALTER TABLE "+table+" DROP SYSTEM VERSIONING;")
	case key == nil:
		s.lack(conn, table+" has no primary key, nor a unique key on whole NOT NULL columns that are not FLOAT or DOUBLE. Add one to it and to the target, such as:",
			"ALTER TABLE "+table+" ADD COLUMN row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT UNIQUE;")
	case s.layout == nil:
		if err := d.MendMembers(ctx, source.Server, table); isDenied(err) {
			s.lack(conn, "the account cannot learn the members of an ENUM or SET of "+table+", since emoji and bytes show as ? in a definition. Run:",
				"GRANT CREATE TEMPORARY TABLES ON "+sqltext.QuoteName(source.Database)+".* TO "+account+";")
		} else if err != nil {
			return err
		} else if s.layout, err = newLayout(d, key, conn.Server.Info(), plan); err != nil {
			s.lacks, s.unfit = append(s.lacks, err.Error()), true
		}
	case shapeOf(d, key) != s.layout.shape:
		s.lacks = append(s.lacks, fmt.Sprintf("the columns or key of %s differ from those of %s", source, plan.Sources[0]))
	}
	err = addCascades(conn, tableName{source.Database, source.Table}, created, s.cascades[source.Server])
	if isDenied(err) {
		s.lack(conn, "the account may not read a table whose changes cascade into "+table+" ("+wire.AsError(err).Message+"). Run:",
			"GRANT SELECT ON "+sqltext.QuoteName(source.Database)+".* TO "+account+";")
		return nil
	}
	return err
}
