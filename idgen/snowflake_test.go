package idgen

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
)

func TestSnowflakesHaveTheLibrarysLayout(t *testing.T) {
	onEach(t, Snowflake, "BIGINT", func(s *site) {
		s.exec(1, "INSERT INTO part VALUES (440000000000000001)")
		for node := range int64(3) {
			id := snowflake.ID(s.start().one())
			if id.Node() != node || id.Time() != s.clock.millis.Load() {
				s.Errorf("hub %d: node %d at %d, clock %d", node, id.Node(), id.Time(), s.clock.millis.Load())
			}
		}
	})
	before := time.Now().UnixMilli()
	if id := (systemClock{}).stamper(77).Generate(); id.Node() != 77 || id.Time() < before-1 {
		t.Errorf("node %d at %d, clock %d", id.Node(), id.Time(), before)
	}
}

func TestSnowflakesContinueAboveFutureIDs(t *testing.T) {
	onEach(t, Snowflake, "BIGINT", func(s *site) {
		const stored, explicit = 5e18, 6e18
		s.exec(1, "INSERT INTO part VALUES (%d)", uint64(stored))
		h, other := s.start(), s.start()
		h.expectAbove(stored)
		other.expectAbove(stored)
		h.observe(explicit)
		h.expectAbove(explicit)
		s.start().expectAbove(explicit)
		s.clock.step(claimLife)
		other.expectAbove(explicit)
	})
}

func TestSnowflakesSpreadOverHashRules(t *testing.T) {
	paces := []struct {
		pause          time.Duration
		rows           int
		ahead, restart bool
	}{
		{pause: time.Second, rows: 1},
		{pause: 1024 * time.Millisecond, rows: 1},
		{pause: time.Millisecond, rows: 1},
		{pause: time.Second, rows: 2},
		{pause: time.Second, rows: 1, ahead: true},
		{pause: time.Minute, rows: 1, restart: true},
	}
	for _, pace := range paces {
		t.Run(fmt.Sprintf("%+v", pace), func(t *testing.T) {
			clock, ledger := newTestClock(), uint64(0)
			flakes := newSnowflakes(math.MaxInt64, clock)
			if pace.ahead {
				flakes.skip(5e18, clock.now())
			}
			var ids []uint64
			for d := (demand{count: uint64(pace.rows), increment: 1, offset: 1}); len(ids) < 6000; clock.step(pace.pause) {
				if pace.restart {
					flakes = newSnowflakes(math.MaxInt64, clock)
				}
				got, ok := IDs{}, false
				if !flakes.outdated(clock.now()) {
					got, ok = flakes.take(d)
				}
				for ; !ok; got, ok = flakes.take(d) {
					c, _ := flakes.propose(ledger, d, clock.now())
					flakes.hold(c, clock.now())
					ledger = c.through
				}
				for i := range pace.rows {
					ids = append(ids, got.At(i))
				}
			}
			expectEven(t, ids)
			if !pace.restart {
				expectEven(t, ids[:200])
			}
		})
	}
}

// expectEven allows six standard deviations of a random spread.
func expectEven(t *testing.T, ids []uint64) {
	t.Helper()
	for _, rule := range []struct{ maxLen, rowLimit uint64 }{{3, 1}, {4, 1}, {8, 1}, {10, 1}, {12, 1}, {16, 1}, {100, 25}, {1024, 256}, {1024, 64}} {
		counts := make([]float64, rule.maxLen/rule.rowLimit)
		for _, id := range ids {
			counts[id%rule.maxLen/rule.rowLimit]++
		}
		mean := float64(len(ids)) / float64(len(counts))
		for _, count := range counts {
			if count == 0 || math.Abs(count-mean) > 6*math.Sqrt(mean) {
				t.Fatalf("rule %+v got %v", rule, counts)
			}
		}
	}
}
