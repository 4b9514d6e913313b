package imports

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"myhub/idgen"
	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestGlobalAndUnshardedTargets(t *testing.T) {
	const columns = "id INT AUTO_INCREMENT PRIMARY KEY, v VARCHAR(40)"
	config := plain("spread")
	config.Tables += hubtest.GlobalTable("everywhere", columns)
	each(t, config, func(r *rig) {
		for _, table := range []string{"everywhere", "home"} {
			r.source.Must("CREATE TABLE "+table+" ("+columns+")", "INSERT INTO "+table+" SELECT n, n FROM "+numbers(40))
		}
		r.refused("", "home", []string{"does not exist", "CREATE TABLE"})
		r.client.Must("CREATE TABLE home ("+columns+")", "CREATE TRIGGER fires BEFORE INSERT ON home FOR EACH ROW SET NEW.v = ''")
		r.refused("", "home", []string{"has triggers"})
		r.client.Must("DROP TRIGGER fires")
		for _, table := range []string{"everywhere", "home"} {
			r.must("", table)
			r.client.Refused(1290, "DELETE FROM "+table)
			r.source.Must("DELETE FROM " + table + " WHERE id > 30")
			r.awaitEqual(table)
		}
		r.Node(r.t, "n2").Must("DELETE FROM everywhere WHERE id = 5")
		r.refused("compare", "everywhere", []string{"id=5 is missing"})
		r.must("start", "everywhere", "-resync")
		r.finish("everywhere")
		r.finish("home")
		for _, node := range []string{"main", "n1", "n2"} {
			r.Node(r.t, node).Expect("SELECT COUNT(*) FROM everywhere", "30")
		}
		if id := r.client.Must("INSERT INTO home (v) VALUES ('')").InsertID; id <= 40 {
			r.t.Errorf("the id %d of a deleted row is given out again", id)
		}
	})
}

// Unique values pass from row to row during the copy and after it, and hold across sub-tables in the end.
func TestUniqueKeysAndIDs(t *testing.T) {
	const columns = "id INT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(40), UNIQUE (email)"
	each(t, hubtest.Config{Tables: hubtest.Table("members", "id", "hash4", columns)}, func(r *rig) {
		twin := r.Twin(r.t, r.config).Connect(r.t)
		twin.Must("INSERT INTO members (email) VALUES ('early')", "DELETE FROM members")
		r.source.Must("CREATE TABLE members ("+columns+")", "INSERT INTO members SELECT n, n FROM "+numbers(2000))
		imported := r.inBackground("", "members", "-rate=1000")
		r.awaitStatus("members", "copying")
		rotate := func(first int) {
			r.source.Must("BEGIN", fmt.Sprintf("UPDATE members SET email = NULL WHERE id IN (%d, %d)", first, first+1600),
				fmt.Sprintf("UPDATE members SET email = IF(id = %d, %d, %[1]d) WHERE id IN (%[1]d, %[2]d)", first, first+1600), "COMMIT")
		}
		for first := 1; first < 100; first++ {
			rotate(first)
		}
		imported()
		rotate(200)
		r.finish("members")
		hubtest.Await(r.t, "the other hub takes writes", func() bool { return twin.Query("DELETE FROM members WHERE id = 0").Err == nil })
		for _, client := range []*hubtest.Conn{r.client, twin} {
			expectUnique := func() {
				for id := range 4 {
					client.Refused(1062, fmt.Sprintf("INSERT INTO members VALUES (%d, '777')", 90000+id))
				}
			}
			if id := client.Must("INSERT INTO members (email) VALUES (NULL)").InsertID; id <= 2000 {
				r.t.Errorf("generated the id %d, among the imported ones", id)
			}
			expectUnique()
			hubtest.Await(r.t, "the claims are filled", func() bool { return r.Node(r.t, "n1").Must("SELECT MIN(filled) FROM _myhub_unique").String() == "1" })
			expectUnique()
			client.Expect("SELECT id FROM members WHERE email = '1601'", "1")
		}
	})
}

// Values that only the target calls equal are never dropped silently.
func TestDuplicateInTarget(t *testing.T) {
	each(t, hubtest.Config{}, func(r *rig) {
		r.source.Must("CREATE TABLE names (name VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY)", "INSERT INTO names VALUES ('a'), ('A'), ('b')")
		r.client.Must("CREATE TABLE names (name VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY)")
		r.refused("", "names", []string{"paused", "Duplicate entry"})
		r.source.Must("DELETE FROM names WHERE name = 'A'")
		r.must("start", "names")
		r.finish("names")
	})
}

