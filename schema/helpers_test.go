package schema

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"myhub/internal/backend"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	roundInterval = 20 * time.Millisecond
	sandboxtest.Main(m)
}

// shopFile has two nodes on two servers. In it, {n} makes database names unique to one test.
const shopFile = `<myhub>
<users><user name="app" password="app"/></users>
<node><hosts>
<host type="write" name="a" address="{a}" user="hub" password="hub"/>
<host type="write" name="b" address="{b}" user="hub" password="hub"/>
</hosts><dataBases>
<dataBase name="one" database="{n}one" host="a"/>
<dataBase name="two" database="{n}two" host="b"/>
</dataBases></node>
<schema><dataBase name="shop" proxyDataBase="one">
<table name="orders" ruleKey="id" rule="r" createSql="CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, buyer INT)"/>
</dataBase></schema>
<rules>` + hashRule + `</rules>
</myhub>`

const (
	hashRule     = `<rule name="r" ruleType="hash" maxLen="4"><shard nodeDataBase="one" between="0-2"/><shard nodeDataBase="two" between="2-4"/></rule>`
	rangeRule    = `<rule name="r" ruleType="range"><shard nodeDataBase="one" rowLimit="10" between="0-2"/></rule>`
	ordersColumn = "buyer INT"
	ordersLine   = "myhub.xml:11:"
)

var labs atomic.Int32

// A lab is two servers, a and b, and the names that one test uses on them.
type lab struct {
	*testing.T
	servers []*sandbox.Server
	a, b    *sql.DB
	names   *strings.Replacer
}

func eachLab(t *testing.T, test func(l *lab)) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) { test(newLab(t, sandboxtest.SharedAll(t, flavor, 2))) })
}

func newLab(t *testing.T, servers []*sandbox.Server) *lab {
	return &lab{
		T: t, servers: servers, a: sandboxtest.Open(t, servers[0], ""), b: sandboxtest.Open(t, servers[1], ""),
		names: strings.NewReplacer("{a}", servers[0].Addr(), "{b}", servers[1].Addr(), "{n}", fmt.Sprint("lab", labs.Add(1), "_")),
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "myhub.xml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func edited(t *testing.T, edits ...string) string {
	t.Helper()
	text := shopFile
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("the file has no %q", edits[i])
		}
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	return text
}

// catalog loads shopFile with each pair of edits made in turn.
func (l *lab) catalog(edits ...string) *Catalog {
	l.Helper()
	loaded, err := Load(writeFile(l.T, l.names.Replace(edited(l.T, edits...))), time.Now())
	l.must(err)
	log := slog.New(slog.NewTextHandler(l.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	cluster := backend.NewCluster(loaded.Config, slog.New(slog.DiscardHandler))
	l.Cleanup(cluster.Close)
	return NewCatalog(loaded.Config, loaded.Rules, cluster, log)
}

func (l *lab) start(edits ...string) *Catalog {
	l.Helper()
	c := l.catalog(edits...)
	l.must(c.Provision(l.Context()))
	return c
}

func (l *lab) maintain(c *Catalog) {
	ctx, stop := context.WithCancel(l.Context())
	done := make(chan struct{})
	go func() {
		c.Maintain(ctx)
		close(done)
	}()
	l.Cleanup(func() {
		stop()
		<-done
	})
}

// refused expects the edited file to be refused for the given cause, with nothing changed.
func (l *lab) refused(cause string, edits ...string) {
	l.Helper()
	before := l.everything()
	expectError(l.T, l.catalog(edits...).Provision(l.Context()), "myhub.xml:", cause)
	l.equal(l.everything(), before)
}

func (l *lab) everything() (state string) {
	for _, db := range []*sql.DB{l.a, l.b} {
		state += l.query(db, "SELECT schema_name FROM information_schema.schemata WHERE schema_name RLIKE '^({n}|_myhub)' ORDER BY 1")
		for table := range strings.FieldsSeq(l.query(db, "SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables WHERE table_schema RLIKE '^{n}' ORDER BY 1")) {
			state += "\n" + l.query(db, "CHECKSUM TABLE "+table)
		}
	}
	return state
}

func (l *lab) exec(db *sql.DB, statements ...string) {
	l.Helper()
	for _, statement := range statements {
		_, err := db.Exec(l.names.Replace(statement))
		l.must(err)
	}
}

// query returns all cells, with spaces between.
func (l *lab) query(db *sql.DB, statement string) string {
	l.Helper()
	rows, err := db.Query(l.names.Replace(statement))
	l.must(err)
	defer rows.Close()
	columns, _ := rows.Columns()
	var cells []string
	for rows.Next() {
		row, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		l.must(rows.Scan(targets...))
		for _, cell := range row {
			cells = append(cells, cell.String)
		}
	}
	l.must(rows.Err())
	return strings.Join(cells, " ")
}

// tables lists a node's tables other than the layout records.
func (l *lab) tables(db *sql.DB, node string) string {
	l.Helper()
	return l.query(db, "SELECT table_name FROM information_schema.tables WHERE table_schema = '{n}"+node+"' AND table_name != '_myhub_layout' ORDER BY 1")
}

func (l *lab) definition(t *Table) *Definition {
	l.Helper()
	d, err := t.Definition(l.Context())
	l.must(err)
	return d
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) equal(got, want string) {
	l.Helper()
	if got != want {
		l.Errorf("got  %q\nwant %q", got, want)
	}
}

func (l *lab) expect(ok bool, what string) {
	l.Helper()
	if !ok {
		l.Error("expected that " + what)
	}
}

func (l *lab) eventually(what string, ok func() bool) {
	l.Helper()
	for deadline := time.Now().Add(20 * time.Second); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatal("waited in vain until " + what)
		}
	}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func orders(c *Catalog) *Table { return c.Schema("shop").Table("orders") }
