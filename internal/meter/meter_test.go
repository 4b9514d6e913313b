package meter

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestEveryTimeFallsWithinItsBucket(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		took := time.Duration(math.Exp(random.Float64() * math.Log(float64(2*time.Minute))))
		if b := bucketOf(took); took >= endOf(b) || b > 0 && took < endOf(b-1) {
			t.Fatalf("%v is in bucket %d, which ends at %v", took, b, endOf(b))
		}
	}
	if bucketOf(math.MaxInt64) != buckets-1 || bucketOf(0) != 0 {
		t.Error("the extremes belong in the outer buckets")
	}
}

func TestQuantilesAndBoundsAgreeWithTheTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var h histogram
	times := make([]time.Duration, 10000)
	for i := range times {
		times[i] = time.Duration(math.Exp(random.NormFloat64()) * float64(time.Millisecond))
		h.add(times[i])
	}
	h.add(time.Hour)
	times = append(times, time.Hour)
	slices.Sort(times)
	l := h.read()
	for _, q := range []float64{0.5, 0.95, 0.99} {
		if got, want := l.Quantile(q), times[int(q*float64(len(times)))]; math.Abs(float64(got)/float64(want)-1) > 0.1 {
			t.Errorf("quantile %v is %v, want about %v", q, got, want)
		}
	}
	for bound, got := range l.Cumulative() {
		if want, _ := slices.BinarySearch(times, time.Duration(math.Round(bound*1e9))); int(got) != want {
			t.Errorf("%d took less than %v s, want %d", got, bound, want)
		}
	}
}

func TestListsOfAnyLengthHaveOneShape(t *testing.T) {
	long := func(start, item string) string { return (start + strings.Repeat(item, 600))[:1024] }
	for outline, want := range map[string]string{
		"SELECT a FROM t WHERE id IN (?)":                                  "SELECT a FROM t WHERE id IN (…)",
		"SELECT a FROM t WHERE id in(?, -?,?) AND b = ?":                   "SELECT a FROM t WHERE id in (…) AND b = ?",
		"SELECT a FROM t WHERE (a, b) IN ((?, ?), (?, ?))":                 "SELECT a FROM t WHERE (a, b) IN (…)",
		"SELECT a FROM t WHERE id IN (SELECT ? FROM u)":                    "SELECT a FROM t WHERE id IN (SELECT ? FROM u)",
		"SELECT a FROM t WHERE id IN ((SELECT ? FROM u))":                  "SELECT a FROM t WHERE id IN ((SELECT ? FROM u))",
		"SELECT value FROM t WHERE MIN(?)":                                 "SELECT value FROM t WHERE MIN(?)",
		"INSERT INTO t VALUES (?, NOW()), (?, NULL)":                       "INSERT INTO t VALUES (…)",
		"INSERT t VALUES(?),(?) ON DUPLICATE KEY UPDATE a = VALUES(a) + ?": "INSERT t VALUES (…) ON DUPLICATE KEY UPDATE a = VALUES(a) + ?",
		"SELECT `\xff`": "SELECT `\uFFFD`",
		long("SELECT a FROM t WHERE id IN (", "?, "):          "SELECT a FROM t WHERE id IN (…)",
		long("SELECT ab FROM t WHERE id IN (", "?, "):         "SELECT ab FROM t WHERE id IN (…)",
		long("INSERT INTO t VALUES ", "(?, NOW()), "):         "INSERT INTO t VALUES (…)",
		long("INSERT INTO tab VALUES ", "(?, NOW()), "):       "INSERT INTO tab VALUES (…)",
		long("INSERT INTO table_one VALUES ", "(?, NOW()), "): "INSERT INTO table_one VALUES (…)",
		"SELECT " + strings.Repeat("é", 1<<20):                "SELECT " + strings.Repeat("é", (maxShapeText-7)/2) + "…",
	} {
		if got := generalize(outline); got != want {
			t.Errorf("%.80q gives %.200q, want %.200q", outline, got, want)
		}
	}
}

