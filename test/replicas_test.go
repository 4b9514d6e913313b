package test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// replication is two primaries: p1, which a and b follow, and p2, which c follows.
type replication struct {
	flavor          sandbox.Flavor
	p1, a, b, p2, c *sandbox.Server
}

// A replicatedHub serves the sharded table items, whose ids 0 and 1 are on p1 and 2 and 3 on p2, and
// the unsharded table plain. It reaches a through a relay.
type replicatedHub struct {
	*hubtest.Hub
	*replication
	t      *testing.T
	config hubtest.Config
	relay  *faultproxy.Proxy
}

const (
	fromPlain = "SELECT @@server_id FROM plain WHERE id = 1"
	fromP1    = "SELECT @@server_id FROM items WHERE id = 1"
	fromP2    = "SELECT @@server_id FROM items WHERE id = 2"
)

// These share five servers for each flavor. The last one leaves them rearranged.
func TestReplicas(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		t.Parallel()
		s := sandboxtest.StartAll(t, flavor, 5)
		r := &replication{flavor, s[0], s[1], s[2], s[3], s[4]}
		hubtest.Direct(t, r.p1, "").Must("CREATE DATABASE pace", "CREATE TABLE pace.a (n INT PRIMARY KEY, v INT)", "INSERT INTO pace.a VALUES (1, 0)")
		hubtest.Direct(t, r.p2, "").Must("CREATE DATABASE pace", "CREATE TABLE pace.a (n INT PRIMARY KEY, v INT)", "INSERT INTO pace.a VALUES (1, 0)")
		for _, replica := range []*sandbox.Server{r.a, r.b, r.c} {
			succeed(t, replica.Follow(t.Context(), r.primaryOf(replica)))
		}
		for _, test := range []struct {
			name string
			run  func(*testing.T, *replication)
		}{
			{"Routing", testWhatGoesToReplicas}, {"Controls", testReadControls}, {"Variables", testSplittingVariables}, {"Display", testDisplay},
			{"Policies", testPolicies}, {"Transactions", testReadOnlyTransactions}, {"OwnWrites", testOwnWrites}, {"Definitions", testNewDefinitions},
			{"Lookups", testLookupsOnReplicas}, {"Torn", testNoTornReads}, {"Bank", testBankOverReplicas}, {"Retry", testReadsAreRetried},
			{"Unfit", testUnfitReplicas}, {"Hung", testHungServers}, {"Restart", testRestarts}, {"Outage", testChangesDuringAnOutage}, {"Admin", testAdminNode},
			{"NoGTIDs", testWithoutGTIDs}, {"Promotion", testPromotion},
		} {
			if !t.Run(test.name, func(t *testing.T) { test.run(t, r) }) {
				return // it may have left the servers in any state
			}
		}
	})
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *replication) primaryOf(replica *sandbox.Server) *sandbox.Server {
	if replica == r.c {
		return r.p2
	}
	return r.p1
}

func readHost(name, address, attributes string) string {
	return fmt.Sprintf(`<host type="read" name=%q address=%q %s/>`, name, address, attributes)
}

// start returns once all three replicas take reads.
func (r *replication) start(t *testing.T, config hubtest.Config) *replicatedHub {
	t.Helper()
	h := &replicatedHub{replication: r, t: t, config: config, relay: faultproxy.Start(t, r.a.Addr())}
	h.config.Addresses = [2]string{r.p1.Addr(), r.p2.Addr()}
	h.config.Tables += hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY, v INT NOT NULL")
	h.config.Replicas = [2]string{readHost("a", h.relay.Addr(), `maxLag="600"`) + readHost("b", r.b.Addr(), `maxLag="600"`), readHost("c", r.c.Addr(), `maxLag="600"`)}
	h.Hub = hubtest.Start(t, r.flavor, h.config)
	h.Connect(t).Must("CREATE TABLE plain (id INT AUTO_INCREMENT PRIMARY KEY, v INT NOT NULL)", "INSERT INTO plain VALUES (1, 0)",
		"INSERT INTO items VALUES (0, 0), (1, 0), (2, 0), (3, 0)")
	h.settle()
	return h
}

