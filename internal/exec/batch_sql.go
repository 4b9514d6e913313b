package exec

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// A small batch's lists are padded to one length, so that its shape recurs and a server need not parse it.
const maxPaddedLists, maxPaddedKeys = 8, 128

// A leg is a batch's statement for one server.
type leg struct {
	request [1]backend.Request
	isUnion bool
}

func (b *batch) writeSQL() {
	slices.SortFunc(b.wanted, func(x, y wantedKey) int {
		if x.part != y.part {
			return cmp.Or(x.order()-y.order(), strings.Compare(x.part.Quoted, y.part.Quoted))
		}
		return cmp.Compare(x.key, y.key)
	})
	b.wanted = slices.Compact(b.wanted)
	next := 0
	for keys := range runs(b.wanted, func(x, y wantedKey) bool { return x.order() == y.order() }) {
		b.writeLeg(&b.legs[next], keys)
		next++
	}
}

func (b *batch) writeLeg(l *leg, wanted []wantedKey) {
	lists := runs(wanted, func(x, y wantedKey) bool { return x.part == y.part })
	count, length := 0, 0
	for list := range lists {
		count, length = count+1, max(length, len(list))
	}
	if length = roundedUp(length); count > maxPaddedLists || count*length > maxPaddedKeys {
		length = 0
	}
	sql, keys := l.request[0].SQL[:0], l.request[0].Integers[:0]
	for list := range lists {
		if len(sql) > 0 {
			sql = append(sql, " UNION ALL "...)
		}
		sql = append(append(append(sql, b.Select...), list[0].part.Quoted...), b.Where...)
		for i := range max(len(list), length) {
			start := len(sql)
			sql = append(strconv.AppendInt(sql, list[min(i, len(list)-1)].key, 10), ',')
			keys = append(keys, sqltext.Span{From: start, To: len(sql) - 1})
		}
		sql = append(append(sql[:len(sql)-1], ')'), b.rest...)
	}
	l.request[0], l.isUnion = backend.Request{SQL: sql, Integers: keys}, count > 1
}

// runs divides keys where neighbours are not alike.
func runs(keys []wantedKey, alike func(x, y wantedKey) bool) iter.Seq[[]wantedKey] {
	return func(yield func([]wantedKey) bool) {
		for start, end := 0, 1; start < len(keys); end++ {
			if end == len(keys) || !alike(keys[start], keys[end]) {
				if !yield(keys[start:end]) {
					return
				}
				start = end
			}
		}
	}
}
