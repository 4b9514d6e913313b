package operations

import (
	"fmt"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// binlogs tells whether anything has been written to the servers.
func binlogs(t *testing.T, servers []*sandbox.Server) (sizes string) {
	for _, server := range servers {
		sizes += hubtest.Direct(t, server, "").Must("SHOW BINARY LOGS").String()
	}
	return sizes
}

func TestCheckPreviewsAReloadAndChangesNothing(t *testing.T) {
	const ranged = `<rule name="ranged" ruleType="range"><shard nodeDataBase="n1" rowLimit="10" between="0-%d"/>%s</rule>`
	tables := accounts + hubtest.Table("bills", "id", "ranged", "id INT PRIMARY KEY") + hubtest.GlobalTable("lands", "id INT PRIMARY KEY")
	before := hubtest.Config{Tables: tables, Rules: fmt.Sprintf(ranged, 2, "")}
	hubtest.EachOwn(t, before, func(t *testing.T, hub *hubtest.Hub) {
		setGlobal(t, "sync_binlog", "1", hub.Nodes...)
		hub.Connect(t).Must(openAccounts, "INSERT INTO bills VALUES (1)")
		hub.Stop()
		check := func(config hubtest.Config, status int, parts ...string) {
			t.Helper()
			if err := hub.Configure(config); err != nil {
				t.Fatal(err)
			}
			written := binlogs(t, hub.Nodes)
			report, got := hub.Run(t, "check", "-connect")
			if got != status || binlogs(t, hub.Nodes) != written {
				t.Errorf("exit status %d, want %d and no write:\n%s", got, status, report)
			}
			expectIn(t, strings.ReplaceAll(report, hub.Schema, "shop"), parts...)
		}
		check(before, 0, "is valid", "h2 at "+hub.Nodes[1].Addr()+": "+string(hub.Flavor), "would\n  create and drop nothing\n")

		check(hubtest.Config{
			Tables: tables + hubtest.Table("notes", "id", "hash4", "id INT PRIMARY KEY"),
			Nodes:  `<dataBase name="n3" database="{schema}_n3" host="h2"/>`,
			Rules:  fmt.Sprintf(ranged, 2, `<shard nodeDataBase="n3" rowLimit="10" between="2-22"/>`),
		}, 0, `would
  create the database shop_n3 on h2
  create for shop.bills: shop_n3.bills_2, shop_n3.bills_3, shop_n3.bills_4, 14 more, shop_n3.bills_19, shop_n3.bills_20, shop_n3.bills_21
  create and fill for shop.lands: shop_n3.lands
  create for shop.notes: shop_n1.notes_0, shop_n1.notes_1, shop_n2.notes_2, shop_n2.notes_3
`)
		check(hubtest.Config{Tables: tables, Rules: fmt.Sprintf(ranged, 1, "")}, 0, "stop using, but keep, for shop.bills: shop_n1.bills_1\n")
		check(hubtest.Config{Tables: strings.Replace(tables, "hash4", "ranged", 1), Rules: before.Rules}, 1, "be refused", "myhub.xml:", "myhub reshard")

		hub.Node(t, "n2").Must("DROP TABLE accounts_3")
		check(before, 1, "problem: shop.accounts has lost shop_n2.accounts_3", "found 1 problem")
		wrong := before
		wrong.Account = `user="` + sandbox.User + `" password="not-it"`
		check(wrong, 1, "problem: cannot connect as "+sandbox.User+": ERROR 1045", "Access denied")
	})
}

func TestCheckPreviewsWhatRetainDrops(t *testing.T) {
	yearly := func(retain string) hubtest.Config {
		return hubtest.Config{
			Tables: hubtest.Table("visits", "day", "yearly", "day DATE PRIMARY KEY"),
			Rules:  `<rule name="yearly" ruleType="date" format="y" retain="` + retain + `"><shard nodeDataBase="n1" between="2001-2003"/><shard nodeDataBase="n2" rowLimit="100y" between="2003-2103"/></rule>`,
		}
	}
	hubtest.EachOwn(t, yearly(""), func(t *testing.T, hub *hubtest.Hub) {
		report, _ := hub.Check(t, yearly("5y"))
		expectIn(t, strings.ReplaceAll(report, hub.Schema, "shop"),
			"would\n  drop, with their rows, for shop.visits (retain=\"5y\" needs `myhub reload -force`): shop_n1.visits_2001, shop_n1.visits_2002\n")
		report, _ = hub.Check(t, yearly("90y"))
		expectIn(t, report, "as they expire (retain=\"90y\" needs")
		if err := hub.Reload(t, yearly("90y"), "-force"); err != nil {
			t.Fatal(err)
		}
		report, _ = hub.Check(t, yearly("90y"))
		expectIn(t, report, "create and drop nothing")
	})
}

func TestCheckReportsSettings(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{}, func(t *testing.T, hub *hubtest.Hub) {
		hub.Stop()
		config := hubtest.Config{NodeAttributes: `maxOpenConns="400"`}
		_, config.Account = hubtest.NewAccount(t, hub.Nodes...)
		setGlobal(t, "innodb_flush_log_at_trx_commit", "2", hub.Nodes[0])
		setGlobal(t, "log_bin_trust_function_creators", "OFF", hub.Nodes[0])
		setGlobal(t, "read_only", "ON", hub.Nodes[1])
		setGlobal(t, "binlog_format", "'MIXED'", hub.Nodes[0])
		report, err := hub.Check(t, config)
		expectIn(t, report+fmt.Sprint(err), "problem: innodb_flush_log_at_trx_commit is 2", "problem: read_only is ON", " problems",
			"GRANT REPLICATION SLAVE, ", "note: creating triggers", "note: max_connections is 1000, and one hub's pools alone can take 1200")
		if strings.Contains(report, "GRANT BINLOG ADMIN ON *.* TO ") != (hub.Flavor == sandbox.MariaDB) {
			t.Errorf("only MariaDB needs BINLOG ADMIN under a MIXED binlog:\n%s", report)
		}
	})
}

