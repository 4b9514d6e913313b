package schema

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/rules"
)

// A Table is a sharded or global table.
type Table struct {
	Schema *Schema
	Name   string
	Config conf.Table
	// Rule is the one in force, which after a reshard may not be Config's. It is nil for a global table.
	Rule *rules.Rule
	// Parts are the sub-tables by part number, or a global table's copies.
	Parts []Part

	standing standing
	answer   atomic.Pointer[answer] // nil until known
	faults   []atomic.Pointer[wire.Error]
	// settled is set while provisioning has nothing left to do for it.
	settled atomic.Bool
	dropped atomic.Bool
	// swept is set once no expired sub-table is left.
	swept atomic.Bool
	// used is how full the rule is, as the bits of a float64.
	used    atomic.Uint64
	dispute dispute
	// changing is held by the DDL that is under way.
	changing chan struct{}

	mu sync.Mutex // orders the writers of answer, and guards the rest
	// placement is the signature under which the stored rows were placed, once that is known.
	placement string
	refused   bool
	// Readings that began before distrusted may lack DDL that ran on an earlier catalog.
	distrusted time.Time
}

// A Part is one physical table.
type Part struct {
	Node *backend.Node
	Name string
	// Quoted is `database`.`name`.
	Quoted string
}

// An answer is what Definition returns, and the reading that it came from, if any.
type answer struct {
	definition *Definition
	err        error
	reading    *reading
}

func newTable(s *Schema, config conf.Table, how standing, schemaNodes []*backend.Node) *Table {
	t := &Table{Schema: s, Name: config.Name, Config: config, Rule: how.rule, standing: how, changing: make(chan struct{}, 1)}
	add := func(n *backend.Node, name string) {
		t.Parts = append(t.Parts, Part{Node: n, Name: name, Quoted: n.Table(name)})
	}
	if t.Rule == nil {
		for _, n := range schemaNodes {
			add(n, t.Name)
		}
	} else {
		for _, part := range t.Rule.Parts() {
			add(s.catalog.named[part.Node].Node, part.TableName(t.Name))
		}
	}
	t.faults = make([]atomic.Pointer[wire.Error], len(t.Parts))
	return t
}

// String is the name with its schema.
func (t *Table) String() string { return t.Schema.Name + "." + t.Name }

func (t *Table) node(part int) *node { return t.Schema.catalog.nodes[t.Parts[part].Node] }

// Missing returns an error that names the sub-table if it cannot be used: it once existed and is
// gone, it could not be made yet, or another hub has given it other keys.
func (t *Table) Missing(part int) error {
	if fault := t.faults[part].Load(); fault != nil {
		return fault
	}
	return nil
}

func (t *Table) setFault(part int, fault *wire.Error) {
	if t.Dropped() {
		fault = nil
	}
	old := t.faults[part].Swap(fault)
	if (old == nil) == (fault == nil) {
		return
	}
	t.Schema.catalog.changed()
	if fault != nil {
		t.Schema.catalog.log.Error("a sub-table cannot be used", "table", t.String(), "cause", fault.Message)
	}
}

func (t *Table) partFault(part int, state string) *wire.Error {
	p := t.Parts[part]
	return wire.Errorf(mysql.ER_NO_SUCH_TABLE, "Sub-table '%s.%s' of table '%s' %s", p.Node.Database, p.Name, t, state)
}

func (t *Table) goneFault(part int) *wire.Error {
	return t.partFault(part, "doesn't exist; it once did, so restore it")
}

// Definition returns the live definition, which any reachable sub-table can give.
func (t *Table) Definition(ctx context.Context) (*Definition, error) {
	if t.Dropped() {
		return nil, wire.NoSuchTable(t.Schema.Name, t.Name)
	}
	if t.Dispute() != "" {
		return nil, t.disputeError()
	}
	if a := t.answer.Load(); a != nil {
		return a.definition, a.err
	}
	if err := t.reread(ctx); err != nil {
		return nil, err
	}
	return t.Definition(ctx)
}

