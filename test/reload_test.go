package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

const accountColumns = "id INT PRIMARY KEY, balance INT NOT NULL"

func bankConfig() hubtest.Config {
	return hubtest.Config{Tables: hubtest.Table("accounts", "id", "hash4", accountColumns)}
}

func openAccounts(t *testing.T, hub *hubtest.Hub) *hubtest.Conn {
	t.Helper()
	c := hub.Connect(t)
	c.Must("INSERT INTO accounts VALUES (0,100),(1,100),(2,100),(3,100)")
	return c
}

func mustReload(t *testing.T, hub *hubtest.Hub, config hubtest.Config) {
	t.Helper()
	if err := hub.Reload(t, config); err != nil {
		t.Fatal(err)
	}
}

func TestReloadAppliesUsers(t *testing.T) {
	config := bankConfig()
	config.Users = `<user name="gone" password="gone"/><user name="moved" password="moved"/><user name="exposed" password="exposed"/>
		<user name="rekeyed" password="rekeyed"/><user name="demoted" password="demoted" admin="true"/>
		<user name="evicted" password="evicted"/><user name="slowed" password="slowed"/>`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		app := openAccounts(t, hub)
		as := map[string]*hubtest.Conn{}
		for _, user := range []string{"gone", "moved", "exposed", "rekeyed", "demoted", "evicted", "slowed"} {
			as[user] = hub.ConnectAs(t, user, hub.Schema)
		}
		as["gone"].Must("BEGIN", "UPDATE accounts SET balance = 0")
		evictedRead, err := as["evicted"].Prepare("SELECT balance FROM accounts WHERE id = ?")
		if err != nil {
			t.Fatal(err)
		}

		next := config
		next.Users = `<user name="late" password="late"/><user name="moved" password="moved" ip="127.0.9.*"/><user name="exposed" password="exposed" requireTls="true"/>
			<user name="rekeyed" password="new"/><user name="demoted" password="demoted" readOnly="true"/>
			<user name="evicted" password="evicted" db="other"/><user name="slowed" password="slowed" maxQueryTime="50" maxConnections="1"/>`
		certificate, key := hubtest.Certificate(t)
		next.Settings, next.Files = "<tlsCert>cert.pem</tlsCert><tlsKey>key.pem</tlsKey>", map[string]string{"cert.pem": certificate, "key.pem": key}
		mustReload(t, hub, next)

		app.Expect("SELECT SUM(balance) FROM accounts FOR UPDATE", "400")
		for _, user := range []string{"gone", "moved", "exposed"} {
			if as[user].Query("SELECT 1").Err == nil {
				t.Errorf("%s still has a session", user)
			}
		}
		expectLogin(t, hub, 0, "late", "late", hub.Schema)
		expectLogin(t, hub, mysql.ER_ACCESS_DENIED_ERROR, "gone", "gone", hub.Schema)
		expectLogin(t, hub, mysql.ER_ACCESS_DENIED_ERROR, "rekeyed", "rekeyed", hub.Schema)
		expectLogin(t, hub, 0, "rekeyed", "new", hub.Schema)
		expectLogin(t, hub, mysql.ER_USER_LIMIT_REACHED, "slowed", "slowed", hub.Schema)
		expectLogin(t, hub, 0, "exposed", "exposed", hub.Schema, trusting(certificate))
		as["rekeyed"].Expect("SELECT COUNT(*) FROM accounts", "4")
		as["demoted"].Refused(mysql.ER_OPTION_PREVENTS_STATEMENT, "DELETE FROM accounts")
		as["demoted"].Refused(mysql.ER_KILL_DENIED_ERROR, fmt.Sprint("KILL ", app.GetConnectionID()))
		as["evicted"].Refused(mysql.ER_DBACCESS_DENIED_ERROR, "SELECT * FROM accounts")
		if got := hubtest.Execute(evictedRead, 1); got.Code() != mysql.ER_DBACCESS_DENIED_ERROR {
			t.Errorf("a statement prepared before the user lost the schema gave %s", got)
		}
		if got := as["slowed"].Query("SELECT SLEEP(30)"); !strings.Contains(got.String(), "maxQueryTime") {
			t.Errorf("the new time limit does not hold: %s", got)
		}

		next.Files["cert.pem"], next.Files["key.pem"] = hubtest.Certificate(t)
		mustReload(t, hub, next)
		expectLogin(t, hub, 0, "exposed", "exposed", hub.Schema, trusting(next.Files["cert.pem"]))
	})
}

