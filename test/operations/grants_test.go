package operations

import (
	"regexp"
	"strings"
	"testing"

	"myhub/internal/faultproxy"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// The page's grants satisfy the check, and the check misses the loss of none. The case files of the
// package test run under just the grants that the check asks for.
func TestGrantsOfThePage(t *testing.T) {
	config := hubtest.Config{Tables: accounts}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hub.Stop()
		setGlobal(t, "sync_binlog", "1", hub.Nodes...)
		blocks := examples(t, "The hub's account", "myhub@", hub.Schema+"@", "shop", hub.Schema)
		script := blocks[0] + blocks[map[sandbox.Flavor]int{sandbox.MySQL: 1, sandbox.MariaDB: 2}[hub.Flavor]]
		for _, server := range hub.Nodes {
			hubtest.Direct(t, server, "").Must(strings.Split(strings.TrimSuffix(script, ";\n"), ";\n")...)
		}
		config := config
		config.Account = `user="` + hub.Schema + `" password="a long password"`
		if report, err := hub.Check(t, config); err != nil {
			t.Fatalf("%v\n%s", err, report)
		}

		admin := hubtest.Direct(t, hub.Nodes[0], "")
		for _, grant := range regexp.MustCompile(`(?s)GRANT (.*?)\s+(ON .*?) TO (.*?);`).FindAllStringSubmatch(script, -1) {
			for _, privilege := range regexp.MustCompile(`,\s+`).Split(grant[1], -1) {
				admin.Must("REVOKE " + privilege + " " + grant[2] + " FROM " + grant[3])
				report, err := hub.Check(t, config)
				if expectIn(t, report, "problem: the hub needs "+privilege+" to "); err == nil {
					t.Errorf("the check passes without %s", privilege)
				}
				admin.Must("GRANT " + privilege + " " + grant[2] + " TO " + grant[3])
			}
		}
	})
}

func TestGrantsThatTheServerCombines(t *testing.T) {
	config := hubtest.Config{Tables: accounts}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hub.Stop()
		server, database := hub.Nodes[1], hub.Schema+"_n2"
		cases := map[string][]string{
			"global":            {"GRANT ALL ON *.* TO {user}"},
			"unescaped":         {"GRANT ALL ON {schema}_n2.* TO {user}"},
			"another database":  {"GRANT ALL ON `{schema}\\_n`.* TO {user}", "GRANT ALL ON `{schema}\\_n22`.* TO {user}"},
			"one table":         {"GRANT ALL ON {schema}_n2.accounts_2 TO {user}"},
			"name over pattern": {"GRANT ALL ON `{schema}%`.* TO {user}", "GRANT SELECT ON `{schema}\\_n2`.* TO {user}"},
			"two patterns":      {"GRANT ALL ON `own%`.* TO {user}", "GRANT SELECT ON `{schema}\\_n%`.* TO {user}"},
			"idle role":         {"CREATE ROLE {role}", "GRANT ALL ON `{schema}%`.* TO {role}", "GRANT {role} TO {user}"},
			"default role":      {"CREATE ROLE {role}", "GRANT ALL ON `{schema}%`.* TO {role}", "GRANT {role} TO {user}", "SET DEFAULT ROLE {role} {for} {user}"},
		}
		preposition := "FOR"
		if hub.Flavor == sandbox.MySQL {
			preposition = "TO"
			cases["partial revoke"] = []string{"SET GLOBAL partial_revokes = ON", "GRANT ALL ON *.* TO {user}", "REVOKE INSERT ON {schema}_n2.* FROM {user}"}
			cases["literal pattern"] = []string{"SET GLOBAL partial_revokes = ON", "GRANT ALL ON `{schema}%`.* TO {user}"}
		}
		for name, statements := range cases {
			t.Run(name, func(t *testing.T) {
				config := config
				var user string
				user, config.Account = hubtest.NewAccount(t, server)
				admin := hubtest.Direct(t, server, "")
				defer admin.Query("SET GLOBAL partial_revokes = OFF")
				defer admin.Must("DROP USER " + user + "@'127.0.0.1'")
				names := strings.NewReplacer("{user}", user+"@'127.0.0.1'", "{role}", user+"_role", "{schema}", hub.Schema, "{for}", preposition)
				for _, statement := range statements {
					admin.Must(names.Replace(statement))
				}
				for _, mended := range []bool{false, true} {
					conn, err := hubtest.Dial(t, server.Addr(), user, user, "")
					if err != nil {
						t.Fatal(err)
					}
					may := conn.Query("INSERT INTO "+database+".accounts_3 SELECT 3, 0 FROM DUAL WHERE FALSE").Err == nil
					report, _ := hub.Check(t, config)
					if strings.Contains(report, "to use the node database n2") == may || mended && !may {
						t.Errorf("mended: %t, the server allows an insert: %t, and the report is:\n%s", mended, may, report)
					}
					hubtest.GrantAsAdvised(t, report, server)
				}
			})
		}
	})
}

