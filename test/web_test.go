package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"myhub/internal/console"
	"myhub/internal/hubtest"
	"myhub/internal/meter"
	"myhub/internal/sandbox"
)

// A webListener is the port that a test's hub has as webListen.
type webListener int

func newWebListener(t *testing.T) webListener {
	t.Helper()
	port, err := sandbox.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return webListener(port)
}

func (w webListener) addr() string { return fmt.Sprint("127.0.0.1:", int(w)) }

func (w webListener) setting() string { return "<webListen>" + w.addr() + "</webListen>" }

// get returns the status 0 if nothing listens.
func (w webListener) get(t *testing.T, path string, changes ...func(*http.Request)) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+w.addr()+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	for _, change := range changes {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (w webListener) expect(t *testing.T, want int, path string, changes ...func(*http.Request)) string {
	t.Helper()
	status, body := w.get(t, path, changes...)
	if status != want {
		t.Fatalf("%s gives %d %.200q, want %d", path, status, body, want)
	}
	return body
}

func (w webListener) must(t *testing.T, path string) string {
	t.Helper()
	return w.expect(t, http.StatusOK, path)
}

// metric is -1 for a series that is absent.
func (w webListener) metric(t *testing.T, series string) float64 {
	t.Helper()
	for line := range strings.Lines(w.must(t, "/metrics")) {
		if text, found := strings.CutPrefix(line, "myhub_"+series+" "); found {
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return value
		}
	}
	return -1
}

func (w webListener) tables(t *testing.T, tenant, table string) (tables console.Tables) {
	t.Helper()
	hubtest.Await(t, "the sizes have been read", func() bool {
		return json.Unmarshal([]byte(w.must(t, "/api/tables?tenant="+tenant+"&table="+table)), &tables) == nil && !tables.Measured.IsZero()
	})
	return tables
}

func asWebUser(user, password string) func(*http.Request) {
	return func(r *http.Request) { r.SetBasicAuth(user, password) }
}

func byHostName(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }

func TestMetricsCountEveryStatement(t *testing.T) {
	web := newWebListener(t)
	config := hubtest.Config{Tables: loggedTables, Settings: web.setting() + "<blacklistSql>DELETE FROM notes</blacklistSql>"}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t, allowBatches)
		c.Must("INSERT INTO notes VALUES (1, 'a'), (2, 'b')", "INSERT INTO notes VALUES (3, 'c'), (4, 'd'), (5, 'e'); SELECT COUNT(*) FROM notes")
		var clients sync.WaitGroup
		for range 8 { // enough for lookups to be merged
			reader := hub.Connect(t)
			clients.Go(func() {
				for id := range 25 {
					reader.Query(fmt.Sprint("SELECT body FROM notes WHERE id = ", id))
					reader.Prepared("SELECT body FROM notes WHERE id = ?", id)
				}
			})
		}
		clients.Wait()
		if err := hub.Reload(t, config); err != nil {
			t.Fatal(err)
		}
		c.Must("SELECT body FROM notes WHERE id = 1", "BEGIN")
		c.Query("SELECT FROM")
		c.Query("DELETE FROM notes")
		_, _ = hubtest.Dial(t, hub.Addr, "app", "wrong", "")

		const setNames = 9 // one for each client
		tenant := fmt.Sprintf(`{schema=%q}`, hub.Schema)
		for series, want := range map[string]float64{
			`statement_duration_seconds_count{kind="read"}`: 402, `statement_duration_seconds_count{kind="write"}`: 3, `statement_duration_seconds_count{kind="other"}`: 2 + setNames,
			"tenant_statements_total" + tenant: 407 + setNames, "tenant_errors_total" + tenant: 2, "errors_total": 2, `errors_by_code_total{code="1064"}`: 1,
			"blacklisted_total": 1, "refused_logins_total": 1, "clients": 9, "clients_in_transaction": 1, `user_clients{user="app"}`: 9,
			`server_up{role="primary",server="h2"}`: 1, `pool_limit{node="n2",server="h2"}`: 16, "in_doubt_branches": 0, `log_dropped_records_total{log="sql.log"}`: 0,
		} {
			if got := web.metric(t, series); got != want {
				t.Errorf("%s is %v, want %v", series, got, want)
			}
		}
		shapes := hub.Server.State().Shapes
		for _, want := range []meter.Cost{
			{Text: "SELECT body FROM notes WHERE id = ?", Calls: 401, Rows: 81, Servers: 1, SubTables: 1},
			{Text: "INSERT INTO notes VALUES (…)", Calls: 2, Rows: 5, Servers: 2, SubTables: 2.5},
			{Text: "SELECT COUNT(*) FROM notes", Calls: 1, Rows: 1, Servers: 2, SubTables: 4},
		} {
			if !slices.ContainsFunc(shapes, func(got meter.Cost) bool {
				want.Schema, want.Time, want.Slowest, want.Load = hub.Schema, got.Time, got.Slowest, got.Load
				return got == want && got.Time > 0
			}) {
				t.Errorf("the shapes lack %+v: %+v", want, shapes)
			}
		}
		c.Must("ROLLBACK")
	})
}

