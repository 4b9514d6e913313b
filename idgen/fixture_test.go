package idgen

import (
	"cmp"
	"database/sql"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

// A testClock stands still until it is stepped.
type testClock struct{ millis atomic.Int64 }

func newTestClock() *testClock {
	c := new(testClock)
	c.millis.Store(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	return c
}

func (c *testClock) step(d time.Duration)        { c.millis.Add(d.Milliseconds()) }
func (c *testClock) now() time.Time              { return time.UnixMilli(c.millis.Load()) }
func (c *testClock) stamper(node uint64) stamper { return testStamper{c, node} }

type testStamper struct {
	clock *testClock
	node  uint64
}

func (s testStamper) Generate() snowflake.ID {
	return snowflake.ID(firstIDAt(s.clock.now()) + s.node*idsPerNode)
}

// A site is a table with one sub-table in each of three node databases.
type site struct {
	*testing.T
	column Column
	clock  *testClock
	log    *slog.Logger
	dbs    []*sql.DB // one for each part
}

var (
	sites    atomic.Int32
	typeMax  = map[string]uint64{"TINYINT": math.MaxInt8, "INT": math.MaxInt32, "BIGINT": math.MaxInt64, "BIGINT UNSIGNED": math.MaxUint64}
	allKinds = []Kind{Snowflake, Sequence, BitReversed}
)

// newSite deals the nodes out over the servers.
func newSite(t *testing.T, kind Kind, columnType string, servers ...*sandbox.Server) *site {
	s := &site{T: t, clock: newTestClock(), log: slog.New(slog.DiscardHandler)}
	s.column = Column{Schema: "shop", Table: "it'ems", Name: "i`d", Kind: kind, Max: typeMax[columnType]}
	cfg := &conf.Config{}
	cfg.PoolWaitTimeout = time.Minute
	for i, server := range servers {
		cfg.Hosts = append(cfg.Hosts, conf.Host{
			Name: fmt.Sprint("host", i), Address: server.Addr(), User: sandbox.User, Password: sandbox.Password, DownAfter: time.Minute,
		})
	}
	number := sites.Add(1)
	for i := range 3 {
		name := fmt.Sprintf("site%d_%d", number, i)
		cfg.Nodes = append(cfg.Nodes, conf.Node{Name: name, Database: name, Host: cfg.Hosts[i%len(servers)].Name})
		s.dbs = append(s.dbs, sandboxtest.Open(t, servers[i%len(servers)], name))
		s.exec(i, "CREATE TABLE part (`i``d` %s AUTO_INCREMENT PRIMARY KEY)", columnType)
	}
	cluster := backend.NewCluster(cfg, s.log)
	t.Cleanup(cluster.Close)
	for _, node := range cluster.Nodes {
		s.column.Parts = append(s.column.Parts, Part{Node: node, Quoted: node.Table("part")})
	}
	return s
}

// onEach runs a test on a new site of each server flavor.
func onEach(t *testing.T, kind Kind, columnType string, test func(s *site)) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		test(newSite(t, kind, columnType, sandboxtest.Shared(t, flavor)))
	})
}

func eachKind(t *testing.T, test func(s *site)) {
	for _, kind := range allKinds {
		t.Run(kind.String(), func(t *testing.T) { onEach(t, kind, "BIGINT", test) })
	}
}

func (s *site) exec(part int, format string, args ...any) {
	s.Helper()
	if _, err := s.dbs[part].Exec(fmt.Sprintf(format, args...)); err != nil {
		s.Fatal(err)
	}
}

func (s *site) entry() (e entry) {
	s.Helper()
	if err := s.dbs[0].QueryRow("SELECT reserved, token FROM _myhub_ids").Scan(&e.reserved, &e.token); err != nil {
		s.Fatal(err)
	}
	return e
}

// A hub is one process. Dropping it without Close is a crash.
type hub struct {
	*Generator
	site      *site
	allocator *Allocator
}

func (s *site) start() hub {
	a := NewAllocator(s.log)
	a.clock = s.clock
	return hub{a.Generator(s.column), s, a}
}

// use reloads the hub with only some of the sub-tables.
func (h *hub) use(parts []Part) {
	column := h.site.column
	column.Parts = parts
	h.Generator = h.allocator.Generator(column)
}

func (h hub) take(count int, step Step) IDs {
	h.site.Helper()
	ids, err := h.Next(h.site.Context(), count, step)
	if err != nil {
		h.site.Fatal(err)
	}
	return ids
}

func (h hub) one() uint64 {
	h.site.Helper()
	return h.take(1, Step{}).At(0)
}

func (h hub) expect(want uint64) {
	h.site.Helper()
	if got := h.one(); got != want {
		h.site.Fatalf("got id %d, want %d", got, want)
	}
}

func (h hub) expectAbove(floor uint64) {
	h.site.Helper()
	if got := h.one(); got <= floor {
		h.site.Fatalf("got id %d, want one above %d", got, floor)
	}
}

func (h hub) observe(id uint64) {
	h.site.Helper()
	if err := h.Observe(h.site.Context(), id); err != nil {
		h.site.Fatal(err)
	}
}

// A run is the positions that one statement's ids cover.
type run struct{ first, last uint64 }

func runOf(kind Kind, ids IDs, count int) run {
	return run{kind.position(ids.At(0)), kind.position(ids.At(count - 1))}
}

func expectDisjoint(t *testing.T, runs []run) {
	t.Helper()
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.first, b.first) })
	for i := 1; i < len(runs); i++ {
		if runs[i].first <= runs[i-1].last {
			t.Fatalf("ids repeat: %v and %v", runs[i-1], runs[i])
		}
	}
}
