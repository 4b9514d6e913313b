package exec

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// maxBatchBytes bounds the rows that a batch holds. Lookups of larger rows go alone.
const maxBatchBytes = 4 << 20

var errUnmergeable = errors.New("the batch's answer may differ from its members' own")

// A batch is the reusable state of the goroutine that flies a lane's batches.
type batch struct {
	*lane
	borrower *backend.Borrower
	columns  []wire.Column // of a lone lookup, which lack the key at the end
	exact    bool          // their text converts to binary without loss

	wanted  []wantedKey
	legs    []leg // one for each of the lane's nodes
	streams []stream
	conns   []*backend.Conn
	rows    []byte
	found   []foundRow

	cells      []wire.Cell
	transcoder wire.Transcoder
}

// A foundRow is rows[start:end], without the key.
type foundRow struct {
	key        int64
	start, end int
}

// fly takes over from a lone flight, and sends batches until nobody waits.
func (l *lane) fly(flight uint64, columns []wire.Column) {
	b := batch{lane: l, borrower: backend.NewBorrower(), columns: columns, legs: make([]leg, len(l.nodes))}
	defer func() {
		if cause := recover(); cause != nil { // no session's goroutine is here to contain it
			l.nodes[0].Server.Log().Error("a batch of lookups failed", "cause", cause, "stack", string(debug.Stack()))
			b.borrower.ReturnAll()
			l.mu.Lock()
			defer l.mu.Unlock()
			l.giveUp()
		}
	}()
	b.exact = !slices.ContainsFunc(columns, func(c wire.Column) bool { return !c.TextIsExact() })
	for began := time.Now(); ; {
		runtime.Gosched() // requests that have already arrived join this batch
		if flight = b.board(flight, time.Since(began) > columnsLast); flight == 0 {
			return
		}
		b.writeSQL()
		if !b.deal(flight, b.read()) {
			return
		}
	}
}

// board starts the next flight, and returns 0 if there is none.
func (b *batch) board(last uint64, stale bool) uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last != b.flight {
		return 0
	}
	if len(b.waiting) == 0 {
		b.ground()
		return 0
	}
	if stale { // one goes alone, and brings fresh columns
		b.flight++
		b.waiting[0].leads = b.flight
		b.waiting[0].wake <- struct{}{}
		b.waiting = slices.Delete(b.waiting, 0, 1)
		return 0
	}
	b.aboard, b.waiting, b.wanted = b.waiting, b.aboard[:0], b.wanted[:0]
	for _, m := range b.aboard {
		b.wanted = append(b.wanted, m.keys...)
	}
	b.flight++
	return b.flight
}

func (b *batch) read() error {
	b.conns, b.streams, b.rows, b.found = b.conns[:0], b.streams[:0], b.rows[:0], b.found[:0]
	defer func() {
		for _, conn := range b.conns {
			b.borrower.Return(conn)
		}
	}()
	for i, node := range b.nodes {
		conn, err := b.borrower.Borrow(node, backend.Need{Settings: b.settings})
		if err != nil {
			return err
		}
		b.conns, b.streams = append(b.conns, conn), append(b.streams, stream{requests: b.legs[i].request[:], conn: conn})
	}
	done, err := b.coordinator.ReadTogether(b.borrower, nil, b.conns, func() error { return start(b.streams) })
	if err != nil {
		return err
	}
	if done != nil {
		defer done()
	}
	for i := range b.streams {
		if err := b.readStream(&b.streams[i], b.legs[i].isUnion); err != nil {
			return err
		}
	}
	slices.SortFunc(b.found, func(x, y foundRow) int { return cmp.Compare(x.key, y.key) })
	for i := 1; i < len(b.found); i++ {
		if b.found[i].key == b.found[i-1].key {
			return errUnmergeable
		}
	}
	return nil
}

func (b *batch) readStream(s *stream, isUnion bool) error {
	last := len(b.columns)
	if len(s.columns) != last+1 || !s.columns[last].IsInteger() || !sameEncodings(b.columns, s.columns[:last]) || isUnion && !survivesUnion(b.columns) {
		return errUnmergeable
	}
	if _, err := s.passRows(func(row []byte) error { return b.keep(s.columns, row, isUnion) }); err != nil || s.conn.OK.Warnings > 0 {
		return errUnmergeable
	}
	return nil
}

func (b *batch) keep(columns []wire.Column, row []byte, isUnion bool) (err error) {
	if b.cells, err = wire.Text.SplitRow(columns, row, b.cells); err != nil || len(b.rows) > maxBatchBytes ||
		isUnion && hasZeroDate(wire.Text, columns, b.cells) {
		return errUnmergeable
	}
	digits := b.cells[len(b.columns)]
	key, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return err
	}
	start := len(b.rows)
	b.rows = append(b.rows, row[:len(row)-len(digits)-1]...)
	b.found = append(b.found, foundRow{key, start, len(b.rows)})
	return nil
}

// deal gives each member its rows, and reports whether the lane is still this goroutine's.
func (b *batch) deal(flight uint64, failure error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if flight != b.flight {
		return false
	}
	if failure != nil || !b.exact && slices.ContainsFunc(b.aboard, func(m *member) bool { return m.format == wire.Binary }) {
		b.giveUp()
		return false
	}
	var sent [][]byte
	for _, m := range b.aboard {
		if m.record && sent == nil {
			for i := range b.legs {
				sent = append(sent, slices.Clone(b.legs[i].request[0].SQL))
			}
		}
		m.sent, m.rows, m.ends = sent, m.rows[:0], m.ends[:0]
		for _, wanted := range m.keys {
			if i, found := slices.BinarySearchFunc(b.found, wanted.key, func(r foundRow, key int64) int { return cmp.Compare(r.key, key) }); found {
				m.rows = b.appendRow(m.rows, m.format, b.rows[b.found[i].start:b.found[i].end])
				m.ends = append(m.ends, len(m.rows))
			}
		}
	}
	for _, m := range b.aboard { // only now, so that a failure above leaves all of them to run alone
		m.columns = b.columns
		m.wake <- struct{}{}
	}
	b.aboard = b.aboard[:0]
	return true
}

func (b *batch) appendRow(dst []byte, format wire.Format, text []byte) []byte {
	if format == wire.Text {
		return append(dst, text...)
	}
	b.cells, _ = wire.Text.SplitRow(b.columns, text, b.cells) // it was split before
	return b.transcoder.AppendRow(dst, format, b.columns, b.cells)
}