func TestHealthFailsOnceShutdownBegins(t *testing.T) {
	web := newWebListener(t)
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{Settings: web.setting() + "<webPassword>private</webPassword><drainTimeout>600</drainTimeout>"})
	web.expect(t, http.StatusOK, "/healthz", byHostName("hub.example"), func(r *http.Request) { r.Method = http.MethodOptions })
	c := hub.Connect(t)
	c.Must("BEGIN")
	var stopping sync.WaitGroup
	stopping.Go(hub.Stop)
	hubtest.Await(t, "the health check fails", func() bool {
		status, _ := web.get(t, "/healthz")
		return status == http.StatusServiceUnavailable
	})
	c.Must("COMMIT")
	stopping.Wait()
	web.expect(t, 0, "/healthz")
}

func TestWebListenerAdmitsOnlyWhomItShould(t *testing.T) {
	web := newWebListener(t)
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{Settings: web.setting()})
	reload := func(settings string) {
		t.Helper()
		if err := hub.Reload(t, hubtest.Config{Settings: settings}); err != nil {
			t.Fatal(err)
		}
	}
	guarded := []string{"/", "/console.js", "/metrics", "/api/state", "/api/statements", "/api/history?span=5m", "/api/tables?tenant=" + hub.Schema}
	for _, path := range guarded {
		web.expect(t, http.StatusOK, path, byHostName("localhost:80"))
		web.expect(t, http.StatusForbidden, path, byHostName("localhost.rebound.example"))
		web.expect(t, http.StatusMethodNotAllowed, path, func(r *http.Request) { r.Method = http.MethodPost })
	}
	web.expect(t, http.StatusBadRequest, "/api/history?span=2h")
	web.expect(t, http.StatusNotFound, "/api/tables?tenant=nobody")

	reload(web.setting() + "<webUser>admin</webUser><webPassword>admin</webPassword>")
	web.expect(t, http.StatusOK, "/", asWebUser("admin", "admin"))
	web.expect(t, http.StatusForbidden, "/", asWebUser("admin", "admin"), byHostName("rebound.example"))

	everywhere := fmt.Sprintf("<webListen>0.0.0.0:%d</webListen><webUser>admin</webUser>", web)
	for _, password := range []string{"", "<webPassword>admin</webPassword>"} {
		reload(everywhere + password)
		web.expect(t, 0, "/healthz")
	}
	awaitRecord(t, hub, "myhub.log", "webListen stays closed", "is not a loopback address")
	hub.Restart(t, hubtest.Config{Settings: everywhere})
	web.expect(t, 0, "/healthz")

	private := web.setting() + "<webUser>ops</webUser><webPassword>private</webPassword>"
	reload(private)
	for _, path := range guarded {
		web.expect(t, http.StatusUnauthorized, path)
		web.expect(t, http.StatusUnauthorized, path, asWebUser("other", "private"))
		web.expect(t, http.StatusOK, path, asWebUser("ops", "private"), byHostName("hub.example"))
	}
	awaitRecord(t, hub, "myhub.log", "refused a login", "user=other", "webPassword")
	hubtest.Await(t, "guesses are held back", func() bool {
		status, _ := web.get(t, "/", asWebUser("ops", "guess"))
		return status == http.StatusTooManyRequests
	})

	reload(everywhere + "<webPassword>private</webPassword>")
	web.expect(t, http.StatusOK, "/", asWebUser("admin", "private"))
	reload("")
	web.expect(t, 0, "/healthz")
}

func TestWebListenerMovesOnlyWithAReloadThatSucceeds(t *testing.T) {
	web, next := newWebListener(t), newWebListener(t)
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{Settings: web.setting(), Tables: loggedTables})
	hub.Connect(t).Must("INSERT INTO notes VALUES (1, 'a')")
	moved := hubtest.Config{Settings: next.setting(), Tables: loggedTables}

	taken, err := net.Listen("tcp", next.addr())
	if err != nil {
		t.Fatal(err)
	}
	if err := hub.Reload(t, moved); err == nil || !strings.Contains(err.Error(), "myhub.xml:4: webListen") {
		t.Error("a port that is taken gives", err)
	}
	_ = taken.Close()
	refused := moved
	refused.Tables, refused.Rules = strings.ReplaceAll(loggedTables, "hash4", "hash1"), `<rule name="hash1" ruleType="hash" maxLen="1"><shard nodeDataBase="n1" between="0-1"/></rule>`
	if hub.Reload(t, refused) == nil {
		t.Fatal("a rule that would misplace rows was loaded")
	}
	web.must(t, "/healthz")
	next.expect(t, 0, "/healthz")

	if err := hub.Reload(t, moved); err != nil {
		t.Fatal(err)
	}
	next.must(t, "/healthz")
	web.expect(t, 0, "/healthz")
}

