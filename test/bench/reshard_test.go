package bench

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	reshardRows  = flag.Int("reshard.rows", 1_000_000, "rows for BenchmarkReshard, a multiple of 100000")
	reshardParts = flag.Int("reshard.parts", 8, "sub-tables after each reshard of BenchmarkReshard, an even number")
)

// BenchmarkReshard moves a table twice while four clients update it, and times the second move,
// which has as many old sub-tables as new ones. Run it with -benchtime 1x.
func BenchmarkReshard(b *testing.B) {
	r := newRigOf(b, customers)
	for turn := range b.N + 1 {
		r.config.Rules += fmt.Sprintf(`<rule name="r%d" ruleType="hash" format="r%[1]d_%%d" maxLen="%[2]d">
			<shard nodeDataBase="n1" between="0-%[3]d"/><shard nodeDataBase="n2" between="%[3]d-%[2]d"/></rule>`, turn, *reshardParts, *reshardParts/2)
	}
	if err := r.hub.Reload(b, r.config); err != nil {
		b.Fatal(err)
	}
	r.fill(b, customers, *reshardRows, false)
	reshard := func(turn int) {
		if out, status := r.hub.Run(b, "reshard", r.hub.Schema+".customers", fmt.Sprint("r", turn)); status != 0 {
			b.Fatal(out)
		}
	}
	reshard(0)

	var clients sync.WaitGroup
	var done atomic.Bool
	longest := make([]time.Duration, 4)
	for client := range longest {
		clients.Go(func() {
			for n := client; !done.Load(); n += len(longest) {
				began := time.Now()
				if _, err := r.sides[0].db.Exec(fmt.Sprintf("UPDATE customers SET city = 'moved %d' WHERE id = %d", n, n%*reshardRows)); err != nil {
					b.Error(err)
				}
				longest[client] = max(longest[client], time.Since(began))
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	defer clients.Wait()
	defer done.Store(true)
	began := time.Now()
	for turn := range b.N {
		reshard(turn + 1)
	}
	b.ReportMetric(time.Since(began).Seconds()/float64(b.N), "reshard-s")
	done.Store(true)
	clients.Wait()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(slices.Max(longest).Milliseconds()), "longest-write-ms")
	r.reportPeak(b)
}
