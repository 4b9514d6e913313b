package imports

import (
	"fmt"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestCommands(t *testing.T) {
	each(t, plain("t"), func(r *rig) {
		r.create("t", 300)
		r.refused("status", "t", []string{"is not being imported"})
		r.must("", "t", "-check")
		r.client.Expect("SELECT COUNT(*) FROM t", "0")
		if out := r.must("", "t"); !strings.Contains(out, "300 rows") {
			r.t.Errorf("import printed %q", out)
		}
		r.expectEqual("SELECT * FROM t")
		r.refused("", "t", []string{"already has the import"})
		for _, write := range []string{"INSERT INTO t VALUES (0, '')", "UPDATE t SET v = ''", "DELETE FROM t WHERE id = 1", "REPLACE INTO t SELECT 1, 2"} {
			r.client.Refused(1290, write)
		}
		r.client.Expect("SHOW TABLES", "t")

		r.source.Must("UPDATE t SET id = id + 1001 WHERE id < 10")
		r.awaitEqual("t")
		r.awaitStatus("t", "following", "copied:   300 rows", "applied:  18 ", "lag:      0s")
		r.must("stop", "t")
		r.source.Must("DELETE FROM t WHERE id > 100")
		r.Restart(r.t, r.config)
		r.client = r.Connect(r.t)
		r.client.Refused(1290, "DELETE FROM t")
		r.awaitStatus("t", "stopped")
		r.client.Expect("SELECT COUNT(*) FROM t", "300")
		r.must("start", "t")
		r.expectEqual("SELECT * FROM t")

		r.Node(r.t, "n1").Must("UPDATE t_0 SET v = 'wrong' WHERE id = 12", "DELETE FROM t_1 WHERE id = 13", "INSERT INTO t_0 VALUES (400, '')")
		r.refused("finish", "t", []string{"id=12 has other values in `v`", "id=13 is missing from the target", "id=400 is only in the target", "-resync"})
		r.must("start", "t", "-resync")
		r.must("compare", "t")
		r.finish("t")
		r.refused("finish", "t", []string{"is not being imported"})
		r.client.Must("INSERT INTO t VALUES (0, 'mine')")
		r.refused("", "t", []string{"already has rows"})
	})
}

func TestStartingPoints(t *testing.T) {
	each(t, plain("latest", "given", "shifted"), func(r *rig) {
		r.create("latest", 5)
		r.must("", "latest", "-from=latest")
		r.source.Must("INSERT INTO latest VALUES (6, 'new')", "DELETE FROM latest WHERE id = 1")
		r.refused("finish", "latest", []string{"1 and 5 rows"})
		r.must("finish", "latest", "-no-compare")
		r.client.Expect("SELECT * FROM latest", "6,new")

		r.create("given", 3)
		r.client.Must("INSERT INTO given VALUES (1, MD5(1)), (2, MD5(2)), (3, MD5(3))")
		variable := map[sandbox.Flavor]string{sandbox.MySQL: "gtid_executed", sandbox.MariaDB: "gtid_binlog_pos"}[r.Flavor]
		position := r.source.Must("SELECT @@global." + variable).String()
		r.source.Must("UPDATE given SET id = 9 WHERE id = 2")
		r.refused("", "given", []string{"-from takes"}, "-from=yesterday")
		r.refused("", "given", []string{"has not run"}, "-from="+position+"000")
		r.must("", "given", "-from="+position)
		r.awaitStatus("given", "copied:   0 rows")
		r.finish("given")

		// In the binlog, text stands where the key is now.
		r.source.Must("CREATE TABLE shifted (v VARCHAR(40), id BIGINT PRIMARY KEY)", "INSERT INTO shifted VALUES ('kept', 4)")
		r.client.Must("INSERT INTO shifted VALUES (4, 'kept')")
		position = r.source.Must("SELECT @@global." + variable).String()
		r.source.Must("INSERT INTO shifted VALUES ('4) OR (1', 5)", "ALTER TABLE shifted MODIFY id BIGINT FIRST")
		r.refused("", "shifted", []string{"paused", "before the source's columns changed"}, "-from="+position)
		r.client.Expect("SELECT * FROM shifted", "4,kept")
		r.must("start", "shifted")
		r.finish("shifted")
	})
}

func TestTruncateAndSavepoints(t *testing.T) {
	each(t, plain("emptied"), func(r *rig) {
		r.create("emptied", 50)
		r.source.Must("CREATE TABLE loose (n INT) ENGINE=MyISAM", "CREATE TABLE other (emptied INT)")
		r.must("", "emptied")
		r.source.Must("ALTER TABLE other DROP emptied, ADD emptied BIGINT", "TRUNCATE other", "DROP TABLE other", "ANALYZE TABLE emptied")
		r.source.Must("INSERT INTO emptied VALUES (99, 'gone')", "/* at last */ TRUNCATE TABLE `"+r.Schema+"`.emptied", "INSERT INTO emptied VALUES (1, 'again')")
		r.awaitEqual("emptied")
		r.source.Must("BEGIN", "INSERT INTO emptied VALUES (2, 'kept')", "SAVEPOINT s", "INSERT INTO emptied VALUES (3, 'undone')", "DELETE FROM emptied WHERE id = 1")
		if r.Flavor == sandbox.MariaDB { // this makes it log what is rolled back; with GTIDs MySQL refuses it
			r.source.Must("INSERT INTO loose VALUES (1)")
		}
		r.source.Must("ROLLBACK TO s", "COMMIT")
		r.finish("emptied")
		r.client.Expect("SELECT * FROM emptied ORDER BY id", "1,again; 2,kept")
	})
}

// It runs alone, since a transaction that stays prepared makes other imports from that server resync.
func TestXA(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Parallel()
		r := newRig(t, flavor, nil, plain("branches"))
		r.create("branches", 20)
		prepare := func(name, write string) func(decision string) {
			conn, xid := r.onSource(), fmt.Sprintf("'%s', '%s'", name, r.Schema)
			conn.Must("XA START "+xid, write, "XA END "+xid, "XA PREPARE "+xid)
			return func(decision string) { conn.Must("XA " + decision + " " + xid) }
		}
		early := prepare("early", "UPDATE branches SET id = 101 WHERE id = 1")
		r.must("", "branches")
		committed, undone := prepare("yes", "INSERT INTO branches VALUES (102, 'yes')"), prepare("no", "DELETE FROM branches WHERE id = 3")
		r.source.Must("XA START 'one'", "UPDATE branches SET v = 'one phase' WHERE id = 4", "XA END 'one'", "XA COMMIT 'one' ONE PHASE")
		r.must("compare", "branches")
		r.client.Expect("SELECT id FROM branches WHERE id IN (1, 3, 101, 102) OR v = 'one phase' ORDER BY id", "1; 3; 4")
		r.refused("finish", "branches", []string{"prepared XA transaction"})

		r.Restart(r.t, r.config)
		r.client = r.Connect(r.t)
		committed("COMMIT")
		undone("ROLLBACK")
		r.awaitEqual("branches")
		r.awaitStatus("branches", "applied:  2 ") // from the record, and not by a repair
		early("COMMIT")
		r.awaitEqual("branches")
		r.finish("branches")
	})
}

