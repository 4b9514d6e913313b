package conf

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestFaults(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"</users>", "", `11: malformed XML: element <users> closed by </myhub>`},
		{"<rules>", "<!-- <rules>", `9: the comment is never closed`},
		{`passwrod="app"`, `passwrod="a&b"`, `2: malformed XML: invalid character entity &b (no semicolon); in a value, write`},
		{`passwrod="app"`, "passwrod=\"\xe9\"", `2: malformed XML: invalid UTF-8; save the file`},
		{"<myhub>", `<?xml version="1.0" encoding="klingon"?><myhub>`, `1: unknown encoding "klingon"`},
		{"myhub>", "hub>", `1: the outermost element must be <myhub>`},
		{"</myhub>", "</myhub><users/>", `11: <users> stands after`},
		{small, "", `1: the file has no <myhub>`},

		{"<users>", "<loglevl/><users>", `2: unknown element <loglevl> in <myhub>; the nearest valid name is "logLevel"`},
		{`rule="halves"`, "rule=\"halves\"\n\n rool=\"x\"", `9: unknown attribute "rool" in <table>; the nearest valid name is "rule"`},
		{`"app"/>`, `"app"><db>shop</db></user>`, `2: db is an attribute of <user>`},
		{"</users>", "\n oops</users>", `3: stray text in <users>`},
		{"<users>", "<logSql/>\n<logSql/><users>", `3: logSql is already set on line 2`},
		{`ruleKey="id"`, `ruleKey="id" ruleKey="k"`, `7: ruleKey is already set`},
		{`ruleKey="id"`, ``, `7: <table> needs ruleKey`},

		{"<users>", "<logLevel>loud</logLevel><users>", `2: logLevel must be one of debug, error, info, warn, not "loud"`},
		{"<users>", "<maxConnections>-1</maxConnections><users>", `2: maxConnections must be a whole number`},
		{"<users>", "<drainTimeout>5s</drainTimeout><users>", `2: drainTimeout must be a number of seconds, not "5s"`},
		{"<users>", "<serveListen>8520</serveListen><users>", `2: serveListen must be HOST:PORT`},
		{"<users>", "<maxStatementSize>1025</maxStatementSize><users>", `2: maxStatementSize can be at most 1024`},
		{"<users>", "<tlsCert>myhub.xml</tlsCert><users>", `2: tlsCert needs tlsKey`},
		{"<users>", "<blacklistSql>my lists/no.sql</blacklistSql><users>", `2: blacklistSql names a file that cannot be read`},
		{`ruleKey="id"`, `ruleKey="id" createSql="orders"`, `7: createSql names a file that cannot be read`},
		{`passwrod="app"`, ``, `2: user "app" needs password`},
		{`passwrod="app"`, `passwrod="a" password="b"`, `2: passwrod cannot stand beside password`},
		{`passwrod="app"`, `passwordFile=""`, `2: <user> needs passwordFile`},
		{`name="app"`, `name="app" readOnly="maybe"`, `2: readOnly must be true or false`},
		{`name="app"`, `name="app" ip="127.0.0.1, office"`, `2: ip has a faulty entry: "office"`},
		{`name="app"`, `name="app" charset="latin-1"`, `2: charset "latin-1" is not one that a client can use; the nearest valid name is "latin1"`},
		{`name="app"`, `name="app" requireTls="true"`, `2: user "app" has requireTls`},
		{`type="write"`, `type="read"`, `3: type must be "write" here`},
		{`type="write"`, `tlsCa="myhub.xml"`, `3: tlsCa has no effect`},
		{`:3306`, `:mysql`, `3: address must be HOST:PORT`},
		{`ruleKey="id"`, `global="true"`, `7: rule is for sharded tables`},
		{`ruleType="hash"`, `ruleType="list"`, `9: ruleType must be one of date, hash, range`},

		{`rule="halves"`, `rule="half"`, `7: there is no rule "half"; the nearest valid name is "halves"`},
		{`"two" host="a"`, `"two" host="b"`, `5: there is no write host "b"`},
		{`nodeDataBase="two"`, `nodeDataBase="too"`, `10: there is no node database "too"`},
		{`proxyDataBase="one"`, `proxyDataBase="won"`, `6: there is no node database "won"`},
		{"</users>", `<user name="app" password=""/></users>`, `2: user "app" is already defined on line 2`},
		{"</dataBases>", `<dataBase name="one" host="a"/></dataBases>`, `5: node database "one" is already defined on line 4`},
		{`name="two"`, `name="two" database="one"`, `5: node database "two" is one on 127.0.0.1:3306, and so is "one" on line 4`},
		{"</schema>", `<dataBase name="copy" proxyDataBase="one"/></schema>`, `8: schema "copy" would share the unsharded tables`},
		{"</schema>", `<dataBase name="s"><table name="g" global="true"/></dataBase></schema>`, `8: schema "s" has no node database`},
		{`name="shop"`, `name="MySQL"`, `6: "MySQL" is the name of a system schema`},
		{`name="orders"`, `name="_MyHub_ids"`, `7: "_MyHub_ids" starts with _myhub_`},
		{`name="shop"`, `name="` + strings.Repeat("s", 65) + `"`, `6: "sss`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := folder{"myhub.xml": strings.ReplaceAll(small, c.old, c.replacement)}.load(t)
			want := filepath.Join("etc", "myhub.xml") + ":" + c.want
			if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want only %s", err, want)
			}
		})
	}
}

func TestAllFaultsAreReportedInOrder(t *testing.T) {
	text := strings.NewReplacer(`"two" host="a"`, `"two" host="b"`, `ruleType="hash"`, `ruleType="x"`, `name="app"`, `name="app" dbs=""`).Replace(small)
	config, err := folder{"myhub.xml": text}.load(t)
	if err == nil || config == nil || len(config.Rules) != 1 {
		t.Fatalf("got %+v and %v, want both the rules and an error", config, err)
	}
	var lines []string
	for fault := range strings.Lines(err.Error()) {
		lines = append(lines, strings.Split(fault, ":")[1])
	}
	if got := strings.Join(lines, " "); got != "2 5 9" {
		t.Errorf("faults on lines %s:\n%v", got, err)
	}
}

func TestUserMayNameAFutureSchema(t *testing.T) {
	config := folder{"myhub.xml": strings.Replace(small, `name="app"`, `name="app" db="later"`, 1)}.mustLoad(t)
	if user := config.Users[0]; !user.MayUse("later") || user.MayUse("shop") {
		t.Errorf("the user may use %v", user.Schemas)
	}
}
