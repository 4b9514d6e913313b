package operations

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"myhub/internal/hubtest"
)

const memberColumns = "id INT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(20), UNIQUE KEY (email)"

// shop has a second schema, other, with the same tables under another rule.
var shop = hubtest.Config{
	Tables: accounts + hubtest.Table("members", "id", "hash4", memberColumns) + hubtest.GlobalTable("countries", "code CHAR(2) PRIMARY KEY"),
	Schemas: `<dataBase name="other" proxyDataBase="spare">` + strings.ReplaceAll(accounts+hubtest.Table("members", "id", "hash4", memberColumns), "hash4", "two") +
		`</dataBase>`,
	Rules: `<rule name="two" ruleType="hash" maxLen="2"><shard nodeDataBase="spare" between="0-2"/></rule>`,
}

func addMembers(first, last int) string {
	var rows []string
	for n := first; n <= last; n++ {
		rows = append(rows, fmt.Sprintf("('m%d')", n))
	}
	return "INSERT INTO members (email) VALUES " + strings.Join(rows, ",")
}

func TestBackupUnderWrites(t *testing.T) {
	hubtest.EachOwn(t, shop, func(t *testing.T, hub *hubtest.Hub) {
		hub.WithLeastGrants(t, shop)
		hub.Connect(t).Must(openAccounts)
		var writers sync.WaitGroup
		var done atomic.Bool
		var commits atomic.Int64
		defer writers.Wait()
		defer done.Store(true)
		for from := range 2 {
			client := hub.Connect(t)
			writers.Go(func() {
				for !done.Load() {
					for _, statement := range append(transfer(from, from+2), "INSERT INTO members (email) VALUES (NULL)", "COMMIT") {
						if err := client.Query(statement).Err; err != nil {
							t.Errorf("%s: %v", statement, err)
							return
						}
					}
					commits.Add(1)
				}
			})
		}

		term, copied := newTerminal(t, hub), hub.ConnectAs(t, "neighbor", "other")
		for range 3 {
			before := commits.Load() + 1
			hubtest.Await(t, "a transfer commits", func() bool { return commits.Load() >= before })
			term.set("hub", hub.Addr, "reader")
			term.run(examples(t, "Backing up", " shop ", " "+hub.Schema+" ")[0])
			term.set("hub", hub.Addr, "neighbor")
			term.run(examples(t, "Restoring a tenant", " shop ", " other ")[0])
			// Each transfer has moved 1 from one server to the other, and added a member.
			copied.Expect(fmt.Sprintf("SELECT SUM(balance), SUM(IF(id > 1, balance - 100, 0)) - (SELECT COUNT(*) FROM members), "+
				"(SELECT COUNT(*) FROM members) >= %d FROM accounts", before), "400,0,1")
		}
	})
}

func TestRestoringATenant(t *testing.T) {
	hubtest.EachOwn(t, shop, func(t *testing.T, hub *hubtest.Hub) {
		config := hub.WithLeastGrants(t, shop)
		term, client, neighbor := newTerminal(t, hub), hub.Connect(t), hub.ConnectAs(t, "neighbor", "other")
		client.Must(openAccounts, addMembers(1, 8), "INSERT INTO countries VALUES ('FR')", "CREATE VIEW rich AS SELECT id FROM accounts WHERE balance > 99")
		term.run(examples(t, "Backing up", " shop ", " "+hub.Schema+" ")[0])

		for _, lost := range []string{"", "n2", "n1", "main"} {
			client.Must("UPDATE accounts SET balance = 0", "DELETE FROM members WHERE id < 5", addMembers(20, 23), "DELETE FROM countries")
			highest := client.Must("SELECT MAX(id) FROM members").String()
			neighbor.Must("BEGIN", "INSERT INTO members (email) VALUES ('"+lost+"')")
			if database := hub.Schema + "_" + lost; lost != "" {
				hub.Node(t, lost).Must("DROP DATABASE "+database, "CREATE DATABASE "+database)
				reload(t, hub, config)
			}
			term.run(examples(t, "Restoring a tenant", " shop ", " "+hub.Schema+" ")[0])
			neighbor.Must("COMMIT")

			client.Expect("SELECT COUNT(*), (SELECT MAX(id) FROM members), (SELECT * FROM countries) FROM rich", "4,8,FR")
			for n := 1; n <= 8; n++ {
				client.Refused(1062, addMembers(n, n))
			}
			client.Must(addMembers(20, 23))
			client.Expect("SELECT COUNT(*) FROM members WHERE id > "+highest, "4")
			client.Must("DELETE FROM members WHERE id > 8")
		}
		neighbor.Expect("SELECT COUNT(*) FROM members", "4")
	})
}