// It does not run beside others, since a statement that is logged as text may pause any import from that server.
func TestPauses(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		r := newRig(t, flavor, nil, plain("watched"))
		r.create("watched", 30)
		r.must("", "watched")
		r.source.Must("INSERT INTO watched VALUES (31, 'before')", "ALTER TABLE watched ADD extra INT DEFAULT 5", "UPDATE watched SET extra = id WHERE id < 9")
		r.awaitStatus("watched", "paused", "altered", "ADD extra")
		r.refused("finish", "watched", []string{"paused", "altered"})
		r.refused("start", "watched", []string{"the target has no column `extra`"})
		r.client.Must("ALTER TABLE watched ADD extra INT")
		r.must("start", "watched")
		r.expectEqual("SELECT * FROM watched")

		textual := r.onSource()
		textual.Must("CREATE TABLE relay (n INT)", "SET binlog_format = 'STATEMENT'", "INSERT INTO relay VALUES (1)", "UPDATE watched SET v = 'text' WHERE id = 2")
		r.awaitStatus("watched", "paused", "UPDATE watched", "as text")
		r.must("start", "watched")
		r.expectEqual("SELECT * FROM watched")
		if r.Flavor == sandbox.MariaDB {
			textual.Must("ANALYZE UPDATE watched SET v = 'analyzed' WHERE id = 31")
			r.awaitStatus("watched", "paused", "ANALYZE UPDATE")
			r.must("start", "watched")
		}
		textual.Must("CREATE TRIGGER passes AFTER INSERT ON relay FOR EACH ROW DELETE FROM watched WHERE id = NEW.n", "INSERT INTO relay VALUES (3)")
		r.awaitStatus("watched", "paused", "INSERT INTO relay")
		r.must("start", "watched")
		r.expectEqual("SELECT * FROM watched")

		r.source.Must("CREATE TABLE fresh LIKE watched", "RENAME TABLE watched TO archive, fresh TO watched", "INSERT INTO watched VALUES (7, 'alone', 1)")
		r.awaitStatus("watched", "paused", "renamed")
		r.refused("start", "watched", []string{"-resync"})
		r.client.Expect("SELECT COUNT(*) FROM watched", "30")
		r.must("start", "watched", "-resync")
		r.expectEqual("SELECT * FROM watched")

		r.source.Must("DROP TABLE IF EXISTS archive, watched")
		r.awaitStatus("watched", "paused", "dropped")
		r.must("cancel", "watched")
		r.client.Must("UPDATE watched SET extra = 2")
		r.client.Expect("SELECT * FROM watched", "7,alone,2")
	})
}

