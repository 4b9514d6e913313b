package rules

import (
	"errors"
	"fmt"
	"time"

	"myhub/conf"
)

var errTooManyParts = fmt.Errorf("it has more than %d sub-tables; raise rowLimit", MaxParts)

// Compile checks the rules and returns the sound ones by name, with the faults of all the others.
// Date rules that follow the clock get the parts that suit now, as read in now's time zone.
func Compile(rules []conf.Rule, now time.Time) (map[string]*Rule, error) {
	compiled := make(map[string]*Rule, len(rules))
	var faults []error
	for _, source := range rules {
		c := newCompiler(source, now, Bounds{})
		c.compile()
		faults = append(faults, c.faults...)
		if len(c.faults) == 0 && len(c.rule.parts) > 0 {
			compiled[source.Name] = c.rule
		}
	}
	return compiled, errors.Join(faults...)
}

// A compiler builds one rule.
type compiler struct {
	source conf.Rule
	rule   *Rule
	faults []error
	// onExpired, if set, is shown each part that is left out.
	onExpired func(Part)
}

func newCompiler(source conf.Rule, now time.Time, bounds Bounds) *compiler {
	return &compiler{source: source, rule: &Rule{Pos: source.Pos, Name: source.Name, Type: source.Type, source: source, now: now, bounds: bounds}}
}

// compile leaves a rule of no known type without parts: conf has reported it.
func (c *compiler) compile() {
	if len(c.source.Shards) == 0 {
		c.check(c.source.Pos, errors.New("it needs at least one <shard>"))
		return
	}
	switch c.source.Type {
	case conf.RuleRange:
		c.compileRange()
	case conf.RuleHash:
		c.compileHash()
	case conf.RuleDate:
		c.compileDate()
	}
}

// check records err, if there is one, and reports whether all is well.
func (c *compiler) check(at conf.Pos, err error) bool {
	if err != nil {
		c.faults = append(c.faults, at.Errorf("rule %q: %w", c.source.Name, err))
	}
	return err == nil
}

// eachShard goes on after a fault, so that one run reports them all.
func (c *compiler) eachShard(add func(conf.Shard) error) {
	for _, shard := range c.source.Shards {
		err := add(shard)
		c.check(shard.Pos, err)
		if errors.Is(err, errTooManyParts) {
			return
		}
	}
}

func (c *compiler) addPart(part Part) error {
	if len(c.rule.parts) == MaxParts {
		return errTooManyParts
	}
	c.rule.parts = append(c.rule.parts, part)
	return nil
}