func (h *replicatedHub) reloadWith(replicasOfP1 string) {
	h.t.Helper()
	h.config.Replicas[0] = replicasOfP1
	succeed(h.t, h.Reload(h.t, h.config))
}

// settle waits until the replicas have everything, and the hub knows it.
func (h *replicatedHub) settle() {
	h.t.Helper()
	c := h.Connect(h.t)
	c.Must("UPDATE items SET v = v + 0") // for the session, a write to both servers
	h.await(c, fromP1, h.a, h.b)
	h.await(c, fromP2, h.c)
	c.Close()
}

// served counts the answers by their first value, which is a server's id, and errors under 0.
func served(c *hubtest.Conn, query string, times int) map[int]int {
	counts := map[int]int{}
	for range times {
		id := 0
		if got := c.Query(query); len(got.Rows) > 0 {
			id, _ = strconv.Atoi(got.Rows[0][0])
		}
		counts[id]++
	}
	return counts
}

func onlyBy(counts map[int]int, servers []*sandbox.Server) bool {
	for id := range counts {
		if !slices.ContainsFunc(servers, func(s *sandbox.Server) bool { return s.Port() == id }) {
			return false
		}
	}
	return true
}

// await waits until each of the servers, and no other, answers the query.
func (h *replicatedHub) await(c *hubtest.Conn, query string, servers ...*sandbox.Server) {
	h.t.Helper()
	hubtest.Await(h.t, h.names(servers)+" answer "+query, func() bool {
		counts := served(c, query, 8*len(servers))
		return onlyBy(counts, servers) && len(counts) == len(servers)
	})
}

// expect checks that no other servers answer the query.
func (h *replicatedHub) expect(c *hubtest.Conn, query string, servers ...*sandbox.Server) {
	h.t.Helper()
	if counts := served(c, query, 8); !onlyBy(counts, servers) {
		h.t.Errorf("%s: answered by %v (%v), want %s", query, counts, c.Query(query).Err, h.names(servers))
	}
}

func (h *replicatedHub) names(servers []*sandbox.Server) string {
	var names []string
	for _, s := range servers {
		names = append(names, fmt.Sprint(map[*sandbox.Server]string{h.p1: "p1", h.p2: "p2", h.a: "a", h.b: "b", h.c: "c"}[s], "=", s.Port()))
	}
	return strings.Join(names, " and ")
}

// holdBack keeps replicas of one primary from applying anything more, while their threads keep running.
func (h *replicatedHub) holdBack(replicas ...*sandbox.Server) (release func()) {
	h.t.Helper()
	primary := h.primaryOf(replicas[0])
	var blockers []*hubtest.Conn
	for _, replica := range replicas {
		succeed(h.t, replica.CatchUp(h.t.Context(), primary))
		blocker := hubtest.Direct(h.t, replica, "pace")
		blocker.Must("BEGIN", "SELECT * FROM a FOR UPDATE")
		blockers = append(blockers, blocker)
	}
	hubtest.Direct(h.t, primary, "pace").Must("UPDATE a SET v = v + 1")
	return func() {
		for _, blocker := range blockers {
			blocker.Must("ROLLBACK")
		}
	}
}

// state is a server's state and reason, as an admin is shown them.
func (h *replicatedHub) state(admin *hubtest.Conn, name string) string {
	for _, row := range admin.Must("admin server(opt,k,v) values('show','node','config')").Rows {
		if row[1] == name {
			return row[4] + ": " + row[5]
		}
	}
	return "absent"
}

func (h *replicatedHub) awaitState(name, part string) {
	h.t.Helper()
	admin := h.ConnectAs(h.t, "root", "")
	defer admin.Close()
	hubtest.Await(h.t, fmt.Sprintf("%s, now %q, is %q", name, h.state(admin, name), part), func() bool { return strings.Contains(h.state(admin, name), part) })
}
