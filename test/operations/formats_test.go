package operations

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/server"
)

func TestNewerFormatsAreRefused(t *testing.T) {
	config := shop
	config.Settings = "<logLevel>warn</logLevel>"
	config.Tables += hubtest.Table("visits", "day", "yearly", "day DATE PRIMARY KEY")
	config.Rules += `<rule name="yearly" ruleType="date" format="y"><shard nodeDataBase="n1" between="2025-"/></rule>`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		client, main, n1 := hub.Connect(t), hub.Node(t, "main"), hub.Node(t, "n1")
		client.Must(openAccounts, addMembers(1, 4), "CREATE VIEW everyone AS SELECT email FROM members")
		restart := func(t *testing.T) *hubtest.Conn {
			hub.Restart(t, config)
			return hub.Connect(t)
		}
		// newer runs test with a table's rows in format 2, and checks that they stay as they are.
		newer := func(node *hubtest.Conn, table string, test func(t *testing.T)) {
			t.Run(table, func(t *testing.T) {
				hub.Stop()
				node.Must("UPDATE " + table + " SET format = 2")
				defer node.Must("UPDATE " + table + " SET format = 1")
				rows := node.Must("SELECT * FROM " + table).String()
				test(t)
				hub.Stop()
				node.Expect("SELECT * FROM "+table, rows)
			})
		}
		for table, node := range map[string]*hubtest.Conn{"_myhub_layout": main, "_myhub_objects": main, "_myhub_rules": n1} {
			newer(node, table, func(t *testing.T) {
				var err error
				hub.Server, err = server.Start(hub.File())
				expectIn(t, fmt.Sprint(err), table, "upgrade")
				_, err = hub.Check(t, config)
				expectIn(t, fmt.Sprint(err), table, "upgrade")
			})
		}
		newer(n1, "_myhub_ids", func(t *testing.T) { expectIn(t, restart(t).Query(addMembers(5, 5)).String(), "format 2") })
		newer(n1, "_myhub_unique", func(t *testing.T) {
			client := restart(t)
			for _, write := range []string{"INSERT INTO members VALUES (50, 'm1')", "UPDATE members SET email = 'm1' WHERE id = 2"} {
				expectIn(t, client.Query(write).String(), "format 2")
			}
		})

		n1.Must("CREATE TABLE _myhub_disputes (format INT, logical_table VARBINARY(520) PRIMARY KEY, cause BLOB)",
			"INSERT INTO _myhub_disputes VALUES (1, '"+hub.Schema+".accounts', '')")
		newer(n1, "_myhub_disputes", func(t *testing.T) {
			if restart(t).Query("SELECT * FROM accounts").Err == nil {
				t.Error("the table is in service")
			}
			report, _ := hub.Check(t, config)
			expectIn(t, report, "_myhub_disputes has format 2")
		})
		n1.Must("DROP TABLE _myhub_disputes")

		t.Run("_myhub_waits", func(t *testing.T) {
			for _, node := range []*hubtest.Conn{main, n1} {
				node.Must("DROP TABLE IF EXISTS _myhub_waits", "CREATE TABLE _myhub_waits (hub INT PRIMARY KEY) COMMENT 'myhub format 2'")
			}
			holder, waiter, ended := restart(t), hub.Connect(t), make(chan error)
			holder.Must(transfer(1, 3)...)
			waiter.Must(transfer(2, 0)...)
			go func() { ended <- waiter.Query("DELETE FROM accounts WHERE id = 1").Err }()
			hubtest.Await(t, "the hub warns", func() bool {
				log, _ := os.ReadFile(filepath.Join(hub.Folder, "myhub.log"))
				return strings.Contains(string(log), "_myhub_waits has format 2")
			})
			if holder.Must("ROLLBACK"); <-ended != nil {
				t.Error("the waiting statement failed")
			}
		})

		t.Run("_myhub_commits", func(t *testing.T) {
			hub.Stop()
			for _, node := range []*hubtest.Conn{main, n1, hub.Node(t, "n2")} {
				node.Must("DROP TABLE IF EXISTS _myhub_commits", "CREATE TABLE _myhub_commits (n INT PRIMARY KEY) COMMENT 'myhub format 2 id X'")
			}
			client := restart(t)
			expectIn(t, client.Query("UPDATE accounts SET balance = 0").String(), "format 2")
			n1.Expect("SELECT balance FROM accounts_0", "100")
			hub.Node(t, "n2").Expect("SELECT balance FROM accounts_2", "100")
		})
	})
}

func TestARunningHubLeavesANodeWithANewerFormat(t *testing.T) {
	config := hubtest.Config{Tables: accounts}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		client := hub.Connect(t)
		client.Must(openAccounts, "CREATE VIEW everyone AS SELECT id FROM accounts")
		hub.Node(t, "n1").Must("UPDATE _myhub_layout SET format = 2")
		hub.Node(t, "n2").Must("UPDATE _myhub_objects SET format = 2")
		for _, id := range []string{"0", "2"} {
			hubtest.Await(t, "the node of account "+id+" is out of use", func() bool { return client.Query("SELECT * FROM accounts WHERE id = "+id).Err != nil })
		}
		expectIn(t, fmt.Sprint(hub.Reload(t, config)), "_myhub_layout", "_myhub_objects")
	})
}
