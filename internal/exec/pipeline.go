package exec

import "myhub/internal/wire"

// drainBelow is the LIMIT under which reading the parts' surplus rows is cheaper than stopping them.
const drainBelow = 1000

// A pipeline takes the parts' rows through combining, sorting and the limit.
type pipeline struct {
	call     *Call
	layout   *layout
	combines bool
	window   window
	out      Sink

	keys            keyMaker
	visible         []wire.Column
	group, order    []sortKey
	aggregator      *aggregator
	grouped, sorted *sorter
	cells           []wire.Cell
	projected       []byte
	stopsEarly      bool
}

func (p *pipeline) passesAll() bool {
	return !p.combines && len(p.layout.order) == 0 && p.window == everyRow
}

func (p *pipeline) start(columns []wire.Column) error {
	p.keys = keyMaker{format: p.call.Format, columns: columns}
	p.visible = columns[:len(columns)-p.layout.hidden]
	p.group, p.order = placeKeys(p.layout.group, len(columns)), placeKeys(p.layout.order, len(columns))
	if p.combines {
		p.aggregator = &aggregator{keyMaker: p.keys, folds: placeFolds(p.layout.folds, len(columns)), next: p.sort}
		p.aggregator.states = make([]folding, len(p.layout.folds))
	}
	if len(p.group) > 0 {
		p.grouped = newSorter(p.call)
	}
	if len(p.order) > 0 {
		p.sorted = newSorter(p.call)
	}
	if p.stopsEarly = p.window.take >= drainBelow; p.combines || p.sorted != nil {
		return nil // the client hears nothing until every part has answered
	}
	return p.out.Columns(p.visible)
}

func (p *pipeline) add(row []byte) error {
	switch {
	case p.grouped != nil:
		return p.addTo(p.grouped, p.group, row)
	case p.combines:
		return p.aggregator.add(nil, row)
	}
	return p.sort(row)
}

func (p *pipeline) sort(row []byte) error {
	if p.sorted != nil {
		return p.addTo(p.sorted, p.order, row)
	}
	return p.emit(nil, row)
}

func (p *pipeline) addTo(s *sorter, keys []sortKey, row []byte) (err error) {
	if p.cells, err = p.keys.format.SplitRow(p.keys.columns, row, p.cells); err != nil {
		return err
	}
	if p.layout.hasLongKey(p.cells, p.order) {
		return errLongKey
	}
	if s == p.sorted {
		row = p.project(row)
	}
	return s.add(p.keys.of(p.cells, keys...), row)
}

// project drops the hidden columns from the row that is in p.cells.
func (p *pipeline) project(row []byte) []byte {
	if p.layout.hidden == 0 {
		return row
	}
	p.projected = p.keys.format.AppendRow(p.projected[:0], p.visible, p.cells)
	return p.projected
}

func (p *pipeline) emit(_, row []byte) (err error) {
	if !p.window.admit() {
		if p.window.take == 0 && p.stopsEarly {
			return errEnough
		}
		return nil
	}
	if p.sorted == nil && p.layout.hidden > 0 {
		if p.cells, err = p.keys.format.SplitRow(p.keys.columns, row, p.cells); err != nil {
			return err
		}
		row = p.project(row)
	}
	return p.out.Row(row)
}

func (p *pipeline) finish() error {
	if !p.combines && p.sorted == nil {
		return nil
	}
	p.stopsEarly = true
	if err := p.out.Columns(p.visible); err != nil {
		return err
	}
	if p.grouped != nil {
		if err := p.grouped.each(p.aggregator.add); err != nil {
			return err
		}
	}
	if p.combines {
		if err := p.aggregator.flush(); err != nil {
			return err
		}
	}
	if p.sorted == nil {
		return nil
	}
	return p.sorted.each(p.emit)
}

func (p *pipeline) close() {
	for _, s := range [...]*sorter{p.grouped, p.sorted} {
		if s != nil {
			s.close()
		}
	}
}
