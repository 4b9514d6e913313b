package schema

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
)

// A history is what resharding has made of a table.
type history struct {
	// Rule is the one that the latest reshard put in force, and Former are the names of those before it.
	Rule   *storedRule `json:"rule,omitempty"`
	Former []string    `json:"former,omitempty"`
	// Generation names that reshard's switch.
	Generation string `json:"generation,omitempty"`
	// Cancelled names the latest reshard that was given up.
	Cancelled string `json:"cancelled,omitempty"`
	Move      *move  `json:"move,omitempty"`
}

// A storedRule is a rule as the file had it, less retain, which is the file's to give.
type storedRule struct {
	Name   string        `json:"name"`
	Type   string        `json:"ruleType"`
	Format string        `json:"format"`
	MaxLen int           `json:"maxLen,omitempty"`
	Shards []storedShard `json:"shards"`
}

type storedShard struct {
	Node     string `json:"nodeDataBase"`
	RowLimit string `json:"rowLimit"`
	Between  string `json:"between"`
}

var ruleTypeNames = map[conf.RuleType]string{conf.RuleRange: "range", conf.RuleHash: "hash", conf.RuleDate: "date"}

func storeRule(r conf.Rule) storedRule {
	stored := storedRule{Name: r.Name, Type: ruleTypeNames[r.Type], Format: r.Format, MaxLen: r.MaxLen}
	for _, shard := range r.Shards {
		stored.Shards = append(stored.Shards, storedShard{Node: shard.Node, RowLimit: shard.RowLimit, Between: shard.Between})
	}
	return stored
}

func (r storedRule) source(at conf.Pos) conf.Rule {
	source := conf.Rule{Pos: at, Name: r.Name, Format: r.Format, MaxLen: r.MaxLen}
	for ruleType, name := range ruleTypeNames {
		if name == r.Type {
			source.Type = ruleType
		}
	}
	for _, shard := range r.Shards {
		source.Shards = append(source.Shards, conf.Shard{Pos: at, Node: shard.Node, RowLimit: shard.RowLimit, Between: shard.Between})
	}
	return source
}

// A standing is a table's rule, once the stored facts have had their say.
type standing struct {
	rule *rules.Rule
	// target is the rule that the table is moving to, or nil.
	target           *rules.Rule
	generation, move string
	// unfit is why this hub cannot follow what is stored, and unready why it could not follow the move.
	unfit, unready error
}

func (h history) moveID() string {
	if h.Move == nil || h.Move.Phase == switched || h.Move.Phase == cancelled {
		return ""
	}
	return h.Move.ID
}

func (c *Catalog) standingOf(name logicalName, config conf.Table) standing {
	h := c.facts.get(name, aboutRule).history
	s := standing{rule: c.compiled[config.Rule], generation: h.Generation, move: h.moveID()}
	if s.rule == nil {
		return s
	}
	if h.Rule != nil && slices.Contains(h.Former, config.Rule) {
		if stored, err := c.restore(name, *h.Rule, config.Pos, config.Rule, h.Rule.Name); err != nil {
			s.unfit = fmt.Errorf("it has been resharded to rule %q, and %w", h.Rule.Name, err)
		} else {
			s.rule = stored
		}
	}
	if bounded, err := c.bound(name, s.rule); err == nil {
		s.rule = bounded
	} else if s.unfit == nil {
		s.unfit = err
	}
	if s.move != "" {
		var err error
		if s.target, err = c.restore(name, h.Move.To, config.Pos); err != nil {
			s.unready = fmt.Errorf("it is being resharded to rule %q, and %w", h.Move.To.Name, err)
		}
	}
	return s
}

// restore compiles a stored rule. It prefers the first of the file's named rules that has all its
// sub-tables, since shards may have been appended there.
func (c *Catalog) restore(name logicalName, stored storedRule, at conf.Pos, preferred ...string) (*rules.Rule, error) {
	source := stored.source(at)
	if namesake := c.compiled[stored.Name]; namesake != nil && namesake.Type == source.Type {
		source.Retain = namesake.Source().Retain
	}
	rule, err := rules.CompileAt(source, c.now, c.boundsOf(name, source))
	if err != nil {
		return nil, err
	}
	for _, candidate := range preferred {
		if own := c.compiled[candidate]; own != nil {
			if own, err := c.bound(name, own); err == nil && own.Extends(rule) {
				return own, nil
			}
		}
	}
	for _, shard := range source.Shards {
		if c.named[shard.Node] == nil {
			return nil, fmt.Errorf("%s lacks that rule's node database %q; add it, and reload", c.config.Path, shard.Node)
		}
	}
	return rule, nil
}

