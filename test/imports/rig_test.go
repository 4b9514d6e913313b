// Package imports tests "myhub import". The reference server is the source.
package imports

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the tests mostly wait; the command line still overrides this
	hubtest.Main(m)
}

const plainColumns = "id BIGINT PRIMARY KEY, v VARCHAR(40)"

// A rig is a hub whose host "old" holds the tables to import, in a database named as the schema.
type rig struct {
	*hubtest.Hub
	t              *testing.T
	config         hubtest.Config
	server         *sandbox.Server
	source, client *hubtest.Conn
}

func oldHost(address, account string) string {
	return fmt.Sprintf(`<host type="write" name="old" address=%q %s/>`, address, account)
}

func eachFlavor(t *testing.T, test func(*testing.T, sandbox.Flavor)) {
	t.Parallel()
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Parallel()
		test(t, flavor)
	})
}

func each(t *testing.T, config hubtest.Config, test func(*rig)) {
	eachFlavor(t, func(t *testing.T, flavor sandbox.Flavor) { test(newRig(t, flavor, nil, config)) })
}

// newRig takes the reference server unless it is given another. A config with Hosts has the host already.
func newRig(t *testing.T, flavor sandbox.Flavor, server *sandbox.Server, config hubtest.Config) *rig {
	t.Helper()
	if server == nil {
		server = sandboxtest.SharedAll(t, flavor, 3)[2]
	}
	if config.Hosts == "" {
		config.Hosts = oldHost(server.Addr(), "{account}")
	}
	r := &rig{Hub: hubtest.Start(t, flavor, config), t: t, config: config, server: server}
	hubtest.Direct(t, server, "").Must("CREATE DATABASE IF NOT EXISTS " + r.Schema)
	r.source, r.client = r.onSource(), r.Connect(t)
	return r
}

func plain(names ...string) (config hubtest.Config) {
	for _, name := range names {
		config.Tables += hubtest.Table(name, "id", "hash4", plainColumns)
	}
	return config
}

func (r *rig) onSource() *hubtest.Conn { return hubtest.Direct(r.t, r.server, r.Schema) }

// numbers selects n from 1 to count, which is at most 810000.
func numbers(count int) string {
	return fmt.Sprintf("(WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < %d) "+
		"SELECT a.i * 900 + b.i + 1 AS n FROM (SELECT i FROM s WHERE i <= %d) a, s b HAVING n <= %d) numbers", min(count, 899), count/900, count)
}

// create makes a plain source table.
func (r *rig) create(table string, rows int) {
	r.t.Helper()
	r.source.Must("CREATE TABLE "+table+" ("+plainColumns+")", "INSERT INTO "+table+" SELECT n, MD5(n) FROM "+numbers(rows))
}

// try runs "import" for "", and otherwise that subcommand.
func (r *rig) try(command, table string, flags ...string) (string, error) {
	if command == "" {
		flags = append(flags, "old.{schema}."+table)
	}
	return r.Command(r.t, strings.TrimSpace("import "+command), append(flags, "{schema}."+table)...)
}

func (r *rig) must(command, table string, flags ...string) string {
	r.t.Helper()
	out, err := r.try(command, table, flags...)
	if err != nil {
		r.t.Fatalf("import %s %s: %v\n%s", command, table, err, out)
	}
	return out
}

func (r *rig) refused(command, table string, wants []string, flags ...string) {
	r.t.Helper()
	_, err := r.try(command, table, flags...)
	if err == nil {
		r.t.Fatalf("import %s %s succeeded, want %q", command, table, wants)
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			r.t.Errorf("import %s %s: %v\nwant %q", command, table, err, want)
		}
	}
}

func (r *rig) awaitStatus(table string, wants ...string) {
	r.t.Helper()
	var status string
	defer func() {
		if r.t.Failed() {
			r.t.Log(status)
		}
	}()
	hubtest.Await(r.t, fmt.Sprintf("the status of %s has %q", table, wants), func() bool {
		status, _ = r.try("status", table)
		return !slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(status, want) })
	})
}

func (r *rig) difference(query string) string {
	r.t.Helper()
	return r.client.Must(query).Diff(r.source.Must(query), hubtest.Strictness{Untyped: true})
}

func (r *rig) expectEqual(query string) {
	r.t.Helper()
	if diff := r.difference(query); diff != "" {
		r.t.Errorf("%.200s: %s", query, diff)
	}
}

func (r *rig) awaitEqual(table string) {
	r.t.Helper()
	hubtest.Await(r.t, table+" equals its source", func() bool {
		query := "SELECT * FROM " + table
		got := r.client.Query(query)
		if got.Err != nil && got.Code() != mysql.ER_TABLE_DEF_CHANGED { // that of a read which a TRUNCATE overtakes halfway
			r.t.Fatalf("%s: %v", query, got.Err)
		}
		return got.Diff(r.source.Must(query), hubtest.Strictness{Untyped: true}) == ""
	})
}

// finish also compares through the hub, which does not rest on the import's own comparison.
func (r *rig) finish(table string) {
	r.t.Helper()
	r.must("finish", table)
	r.expectEqual("SELECT * FROM " + table)
}
