package soak

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"myhub/internal/hubtest"
)

// usage is the steady hub's. Connections and Bookkeeping are counted on the servers, for both hubs.
type usage struct {
	Goroutines, Descriptors, MemoryMB int
	Connections, Bookkeeping          int
	// Transfers are those since the sample before.
	Transfers int
}

func (r *rig) measure(t *testing.T) (u usage) {
	response, err := http.Get("http://" + r.web + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	number := func(text string) int {
		var n float64
		if _, err := fmt.Sscan(text, &n); err != nil {
			t.Fatalf("%.40q: %v", text, err)
		}
		return int(n)
	}
	metric := func(name string) int {
		_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
		return number(rest)
	}
	u.Goroutines, u.Descriptors, u.MemoryMB = metric("go_goroutines"), metric("process_open_fds"), metric("process_resident_memory_bytes")>>20
	for _, server := range r.steady.Nodes {
		c := hubtest.Direct(t, server, "")
		u.Connections += len(c.Must("SHOW PROCESSLIST").Rows)
		// The claims of a unique key are data: there is one for each row.
		for _, table := range c.Must(`SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables
			WHERE table_name LIKE '\_myhub\_%' AND table_name NOT LIKE '\_myhub\_unique\_%'`).Column(0) {
			u.Bookkeeping += number(c.Must("SELECT COUNT(*) FROM " + table).String())
		}
		c.Close()
	}
	return u
}

// decisions lists the hub that made each stored commit decision.
func (r *rig) decisions(t *testing.T) (hubs []string) {
	for _, node := range []string{"main", "n1", "n2", "spare"} {
		c := r.steady.Node(t, node)
		hubs = append(hubs, c.Query("SELECT hub FROM _myhub_commits").Column(0)...) // not every node has the table
		c.Close()
	}
	return hubs
}

// expectLevel allows for the idle connections that pools keep. A decision outlives its commit only
// if a fault came in the middle of that.
func (r *rig) expectLevel(t *testing.T, steadyID string, atRest usage, samples []usage) {
	const idleConnections, slackMB = 2 * (2*4 + 4), 48
	var last usage
	defer func() { t.Logf("before %+v, after %+v", atRest, last) }()
	hubtest.Await(t, "the hub is at rest", func() bool {
		last = r.measure(t)
		own := slices.DeleteFunc(r.decisions(t), func(hub string) bool { return hub != steadyID })
		return len(own) <= clients*len(samples) && last.Goroutines <= atRest.Goroutines+4 && last.Descriptors <= atRest.Descriptors+2*idleConnections &&
			last.Connections <= atRest.Connections+4*idleConnections
	})
	early := samples[:(len(samples)+1)/2]
	if was, is := peak(early, memory), peak(samples, memory); is > was+slackMB {
		t.Errorf("memory grew from %d MB in the first half to %d MB", was, is)
	}
	// What a killed hub leaves takes a minute to go, so only a long run can show this level.
	if was, is := peak(early, bookkeeping), peak(samples, bookkeeping); *duration >= 10*time.Minute && is > was*3/2 {
		t.Errorf("the hubs' own rows for 100 transfers grew from %d in the first half to %d", was, is)
	}
}

func memory(u usage) int { return u.MemoryMB }

// bookkeeping is for each 100 transfers, since a decision is kept for some seconds, however many are made.
func bookkeeping(u usage) int { return 100 * u.Bookkeeping / u.Transfers }

func peak(samples []usage, of func(usage) int) (most int) {
	for _, u := range samples {
		most = max(most, of(u))
	}
	return most
}