func TestSizesAreReadOnceForManyLooks(t *testing.T) {
	web := newWebListener(t)
	config := hubtest.Config{Settings: web.setting(), Tables: loggedTables + hubtest.GlobalTable("kinds", "id INT PRIMARY KEY")}
	eachRelayedHub(t, config, func(t *testing.T, hub relayedHub) {
		rows := "(2, '')"
		for i := range 39 {
			rows += fmt.Sprintf(", (%d, '')", 4*i+1)
		}
		hub.Connect(t).Must("INSERT INTO notes VALUES "+rows, "INSERT INTO kinds VALUES (1), (2)", "ANALYZE TABLE notes, kinds")
		hub.relays[1].TakeStatements()

		var got console.Tables
		for range 5 {
			got = web.tables(t, hub.Schema, "notes")
			web.must(t, "/api/state")
		}
		asked := regexp.MustCompile("TABLE_ROWS, DATA_LENGTH").FindAllString(strings.Join(hub.relays[1].TakeStatements(), "\n"), -1)
		if len(asked) != 1 {
			t.Errorf("the server was asked %d times", len(asked))
		}
		kinds, notes := got.Tables[0], got.Tables[2]
		if kinds.Kind != "global" || kinds.Rows != 2 || notes.Rows != 40 || notes.Skew != 3.9 || notes.Bytes < 4<<14 || !slices.Equal(notes.Profile, []int64{0, 39, 1, 0}) {
			t.Errorf("the tables are %+v", got.Tables)
		}
		if want := (console.SubTable{Name: "notes_2", Node: "n2", Server: "h2", Keys: "slot 2 of 4", Known: true, Rows: 1, Bytes: 16 << 10}); got.SubTables[2] != want {
			t.Errorf("the sub-tables are %+v", got.SubTables)
		}
	})
}

func TestWhatFillsUpIsWarnedOf(t *testing.T) {
	web := newWebListener(t)
	config := hubtest.Config{
		Settings: web.setting(), Rules: `<rule name="hundred" ruleType="range"><shard nodeDataBase="n1" rowLimit="50" between="0-2"/></rule>`,
		Tables: hubtest.Table("ranged", "id", "hundred", "id INT PRIMARY KEY") + hubtest.Table("roomy", "id", "hundred", "id INT PRIMARY KEY") +
			hubtest.Table("counted", "id", "hash4", "id TINYINT AUTO_INCREMENT PRIMARY KEY"),
	}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	hub.Connect(t).Must("INSERT INTO ranged VALUES (89)", "INSERT INTO roomy VALUES (9)", "INSERT INTO counted VALUES (110)")
	hub.Restart(t, config) // rather than wait a minute for the next look at the rules
	hub.Connect(t).Must("INSERT INTO counted VALUES ()")

	awaitRecord(t, hub, "myhub.log", "80% of its rule", "table="+hub.Schema+".ranged percent=90")
	awaitRecord(t, hub, "myhub.log", "80% of its ids", "table="+hub.Schema+".counted")
	ratio := web.metric(t, fmt.Sprintf(`used_ratio{of="rule",schema=%q,table="ranged"}`, hub.Schema))
	if full, alerts := web.metric(t, "nearly_full"), hub.Server.State().Alerts; ratio != 0.9 || full != 2 || len(alerts) != 2 || strings.Contains(readLog(hub, "myhub.log"), "roomy") {
		t.Errorf("the ratio is %v, %v are nearly full, and the alerts are %v", ratio, full, alerts)
	}
}

func TestAServerThatIsDownRaisesAnAlert(t *testing.T) {
	web := newWebListener(t)
	eachRelayedHub(t, hubtest.Config{Settings: web.setting(), Tables: loggedTables, HostAttributes: `downAfter="1"`}, func(t *testing.T, hub relayedHub) {
		hub.relays[1].Sever()
		hubtest.Await(t, "the server is down", func() bool { return web.metric(t, `server_up{role="primary",server="h2"}`) == 0 })
		web.must(t, "/healthz")
		if alerts := hub.Server.State().Alerts; len(alerts) != 1 || !alerts[0].Urgent || !strings.HasPrefix(alerts[0].Text, "The primary h2 is down: ") {
			t.Errorf("the alerts are %v", alerts)
		}
		if got := web.tables(t, hub.Schema, "notes"); len(got.Problems) != 1 || !got.SubTables[0].Known || got.SubTables[3].Known {
			t.Errorf("the tables are %+v", got)
		}
	})
}
