package exec

import (
	"strconv"
	"sync"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// maxIdleLanes bounds the lanes that a Lookup keeps for reuse.
const maxIdleLanes = 32

// A Lookup is a read of at most one row by an integer key. While one execution is with the server,
// those that arrive wait and then go together, as "key IN (...)". A batch starts after all its
// members arrived, so none sees older data than it would alone.
type Lookup struct {
	// The batch for one sub-table is Select, the sub-table, Where, the keys, ")" and Rest.
	// Select ends with the key, by which rows are dealt back.
	Select, Where string
	Key           Operand
	// Rest is the other conditions, each after an AND. Members agree on its values, RestHoles.
	Rest      sqltext.Template
	RestHoles []RestHole
	// Limit, if there is one, must allow a row.
	Limit *Operand

	mu    sync.Mutex
	lanes map[string]*lane
}

// A RestHole is a value that a column is tested against.
type RestHole struct {
	Number int32
	// Own is the kind of value that the column holds, if it is Integer or String. MySQL casts a
	// parameter of another kind to the column's type, so it may not compare as its literal would.
	Own sqltext.ValueKind
}

// A member is one execution in a lane. The lane's lock guards it from when it joins until it is woken.
type member struct {
	key    int64
	part   *schema.Part
	format wire.Format
	record bool // it wants sent
	wake   chan struct{}

	// leads is the flight that it makes by itself, with the lane waiting behind it, or 0.
	leads uint64
	// The answer; columns is nil for a member that has to run alone.
	columns []wire.Column
	found   bool
	row     []byte
	sent    []byte // the batch's text
}

func (l *Lookup) run(c *Call, r *Route, node *backend.Node, out Sink) error {
	key, mergeable := c.integer(l.Key)
	if !mergeable || !l.allowsRow(c) {
		return c.relay(node, r.Direct, nil, out)
	}
	node = c.Borrower.Place(node, false)
	identity, rest, mergeable := l.identify(c, node)
	if !mergeable {
		return c.relay(node, r.Direct, nil, out)
	}
	m := &c.member
	m.record, m.sent = c.Borrower.Trail.Record != nil, nil
	if m.key, m.part, m.format, m.columns, m.leads = key, c.bound[0], c.Format, nil, 0; m.wake == nil {
		m.wake = make(chan struct{}, 1)
	}

	l.mu.Lock()
	lane := l.lanes[string(identity)]
	if lane == nil {
		lane = l.newLane(c, node, identity, rest)
	}
	waits := lane.join(m)
	l.mu.Unlock()

	if waits {
		if err := lane.wait(m, c.Borrower); err != nil {
			return err
		}
		if m.columns != nil {
			c.Borrower.Trail.Note(node.Server, m.sent, nil)
			return m.deliver(out)
		}
	}
	if m.leads != 0 {
		c.leader = leader{Sink: out, lane: lane, flight: m.leads}
		defer c.leader.land(nil)
		out = &c.leader
	}
	return c.relay(node, r.Direct, nil, out)
}

func (l *Lookup) allowsRow(c *Call) bool {
	if l.Limit == nil {
		return c.settings.Get("sql_select_limit") != "0"
	}
	n, known := c.integer(*l.Limit)
	return known && n > 0
}

// identify writes what members of one lane have in common, which ends with their Rest.
func (l *Lookup) identify(c *Call, node *backend.Node) (identity, rest []byte, ok bool) {
	b := append(strconv.AppendInt(c.output.SQL[:0], node.Server.ID, 10), c.settings.Key()...)
	start := len(b)
	c.output.SQL, c.local = b, (*inlinedValues)(c)
	for _, hole := range l.RestHoles {
		if c.Statement.Holes[hole.Number].Kind == sqltext.ParamHole && !c.inlinable(c.holeValue(int(hole.Number)), hole.Own) {
			return nil, nil, false
		}
	}
	l.Rest.Render(&c.output, c.Statement, c)
	return c.output.SQL, c.output.SQL[start:], true
}

// inlinable reports whether a parameter compares with a column just as a literal of it would.
func (c *Call) inlinable(v sqltext.Value, own sqltext.ValueKind) bool {
	for _, b := range v.Text {
		if b == '\'' || b == '\\' || b >= 0x80 && c.Dialect.Charset != sqltext.UTF8 {
			return false
		}
	}
	return v.Kind == own && own != sqltext.Unknown
}

// inlinedValues fills each KeySlot of Lookup.Rest with the hole of that number, as a literal.
type inlinedValues Call

func (v *inlinedValues) Fill(out *sqltext.Output, slot sqltext.Slot) {
	c, hole := (*Call)(v), int(slot.Index)
	switch {
	case c.Statement.Holes[hole].Kind != sqltext.ParamHole:
		out.AppendHole(c.Statement, hole)
	case c.holeValue(hole).Kind == sqltext.String:
		out.SQL = sqltext.AppendEscaped(out.SQL, c.holeValue(hole).Text)
	default:
		out.SQL = append(append(out.SQL, ' '), c.holeValue(hole).Text...)
	}
}

func (m *member) deliver(out Sink) error {
	if err := out.Columns(m.columns); err != nil || !m.found {
		return err
	}
	return out.Row(m.row)
}

// A leader is the sink of a lookup that found its lane idle and runs as it is. The lane moves on
// as soon as the server has answered, so a client that reads slowly holds up nobody.
type leader struct {
	Sink
	lane   *lane
	flight uint64
}

func (l *leader) Columns(columns []wire.Column) error {
	l.land(columns)
	return l.Sink.Columns(columns)
}

func (l *leader) land(columns []wire.Column) {
	if l.lane != nil {
		l.lane.land(l.flight, columns)
		l.lane = nil
	}
}
