package schema

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/rules"
)

const (
	stagingPrefix = conf.ReservedPrefix + "new_"
	// RetiredPrefix starts the names that a reshard gives to the old sub-tables.
	RetiredPrefix = conf.ReservedPrefix + "old_"
	// constraintRoom is kept free in those names, since a server renames a table's constraints after it.
	constraintRoom = 10
)

// ErrInPlace says that a table's sub-tables are already those of the rule.
var ErrInPlace = errors.New("its sub-tables are already those of that rule")

// A Migration is the way from a table's sub-tables to those of another rule.
type Migration struct {
	ID    string
	Table *Table
	Rule  *rules.Rule
	// Definition is the table's under Rule.
	Definition *Definition
	// Leaving are the sub-tables whose rows move. One that both rules have, with the same keys, stays as it is.
	Leaving []Part
	// Parts are the sub-tables of Rule. Staging has, by part number, the tables that are filled to
	// become them, and a zero Part for one that stays.
	Parts, Staging []Part

	next *Table
}

// NewMigrationID is short, because it goes into the names of tables.
func NewMigrationID() string { return strings.ToLower(rand.Text()[:6]) }

// labelled names a table after the sub-table that it was or will be, if there is room.
func labelled(prefix, id string, part Part, number int) Part {
	name := prefix + id + "_" + part.Name
	if utf8.RuneCountInString(name) > conf.MaxNameLength-constraintRoom {
		name = prefix + id + "_" + strconv.Itoa(number)
	}
	return Part{Node: part.Node, Name: name, Quoted: part.Node.Table(name)}
}

// under is the table as it would be with another rule. It is never served.
func (t *Table) under(rule *rules.Rule) *Table {
	return newTable(t.Schema, t.Config, standing{rule: rule}, nil)
}

func (t *Table) migration(ctx context.Context, id string, rule *rules.Rule) (*Migration, error) {
	m := &Migration{ID: id, Table: t, Rule: rule, next: t.under(rule)}
	m.Parts, m.Staging = m.next.Parts, make([]Part, len(m.next.Parts))
	old := make(map[record]bool, len(t.Parts))
	for i := range t.Parts {
		old[t.record(i, "")] = true
	}
	for i, part := range m.Parts {
		if r := m.next.record(i, ""); old[r] {
			delete(old, r)
		} else {
			m.Staging[i] = labelled(stagingPrefix, id, part, i)
		}
	}
	for i, part := range t.Parts {
		if old[t.record(i, "")] {
			m.Leaving = append(m.Leaving, part)
		}
	}
	d, err := t.Definition(ctx)
	if err == nil {
		m.Definition, err = m.next.define(d)
	}
	return m, err
}

// Migration is the reshard that this catalog knows to be under way, or nil.
func (t *Table) Migration(ctx context.Context) (*Migration, error) {
	if t.standing.target == nil {
		return nil, t.standing.unready
	}
	return t.migration(ctx, t.standing.move, t.standing.target)
}

// Prospect checks that the table can move to one of the file's rules. It changes nothing.
func (t *Table) Prospect(ctx context.Context, id, ruleName string) (*Migration, error) {
	c := t.Schema.catalog
	rule := c.compiled[ruleName]
	switch {
	case t.Rule == nil:
		return nil, errors.New("it is a global table, which has no rule")
	case rule == nil:
		return nil, fmt.Errorf("the running hub has no rule %q; add it to %s, and run `myhub reload`", ruleName, c.config.Path)
	}
	rule, err := c.bound(t.logicalName(), rule)
	if err != nil {
		return nil, err
	}
	m, err := t.migration(ctx, id, rule)
	if err != nil {
		return nil, err
	}
	switch staged := len(m.Staged()); {
	case len(m.Leaving) == 0 && staged == 0:
		return nil, ErrInPlace
	case len(m.Leaving) == 0 || staged == 0:
		return nil, fmt.Errorf("rule %q only adds or removes sub-tables, so no row has to move; write rule=%[1]q in the file, and run `myhub reload`", ruleName)
	}
	return m, cmp.Or(m.CheckNames(ctx), m.checkTriggers(ctx))
}

