package xa

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// A mark is a point that the transaction can go back to. Setting one touches no server: a branch
// gets a savepoint when it is next used, having done nothing in between.
type mark struct {
	name string
	kind markKind
}

type markKind uint8

const (
	namedMark    markKind = iota
	replacedMark          // its name has been used again
	statementMark
)

// Savepoint is SAVEPOINT.
func (t *Tx) Savepoint(name string) error {
	if err := t.usable(); err != nil {
		return err
	}
	if i, err := t.findMark(name); err == nil {
		if t.marks[i].kind = replacedMark; i == len(t.marks)-1 {
			t.keepMarks(i)
		}
	}
	t.marks = append(t.marks, mark{name: name})
	return nil
}

// RollbackTo is ROLLBACK TO SAVEPOINT.
func (t *Tx) RollbackTo(name string) error {
	i, err := t.findMark(name)
	if err != nil {
		return err
	}
	return t.undoTo(i)
}

// Release is RELEASE SAVEPOINT, which also drops those set later.
func (t *Tx) Release(name string) error {
	i, err := t.findMark(name)
	if err == nil {
		t.keepMarks(i)
	}
	return err
}

// Atomically runs a statement that is made of several. If work fails, all it did is undone and the
// transaction goes on, unless Failed would end it. Work must Join the servers it writes to.
func (t *Tx) Atomically(work func() error) error {
	if t.options.Implicit {
		return work()
	}
	depth := len(t.marks)
	t.marks = append(t.marks, mark{kind: statementMark})
	defer t.keepMarks(depth)
	err := work()
	if err == nil {
		return nil
	}
	if err = t.Failed(err); !t.ended {
		if failure := t.undoTo(depth); failure != nil {
			return failure
		}
	}
	return err
}

func (t *Tx) findMark(name string) (int, error) {
	i := slices.IndexFunc(t.marks, func(m mark) bool { return m.kind == namedMark && strings.EqualFold(m.name, name) })
	if i < 0 {
		return 0, wire.Errorf(mysql.ER_SP_DOES_NOT_EXIST, "SAVEPOINT %s does not exist", name)
	}
	return i, nil
}

// keepMarks forgets all but the first n. The servers' savepoints go when their names are reused.
func (t *Tx) keepMarks(n int) {
	t.marks = t.marks[:min(n, len(t.marks))]
	for _, b := range t.branches {
		b.savepoints = b.savepoints[:min(n, len(b.savepoints))]
	}
}

func (t *Tx) undoTo(i int) error {
	round(t.branches, func(b *branch) []string {
		if i >= len(b.savepoints) {
			return nil
		}
		return []string{"ROLLBACK TO " + savepointName(b.savepoints[i])}
	})
	if err := firstError(t.branches, Read); err != nil {
		return t.abort(errRolledBack(err))
	}
	t.keepMarks(i + 1)
	return nil
}

// coverMarks queues one savepoint for all the marks that the branch has missed. Reads need the
// client's too, since going back to one frees the tables that were opened after it.
func (t *Tx) coverMarks(b *branch, access Access) {
	number := len(b.savepoints)
	if number == len(t.marks) || access != Write && t.marks[number].kind == statementMark {
		return
	}
	t.engage(b)
	b.conn.Precede("SAVEPOINT " + savepointName(number))
	for len(b.savepoints) < len(t.marks) {
		b.savepoints = append(b.savepoints, number)
	}
}

// engage makes InnoDB join the branch, without opening a snapshot. Going back to a savepoint from
// before that would close the snapshot, and the next read would open another outside the gate.
func (t *Tx) engage(b *branch) {
	if b.engaged || t.options.Isolation != RepeatableRead || t.coordinator.topology.Load().servers == nil {
		return
	}
	if l, err := t.ledgerOf(b.node); err == nil { // without one, no snapshot can be pinned here either
		b.conn.Precede("DO (SELECT 1 FROM " + l.table + " WHERE FALSE)")
		b.engaged = true
	}
}

func savepointName(number int) string { return "myhub_" + strconv.Itoa(number) }
