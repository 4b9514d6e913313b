package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Preview is what Provision would do, in sentences for an operator.
type Preview struct {
	// Steps each start with a verb, such as "create".
	Steps []string
	// Obstacles are what would stay out of service, though the file is accepted.
	Obstacles []string
}

// Preview changes nothing on any server, and so does not try createSql there. Its error is the one
// that Provision would return. Use the catalog for nothing else afterwards.
func (c *Catalog) Preview(ctx context.Context) (preview Preview, err error) {
	c.previewing = true
	p := c.decide(ctx, func(*Table) bool { return true })
	if err := p.refusals(); err != nil {
		return preview, err
	}
	for _, n := range c.cluster.Nodes {
		switch s := p.sites[c.nodes[n]]; {
		case s.err != nil:
			preview.Obstacles = append(preview.Obstacles, fmt.Sprintf("node database %s cannot be used: %v", s.Name, s.err))
		case !s.exists:
			preview.Steps = append(preview.Steps, fmt.Sprintf("create the database %s on %s", s.Database, s.Server.Name))
		}
	}
	for _, plan := range p.plans {
		plan.describe(&preview)
	}
	return preview, ctx.Err()
}

func (p *plan) describe(preview *Preview) {
	if parts := p.partsIn(wanted); len(parts) > 0 {
		verb := "create"
		if p.Rule == nil && p.live != nil {
			verb = "create and fill"
		}
		preview.Steps = append(preview.Steps, fmt.Sprintf("%s for %s: %s", verb, p.Table, p.listParts(parts)))
	}
	// A record is also retired when its table is found under another address.
	var unused []string
	for _, r := range p.retire {
		if part := p.successor(r); part < 0 || p.outcomes[part].state != present {
			unused = append(unused, r.database+"."+r.name)
		}
	}
	if len(unused) > 0 {
		preview.Steps = append(preview.Steps, fmt.Sprintf("stop using, but keep, for %s: %s", p.Table, abridge(unused)))
	}
	p.describeRetention(preview)
	if p.Outranked() {
		preview.Steps = append(preview.Steps, fmt.Sprintf("keep %s under the rule %s, which a reshard gave it; write that in the file", p.Table, p.Rule.Name))
	}
	if p.doubt.cause != "" && (!p.doubt.unsure || len(p.partsIn(unseen)) == 0) { // a node's trouble is told once
		preview.Obstacles = append(preview.Obstacles, fmt.Sprintf("%s would be out of service: %s", p.Table, p.doubt.cause))
	}
	if parts := p.partsIn(gone); len(parts) > 0 && !p.Dropped() {
		preview.Obstacles = append(preview.Obstacles, fmt.Sprintf("%s has lost %s; restore what is missing", p.Table, p.listParts(parts)))
	}
	if parts := p.partsIn(postponed); len(parts) > 0 && !p.Dropped() {
		preview.Obstacles = append(preview.Obstacles, fmt.Sprintf("%s cannot get %s yet: %v", p.Table, p.listParts(parts), p.outcomes[parts[0]].cause))
	}
}

func (p *plan) describeRetention(preview *Preview) {
	var expired []string
	for _, at := range p.expired() {
		expired = append(expired, at.database+"."+at.name)
	}
	condition := ""
	if p.retain() != "" && p.agreement == nil && !p.mayDrop() {
		condition = fmt.Sprintf(" (retain=%q needs `myhub reload -force`)", p.retain())
	}
	switch {
	case len(expired) > 0:
		preview.Steps = append(preview.Steps, fmt.Sprintf("drop, with their rows, for %s%s: %s", p.Table, condition, abridge(expired)))
	case condition != "":
		preview.Steps = append(preview.Steps, fmt.Sprintf("drop the sub-tables of %s as they expire%s", p.Table, condition))
	}
}

func (p *plan) listParts(parts []int) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = p.node(part).Database + "." + p.Parts[part].Name
	}
	return abridge(names)
}

// abridge keeps the two ends of a long list.
func abridge(names []string) string {
	const perEnd = 3
	if skipped := len(names) - 2*perEnd; skipped > 2 {
		names = slices.Concat(names[:perEnd], []string{fmt.Sprint(skipped, " more")}, names[perEnd+skipped:])
	}
	return strings.Join(names, ", ")
}