func (c *Catalog) bound(name logicalName, rule *rules.Rule) (*rules.Rule, error) {
	if bounds := c.boundsOf(name, rule.Source()); !rule.Within(bounds) {
		return rules.CompileAt(rule.Source(), c.now, bounds)
	}
	return rule, nil
}

func (c *Catalog) boundsOf(name logicalName, source conf.Rule) rules.Bounds {
	if source.Type != conf.RuleDate {
		return rules.Bounds{}
	}
	return rules.Bounds{From: uint64(c.facts.get(name, aboutFrom).revision), Through: uint64(c.facts.get(name, throughSubject(source)).revision)}
}

// throughSubject names the last shard, since a year ahead of a yearly one is too far for an hourly one.
func throughSubject(source conf.Rule) string {
	last := source.Shards[len(source.Shards)-1]
	return fmt.Sprintf("%s %08x", aboutThrough, crc32.ChecksumIEEE([]byte(last.Node+"\x00"+last.Between+"\x00"+last.RowLimit)))
}

func (t *Table) history() history {
	return t.Schema.catalog.facts.get(t.logicalName(), aboutRule).history
}

// behind reports whether what is stored would now give the table another standing.
func (t *Table) behind() bool {
	if t.Rule == nil {
		return false
	}
	outside := func(r *rules.Rule) bool {
		return r != nil && t.standing.unfit == nil && !r.Within(t.Schema.catalog.boundsOf(t.logicalName(), r.Source()))
	}
	h := t.history()
	return h.Generation != t.standing.generation || h.moveID() != t.standing.move || outside(t.Rule) || outside(t.standing.target)
}

// judgeStanding refuses a file that cannot follow a reshard, or would pull a table away from under one.
func (p *plan) judgeStanding() error {
	old := p.previous.table(p.logicalName())
	if old != nil && old.standing.move != "" && p.history().Move != nil && old.standing.generation == p.standing.generation &&
		(p.Rule == nil || !reflect.DeepEqual(storeRule(old.Rule.Source()), storeRule(p.Rule.Source()))) {
		return fmt.Errorf("its rule cannot change while it is being resharded; wait for the switch, or run `myhub reshard cancel %s`", p.Table)
	}
	if target := p.standing.target; target != nil && p.Rule.Extends(target) {
		return fmt.Errorf("its reshard to rule %q has not switched yet; put back the rule that it had, and the move will go on", target.Name)
	}
	return p.standing.unfit
}

// warnOfFile logs where the file is not followed as it stands, unless the catalog before has just done so.
// It logs errors, because that is the only level kept by default.
func (c *Catalog) warnOfFile() {
	for _, t := range c.tables {
		old, at := c.previous.table(t.logicalName()), fmt.Sprintf("%s:%d", t.Config.File, t.Config.Line)
		if t.Outranked() && (!c.renewal || old.Rule.Name != t.Rule.Name) {
			c.log.Error(fmt.Sprintf("the table has been resharded, which outranks the file; make sure that it says rule=%q", t.Rule.Name), "table", t.String(), "at", at)
		}
		if t.retain() != "" && !t.mayDrop() && (!c.renewal || old.retain() != t.retain()) {
			c.log.Error("retain hides expired sub-tables, but drops none until `myhub reload -force`", "table", t.String(), "retain", t.retain(), "at", at)
		}
	}
}

// Behind reports whether a reshard, or another hub's clock, calls for a Renewed catalog. It touches no server.
func (c *Catalog) Behind() bool { return slices.ContainsFunc(c.tables, (*Table).behind) }

// Now is the time that its date rules go by.
func (c *Catalog) Now() time.Time { return c.now }

// Generation differs for each layout that a reshard has given the table. It is empty before the first.
func (t *Table) Generation() string { return t.standing.generation }

// Outranked reports whether the file still names a rule that a reshard has replaced.
func (t *Table) Outranked() bool { return t.Rule != nil && t.Rule.Name != t.Config.Rule }

// Keeper is the node that holds what belongs to the whole table. The clock does not change it.
func (t *Table) Keeper() *backend.Node {
	if t.Rule == nil || t.Rule.Type != conf.RuleDate {
		return t.Parts[0].Node
	}
	return t.Schema.catalog.named[t.Rule.Source().Shards[0].Node].Node
}