func TestTransactionsUnderTheLeastGrants(t *testing.T) {
	config := hubtest.Config{Tables: accounts}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		config := hub.WithLeastGrants(t, config)
		relays := []*faultproxy.Proxy{faultproxy.Start(t, hub.Nodes[0].Addr()), faultproxy.Start(t, hub.Nodes[1].Addr())}
		config.Addresses = [2]string{relays[0].Addr(), relays[1].Addr()}
		twin := hub.Twin(t, config)
		hub.Connect(t).Must(openAccounts)

		clients, outcomes := []*hubtest.Conn{hub.Connect(t), twin.Connect(t)}, make(chan uint16, 2)
		clients[0].Must(transfer(0, 1)...)
		clients[1].Must(transfer(2, 3)...)
		for i, statement := range []string{"UPDATE accounts SET balance = 0 WHERE id = 2", "UPDATE accounts SET balance = 0 WHERE id = 0"} {
			go func() {
				code := clients[i].Query(statement).Code()
				outcomes <- code + clients[i].Query("ROLLBACK").Code()
			}()
		}
		if first, second := <-outcomes, <-outcomes; first+second != 1213 {
			t.Errorf("a deadlock across servers and hubs ended with the errors %d and %d", first, second)
		}

		// The twin loses power between the decision and the branch's commit, with its connections open.
		relays[1].Hold("XA COMMIT", func() { relays[0].Freeze(); relays[1].Freeze() })
		clients[1].Must(transfer(0, 2)...)
		go clients[1].Query("COMMIT")
		n2 := hub.Node(t, "n2")
		hubtest.Await(t, "the other hub finishes the commit", func() bool { return n2.Query("SELECT balance FROM accounts_2").String() == "101" })
		hub.Connect(t).Expect("SELECT balance FROM accounts ORDER BY id", "99; 100; 101; 100")
		relays[0].Sever()
		relays[1].Sever()
	})
}

func TestReshardUnderTheLeastGrants(t *testing.T) {
	hubtest.EachOwn(t, shop, func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		config := shop
		config.Rules += `<rule name="wide" ruleType="hash" maxLen="4" format="w%d"><shard nodeDataBase="n2" between="0-4"/></rule>`
		config = hub.WithLeastGrants(t, config)
		client := hub.Connect(t)
		client.Must(addMembers(1, 8))
		report, _ := hub.Check(t, config)
		hubtest.GrantAsAdvised(t, strings.ReplaceAll(report, "the hub would need: ", "\n    "), hub.Nodes...)
		if output, err := hub.Command(t, "reshard", "{schema}.members", "wide"); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		hub.Node(t, "n2").Expect("SELECT email FROM members_w1 ORDER BY id", "m1; m5")
		client.Refused(1062, addMembers(5, 5))
		report, _ = hub.Check(t, config)
		expectIn(t, report, "under the rule wide, which a reshard gave it")
	})
}
