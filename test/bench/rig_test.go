// Package bench times the hub beside one server that holds all the rows. The hub runs as a process
// of its own, so its memory can be read.
package bench

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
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

// A side is the hub, the hub over TLS, or the one server.
type side struct {
	name string
	db   *sql.DB
}

type rig struct {
	hub     *hubtest.Hub
	config  hubtest.Config
	process *os.Process
	sides   []side
}

func flavor() sandbox.Flavor {
	if *onMySQL {
		return sandbox.MySQL
	}
	return sandbox.MariaDB
}

func newRig(b *testing.B) *rig {
	b.Helper()
	return newRigOf(b, customers, orders)
}

func newRigOf(b *testing.B, tables ...table) *rig {
	b.Helper()
	certificate, key := hubtest.Certificate(b)
	config := hubtest.Config{
		NodeAttributes: `maxOpenConns="64"`, Settings: "<tlsCert>cert</tlsCert><tlsKey>key</tlsKey><maxConnections>20000</maxConnections>",
		Files: map[string]string{"cert": certificate, "key": key},
	}
	for _, t := range tables {
		config.Tables += hubtest.Table(t.name, t.key, "hash4", t.columns)
	}
	r := &rig{hub: hubtest.Start(b, flavor(), config), config: config}
	for _, server := range append(r.hub.Nodes[:2:2], r.hub.Reference) {
		hubtest.Direct(b, server, "").Must("SET GLOBAL local_infile = 1, GLOBAL max_connections = 2500, GLOBAL max_allowed_packet = 67108864", "SET GLOBAL innodb_buffer_pool_size = 2147483648")
	}
	for _, t := range tables {
		hubtest.Direct(b, r.hub.Reference, r.hub.Schema).Must("CREATE TABLE " + t.name + " (" + t.columns + ")")
	}
	r.process = r.hub.Spawn(b).Process
	r.sides = []side{
		{"hub", r.hub.Open(b, "")}, {"hub-tls", r.hub.Open(b, "tls=skip-verify")},
		{"server", sandboxtest.Open(b, r.hub.Reference, r.hub.Schema)},
	}
	for _, s := range r.sides {
		s.db.SetMaxIdleConns(2000)
	}
	return r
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

// each runs a benchmark on every side.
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
