package exec

import (
	"bytes"

	"myhub/internal/wire"
)

// Function is an aggregate whose partial results the hub can combine.
type Function uint8

const (
	// NoFunction marks a term that is not an aggregate.
	NoFunction Function = iota
	Count
	Sum
	Avg
	Min
	Max
)

// A fold says where one aggregate's partial results are in a row.
type fold struct {
	function Function
	value    int
	// For Avg, sum and count are its parts. For Min and Max, key orders its values.
	sum, count int
	key        sortKey
}

// A folding is a fold's state in the current group.
type folding struct {
	total, count decimalSum
	// For Min and Max: the best key so far, and the row that had it.
	best, row []byte
}

// An aggregator combines adjacent rows of one key into one row of the same columns. Columns that
// are not aggregates come from the group's first row.
type aggregator struct {
	keyMaker
	folds []fold
	next  func(row []byte) error

	states         []folding
	open           bool
	groupKey, head []byte
	cells, result  []wire.Cell
	values, out    []byte
}

func (a *aggregator) add(key, row []byte) (err error) {
	if !a.open || !bytes.Equal(key, a.groupKey) {
		if err := a.flush(); err != nil {
			return err
		}
		a.open, a.groupKey, a.head = true, append(a.groupKey[:0], key...), append(a.head[:0], row...)
	}
	if len(a.folds) == 0 {
		return nil
	}
	if a.cells, err = a.format.SplitRow(a.columns, row, a.cells); err != nil {
		return err
	}
	for i := range a.folds {
		switch f, state := &a.folds[i], &a.states[i]; f.function {
		case Avg:
			if overflows(a.cells[f.sum]) {
				return errHugeSum
			}
			state.total.add(a.asText(a.cells, f.sum))
			state.count.add(a.asText(a.cells, f.count))
		case Min, Max:
			if key := a.of(a.cells, f.key); a.cells[f.value] != nil && (len(state.best) == 0 || bytes.Compare(key, state.best) < 0) {
				state.best, state.row = append(state.best[:0], key...), append(state.row[:0], row...)
			}
		default:
			if overflows(a.cells[f.value]) {
				return errHugeSum
			}
			state.total.add(a.asText(a.cells, f.value))
		}
	}
	return nil
}

// flush passes on the open group.
func (a *aggregator) flush() (err error) {
	if !a.open {
		return nil
	}
	if a.open = false; len(a.folds) == 0 {
		return a.next(a.head)
	}
	if a.result, err = a.format.SplitRow(a.columns, a.head, a.result); err != nil {
		return err
	}
	a.values = a.values[:0]
	for i := range a.folds {
		state := &a.states[i]
		a.finish(&a.folds[i], state)
		state.total.reset()
		state.count.reset()
		state.best = state.best[:0]
	}
	a.out = a.format.AppendRow(a.out[:0], a.columns, a.result)
	return a.next(a.out)
}

// finish leaves the first row's NULL where no row had a value.
func (a *aggregator) finish(f *fold, state *folding) {
	column := &a.columns[f.value]
	switch {
	case len(state.best) > 0:
		a.cells, _ = a.format.SplitRow(a.columns, state.row, a.cells) // it was split before
		a.result[f.value], a.result[f.key.column] = a.cells[f.value], a.cells[f.key.column]
		return
	case !state.total.seen:
		return
	case f.function == Avg:
		a.text = state.total.appendMean(a.text[:0], &state.count, int(column.Decimals))
	default:
		a.text = state.total.appendTotal(a.text[:0])
	}
	start := len(a.values)
	a.values = a.format.AppendFromText(a.values, column, a.text)
	a.result[f.value] = a.values[start:]
}
