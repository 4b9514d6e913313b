// Package bench times the hub beside one server that holds all the rows. The hub runs as a process
// of its own, so its memory can be read.
package bench

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

var onMySQL = flag.Bool("mysql", false, "use MySQL and not MariaDB")

func TestMain(m *testing.M) { hubtest.Main(m) }

// A table has rows numbered n, from 0, and is sharded by hash4 on its first column.
type table struct{ name, key, columns, values string }

var (
	customers = table{"customers", "id", "id INT PRIMARY KEY, city VARCHAR(20), name VARCHAR(40)", "n, CONCAT('city ', n % 997), MD5(n)"}
	orders    = table{"orders", "customer", "customer INT NOT NULL, id INT NOT NULL, referrer INT, amount DECIMAL(10,2), note VARCHAR(60), PRIMARY KEY (customer, id)",
		"n DIV 10, n, CRC32(n) % ({rows} DIV 10), CRC32(n) % 100000 / 100, SHA1(n)"}
)

// A side is the hub or the one server.
type side struct {
	name string
	db   *sql.DB
}

type rig struct {
	hub     *hubtest.Hub
	process *os.Process
	sides   []side
}

func newRig(b *testing.B) *rig {
	b.Helper()
	flavor := sandbox.MariaDB
	if *onMySQL {
		flavor = sandbox.MySQL
	}
	config := hubtest.Config{NodeAttributes: `maxOpenConns="64"`}
	for _, t := range []table{customers, orders} {
		config.Tables += hubtest.Table(t.name, t.key, "hash4", t.columns)
	}
	r := &rig{hub: hubtest.Start(b, flavor, config)}
	for _, server := range append(r.hub.Nodes[:2:2], r.hub.Reference) {
		hubtest.Direct(b, server, "").Must("SET GLOBAL local_infile = 1", "SET GLOBAL innodb_buffer_pool_size = 2147483648")
	}
	for _, t := range []table{customers, orders} {
		hubtest.Direct(b, r.hub.Reference, r.hub.Schema).Must("CREATE TABLE " + t.name + " (" + t.columns + ")")
	}
	r.startProcess(b)
	for _, s := range [][2]string{{"hub", "app:app@tcp(" + r.hub.Addr + ")"}, {"server", sandbox.User + ":" + sandbox.Password + "@tcp(" + r.hub.Reference.Addr() + ")"}} {
		db, err := sql.Open("mysql", s[1]+"/"+r.hub.Schema)
		if err != nil {
			b.Fatal(err)
		}
		db.SetMaxIdleConns(64)
		b.Cleanup(func() { _ = db.Close() })
		r.sides = append(r.sides, side{s[0], db})
	}
	hubtest.Await(b, "the hub to start", func() bool { return r.sides[0].db.Ping() == nil })
	return r
}

func (r *rig) startProcess(b *testing.B) {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "myhub")
	if out, err := exec.Command("go", "build", "-o", binary, "myhub/cmd/myhub").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	r.hub.Stop()
	path := filepath.Join(r.hub.Folder, "myhub.xml")
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(text), "127.0.0.1:0<", r.hub.Addr+"<", 1)), 0o600)
	}
	command := exec.Command(binary, "-cnf", path)
	if err != nil || command.Start() != nil {
		b.Fatal("cannot start the hub: ", err)
	}
	r.process = command.Process
	b.Cleanup(func() {
		_ = r.process.Kill()
		_ = command.Wait()
	})
}

// fill has the servers make the rows themselves, which is quicker than sending them.
func (r *rig) fill(b *testing.B, t table, rows int, withReference bool) {
	b.Helper()
	const digits = "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	const chunk = 100_000
	number, from := "@first", "(SELECT 1) one"
	for place := 1; place < min(rows, chunk); place *= 10 {
		number, from = fmt.Sprintf("%s + %d * p%[2]d.d", number, place), fmt.Sprintf("%s, %s p%d", from, digits, place)
	}
	values := strings.ReplaceAll(t.values, "{rows}", fmt.Sprint(rows))
	key, _, _ := strings.Cut(values, ",")
	insert := func(conn *hubtest.Conn, name, where string) {
		conn.Must("SET sql_log_bin = 0")
		for first := 0; first < rows; first += chunk {
			conn.Must(fmt.Sprint("SET @first = ", first),
				fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %s AS n FROM %s) numbers WHERE %s ORDER BY n", name, values, number, from, where))
		}
		conn.Must("ANALYZE TABLE " + name)
	}
	for part, node := range []string{"n1", "n1", "n2", "n2"} {
		insert(r.hub.Node(b, node), fmt.Sprint(t.name, "_", part), fmt.Sprintf("(%s) %% 4 = %d", key, part))
	}
	if withReference {
		insert(hubtest.Direct(b, r.hub.Reference, r.hub.Schema), t.name, "TRUE")
	}
}

// each runs a benchmark on both sides.
func (r *rig) each(b *testing.B, name string, run func(b *testing.B, db *sql.DB)) {
	b.Helper()
	for _, s := range r.sides {
		b.Run(name+"/"+s.name, func(b *testing.B) { run(b, s.db) })
	}
}

// reportPeak reports the most memory that the hub has had, where the system tells.
func (r *rig) reportPeak(b *testing.B) {
	b.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.Pid))
	var kilobytes float64
	if _, peak, found := strings.Cut(string(status), "VmHWM:"); found {
		_, _ = fmt.Sscan(peak, &kilobytes)
		b.ReportMetric(kilobytes/1024, "hub-peak-MB")
	}
}

// count reads a result to its end.
func count(b *testing.B, rows *sql.Rows, err error) (n int) {
	if err != nil {
		b.Error(err)
		return 0
	}
	defer rows.Close()
	for rows.Next() {
		n++
	}
	if err := rows.Err(); err != nil || n == 0 {
		b.Errorf("%d rows: %v", n, err)
	}
	return n
}
