package schema

import (
	"maps"
	"strings"

	"myhub/conf"
	"myhub/internal/backend"
)

// A series is the names made of one stem and a number of one width.
type series struct {
	stem   string
	digits int
}

func seriesOf(name string) series {
	stem := strings.TrimRight(name, "0123456789")
	return series{stem: stem, digits: len(name) - len(stem)}
}

// Hidden reports whether a name in the node's database belongs to the hub, so that no tenant may see
// or take it. Every name is hidden until the node is Ready.
func (c *Catalog) Hidden(node *backend.Node, table string) bool {
	n := c.nodes[node]
	if n == nil {
		return true
	}
	name, recorded := strings.ToLower(table), n.recorded.Load()
	return recorded == nil || (*recorded)[name] || n.reserved[name] || n.dated[seriesOf(name)] || strings.HasPrefix(name, conf.ReservedPrefix)
}

// reserveNames hides the physical tables that t has, and those that the clock or a reshard will give it.
func (t *Table) reserveNames() {
	nodes := t.Schema.catalog.named
	if target := t.standing.target; target != nil {
		for _, part := range target.Parts() {
			nodes[part.Node].reserved[strings.ToLower(part.TableName(t.Name))] = true
		}
	}
	for i, part := range t.Parts {
		n := t.node(i)
		n.reserved[strings.ToLower(part.Name)] = true
		n.parts = append(n.parts, partOf{table: t, part: i})
	}
	if t.Rule == nil || !t.Rule.FollowsClock() {
		return
	}
	for _, shard := range t.Rule.Source().Shards {
		nodes[shard.Node].dated[seriesOf(strings.ToLower(t.Parts[0].Name))] = true
	}
}

// hide adds the records' tables to the node's hidden set, which makes the node ready.
func (c *Catalog) hide(n *node, records []record) {
	names := map[string]bool{}
	old := n.recorded.Load()
	if old != nil {
		names = maps.Clone(*old)
	}
	for _, r := range records {
		if name := strings.ToLower(r.name); !n.reserved[name] {
			names[name] = true
		}
	}
	if old == nil || len(names) > len(*old) {
		n.recorded.Store(&names)
		c.changed()
	}
}
