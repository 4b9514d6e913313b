package idgen

import (
	"context"
	"errors"
	"strings"
	"testing"

	"myhub/conf"
	"myhub/internal/wire"
)

func TestKindFor(t *testing.T) {
	for _, c := range []struct {
		configured       conf.IDType
		bigint, rangeKey bool
		want             Kind
	}{
		{conf.IDAuto, true, false, Snowflake},
		{conf.IDAuto, true, true, Sequence},
		{conf.IDAuto, false, false, Sequence},
		{conf.IDSequence, true, false, Sequence},
		{conf.IDSnowflake, true, true, Snowflake},
		{conf.IDBitReversed, true, true, BitReversed},
	} {
		if got, err := KindFor(c.configured, c.bigint, c.rangeKey); got != c.want || err != nil {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	for _, configured := range []conf.IDType{conf.IDSnowflake, conf.IDBitReversed} {
		if _, err := KindFor(configured, false, false); err == nil {
			t.Errorf("%v was accepted for a small column", configured)
		}
	}
}

func TestReverse(t *testing.T) {
	for n, want := range map[uint64]uint64{0: 0, 1: 1 << 62, 2: 1 << 61, 3: 3 << 61, maxReversedCounter: 1<<63 - 1 - reversedZeroBits} {
		if got := Reverse(n); got != want || Reverse(got) != n {
			t.Errorf("Reverse(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestTheCommonCaseNeedsNoServerAndNoMemory(t *testing.T) {
	eachKind(t, func(s *site) {
		h := s.start()
		for range 10_000 {
			h.one()
		}
		for token := h.token; token == h.token && s.column.Kind != Snowflake; { // to the start of a block
			h.one()
		}
		h.use(s.column.Parts) // a reload that changes nothing
		before, ctx := s.entry(), s.Context()
		allocations := testing.AllocsPerRun(500, func() {
			ids, err := h.Next(ctx, 1, Step{})
			if err != nil || h.Observe(ctx, ids.At(0)) != nil {
				s.Fatal("an id was refused: ", err)
			}
		})
		if after := s.entry(); allocations != 0 || after != before {
			s.Errorf("%v allocations; the ledger went from %v to %v", allocations, before, after)
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	onEach(t, Sequence, "INT", func(s *site) {
		s.start().expect(1)
		s.exec(2, "UPDATE _myhub_ids SET format = 2")
		if _, err := s.start().Next(s.Context(), 1, Step{}); err == nil || !strings.Contains(err.Error(), "format 2") {
			s.Errorf("got error %v", err)
		}
	})
}

func TestAKilledStatementDoesNotFailOthers(t *testing.T) {
	onEach(t, Sequence, "INT", func(s *site) {
		h := s.start()
		killed, kill := context.WithCancel(s.Context())
		kill()
		if _, err := h.Next(killed, 1, Step{}); !errors.Is(err, wire.ErrInterrupted) {
			s.Errorf("got error %v", err)
		}
		h.expect(1)
	})
}