// checkTriggers is for those that someone has put on the sub-tables past the hub.
func (m *Migration) checkTriggers(ctx context.Context) error {
	names := map[*backend.Node][]string{}
	for _, part := range m.Leaving {
		names[part.Node] = append(names[part.Node], sqltext.QuoteString(part.Name))
	}
	for n, list := range names {
		found, err := n.Server.Query(ctx, fmt.Sprintf("SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table IN (%s) LIMIT 1",
			sqltext.QuoteString(n.Database), strings.Join(list, ",")))
		if err != nil {
			return err
		} else if len(found.Rows) > 0 {
			return fmt.Errorf("a sub-table in node database %q has the trigger %s, which the new ones would lack; drop it first", n.Name, found.Rows[0][0])
		}
	}
	return nil
}

// Staged lists the tables of Staging that there are.
func (m *Migration) Staged() []Part {
	return slices.DeleteFunc(slices.Clone(m.Staging), func(part Part) bool { return part.Node == nil })
}

// CheckNames makes sure that the new sub-tables can take their names, and that all others are there.
func (m *Migration) CheckNames(ctx context.Context) error {
	t, c := m.Table, m.Table.Schema.catalog
	p := c.newPass(c.nodesOf(t, m.next))
	p.survey(ctx)
	for i := range t.Parts {
		if s := p.sites[t.node(i)]; s.err != nil {
			return s.err
		} else if !s.holds(t.Parts[i].Name) {
			return t.goneFault(i)
		}
	}
	for i, part := range m.Parts {
		if m.Staging[i].Node == nil {
			continue
		}
		s, mine := p.sites[m.next.node(i)], m.next.record(i, "")
		earlier, recorded := p.ledger[mine.place]
		holder := c.OwnerOn(part.Node.Server, []byte(part.Node.Database), []byte(part.Name))
		switch {
		case s.err != nil:
			return s.err
		case utf8.RuneCountInString(part.Name) > conf.MaxNameLength:
			return fmt.Errorf("the name %s is longer than the %d characters that MySQL allows", part.Name, conf.MaxNameLength)
		case holder != nil && holder != t || recorded && earlier.owner != mine.owner:
			return fmt.Errorf("%s is the name of another table's sub-table; %s", mine.place, m.otherNames())
		case holder == t || recorded && (earlier.keys != mine.keys || earlier.ruleKey != mine.ruleKey):
			return fmt.Errorf("%s would get other keys than it has had, and a hub that missed the switch would put rows wrongly there; %s", mine.place, m.otherNames())
		case s.holds(part.Name):
			return fmt.Errorf("%s exists already; drop or rename it", mine.place)
		}
		if err := m.checkNewNode(s); err != nil {
			return err
		}
	}
	return nil
}

func (m *Migration) otherNames() string {
	if m.Rule.Type == conf.RuleDate {
		return fmt.Sprintf("give rule %q other node databases, which may be on the same servers", m.Rule.Name)
	}
	return fmt.Sprintf("give rule %q a new format, such as format=%q", m.Rule.Name, fmt.Sprintf("v%d_%%d", len(m.Table.history().Former)+2))
}

// checkNewNode is for a node that may have to get copies of the schema's global tables.
func (m *Migration) checkNewNode(s *site) error {
	for _, t := range m.Table.Schema.Tables {
		if t.Rule == nil && s.holds(t.Name) && !slices.ContainsFunc(t.Parts, func(part Part) bool { return part.Node == s.Node }) {
			return fmt.Errorf("%s is in the way of a fresh copy of global table %s; drop it", place{location: s.location, name: t.Name}, t)
		}
	}
	return nil
}