func TestReloadAppliesSchemasAndBlacklists(t *testing.T) {
	hubtest.EachOwn(t, bankConfig(), func(t *testing.T, hub *hubtest.Hub) {
		app := openAccounts(t, hub)
		wipe, err := app.Prepare("UPDATE accounts SET balance = ?")
		if err != nil {
			t.Fatal(err)
		}
		next := bankConfig()
		next.Tables += hubtest.Table("cards", "id", "hash4", "id INT PRIMARY KEY")
		next.Settings = "<blacklistSql>UPDATE accounts SET balance = 1;</blacklistSql>"
		next.Schemas = `<dataBase name="other" proxyDataBase="spare"/>`
		mustReload(t, hub, next)

		app.Must("INSERT INTO cards VALUES (1), (2)")
		hub.ConnectAs(t, "neighbor", "other").Must("CREATE TABLE notes (n INT)")
		if got := hubtest.Execute(wipe, 0); got.Code() != mysql.ER_OPTION_PREVENTS_STATEMENT {
			t.Errorf("a statement prepared before it was blacklisted gave %s", got)
		}

		mustReload(t, hub, bankConfig())
		app.Refused(mysql.ER_NO_SUCH_TABLE, "SELECT * FROM cards")
		app.Expect("SHOW TABLES", "accounts")
		status, err := hub.Command(t, "status")
		for _, want := range []string{"serving on " + hub.Addr, `h2 +primary +` + hub.Nodes[1].Addr() + ` .* up\n`, "_n2`.`cards_3` +h2 +" + hub.Schema + ".cards"} {
			if err != nil || !regexp.MustCompile(want).MatchString(status) {
				t.Errorf("the status lacks %s: %v\n%s", want, err, status)
			}
		}
		mustReload(t, hub, next)
		app.Expect("SELECT id FROM cards ORDER BY id", "1; 2")
	})
}

func TestRefusedReloadChangesNothing(t *testing.T) {
	hubtest.EachOwn(t, bankConfig(), func(t *testing.T, hub *hubtest.Hub) {
		app := openAccounts(t, hub)
		next := bankConfig()
		next.Users = `<user name="late" password="late"/>`
		next.Tables += hubtest.Table("cards", "id", "hash4", "id INT PRIMARY KEY")
		if err := hub.Configure(next); err != nil {
			t.Fatal(err)
		}
		good, err := os.ReadFile(hub.File())
		if err != nil {
			t.Fatal(err)
		}
		place := regexp.MustCompile(`^` + regexp.QuoteMeta(hub.File()) + `:\d+: `)
		for _, fault := range []struct{ old, replacement, cause string }{
			{"</users>", "", "users"},
			{`rule="hash4"`, `rule="hash5"`, "hash5"},
			{hub.Addr, "127.0.0.1:1", "restart"},
			{"<users>", "<tlsCert>myhub.xml</tlsCert><tlsKey>myhub.xml</tlsKey><users>", "tlsCert"},
			{"</logPath>", "/myhub.xml/logs</logPath>", "logPath"},
			{`password="late"`, `passwordFile="` + os.DevNull + `"`, "empty"},
			{`"n1" between="0-2"`, `"spare" between="0-2"`, "myhub reshard"},
		} {
			if err := os.WriteFile(hub.File(), []byte(strings.Replace(string(good), fault.old, fault.replacement, 1)), 0o600); err != nil {
				t.Fatal(err)
			}
			if output, status := hub.Run(t, "reload"); status != 1 || !place.MatchString(output) || !strings.Contains(output, fault.cause) {
				t.Errorf("with %s: status %d and %q", fault.replacement, status, output)
			}
			expectLogin(t, hub, mysql.ER_ACCESS_DENIED_ERROR, "late", "late", hub.Schema)
			app.Expect("SELECT SUM(balance) FROM accounts", "400")
			hub.Node(t, "n2").Expect("SHOW TABLES LIKE 'cards%'", "")
		}
	})
}

