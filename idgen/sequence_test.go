package idgen

import (
	"math"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

func TestSequenceHasNoGapsOnOneHub(t *testing.T) {
	onEach(t, Sequence, "INT", func(s *site) {
		h := s.start()
		for id := uint64(1); id <= 1000; id++ {
			h.expect(id)
			switch id % 300 {
			case 100:
				s.clock.step(claimLife)
			case 200:
				h.allocator.Close()
				h = s.start()
			}
		}
		if id := s.start().one(); id <= 1000 || id > 1126 {
			s.Errorf("after a crash at 1000, the next id is %d", id)
		}
	})
}

func TestSequenceStartsAboveWhatIsStored(t *testing.T) {
	onEach(t, Sequence, "INT", func(s *site) {
		s.exec(0, "INSERT INTO part VALUES (-5)")
		s.exec(1, "ALTER TABLE part AUTO_INCREMENT = 500")
		h := s.start()
		h.expect(500)
		s.exec(1, "INSERT INTO part VALUES (900)")
		h = s.start()
		h.expect(901)
		s.exec(1, "TRUNCATE part")
		s.exec(2, "ALTER TABLE part AUTO_INCREMENT = 2000")
		if err := h.Restart(s.Context()); err != nil {
			s.Fatal(err)
		}
		h.expect(2000)
	})
}

func TestExplicitIDMovesASequence(t *testing.T) {
	onEach(t, Sequence, "INT", func(s *site) {
		h, other := s.start(), s.start()
		h.observe(70000)
		h.expect(70001)
		h.observe(5)
		h.observe(math.MaxInt32 + 1)
		for id := uint64(70002); id < 70020; id++ {
			h.expect(id)
		}
		h.observe(70022) // inside its own block
		h.expect(70023)
		other.observe(70025) // inside the first hub's block
		other.expectAbove(70025)
		s.clock.step(claimLife)
		h.expectAbove(70025)
	})
}

func TestBulkRestoreRarelyReachesTheServer(t *testing.T) {
	eachKind(t, func(s *site) {
		h, tokens := s.start(), map[uint64]bool{}
		for n := uint64(1); n <= 100_000; n++ {
			h.observe(IDs{first: n, reversed: s.column.Kind == BitReversed}.At(0))
			tokens[h.token] = true
		}
		if next := s.column.Kind.position(s.start().one()); len(tokens) > 100 || next <= 100_000 {
			s.Errorf("%d claims, and then position %d", len(tokens), next)
		}
	})
}

func TestExhaustion(t *testing.T) {
	onEach(t, Sequence, "TINYINT", func(s *site) {
		h := s.start()
		expectRefusal := func(count int) {
			_, err := h.Next(s.Context(), count, Step{})
			if wire.Code(err) != mysql.ER_AUTOINC_READ_FAILED || !strings.Contains(err.Error(), "shop.it'ems.i`d") {
				s.Fatalf("got error %v", err)
			}
		}
		expectRefusal(128)
		for id := uint64(1); id <= 127; id++ {
			h.expect(id)
			if usage := h.allocator.Usage(); len(usage) != 1 || (usage[0].Used >= 0.8) != (id >= 102) {
				s.Fatalf("usage %v at id %d", usage, id)
			}
		}
		expectRefusal(1)
		s.exec(0, "ALTER TABLE part MODIFY `i``d` INT AUTO_INCREMENT")
		s.column.Max = math.MaxInt32
		h.use(s.column.Parts)
		h.expect(128)
	})
}

func TestTheTopOfTheColumn(t *testing.T) {
	for _, kind := range []Kind{Sequence, Snowflake} {
		for _, columnType := range []string{"BIGINT", "BIGINT UNSIGNED"} {
			onEach(t, kind, columnType, func(s *site) {
				h := s.start()
				h.observe(s.column.Max - 1<<50)
				h.expectAbove(s.column.Max - 1<<50)
				h.observe(s.column.Max)
				for _, h := range []hub{h, s.start()} {
					if ids, err := h.Next(s.Context(), 1, Step{}); wire.Code(err) != mysql.ER_AUTOINC_READ_FAILED {
						s.Errorf("%v %s: got %v, %v", kind, columnType, ids, err)
					}
				}
			})
		}
	}
}

func TestBitReversedAvoidsStoredIDs(t *testing.T) {
	onEach(t, BitReversed, "BIGINT", func(s *site) {
		s.exec(0, "INSERT INTO part VALUES (-1), (1), (2), (440000000000000001), (%d)", Reverse(7))
		s.exec(1, "INSERT INTO part VALUES (%d), (%d)", Reverse(3), Reverse(40))
		h := s.start()
		h.expect(Reverse(41))
		h.observe(3)
		h.expect(Reverse(42))
		h.observe(BitReversed.Further(Reverse(63), Reverse(64)))
		h.expect(Reverse(65))
	})
}