// What a server would refuse again pauses the import, and is not retried for ever.
func TestRefusedValues(t *testing.T) {
	each(t, hubtest.Config{}, func(r *rig) {
		r.source.Must("CREATE TABLE strict (id INT PRIMARY KEY, n INT, shape GEOMETRY)", "INSERT INTO strict SELECT n, n, NULL FROM "+numbers(20))
		r.client.Must("CREATE TABLE strict (id INT PRIMARY KEY, n INT, shape POINT, CONSTRAINT small CHECK (n < 20))")
		r.refused("", "strict", []string{"paused", "small"})
		r.source.Must("UPDATE strict SET n = 0, shape = ST_GeomFromText('LINESTRING(0 0, 1 1)') WHERE id = 20")
		r.refused("start", "strict", []string{"paused"})
		r.source.Must("UPDATE strict SET shape = NULL")
		r.must("start", "strict")
		r.finish("strict")
	})
}

func TestReverseKey(t *testing.T) {
	each(t, hubtest.Config{
		Tables: hubtest.Table("mirrored", "id", "halves", "id BIGINT AUTO_INCREMENT PRIMARY KEY, parent BIGINT, n INT", `idType="bit-reversed"`),
		Rules:  `<rule name="halves" ruleType="range"><shard nodeDataBase="n1" between="0-2" rowLimit="4611686018427387904"/></rule>`,
	}, func(r *rig) {
		r.source.Must("CREATE TABLE mirrored (id INT PRIMARY KEY, parent INT, n INT)", "INSERT INTO mirrored SELECT n, NULLIF(n - 1, 0), n FROM "+numbers(100))
		r.refused("", "mirrored", []string{"`n` cannot be mirrored", "no column `none`"}, "-reverse-key=n,none")
		r.must("", "mirrored", "-reverse-key=id,parent")
		r.source.Must("UPDATE mirrored SET id = 102, n = 102 WHERE id = 1", "DELETE FROM mirrored WHERE id = 3", "UPDATE mirrored SET parent = -1 WHERE id = 4")
		r.awaitStatus("mirrored", "paused", "`parent` has the value -1")
		r.source.Must("UPDATE mirrored SET parent = 3 WHERE id = 4")
		r.must("start", "mirrored")
		r.must("finish", "mirrored")
		r.client.Expect("SELECT id, parent FROM mirrored WHERE n = 6", fmt.Sprint(idgen.Reverse(6), ",", idgen.Reverse(5)))
		r.Node(r.t, "n1").Expect("SELECT COUNT(*) FROM mirrored_1", "48")
		id, _ := strconv.ParseUint(r.client.Must("INSERT INTO mirrored (n) VALUES (0)", "SELECT LAST_INSERT_ID()").String(), 10, 64)
		if idgen.Reverse(id) <= 102 {
			r.t.Errorf("the generated id %d mirrors %d, which is among the imported ones", id, idgen.Reverse(id))
		}
	})
}

// A table of the proxyDataBase is imported into the sub-tables that have taken its name.
func TestSourceIsNeverTheTarget(t *testing.T) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) {
		node := hubtest.Nodes(t, flavor)[0]
		without := hubtest.Config{Hosts: oldHost(faultproxy.Start(t, node.Addr()).Addr(), "{account}")}
		r := newRig(t, flavor, node, without)
		r.source = r.Node(t, "main")
		r.create("own", 9)
		if _, err := r.Command(t, "import", "old.{schema}_main.own", "{schema}.own"); !strings.Contains(fmt.Sprint(err), "is the target itself") {
			t.Errorf("an import through another address of the server gave %v", err)
		}
		with := without
		with.Tables = plain("own").Tables
		reload := func(config hubtest.Config) {
			if err := r.Reload(t, config); err != nil {
				t.Fatal(err)
			}
		}
		reload(with)
		if _, err := r.Command(t, "import", "old.{schema}_main.own", "{schema}.own"); err != nil {
			t.Fatal(err)
		}
		r.source.Must("CREATE TABLE deleted (id BIGINT)", "CREATE TRIGGER noted AFTER DELETE ON own FOR EACH ROW INSERT INTO deleted VALUES (OLD.id)")
		reload(without)
		r.awaitStatus("own", "retrying", "is not the table that the import began to fill")
		r.source.Must("UPDATE own SET v = 'meanwhile'")
		reload(with)
		r.finish("own")
		r.source.Expect("SELECT * FROM deleted", "")
	})
}
