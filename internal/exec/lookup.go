package exec

import (
	"strconv"
	"sync"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// maxIdleLanes bounds the lanes that a Lookup keeps for reuse.
const maxIdleLanes = 32

// A Lookup is a read of at most one row for each of a few integer keys. While one execution is with
// the servers, those that arrive wait and then go together, as "key IN (...)". A batch starts after
// all its members arrived, so none sees older data than it would alone.
type Lookup struct {
	// The batch for one sub-table is Select, the sub-table, Where, the keys, ")" and Rest.
	// Select ends with the key, by which rows are dealt back.
	Select, Where string
	Keys          []Operand
	// ByRuleKey says that the keys tell their sub-tables.
	ByRuleKey bool
	// Rest is the other conditions, each after an AND. Members agree on its values, RestHoles.
	Rest      sqltext.Template
	RestHoles []RestHole
	// Limit, if there is one, must allow a row for each key.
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

func (l *Lookup) run(c *Call, r *Route, node *backend.Node, out Sink) error {
	m := &c.member
	if !l.allowsRows(c) || !m.take(c, l, node) {
		return r.runAlone(c, node, out)
	}
	identity, rest, mergeable := l.identify(c, m.nodes)
	if !mergeable {
		return r.runAlone(c, node, out)
	}

	l.mu.Lock()
	lane := l.lanes[string(identity)]
	if lane == nil {
		lane = l.newLane(c, m.nodes, identity, rest)
	}
	waits := lane.join(m)
	l.mu.Unlock()

	if waits {
		if err := lane.wait(m, c.Borrower); err != nil {
			return err
		}
		if m.columns != nil {
			return m.deliver(&c.Borrower.Trail, out)
		}
	}
	if m.leads != 0 {
		c.leader = leader{Sink: out, lane: lane, flight: m.leads}
		defer c.leader.land(nil)
		out = &c.leader
	}
	return r.runAlone(c, node, out)
}

func (l *Lookup) allowsRows(c *Call) bool {
	if l.Limit != nil {
		n, known := c.integer(*l.Limit)
		return known && n >= int64(len(l.Keys))
	}
	limit := c.settings.Get("sql_select_limit")
	if limit == "" {
		return true
	}
	n, err := strconv.ParseUint(limit, 10, 64)
	return err == nil && n >= uint64(len(l.Keys))
}

// identify writes what members of one lane have in common, which ends with their Rest.
func (l *Lookup) identify(c *Call, nodes []*backend.Node) (identity, rest []byte, ok bool) {
	b := c.output.SQL[:0]
	for _, node := range nodes {
		b = append(strconv.AppendInt(b, node.Server.ID, 10), ',')
	}
	b = append(b, c.settings.Key()...)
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
