package test

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"myhub/internal/backend"
	"myhub/internal/console"
	"myhub/internal/hubtest"
	"myhub/internal/move"
	"myhub/internal/sandbox"
	"myhub/xa"
)

//go:embed console_tour.js
var consoleTour []byte

func TestConsoleInABrowser(t *testing.T) {
	web := newWebListener(t)
	config := hubtest.Config{
		Settings: web.setting(), Tables: loggedTables + hubtest.Table("wide", "id", "hash1024", "id INT PRIMARY KEY"),
		Rules: `<rule name="hash1024" ruleType="hash"><shard nodeDataBase="n1" between="0-512"/><shard nodeDataBase="n2" between="512-1024"/></rule>` +
			`<rule name="single" ruleType="hash" maxLen="1"><shard nodeDataBase="spare" between="0-1"/></rule>`,
	}
	for i := range 200 {
		config.Schemas += fmt.Sprintf(`<dataBase name="tenant_%d">%s</dataBase>`, i, hubtest.Table(fmt.Sprint("t", i), "id", "single", "id INT PRIMARY KEY"))
	}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	defer func() { // so many tables would slow the tests that share the servers
		hub.Stop()
		for _, node := range []string{"n1", "n2", "spare"} {
			hub.Node(t, node).Must("DROP DATABASE " + hub.Schema + "_" + node)
		}
	}()
	c := hub.Connect(t)
	c.Must("SELECT 1 AS `<img src=x onerror=alert(1)>`", "INSERT INTO wide SELECT 77 + 1024 * n FROM (WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s) s")
	hub.ConnectAs(t, "root", "").Must("SELECT id FROM tenant_199.t199")
	hubtest.Await(t, "the hub has a history", func() bool {
		c.Must("SELECT body FROM notes WHERE id = 1")
		return strings.Count(web.must(t, "/api/history?span=5m"), `"End"`) > 1 && hub.Server.State().Statements > 5
	})

	stage := &tourStage{hub: hub, web: web, ended: make(chan string, 1)}
	site := httptest.NewServer(stage)
	defer site.Close()
	if faults := browse(t, site.URL, stage.ended); faults != "" {
		t.Error(faults)
	}
}

// A tourStage stands between the browser and the hub. It adds the tour to the page, and shows the
// hub in the condition that the tour asks for.
type tourStage struct {
	hub             *hubtest.Hub
	web             webListener
	trouble, outage atomic.Bool
	ended           chan string
}

func (s *tourStage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	condition, asksFor := strings.CutPrefix(r.URL.Path, "/tour/")
	switch {
	case r.URL.Path == "/tour.js":
		http.ServeContent(w, r, "tour.js", time.Time{}, bytes.NewReader(consoleTour))
	case condition == "end":
		faults, _ := io.ReadAll(r.Body)
		s.ended <- string(faults)
	case asksFor:
		s.trouble.Store(condition == "trouble")
		s.outage.Store(condition == "outage")
	case s.outage.Load():
		panic(http.ErrAbortHandler)
	case s.trouble.Load() && r.URL.Path == "/api/state":
		_ = json.NewEncoder(w).Encode(troubled(s.hub.Server.State()))
	default:
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.web.addr()})
		proxy.ModifyResponse = func(response *http.Response) error {
			if r.URL.Path == "/" {
				response.Header.Del("Content-Length")
				page, err := io.ReadAll(response.Body)
				response.Body = io.NopCloser(strings.NewReader(string(page) + `<script type="module" src="tour.js"></script>`))
				return err
			}
			return nil
		}
		proxy.ServeHTTP(w, r)
	}
}

func troubled(s console.State) console.State {
	s.Alerts = []console.Alert{{Urgent: true, Text: "h2 is <b>down</b>"}}
	s.Servers = append(s.Servers, backend.ServerStatus{Name: "r1", Role: "replica", Primary: "h1", State: backend.Lagging, Lag: 42 * time.Second})
	s.InDoubt = []xa.Doubt{{Server: "h2", XID: "'x'", Since: s.At.Add(-time.Minute), Problem: "no route"}}
	s.Moves = []console.Move{{Kind: "reshard", Schema: "shop", Table: "notes", Phase: move.Copying, Copied: 250, Estimated: 1000}}
	return s
}

// browse keeps a page open in headless Chromium until it has reported.
func browse(t *testing.T, address string, report <-chan string) string {
	t.Helper()
	profile, err := sandbox.NewFolder()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = profile.Remove() }() // its last processes may still be writing there
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,800", "--user-data-dir=" + profile.Path, address,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, findChromium(t), args...)
	browser.Cancel, browser.WaitDelay = func() error { return browser.Process.Signal(os.Interrupt) }, 10*time.Second
	exited := make(chan string, 1)
	go func() {
		output, err := browser.CombinedOutput()
		exited <- fmt.Sprintf("Chromium ended before the page reported: %v\n%s", err, output)
	}()
	select {
	case text := <-report:
		cancel()
		<-exited
		return text
	case text := <-exited:
		return text
	}
}

func findChromium(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("MYHUB_CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v: run scripts/install-test-clients, or set MYHUB_CHROMIUM", err)
	}
	return path
}
