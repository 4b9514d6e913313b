package exec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A layout is a Merge once the types of its terms are known: the hidden columns that each part adds
// to the select list, and where every key is. A hidden column is numbered from the end, as -1 and
// down, because a * leaves the number of the others open.
type layout struct {
	body, empty  sqltext.Template
	hidden       int
	group, order []sortKey
	folds        []fold
	plain        plainColumns
	undistinct   *undistinct // may be nil
	// longestKey is the most bytes of a sort key that a server surely compares whole.
	longestKey int
}

// HiddenName is the alias of the columns that a Merge adds, in the order of its terms.
func HiddenName(index int) string { return fmt.Sprint("_myhub_", index) }

// layout returns nil if the merge has to fall back.
func (m *Merge) layout(c *Call) (*layout, error) {
	identity := c.Settings.Get("max_sort_length")
	if slices.ContainsFunc(m.Terms, func(t Term) bool { return t.Type == nil }) {
		identity = c.typeIdentity()
	}
	return m.layouts.get(identity, func() (*layout, error) {
		types, err := m.termTypes(c)
		if err != nil {
			if isStatementError(err) { // the fallback reports it as a server would
				return nil, nil
			}
			return nil, err
		}
		return m.arrange(c, types)
	})
}

// isStatementError reports whether a server found fault with the SQL, which a retry would not change.
func isStatementError(err error) bool {
	switch wire.Code(err) {
	case 0, mysql.ER_QUERY_INTERRUPTED, mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, mysql.ER_CON_COUNT_ERROR, mysql.ER_LOCK_WAIT_TIMEOUT:
		return false
	}
	return true
}

func (m *Merge) termTypes(c *Call) ([]*schema.Column, error) {
	var unknown []sqltext.Template
	for _, term := range m.Terms {
		if term.Type == nil {
			unknown = append(unknown, term.Argument)
		}
	}
	var probed []schema.Column
	if unknown != nil {
		var err error
		if probed, err = c.probeTypes(m.Unit, m.From, unknown); err != nil {
			return nil, err
		}
	}
	types := make([]*schema.Column, len(m.Terms))
	for i, term := range m.Terms {
		if types[i] = term.Type; term.Type == nil {
			types[i], probed = &probed[0], probed[1:]
		}
	}
	return types, nil
}

func (m *Merge) arrange(c *Call, types []*schema.Column) (*layout, error) {
	l := &layout{plain: plainColumns{loose: m.Loose}}
	var hidden []sqltext.Template
	hide := func(sql sqltext.Template) int {
		hidden = append(hidden, sqltext.Join(sqltext.Text(", "), sql, sqltext.Text(" AS "+HiddenName(len(hidden)))))
		return -len(hidden)
	}
	keys := make([]sortKey, len(m.Terms))
	for i, term := range m.Terms {
		order, ok, err := c.orderingOf(types[i], c.targets(m.Unit)[0].node.Server)
		// An expression that is stored as an ENUM or a SET may still be sorted as text.
		labelled := term.Type == nil && (types[i].Class() == schema.Enum || types[i].Class() == schema.Set)
		if err != nil || !ok || labelled || !combinable(term.Function, types[i].Class()) {
			return nil, err
		}
		value := term.Field
		if value < 0 && term.Function != NoFunction {
			value = hide(term.SQL)
		}
		keys[i] = sortKey{ordering: order, column: value}
		switch shown := term.Field >= 0 || term.Function != NoFunction; {
		case shown && order.read == "%s":
		case term.Grouped:
			keys[i].column = hide(sqltext.Format("MIN(%s)", wrap(order.read, term.SQL)))
		default:
			keys[i].column = hide(wrap(order.read, term.SQL))
		}
		f := fold{function: term.Function, value: value, key: keys[i]}
		if f.key.descending = term.Function == Max; term.Function == Avg {
			f.sum, f.count = hide(sqltext.Format("SUM(%s)", term.Argument)), hide(sqltext.Format("COUNT(%s)", term.Argument))
		}
		if term.Function != NoFunction {
			l.folds = append(l.folds, f)
		}
	}
	for _, term := range m.Group {
		l.group = append(l.group, keys[term])
	}
	for _, s := range m.Sort {
		l.order = append(l.order, sortKey{keys[s.Term].ordering, keys[s.Term].column, s.Descending})
	}
	sortLength, err := strconv.Atoi(c.Settings.Get("max_sort_length"))
	if err != nil {
		sortLength = c.Cluster.Info().MaxSortLength
	}
	l.longestKey = sortLength / 2 // MariaDB counts the string's own bytes, which may be twice its weights
	slices.Reverse(hidden)
	l.hidden, l.plain.hidden = len(hidden), len(hidden)
	l.body = sqltext.Join(m.Select, sqltext.Join(hidden...), sqltext.Text(" "), m.From, m.Clauses)
	if m.Undistinct != nil {
		l.undistinct = newUndistinct(sqltext.Join(m.Undistinct, sqltext.Join(hidden...), sqltext.Text(" "), m.From, m.Clauses))
	}
	l.empty = sqltext.Join(l.body, m.Order, sqltext.Text(" LIMIT 0"))
	return l, nil
}

// errLongKey stops a merge, before any row is sent, at a string of which a server sorts only the start.
var errLongKey = errors.New("a sort key is past max_sort_length")

func (l *layout) hasLongKey(cells []wire.Cell, order []sortKey) bool {
	for i := range order {
		if len(cells[order[i].column]) > l.longestKey {
			return true
		}
	}
	return false
}

// startOver has the fallback answer, as if the merge had not run.
func (m *Merge) startOver(c *Call, out Sink) error {
	c.Warnings, c.OK.Warnings, c.moved = nil, 0, 0
	return m.Fallback.Run(c, out)
}

// combinable is false for sums that are not exact, and for the types whose MIN and MAX do not
// follow their order.
func combinable(function Function, class schema.Class) bool {
	switch function {
	case Sum, Avg:
		return class == schema.Integer || class == schema.Decimal
	case Min, Max:
		return class != schema.Enum && class != schema.Set && class != schema.Bit
	}
	return true
}

func place(column, count int) int {
	if column < 0 {
		return count + column
	}
	return column
}

func placeKeys(keys []sortKey, count int) []sortKey {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].column = place(keys[i].column, count)
	}
	return keys
}

func placeFolds(folds []fold, count int) []fold {
	folds = slices.Clone(folds)
	for i := range folds {
		f := &folds[i]
		f.value, f.sum, f.count, f.key.column = place(f.value, count), place(f.sum, count), place(f.count, count), place(f.key.column, count)
	}
	return folds
}