func run(m *Meter, slot *Slot, text string, took time.Duration) {
	shape := slot.Shape()
	if shape == nil {
		shape = m.Enroll(slot, "shop", text, Read)
	}
	m.Count(shape, Outcome{Took: took, Rows: 3, Servers: 2, SubTables: 8})
}

func TestStatementsThatNeverRepeatPushOutNoCostlyShape(t *testing.T) {
	var m Meter
	var costly, dropped, newcomer Slot
	run(&m, &costly, "costly", time.Hour)
	run(&m, &dropped, "dropped", time.Nanosecond)
	for i := range maxShapes { // these outweigh the newcomer in all, but long ago
		run(&m, new(Slot), fmt.Sprint("old ", i), time.Minute)
	}
	m.shapes.fade(time.Hour)
	const flood = 10 * maxShapes
	for i := range flood {
		run(&m, new(Slot), fmt.Sprint("once ", i), time.Millisecond)
		if i%100 == 0 {
			run(&m, &newcomer, "newcomer", 2*time.Millisecond)
		}
	}
	if size := len(m.shapes.byKey); size > maxShapes || dropped.Shape() != nil {
		t.Errorf("the table has %d shapes, and the cheapest is %v", size, dropped.Shape())
	}
	costs := m.Costliest(1, "")
	if len(costs) != 2 || costs[0].Text != "costly" || costs[1].Text != "newcomer" || costs[1].Calls != flood/100 || costs[1].Servers != 2 || costs[1].SubTables != 8 {
		t.Errorf("the costliest are %+v", costs)
	}
	if got := m.Read().Hub.All().Count(); got != 2+maxShapes+flood+flood/100 {
		t.Errorf("%d statements were counted", got)
	}
}

func TestNoCountIsLostAmongSessions(t *testing.T) {
	var m Meter
	var slot Slot
	var sessions sync.WaitGroup
	for range 8 {
		sessions.Go(func() {
			for i := range 1000 {
				run(&m, &slot, "SELECT ?", time.Duration(i))
				m.CountShapeless("blog", Outcome{Error: uint16(1 + i)})
			}
		})
	}
	sessions.Wait()
	var failed uint64
	for _, e := range m.Errors() {
		failed += e.Count
	}
	r, cost := m.Read(), m.Costliest(1, "shop")[0]
	if cost.Calls != 8000 || cost.Slowest != 999 || r.Tenants["shop"].Errors != 0 || r.Tenants["blog"].Errors != 8000 || failed != 8000 || len(m.Errors()) > maxErrorCodes+8 {
		t.Errorf("%+v, and %d errors under %d numbers", cost, failed, len(m.Errors()))
	}
	if allocations := testing.AllocsPerRun(100, func() { run(&m, &slot, "SELECT ?", time.Millisecond) }); allocations > 0 {
		t.Errorf("counting allocates %v times", allocations)
	}
}

func TestHistoryCoversEachSpanAndNoMore(t *testing.T) {
	var m Meter
	start, step := time.Now(), Spans[0]/Points
	totals := new(Totals)
	samples := int(Spans[2]/step) + 7
	for i := range samples {
		m.history.add(Reading{Hub: totals, at: start.Add(time.Duration(i) * step)})
		next := *totals
		next.ByKind[Write].counts[bucketOf(time.Millisecond)] += 20
		next.Errors += 2
		totals = &next
	}
	for span, length := range Spans {
		rates := m.History(span)
		end := rates[len(rates)-1].End
		if len(rates) != Points || !end.Equal(start.Add(time.Duration(samples-1)*step)) || end.Sub(rates[0].End) < length*98/100 {
			t.Errorf("%v has %d points, from %v to %v", length, len(rates), rates[0].End, end)
		}
		for _, r := range rates {
			if r.Writes != 10 || r.Reads != 0 || r.Errors != 1 || r.P50.Round(time.Millisecond) != time.Millisecond {
				t.Fatalf("%v has %+v", length, r)
			}
		}
	}
}

func BenchmarkCount(b *testing.B) {
	var m Meter
	var slot Slot
	started := time.Now()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			began := time.Since(started)
			run(&m, &slot, "SELECT ?", time.Since(started)-began)
		}
	})
}