func TestCascades(t *testing.T) {
	each(t, hubtest.Config{Tables: hubtest.Table("child", "id", "hash4", "id INT PRIMARY KEY, parent INT, code INT")}, func(r *rig) {
		r.source.Must("CREATE TABLE top (id INT PRIMARY KEY, code INT UNIQUE)",
			"CREATE TABLE middle (note INT, id INT PRIMARY KEY, top INT, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE)",
			"CREATE TABLE child (id INT PRIMARY KEY, parent INT, code INT, FOREIGN KEY (code) REFERENCES top (code) ON UPDATE CASCADE, "+
				"CONSTRAINT up FOREIGN KEY (parent) REFERENCES middle (id) ON DELETE SET NULL ON UPDATE CASCADE)",
			"INSERT INTO top VALUES (1, 7), (2, NULL)", "INSERT INTO middle VALUES (0, 1, 1), (0, 2, 2)", "INSERT INTO child VALUES (1, 1, 7), (2, 2, NULL)")
		if out := r.must("", "child"); !strings.Contains(out, "`up`") {
			r.t.Errorf("no note of the foreign key in %q", out)
		}
		r.source.Must("UPDATE middle SET note = 1", "INSERT INTO top VALUES (3, NULL)", "SET binlog_row_image = 'MINIMAL'")
		r.must("compare", "child")
		for _, cascading := range []string{"UPDATE middle SET id = 5 WHERE id = 1", "UPDATE top SET code = NULL WHERE id = 1", "DELETE FROM top WHERE id = 2"} {
			r.source.Must(cascading)
			r.awaitStatus("child", "paused", "cascaded")
			r.must("start", "child")
			r.expectEqual("SELECT * FROM child")
		}
	})
}

func TestRowWithoutSubTable(t *testing.T) {
	const rule = `<rule name="span" ruleType="range"><shard nodeDataBase="n1" between="0-2" rowLimit="50"/>%s</rule>`
	each(t, hubtest.Config{Tables: hubtest.Table("ranged", "id", "span", plainColumns), Rules: fmt.Sprintf(rule, "")}, func(r *rig) {
		r.create("ranged", 120)
		r.refused("", "ranged", []string{"id=100 has no sub-table", `rule "span"`})
		r.config.Rules = fmt.Sprintf(rule, `<shard nodeDataBase="n2" between="2-3" rowLimit="50"/>`)
		if err := r.Reload(r.t, r.config); err != nil {
			r.t.Fatal(err)
		}
		r.must("start", "ranged")
		r.source.Must("INSERT INTO ranged VALUES (-1, '')")
		r.awaitStatus("ranged", "paused", "id=-1 has no sub-table")
		r.source.Must("DELETE FROM ranged WHERE id = -1")
		r.must("start", "ranged")

		r.config.Rules = fmt.Sprintf(rule, `<shard nodeDataBase="n2" between="2-4" rowLimit="50"/>`)
		if err := r.Reload(r.t, r.config); err != nil {
			r.t.Fatal(err)
		}
		r.source.Must("INSERT INTO ranged VALUES (170, 'in the new shard')")
		r.awaitEqual("ranged")
		r.finish("ranged")
	})
}

func TestCompressedAndMinimalEvents(t *testing.T) {
	const columns = "id INT PRIMARY KEY, v TEXT, j JSON"
	each(t, hubtest.Config{Tables: hubtest.Table("packed", "id", "hash4", columns)}, func(r *rig) {
		r.source.Must("CREATE TABLE packed ("+columns+")", `INSERT INTO packed SELECT n, '', JSON_OBJECT('a', 1, 'b', REPEAT('b', 99)) FROM `+numbers(9))
		r.must("", "packed")
		if r.source.Must("SET binlog_row_image = 'MINIMAL'"); r.Flavor == sandbox.MySQL {
			r.source.Must("SET binlog_transaction_compression = 1, binlog_row_value_options = 'PARTIAL_JSON'", "SET gtid_next = 'AUTOMATIC:tagged'")
		}
		r.source.Must("UPDATE packed SET v = REPEAT('long', 900) WHERE id < 5", "UPDATE packed SET j = JSON_SET(j, '$.a', 2) WHERE id > 3", "DELETE FROM packed WHERE id = 9")
		r.finish("packed")
	})
}