func TestRestoringANode(t *testing.T) {
	hubtest.EachOwn(t, shop, func(t *testing.T, hub *hubtest.Hub) {
		t.Parallel()
		names := []string{"shop_1", hub.Schema + "_n1", "shop_2", hub.Schema + "_n2"}
		term, client, steps := newTerminal(t, hub), hub.Connect(t), examples(t, "Restoring a node", names...)
		client.Must(openAccounts, addMembers(1, 8), "INSERT INTO countries VALUES ('FR')")
		lost := hub.Node(t, "n1")
		// Claims that are known to be whole are trusted, which is what a restore must undo.
		hubtest.Await(t, "the claims are filled", func() bool { return lost.Query("SELECT MIN(filled) FROM _myhub_unique").String() == "1" })
		term.run(examples(t, "Backing up", names...)[1])

		const alter = "ALTER TABLE accounts ADD note TEXT"
		client.Must(addMembers(9, 16), "DELETE FROM members WHERE id = 16", "INSERT INTO countries VALUES ('JP')", alter, "CREATE VIEW everyone AS SELECT email FROM members")
		grown := shop
		grown.Tables += hubtest.Table("notes", "id", "hash4", "id INT PRIMARY KEY")
		reload(t, hub, grown)
		lost.Must("DROP DATABASE " + hub.Schema + "_n1")

		edit := func(script string) error {
			term.run(fmt.Sprintf("sed -i '%s' %s", script, hub.File()))
			_, err := hub.Command(t, "reload")
			return err
		}
		if err := edit(`s/name="app"/& readOnly="on"/`); err != nil {
			t.Fatal(err)
		}
		term.run(steps[0] + steps[1])
		expectIn(t, fmt.Sprint(edit("s/"+hub.Schema+"_n1/&_restored/")), "notes_0", "is missing")
		restored := hub.Node(t, "n1_restored")
		restored.Must("CREATE TABLE notes_0 (id INT PRIMARY KEY)", "CREATE TABLE notes_1 LIKE notes_0")
		if err := edit(""); err != nil {
			t.Fatal(err)
		}
		client.Expect("SELECT id FROM members WHERE email = 'm10'", "10")
		restored.Must(steps[2])
		if err := edit(`s/ readOnly="on"//`); err != nil {
			t.Fatal(err)
		}
		client.Must(alter, "INSERT INTO notes VALUES (0), (1), (2)")

		restored.Expect("SELECT * FROM countries ORDER BY code", "FR; JP")
		client.Expect("SELECT GROUP_CONCAT(id ORDER BY id), (SELECT COUNT(*) FROM everyone) FROM members", "1,2,3,4,5,6,7,8,10,11,14,15,12")
		for _, n := range []int{1, 2, 10, 11, 14, 15} {
			client.Refused(1062, addMembers(n, n))
		}
		client.Must(addMembers(9, 9), "UPDATE accounts SET note = 'all'")
		client.Expect("SELECT id > 16 FROM members WHERE email = 'm9'", "1")
		if output, err := hub.Command(t, "verify"); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
}
