package hubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"myhub/internal/sandbox"
)

// Config holds the parts of a myhub.xml that a test chooses. In each, {schema} stands for the name
// of the hub's first schema, which is unique to the hub, and {account} for a host's user and password.
//
// The node databases main (the first schema's proxyDataBase), n1 and spare are on the host h1, and
// n2 is on h2. The rule hash4 puts slots 0 and 1 in n1, and 2 and 3 in n2.
type Config struct {
	// Fixture names tables of the shared fixture, which Start creates and fills on both sides.
	Fixture []string

	Tables   string // the first schema's <table> elements
	Settings string // elements directly under <myhub>
	Users    string // further <user> elements
	Hosts    string // further <host type="write"> elements
	Nodes    string // further <dataBase> elements of <dataBases>
	Schemas  string // further <dataBase> elements of <schema>
	Rules    string // further <rule> elements

	Account          string // replaces the hosts' user="..." password="..."
	SchemaAttributes string // such as blacklistSql="..."
	HostAttributes   string // such as downAfter="1"
	NodeAttributes   string // such as maxOpenConns="2"

	// Addresses replace those of h1 and h2, as with a faultproxy in front of one of Nodes.
	Addresses [2]string
	// Replicas are the <host type="read"> elements of h1 and h2.
	Replicas [2]string
	// Files are written beside myhub.xml.
	Files map[string]string
}

var configTemplate = template.Must(template.New("myhub.xml").Parse(`<myhub>
<serveListen>{{.Listen}}</serveListen>
<logPath>{{.Folder}}</logPath>
{{.Settings}}
<users>
	<user name="app" password="app" db="{schema}"/>
	<user name="reader" password="reader" db="{schema}" readOnly="true"/>
	<user name="neighbor" password="neighbor" db="other"/>
	<user name="root" password="root" admin="true"/>
	{{.Users}}
</users>
<node>
	<hosts>
		<host type="write" name="h1" address="{{index .Addresses 0}}" {account} {{.HostAttributes}}>{{index .Replicas 0}}</host>
		<host type="write" name="h2" address="{{index .Addresses 1}}" {account} {{.HostAttributes}}>{{index .Replicas 1}}</host>
		{{.Hosts}}
	</hosts>
	<dataBases>
		<dataBase name="main" database="{schema}_main" host="h1" {{.NodeAttributes}}/>
		<dataBase name="n1" database="{schema}_n1" host="h1" {{.NodeAttributes}}/>
		<dataBase name="n2" database="{schema}_n2" host="h2" {{.NodeAttributes}}/>
		<dataBase name="spare" database="{schema}_spare" host="h1" {{.NodeAttributes}}/>
		{{.Nodes}}
	</dataBases>
</node>
<schema>
	<dataBase name="{schema}" proxyDataBase="main" {{.SchemaAttributes}}>{{.Tables}}</dataBase>
	{{.Schemas}}
</schema>
<rules>
	<rule name="hash4" ruleType="hash" maxLen="4">
		<shard nodeDataBase="n1" between="0-2"/>
		<shard nodeDataBase="n2" between="2-4"/>
	</rule>
	{{.Rules}}
</rules>
</myhub>
`))

// Table returns the element for a sharded table. Columns is what CREATE TABLE has in parentheses.
func Table(name, key, rule, columns string, attributes ...string) string {
	return tableElement(name, columns, fmt.Sprintf("ruleKey=%q rule=%q %s", key, rule, strings.Join(attributes, " ")))
}

// GlobalTable returns the element for a table that has a copy in every node database.
func GlobalTable(name, columns string) string { return tableElement(name, columns, `global="true"`) }

func tableElement(name, columns, attributes string) string {
	return fmt.Sprintf("<table name=%q %s createSql=\"%s\"/>\n", name, attributes, template.HTMLEscapeString(createTable(name, columns)))
}

func createTable(name, columns string) string { return "CREATE TABLE `" + name + "` (" + columns + ")" }

func (c Config) fixtureTables(schema string) (tables []fixtureTable) {
	for _, table := range fixture() {
		if table.schema == "shop" && slices.Contains(c.Fixture, table.name) {
			table.schema = schema
			tables = append(tables, table)
		}
	}
	return tables
}

func (c Config) render(h *Hub) (string, error) {
	for i, node := range h.Nodes {
		c.Addresses[i] = cmp.Or(c.Addresses[i], node.Addr())
	}
	if len(c.Fixture) > 0 {
		c.Rules += fixtureRules
	}
	for _, table := range c.fixtureTables(h.Schema) {
		c.Tables += table.element()
	}
	var text strings.Builder
	err := configTemplate.Execute(&text, struct {
		Config
		Listen, Folder string
	}{c, h.Addr, h.Folder})
	account := cmp.Or(c.Account, fmt.Sprintf("user=%q password=%q", sandbox.User, sandbox.Password))
	return strings.NewReplacer("{schema}", h.Schema, "{account}", account).Replace(text.String()), err
}