// Sessions keep their transactions, temporary tables and locks while hosts and pools change.
func TestReloadUnderLoad(t *testing.T) {
	hubtest.EachOwn(t, bankConfig(), func(t *testing.T, hub *hubtest.Hub) {
		open := openAccounts(t, hub)
		open.Must("CREATE TEMPORARY TABLE mine (n INT)", "DO GET_LOCK('mine', 0)", "BEGIN", "INSERT INTO accounts VALUES (4, 7)")
		var (
			stop      atomic.Bool
			transfers atomic.Int64
			clients   sync.WaitGroup
		)
		defer clients.Wait()
		defer stop.Store(true)
		for i := range 4 {
			c := hub.Connect(t)
			clients.Go(func() {
				for !stop.Load() {
					err := errors.Join(c.Query("BEGIN").Err, c.Prepared("UPDATE accounts SET balance = balance - 1 WHERE id = ?", i%2).Err,
						c.Query(fmt.Sprint("UPDATE accounts SET balance = balance + 1 WHERE id = ", 2+i/2)).Err, c.Query("COMMIT").Err)
					if sum := c.Query("SELECT SUM(balance) FROM accounts WHERE id < 4").String(); err != nil || sum != "400" {
						t.Errorf("a transfer gave %v, and the sum is %s", err, sum)
					}
					transfers.Add(1)
				}
			})
		}
		for i := range 12 {
			next := bankConfig()
			next.NodeAttributes, next.HostAttributes = fmt.Sprintf(`maxOpenConns="%d"`, 8+i%3), fmt.Sprintf(`downAfter="%d"`, 20+i%2)
			mustReload(t, hub, next)
			before := transfers.Load()
			hubtest.Await(t, "the transfers go on", func() bool { return transfers.Load() > before+4 })
		}
		open.Must("INSERT INTO accounts VALUES (6, -7), (8, 0)", "COMMIT", "INSERT INTO mine VALUES (1)")
		open.Expect("SELECT COUNT(*), SUM(balance) FROM accounts WHERE id >= 4", "3,0")
		open.Expect("SELECT n, RELEASE_LOCK('mine') FROM mine", "1,1")
	})
}

func TestAutoReload(t *testing.T) {
	config := hubtest.Config{
		Settings: "<autoReload>on</autoReload>",
		Users:    `<user name="u" passwordFile="secret"/>`, Files: map[string]string{"secret": "first"},
	}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	in := func(names ...string) string { return filepath.Join(append([]string{hub.Folder}, names...)...) }
	write := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }
	for _, step := range []struct {
		password string
		save     func() error
	}{
		{"renamed", func() error { return errors.Join(write(in("new"), "renamed"), os.Rename(in("new"), in("secret"))) }},
		{"linked", func() error {
			return errors.Join(os.Mkdir(in("vault"), 0o700), write(in("vault", "key"), "linked"), os.Symlink(in("vault", "key"), in("new")), os.Rename(in("new"), in("secret")))
		}},
		{"behind the link", func() error { return write(in("vault", "key"), "behind the link") }},
		{"in pieces", func() error {
			text, readErr := os.ReadFile(hub.File())
			file, err := os.Create(hub.File())
			for line := range strings.Lines(strings.Replace(string(text), `passwordFile="secret"`, `password="in pieces"`, 1)) {
				_, err = file.WriteString(line)
			}
			return errors.Join(readErr, err, file.Close())
		}},
	} {
		if err := step.save(); err != nil {
			t.Fatal(err)
		}
		hubtest.Await(t, "the password is "+step.password, func() bool {
			_, err := hubtest.Dial(t, hub.Addr, "u", step.password, "")
			return err == nil
		})
	}
}
