package imports

import (
	"regexp"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// The statements that a refusal prints are all that a server needs. Its binlog can then be lost, or the server.
func TestUnreadySource(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		options, wants := []string{"--binlog-format=MIXED", "--binlog-row-image=MINIMAL"}, []string{"binlog_format = 'ROW'", "binlog_row_image = 'FULL'", "REPLICATION SLAVE", "GRANT SELECT"}
		if flavor == sandbox.MySQL {
			options, wants = append(options, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF"), append(wants, "gtid_mode = ON_PERMISSIVE", "XA_RECOVER_ADMIN")
		} else {
			options = append(options, "--log-bin-compress", "--log-bin-compress-min-len=10")
		}
		server, config := sandboxtest.Start(t, flavor, options...), plain("t")
		config.Hosts = oldHost(server.Addr(), `user="mover" password="mover"`)
		hubtest.Direct(t, server, "").Must("CREATE USER mover IDENTIFIED BY 'mover'")
		r := newRig(t, flavor, server, config)
		r.create("t", 10)
		r.refused("", "t", wants)
		r.refused("status", "t", []string{"is not being imported"})
		_, refusal := r.try("", "t")
		for _, fix := range regexp.MustCompile(`(?m)^    (.*);$`).FindAllStringSubmatch(refusal.Error(), -1) {
			r.source.Must(fix[1])
		}
		r.must("", "t")
		r.source = r.onSource()
		r.source.Must("UPDATE t SET v = 'followed'")
		r.awaitEqual("t")

		r.must("stop", "t")
		r.source.Must("DELETE FROM t WHERE id = 1", "FLUSH BINARY LOGS")
		hubtest.Await(t, "the binlog is purged", func() bool {
			logs := r.source.Must("SHOW BINARY LOGS").Column(0)
			r.source.Must("PURGE BINARY LOGS TO '" + logs[len(logs)-1] + "'")
			return len(logs) == 1
		})
		r.refused("start", "t", []string{"purged"})
		r.must("start", "t")
		r.finish("t")
		hubtest.Await(t, "only the hub's heartbeat is left", func() bool {
			return len(r.source.Must("SELECT id FROM information_schema.processlist WHERE user = 'mover'").Rows) <= 1
		})

		r.source.Must("CREATE TABLE moods (id INT PRIMARY KEY, mood ENUM('😀','calm'))", "GRANT SELECT ON moods TO mover")
		r.client.Must("CREATE TABLE moods (id INT PRIMARY KEY, mood ENUM('?','calm'))") // as SHOW CREATE TABLE has it
		r.refused("", "moods", []string{"GRANT CREATE TEMPORARY TABLES"})
		r.source.Must("GRANT CREATE TEMPORARY TABLES ON " + r.Schema + ".* TO mover")
		r.refused("", "moods", []string{"`mood` is enum('😀','calm')"})
	})
}

func TestUnfitTables(t *testing.T) {
	const target = "id INT PRIMARY KEY, n INT NOT NULL DEFAULT 0, v VARCHAR(10), UNIQUE (v)"
	each(t, hubtest.Config{Tables: hubtest.Table("t", "id", "hash4", target)}, func(r *rig) {
		r.refused("", "t", []string{"does not exist"})
		for create, wants := range map[string][]string{
			"(id INT, v VARCHAR(10) UNIQUE)":                               {"no primary key", "ALTER TABLE"},
			"(" + target + ") ENGINE=MyISAM":                               {"ENGINE=InnoDB"},
			"(id BIGINT PRIMARY KEY, n INT, v VARCHAR(11) UNIQUE, x DATE)": {"`id` is bigint", "`n` allows NULL", "`v` is varchar(11)", "no column `x`"},
			"(id INT PRIMARY KEY, v VARCHAR(10) CHARACTER SET gbk)":        {"gbk", "unique key `v`"},
			"(n INT PRIMARY KEY)":                                          {"ruleKey", "needs a primary or unique key"},
		} {
			r.source.Must("DROP TABLE IF EXISTS t", "CREATE TABLE t "+create)
			r.refused("", "t", wants)
		}
		for _, args := range [][]string{{"old.t", "{schema}.t"}, {"new.db.t", "{schema}.t"}, {"old.db.t", "t"}, {"old.db.t", "none.t"}, {"h1.{schema}_n1.t_0", "{schema}.t"}} {
			if _, err := r.Command(r.t, "import", args...); err == nil {
				r.t.Errorf("import %q succeeded", args)
			}
		}
		r.source.Must("DROP TABLE t", "CREATE TABLE t ("+target+")")
		r.refused("", "t", []string{"1 to 16 workers"}, "-workers=17")
	})
}

func TestNewerRecord(t *testing.T) {
	each(t, plain("t"), func(r *rig) {
		r.create("t", 3)
		r.must("", "t")
		r.Stop()
		r.Node(r.t, "n1").Must("UPDATE _myhub_moves SET format = 2, job = 'other'")
		r.Restart(r.t, r.config)
		r.Connect(r.t).Refused(1290, "DELETE FROM t")
		r.awaitStatus("t", "paused", "format 2")
		r.refused("cancel", "t", []string{"upgrade the hub"})
	})
}