// reread publishes the definition of the first sub-table that answers, asking silent servers last.
func (t *Table) reread(ctx context.Context) (first error) {
	failed := map[*server]bool{}
	for _, silent := range []bool{false, true} {
		for i := range t.Parts {
			s := t.node(i).server
			if failed[s] || s.silent.Load() != silent {
				continue
			}
			err := t.readPart(ctx, i)
			if err == nil || t.isRefused() {
				return nil
			}
			failed[s] = isPassing(err)
			if first == nil || failed[s] { // a server that is down may still hold the table
				first = err
			}
		}
	}
	return cmp.Or[error](first, wire.Unreachable(t.Parts[0].Node.Server.Name, "try again"))
}

func (t *Table) readPart(ctx context.Context, part int) error {
	if err := t.Schema.catalog.Ready(ctx, t.Parts[part].Node); err != nil {
		return err
	}
	if err := t.Missing(part); err != nil {
		return err
	}
	fresh, err := t.node(part).server.readTable(ctx, t.Parts[part].Quoted)
	if isAbsent(err) {
		return t.goneFault(part)
	} else if err == nil {
		t.publish(fresh)
	}
	return err
}

// define adds the rule to the definition of a physical table.
func (t *Table) define(physical *Definition) (*Definition, error) {
	if t.Rule == nil {
		return physical, nil
	}
	d := *physical
	if d.Key = d.Column(t.Config.RuleKey); d.Key < 0 {
		return nil, errNoRuleKey(t.Config.RuleKey)
	}
	key := d.Columns[d.Key]
	var err error
	d.Placement, err = rules.NewPlacement(t.Rule, t.Config.KeyType, rules.Column{Type: key.Type, Collation: key.Collation, Nullable: key.Nullable})
	if err != nil {
		return nil, fmt.Errorf("its ruleKey %q does not suit rule %q: %w", key.Name, t.Rule.Name, err)
	}
	return &d, nil
}

func errNoRuleKey(name string) error {
	return fmt.Errorf("it has no column %q, which is its ruleKey", name)
}

func (t *Table) publish(fresh *reading) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.answer.Load(); t.refused || fresh.began.Before(t.distrusted) || old != nil && old.reading != nil && fresh.began.Before(old.reading.began) {
		return
	}
	next := &answer{reading: fresh}
	definition, err := t.define(fresh.definition)
	switch {
	case err != nil:
		next.err = t.unusable(err.Error())
	case t.placement != "" && definition.placement() != t.placement:
		next.err = t.unusable("the type of its rule key has changed, so rows may lie in the wrong sub-table; change it back")
	default:
		next.definition = definition
	}
	old := t.answer.Load()
	if old != nil && old.err == nil && next.err == nil && old.definition.sameAs(definition) {
		next.definition = old.definition
	}
	if t.answer.Store(next); old != nil && old.definition != next.definition {
		t.Schema.catalog.changed()
	}
}

func (t *Table) unusable(cause string) error {
	return wire.Errorf(mysql.ER_UNKNOWN_ERROR, "Table '%s' cannot be used: %s", t, cause)
}

// accept lets the table be served, with its rows placed as the signature says.
func (t *Table) accept(placement string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.placement = cmp.Or(placement, t.placement); t.refused {
		t.refused = false
		t.answer.Store(nil)
	}
}

// refuse takes the table out of service, for a fault that came to light after the start.
func (t *Table) refuse() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.refused {
		t.refused = true
		t.answer.Store(&answer{err: t.unusable("the hub's configuration does not fit its sub-tables (see the hub's log)")})
		t.Schema.catalog.changed()
	}
}

func (t *Table) isRefused() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refused
}

// forget drops the definition of a table that has no sub-table left.
func (t *Table) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.refused && t.answer.Swap(nil) != nil {
		t.Schema.catalog.changed()
	}
}

// watchedPart is the sub-table whose definition stands for all, or -1 if none can be asked.
func (t *Table) watchedPart() int {
	for i := range t.Parts {
		if n := t.node(i); n.ready() && !n.server.silent.Load() && t.Missing(i) == nil {
			return i
		}
	}
	return -1
}

func (t *Table) isWhollyMissing() bool {
	for i := range t.Parts {
		if t.Missing(i) == nil {
			return false
		}
	}
	return true
}
