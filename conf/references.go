package conf

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

var systemSchemas = []string{"information_schema", "mysql", "performance_schema", "sys"}

// A namespace holds the names of one kind of element. It passes over empty names, which are reported as missing.
type namespace struct {
	doc     *document
	kind    string
	defined map[string]Pos
}

func (d *document) namespace(kind string) namespace {
	return namespace{doc: d, kind: kind, defined: map[string]Pos{}}
}

func (n namespace) define(at Pos, name string) bool {
	first, taken := n.defined[name]
	if taken {
		n.doc.failf(at, "%s %q is already defined on line %d", n.kind, name, first.Line)
	} else if name != "" {
		n.defined[name] = at
	}
	return !taken
}

func (n namespace) refer(at Pos, name string) {
	if _, known := n.defined[name]; !known && name != "" {
		n.doc.failf(at, "there is no %s %q%s", n.kind, name, suggest(name, slices.Sorted(maps.Keys(n.defined))))
	}
}

func (d *document) checkReferences(c *Config) {
	users := d.namespace("user")
	for _, user := range c.Users {
		users.define(user.Pos, user.Name)
		if user.RequireTLS && c.TLSCert == "" {
			d.failf(user.Pos, "user %q has requireTls, so it cannot log in without tlsCert and tlsKey", user.Name)
		}
	}
	nodes := d.checkNodes(c)
	rules := d.namespace("rule")
	for _, rule := range c.Rules {
		rules.define(rule.Pos, rule.Name)
		for _, shard := range rule.Shards {
			nodes.refer(shard.Pos, shard.Node)
		}
	}
	d.checkSchemas(c.Schemas, nodes, rules)
}

func (d *document) checkNodes(c *Config) namespace {
	hosts, primaries := d.namespace("host"), d.namespace("write host")
	addresses := map[string]string{}
	for _, host := range c.Hosts {
		if hosts.define(host.Pos, host.Name) {
			primaries.define(host.Pos, host.Name)
			addresses[host.Name] = host.Address
		}
		for _, replica := range host.Replicas {
			hosts.define(replica.Pos, replica.Name)
		}
	}
	type realDatabase struct{ address, name string }
	nodes, owners := d.namespace("node database"), map[realDatabase]Node{}
	for _, node := range c.Nodes {
		primaries.refer(node.Pos, node.Host)
		d.checkDatabaseName(node.Pos, node.Database)
		database := realDatabase{address: addresses[node.Host], name: node.Database}
		if !nodes.define(node.Pos, node.Name) || database.address == "" {
			continue
		}
		if owner, taken := owners[database]; taken {
			d.failf(node.Pos, "node database %q is %s on %s, and so is %q on line %d",
				node.Name, database.name, database.address, owner.Name, owner.Line)
		}
		owners[database] = node
	}
	return nodes
}

func (d *document) checkSchemas(all []Schema, nodes, rules namespace) {
	schemas, proxies := d.namespace("schema"), map[string]Schema{}
	for _, schema := range all {
		schemas.define(schema.Pos, schema.Name)
		d.checkDatabaseName(schema.Pos, schema.Name)
		nodes.refer(schema.Pos, schema.ProxyNode)
		if other, taken := proxies[schema.ProxyNode]; taken && schema.ProxyNode != "" {
			d.failf(schema.Pos, "schema %q would share the unsharded tables in %q with schema %q on line %d; give it its own proxyDataBase",
				schema.Name, schema.ProxyNode, other.Name, other.Line)
		}
		proxies[schema.ProxyNode] = schema
		tables := d.namespace("table")
		for _, table := range schema.Tables {
			tables.define(table.Pos, table.Name)
			d.checkName(table.Pos, table.Name)
			rules.refer(table.Pos, table.Rule)
		}
		if len(schema.Tables) > 0 && schema.ProxyNode == "" && !slices.ContainsFunc(schema.Tables, func(t Table) bool { return !t.Global }) {
			d.failf(schema.Pos, "schema %q has no node database to hold its global tables; give it a proxyDataBase", schema.Name)
		}
	}
}

func (d *document) checkDatabaseName(at Pos, name string) {
	d.checkName(at, name)
	if slices.Contains(systemSchemas, strings.ToLower(name)) {
		d.failf(at, "%q is the name of a system schema", name)
	}
}

func (d *document) checkName(at Pos, name string) {
	if strings.HasPrefix(strings.ToLower(name), ReservedPrefix) {
		d.failf(at, "%q starts with %s, which the hub keeps for its own tables", name, ReservedPrefix)
	}
	if utf8.RuneCountInString(name) > MaxNameLength {
		d.failf(at, "%q is longer than the %d characters that MySQL allows", name, MaxNameLength)
	}
}
