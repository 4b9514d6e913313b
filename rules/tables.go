package rules

import (
	"errors"
	"strings"
	"unicode/utf8"

	"myhub/conf"
)

// A physicalTable's name is folded to lower case, because some servers fold theirs.
type physicalTable struct{ node, name string }

func newPhysicalTable(node, name string) physicalTable {
	return physicalTable{node: node, name: strings.ToLower(name)}
}

// CheckTables reports tables whose sub-tables' names are too long, and pairs of tables that would
// share a physical one. It passes over tables whose rule is not among the compiled.
func CheckTables(schemas []conf.Schema, compiled map[string]*Rule) error {
	owners := map[physicalTable]*conf.Table{}
	var faults []error
	for _, schema := range schemas {
		for i := range schema.Tables {
			faults = append(faults, claim(owners, schema, &schema.Tables[i], compiled))
		}
	}
	return errors.Join(faults...)
}

func claim(owners map[physicalTable]*conf.Table, schema conf.Schema, table *conf.Table, compiled map[string]*Rule) error {
	for _, physical := range physicalTables(schema, table, compiled) {
		if utf8.RuneCountInString(physical.name) > conf.MaxNameLength {
			return table.Errorf("table %q: the name %s is longer than the %d characters that MySQL allows",
				table.Name, physical.name, conf.MaxNameLength)
		}
		if owner, taken := owners[physical]; taken && owner != table {
			return table.Errorf("table %q would share %s.%s with table %q on line %d; give it a rule with other node databases",
				table.Name, physical.node, physical.name, owner.Name, owner.Line)
		}
		owners[physical] = table
	}
	return nil
}

func physicalTables(schema conf.Schema, table *conf.Table, compiled map[string]*Rule) []physicalTable {
	var tables []physicalTable
	if table.Global {
		for _, node := range SchemaNodes(schema, compiled) {
			tables = append(tables, newPhysicalTable(node, table.Name))
		}
	} else if rule := compiled[table.Rule]; rule != nil {
		for _, part := range rule.parts {
			tables = append(tables, newPhysicalTable(part.Node, part.TableName(table.Name)))
		}
	}
	return tables
}

// SchemaNodes lists the node databases that hold a schema's tables, each once, starting with its proxyDataBase.
func SchemaNodes(schema conf.Schema, compiled map[string]*Rule) []string {
	var used []*Rule
	for _, table := range schema.Tables {
		used = append(used, compiled[table.Rule])
	}
	return NodesOf(schema.ProxyNode, used)
}

// NodesOf is SchemaNodes for rules that are given, some of which may be nil.
func NodesOf(home string, used []*Rule) []string {
	var nodes []string
	seen := map[string]bool{"": true}
	add := func(node string) {
		if !seen[node] {
			nodes, seen[node] = append(nodes, node), true
		}
	}
	add(home)
	for _, rule := range used {
		if rule != nil {
			for _, part := range rule.parts {
				add(part.Node)
			}
		}
	}
	return nodes
}
