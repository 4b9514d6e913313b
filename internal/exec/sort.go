package exec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
)

// Every sort may fill ownSortBytes before it spills to disk. A few at a time may fill more, so
// memory does not grow with results, nor much with the number of large sorts.
const (
	ownSortBytes   = 512 << 10
	largeSortBytes = 8 << 20
	largeSorts     = 3
	entryBytes     = 24
)

var (
	largeSortsRunning atomic.Int32
	smallSorters      = sync.Pool{New: func() any { return new(sorter) }}
)

// A sorter orders rows by keys, in bounded memory. Rows with equal keys keep their order.
type sorter struct {
	call    *Call
	data    []byte
	entries []entry
	large   bool
	spill   *spillFile
}

// An entry is a key and then a row in sorter.data.
type entry struct {
	prefix          uint64 // the key's first bytes, which decide most comparisons
	start, row, end uint32
}

func newSorter(c *Call) *sorter {
	s := smallSorters.Get().(*sorter)
	s.call = c
	return s
}

func (s *sorter) add(key, row []byte) error {
	if err := s.makeRoom(len(key) + len(row)); err != nil {
		return err
	}
	var prefix [8]byte
	copy(prefix[:], key)
	start := len(s.data)
	s.data = append(append(s.data, key...), row...)
	s.entries = append(s.entries, entry{binary.BigEndian.Uint64(prefix[:]), uint32(start), uint32(start + len(key)), uint32(len(s.data))})
	return nil
}

func (s *sorter) makeRoom(more int) error {
	need := len(s.data) + more + entryBytes*len(s.entries)
	if need <= ownSortBytes || s.large && need <= largeSortBytes || len(s.entries) == 0 {
		return nil
	}
	if !s.large {
		if s.large = largeSortsRunning.Add(1) <= largeSorts; s.large {
			s.data = append(make([]byte, 0, largeSortBytes), s.data...)
			return nil
		}
		largeSortsRunning.Add(-1)
	}
	return s.spillRun()
}

func (s *sorter) spillRun() (err error) {
	if err := s.call.move(len(s.data)); err != nil {
		return err
	}
	if s.spill == nil {
		if s.spill, err = newSpillFile(); err != nil {
			return err
		}
	}
	if err := s.eachInMemory(s.spill.add); err != nil {
		return err
	}
	s.data, s.entries = s.data[:0], s.entries[:0]
	return s.spill.endRun()
}

// each passes the rows on in order.
func (s *sorter) each(take func(key, row []byte) error) error {
	if s.spill == nil {
		return s.eachInMemory(take)
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	memory := cap(s.data)
	s.data, s.entries = nil, nil
	return s.spill.merge(memory, func(key, row []byte) error {
		return cmp.Or(s.call.Borrower.Err(), take(key, row))
	})
}

func (s *sorter) eachInMemory(take func(key, row []byte) error) error {
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(bytes.Compare(s.data[a.start:a.row], s.data[b.start:b.row]), cmp.Compare(a.start, b.start))
	})
	for _, e := range s.entries {
		if err := take(s.data[e.start:e.row], s.data[e.row:e.end]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.spill != nil {
		s.spill.close()
	}
	if s.large {
		largeSortsRunning.Add(-1)
	} else if cap(s.data) <= 2*ownSortBytes {
		*s = sorter{data: s.data[:0], entries: s.entries[:0]}
		smallSorters.Put(s)
	}
}
