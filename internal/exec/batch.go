package exec

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxBatchBytes bounds the rows that a batch holds. Lookups of larger rows go alone.
const maxBatchBytes = 4 << 20

// Up to this many lists are padded to one length, so that a batch's shape recurs and is promoted.
const maxPaddedLists = 8

var errUnmergeable = errors.New("the batch's answer may differ from its members' own")

// A batch is the reusable state of the goroutine that flies a lane's batches.
type batch struct {
	*lane
	borrower *backend.Borrower
	columns  []wire.Column // of a lone lookup, which lack the key at the end
	exact    bool          // their text converts to binary without loss

	wanted []wantedKey
	sql    []byte
	keys   []sqltext.Span // in sql
	got    []wire.Column
	rows   []byte
	found  []foundRow

	cells      []wire.Cell
	transcoder wire.Transcoder
}

type wantedKey struct {
	part *schema.Part
	key  int64
}

// A foundRow is rows[start:end], without the key.
type foundRow struct {
	key        int64
	start, end int
}

// fly takes over from a lone flight, and sends batches until nobody waits.
func (l *lane) fly(flight uint64, columns []wire.Column) {
	b := batch{lane: l, borrower: backend.NewBorrower(), columns: columns}
	defer func() {
		if cause := recover(); cause != nil { // no session's goroutine is here to contain it
			l.node.Server.Log().Error("a batch of lookups failed", "cause", cause, "stack", string(debug.Stack()))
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
		b.wanted = append(b.wanted, wantedKey{m.part, m.key})
	}
	b.flight++
	return b.flight
}

func (b *batch) writeSQL() {
	slices.SortFunc(b.wanted, func(x, y wantedKey) int {
		if x.part != y.part {
			return strings.Compare(x.part.Quoted, y.part.Quoted)
		}
		return cmp.Compare(x.key, y.key)
	})
	b.wanted = slices.Compact(b.wanted)
	b.sql, b.keys = b.sql[:0], b.keys[:0]
	lists, longest := 0, 0
	for list := range b.lists {
		lists, longest = lists+1, max(longest, len(list))
	}
	padded := 0
	if lists <= maxPaddedLists {
		padded = roundedUp(longest)
	}
	for list := range b.lists {
		if len(b.sql) > 0 {
			b.sql = append(b.sql, " UNION ALL "...)
		}
		b.sql = append(append(append(b.sql, b.Select...), list[0].part.Quoted...), b.Where...)
		for i := range max(len(list), padded) {
			start := len(b.sql)
			b.sql = append(strconv.AppendInt(b.sql, list[min(i, len(list)-1)].key, 10), ',')
			b.keys = append(b.keys, sqltext.Span{From: start, To: len(b.sql) - 1})
		}
		b.sql = append(append(b.sql[:len(b.sql)-1], ')'), b.rest...)
	}
}

// lists yields the wanted keys of each part.
func (b *batch) lists(yield func([]wantedKey) bool) {
	for rest := b.wanted; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].part == rest[0].part {
			n++
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

func (b *batch) read() error {
	conn, err := b.borrower.Borrow(b.node, backend.Need{Settings: b.settings})
	if err != nil {
		return err
	}
	defer b.borrower.Return(conn)
	if err := conn.Send(backend.Request{SQL: b.sql, Integers: b.keys}); err != nil {
		return err
	}
	if b.got, err = conn.Next(); err != nil {
		return err
	}
	last := len(b.columns)
	if len(b.got) != last+1 || !b.got[last].IsInteger() || !sameEncodings(b.columns, b.got[:last]) || b.isUnion() && !survivesUnion(b.columns) {
		return errUnmergeable
	}
	b.rows, b.found = b.rows[:0], b.found[:0]
	if err := eachRow(conn, b.keep); err != nil || conn.OK.Warnings > 0 {
		return errUnmergeable
	}
	slices.SortFunc(b.found, func(x, y foundRow) int { return cmp.Compare(x.key, y.key) })
	for i := 1; i < len(b.found); i++ {
		if b.found[i].key == b.found[i-1].key {
			return errUnmergeable
		}
	}
	return nil
}

func (b *batch) isUnion() bool { return b.wanted[0].part != b.wanted[len(b.wanted)-1].part }

func (b *batch) keep(row []byte) (err error) {
	if b.cells, err = wire.Text.SplitRow(b.got, row, b.cells); err != nil || len(b.rows) > maxBatchBytes ||
		b.isUnion() && hasZeroDate(wire.Text, b.got, b.cells) {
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

// deal gives each member its row, and reports whether the lane is still this goroutine's.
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
	var sent []byte
	for _, m := range b.aboard {
		if m.record && sent == nil {
			sent = slices.Clone(b.sql)
		}
		m.sent = sent
		i, found := slices.BinarySearchFunc(b.found, m.key, func(r foundRow, key int64) int { return cmp.Compare(r.key, key) })
		if m.found = found; found {
			m.row = b.appendRow(m.row[:0], m.format, b.rows[b.found[i].start:b.found[i].end])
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