func TestAReplicaUnderTheLeastGrants(t *testing.T) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		servers := sandboxtest.StartAll(t, flavor, 2)
		primary, replica := servers[0], servers[1]
		hub := hubtest.Start(t, flavor, hubtest.Config{})
		config := hubtest.Config{
			Hosts:   `<host type="write" name="h3" address="` + primary.Addr() + `" {account}><host name="r" address="` + replica.Addr() + `"/></host>`,
			Nodes:   `<dataBase name="far" host="h3"/><dataBase name="far_home" host="h3"/>`,
			Schemas: `<dataBase name="other" proxyDataBase="far_home">` + strings.Replace(accounts, "hash4", "two", 1) + `</dataBase>`,
			Rules:   `<rule name="two" ruleType="hash" maxLen="2"><shard nodeDataBase="far" between="0-2"/></rule>`,
		}
		servers = append(servers, hub.Nodes...)
		_, config.Account = hubtest.NewAccount(t, servers...)
		report, _ := hub.Check(t, config)
		monitor := map[sandbox.Flavor]string{sandbox.MySQL: "REPLICATION CLIENT", sandbox.MariaDB: "SLAVE MONITOR"}[flavor]
		expectIn(t, report, "replica r at", "GRANT "+monitor+" ON *.* TO", "GRANT SELECT, SHOW VIEW, EXECUTE ON `far\\_home`", "GRANT SELECT ON `far`")
		hubtest.GrantAsAdvised(t, report, servers...)
		hubtest.Await(t, "the check finds that the replica does not replicate", func() bool {
			report, _ = hub.Check(t, config)
			return strings.Contains(report, "problem: it would take no reads")
		})

		if err := replica.Follow(t.Context(), primary); err != nil {
			t.Fatal(err)
		}
		hub.Restart(t, config)
		client := hub.ConnectAs(t, "neighbor", "other")
		client.Must(openAccounts, "CREATE TABLE notes (id INT)", "INSERT INTO notes VALUES (2)", "CREATE VIEW noted AS SELECT id FROM notes")
		hubtest.Await(t, "the replica serves", func() bool {
			return client.Query("SELECT @@server_id FROM accounts WHERE id = 1").String() == fmt.Sprint(replica.Port())
		})
		client.Expect("SELECT SUM(balance) FROM accounts", "400")
		client.Expect("SELECT id, RANK() OVER (ORDER BY id) FROM accounts JOIN noted USING (id)", "2,1")
		if report, _ = hub.Check(t, config); strings.Contains(report, "the hub needs") || strings.Contains(report, "no reads") {
			t.Errorf("after the advised grants:\n%s", report)
		}
	})
}

func TestAddingATenant(t *testing.T) {
	config := hubtest.Config{Tables: accounts}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		config := hub.WithLeastGrants(t, config)
		working := hub.Connect(t)
		working.Must(openAccounts)
		working.Must(transfer(0, 2)...)

		sections := strings.Split(examples(t, "Adding a tenant", "host_", "h")[0], "\n\n")
		config.Users, config.Nodes, config.Schemas, config.Rules = sections[0], sections[1], sections[2], sections[3]
		report, _ := hub.Check(t, config)
		hubtest.GrantAsAdvised(t, report, hub.Nodes...)
		reload(t, hub, config)

		working.Must("COMMIT")
		blog, err := hubtest.Dial(t, hub.Addr, "blog", "another long password", "blog")
		if err != nil {
			t.Fatal(err)
		}
		blog.Must("INSERT INTO posts (title) VALUES ('a'), ('b'), ('c'), ('d')", "CREATE TABLE tags (name TEXT)")
		hubtest.Direct(t, hub.Nodes[1], "blog_2").Expect("SELECT COUNT(*) FROM posts_3", "1")
		blog.Refused(1044, "SELECT * FROM "+hub.Schema+".accounts")
		working.Refused(1044, "SELECT * FROM blog.posts")
	})
}