// Begin stores the move, so that every hub refuses DDL on the table and expects the switch.
func (m *Migration) Begin(ctx context.Context) error {
	borrower := backend.NewBorrower()
	defer context.AfterFunc(ctx, borrower.Interrupt)()
	t := m.Table
	return t.change(Change{Borrower: borrower}, func(*changer) error {
		decider := t.Schema.catalog.nodes[t.Keeper()]
		current := t.Schema.catalog.facts.get(t.logicalName(), aboutRule)
		err := decider.server.write(ctx, func(conn *backend.Conn) error {
			if err := conn.Exec("CREATE TABLE IF NOT EXISTS " + decider.Table(hubsTable) + hubsColumns); err != nil {
				return err
			}
			// The decider must have the row that advance replaces.
			if current.revision == 0 {
				current = fact{revision: 1, state: "{}"}
			}
			return writeFacts(conn, decider, map[factKey]fact{{t.logicalName(), aboutRule}: current})
		})
		if err != nil {
			return err
		}
		h := current.history
		h.Move = &move{ID: m.ID, To: storeRule(m.Rule.Source()), Decider: decider.Name, Phase: copying}
		_, err = t.advance(ctx, decider, current, h)
		return err
	})
}

// Stage makes those of the staging tables that do not exist yet.
func (m *Migration) Stage(ctx context.Context) error {
	t, c := m.Table, m.Table.Schema.catalog
	if m.Rule.OpenEnded() { // so that no hub's clock gives it fewer
		if err := t.spread(ctx, throughSubject(m.Rule.Source()), fact{revision: int64(m.Rule.Bounds().Through)}); err != nil {
			return err
		}
	}
	p := c.newPass(c.nodesOf(m.next))
	p.visit(ctx, (*site).readTables)
	var missing []int
	for i, part := range m.Staging {
		if part.Node != nil && !p.sites[m.next.node(i)].holds(part.Name) {
			missing = append(missing, i)
		}
	}
	if missing == nil {
		return nil
	}
	model, err := m.model(ctx)
	if err != nil {
		return err
	}
	template, failures := countingTemplate(model.statement, model.Definition), make([]error, len(m.Parts))
	eachByServer(missing, func(i int) *server { return m.next.node(i).server }, func(i int) {
		if failures[i] = c.Ready(ctx, m.Parts[i].Node); failures[i] == nil {
			failures[i] = p.write(ctx, m.next.node(i).server, func(conn *backend.Conn) error {
				return template.createFor(conn, c.placeOf(m.Staging[i]), m.Parts[i].Name)
			})
		}
	})
	return cmp.Or(failures...)
}

// model is the sub-table whose AUTO_INCREMENT has counted furthest, so that ids go on from there.
func (m *Migration) model(ctx context.Context) (model *specimen, err error) {
	counted := func(s *specimen) (number uint64) {
		if counter, found := s.statement.option("AUTO_INCREMENT"); found {
			number, _ = strconv.ParseUint(s.statement.word(counter.To-1), 10, 64)
		}
		return number
	}
	for _, part := range m.Table.Parts {
		s, err := m.Table.Schema.catalog.examine(ctx, part)
		switch {
		case err != nil:
			return nil, err
		case model != nil && !slices.Equal(s.Columns, model.Columns):
			return nil, fmt.Errorf("%s differs from the other sub-tables; run `myhub verify %s`", part.Quoted, m.Table)
		case model == nil || counted(s) > counted(model):
			model = s
		}
	}
	return model, nil
}

// AlignCopies fills the global tables on the new rule's nodes once more, since a hub may have
// written past those copies and stopped before it learnt of the move.
func (m *Migration) AlignCopies(ctx context.Context) error {
	for _, t := range m.Table.Schema.Tables {
		for i := 0; t.Rule == nil && i < len(t.Parts); i++ {
			if slices.Contains(m.Table.Schema.arriving, t.Parts[i].Node) && !t.Dropped() {
				if err := t.alignCopy(ctx, t.Parts[0], t.Parts[i]); err != nil {
					return fmt.Errorf("global table %s: %w", t, err)
				}
			}
		}
	}
	return nil
}

// dropStaging drops every table that a move has staged, also for periods that its rule no longer has.
func (t *Table) dropStaging(ctx context.Context, m *move) error {
	c := t.Schema.catalog
	for _, shard := range m.To.Shards {
		n := c.named[shard.Node]
		if n == nil {
			continue
		}
		s := site{node: n}
		err := n.server.read(ctx, s.readTables)
		for name := range s.tables {
			if err == nil && strings.HasPrefix(name, stagingPrefix+m.ID+"_") {
				err = n.server.write(ctx, func(conn *backend.Conn) error { return conn.Exec("DROP TABLE IF EXISTS " + n.Table(name)) })
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
