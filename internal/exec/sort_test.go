package exec

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

func sorterWithLimit(t *testing.T, maxMoveBytes int64) *sorter {
	s := newSorter(&Call{Engine: &Engine{MaxMoveBytes: maxMoveBytes}, Session: &Session{Borrower: backend.NewBorrower()}})
	t.Cleanup(s.close)
	return s
}

// The sorters run side by side, so some get the large memory and the rest spill from the small.
func TestSortIsStableInMemoryAndOnDisk(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	type record struct{ key, row string }
	r := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		rows   int
		spills bool
	}{{0, false}, {100, false}, {3000, false}, {3000, false}, {40000, true}, {9000, true}} {
		s := sorterWithLimit(t, 1<<30)
		var got, want []record
		for i := range c.rows {
			next := record{randomText(r, r.IntN(4), "\x00", "a", "longer than a prefix"), fmt.Sprint(i, strings.Repeat(".", r.IntN(1000)))}
			if want = append(want, next); s.add([]byte(next.key), []byte(next.row)) != nil {
				t.Fatalf("row %d was refused", i)
			}
		}
		slices.SortStableFunc(want, func(a, b record) int { return strings.Compare(a.key, b.key) })
		err := s.each(func(key, row []byte) error {
			got = append(got, record{string(key), string(row)})
			return nil
		})
		if err != nil || !slices.Equal(got, want) || (s.spill != nil) != c.spills {
			t.Errorf("%d rows: %d came back, in order: %t, spilled: %t, error: %v", c.rows, len(got), slices.Equal(got, want), s.spill != nil, err)
		}
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("a crash now would leave %v (%v)", left, err)
	}
}

func TestSortStopsAtItsLimitAndWhenKilled(t *testing.T) {
	killed := sorterWithLimit(t, 1<<30)
	killed.call.Borrower.Interrupt()
	for want, s := range map[uint16]*sorter{mysql.ER_TOO_BIG_SELECT: sorterWithLimit(t, 1<<20), mysql.ER_QUERY_INTERRUPTED: killed} {
		var err error
		for row, added := make([]byte, 64<<10), 0; err == nil && added < 2*largeSortBytes; added += len(row) {
			err = s.add(nil, row)
		}
		if wire.Code(err) != want {
			t.Errorf("got %v, want error %d", err, want)
		}
	}
}
