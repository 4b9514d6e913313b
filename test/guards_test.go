package test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pires/go-proxyproto"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestBlacklistHoldsHoweverAStatementArrives(t *testing.T) {
	const refused = mysql.ER_OPTION_PREVENTS_STATEMENT
	config := guardedConfig
	config.Settings = `<blacklistSql>SELECT SLEEP(1)</blacklistSql><logLevel>warn</logLevel>`
	config.SchemaAttributes, config.Files = `blacklistSql="refused.sql"`, map[string]string{"refused.sql": "DELETE FROM items WHERE n IN (?)"}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t, func(c *client.Conn) error { return c.SetCapability(mysql.CLIENT_MULTI_STATEMENTS) })
		c.Must("INSERT INTO items VALUES (1, 1), (2, 2)")
		for _, statement := range []string{
			"delete from `items` where n in (1, 'private')", "DO 1; DELETE FROM items WHERE n IN (1)", "PREPARE p FROM 'DELETE FROM items WHERE n IN (?, ?)'", "SELECT SLEEP(0)",
		} {
			c.Refused(refused, statement)
			c.Refused(refused, statement) // from the cache
		}
		if got := c.Prepared("DELETE FROM items WHERE n IN (?)", 1); got.Code() != refused {
			t.Error("prepared:", got)
		}
		if hub.Flavor == sandbox.MariaDB {
			c.Refused(refused, "SET STATEMENT sql_notes = 0 FOR DELETE FROM items WHERE n IN (1)")
		}
		root := hub.ConnectAs(t, "root", "other")
		root.Refused(refused, "DELETE FROM "+hub.Schema+".items WHERE n IN (1)")
		root.Must("CREATE TABLE items (n INT)", "USE "+hub.Schema, "DELETE FROM other.items WHERE n IN (1)")
		c.Expect("SELECT COUNT(*) FROM items", "2")

		hub.Stop() // so that the log is complete
		log, err := os.ReadFile(filepath.Join(hub.Folder, "myhub.log"))
		if text := string(log); err != nil || !strings.Contains(text, "delete from `items` where n in (?, ?)") || strings.Contains(text, "private") {
			t.Errorf("the log should have the shape and no value: %s %v", text, err)
		}
	})
}

func TestAReadOnlyUserChangesNothing(t *testing.T) {
	hubtest.EachOwn(t, guardedConfig, func(t *testing.T, hub *hubtest.Hub) {
		node := hub.Node(t, "main")
		node.Must("CREATE TABLE plain (id INT)", "INSERT INTO plain VALUES (1)",
			"CREATE FUNCTION add_row() RETURNS INT DETERMINISTIC BEGIN INSERT INTO plain VALUES (2); RETURN 1; END")
		writes := []string{
			"DELETE FROM plain", "INSERT INTO items VALUES (1, 1)", "SELECT add_row()", "DO add_row()", "SET @a = add_row()", "SELECT add_row() FROM items WHERE id = 2 UNION SELECT add_row()",
			"SELECT * FROM plain FOR UPDATE", "SELECT * FROM items FOR UPDATE", "LOCK TABLES plain WRITE", "CREATE TEMPORARY TABLE t (id INT)", "TRUNCATE plain", "PREPARE p FROM 'DELETE FROM plain'",
		}
		if hub.Flavor == sandbox.MariaDB {
			node.Must("CREATE SEQUENCE counter")
			writes = append(writes, "SELECT NEXTVAL(counter)", "SELECT SETVAL(counter, 50)", "SET STATEMENT tx_read_only = 0 FOR SELECT add_row()", "SET tx_read_only = 0, @a = add_row()")
		}
		for _, before := range []string{"DO 0", "SET SESSION TRANSACTION READ WRITE", "SET TRANSACTION READ WRITE", "START TRANSACTION READ WRITE"} {
			for _, write := range writes {
				reader := hub.ConnectAs(t, "reader", hub.Schema)
				if reader.Must(before); reader.Query(write).Err == nil {
					t.Errorf("after %s, it may: %s", before, write)
				}
				reader.Must("COMMIT")
				reader.Close()
			}
		}
		hub.ConnectAs(t, "reader", hub.Schema).Expect("SELECT COUNT(*) FROM plain LEFT JOIN items USING (id)", "1")
	})
}

func TestAdministrationIsNotForTenants(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		for _, statement := range []string{"SET GLOBAL sort_buffer_size = 1", "SET @@global.sort_buffer_size = 1"} {
			hub.Connect(t).Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, statement)
			hub.ConnectAs(t, "root", "").Refused(mysql.ER_NOT_SUPPORTED_YET, statement)
		}
	})
}

func TestRateAndTimeLimits(t *testing.T) {
	config := guardedConfig
	config.Users = `<user name="slow" password="slow" maxQps="2"/><user name="brief" password="brief" maxQueryTime="500"/>`
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		start, passed := time.Now(), 0
		for range 20 { // connecting again gains nothing
			slow, err := hubtest.Dial(t, hub.Addr, "slow", "slow", hub.Schema)
			if err == nil {
				passed++
			} else if hubtest.Code(err) != mysql.ER_USER_LIMIT_REACHED {
				t.Fatal(err)
			}
			slow.Must("ROLLBACK")
		}
		if most := 2 + int(2*time.Since(start).Seconds()); passed < 2 || passed > most {
			t.Errorf("%d statements passed, of at most %d", passed, most)
		}

		timedOut := map[sandbox.Flavor]uint16{sandbox.MariaDB: 1969, sandbox.MySQL: 3024}[hub.Flavor]
		app, brief := hub.Connect(t), hub.ConnectAs(t, "brief", hub.Schema)
		app.Must("INSERT INTO items VALUES (1, 0), (2, 0)", "BEGIN", "UPDATE items SET n = 1 WHERE id = 2")
		brief.Refused(timedOut, "SELECT SLEEP(50)")
		brief.Refused(timedOut, "UPDATE items SET n = n + 10")
		app.Must("COMMIT")
		app.Expect("SELECT n FROM items ORDER BY id", "0; 1")
		brief.Must("SET NAMES utf8mb4")
	})
}

// loginVia sends a PROXY header, if it has a version, before the handshake.
func loginVia(t *testing.T, hub *hubtest.Hub, version byte, source, user string) (*client.Conn, error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		t.Cleanup(func() { conn.Close() })
		if version == 0 {
			_, err = conn.Write([]byte("no header at all"))
		} else {
			_, err = proxyproto.HeaderProxyFromAddrs(version, &net.TCPAddr{IP: net.ParseIP(source), Port: 4000}, conn.RemoteAddr()).WriteTo(conn)
		}
		return conn, err
	}
	return client.ConnectWithDialer(t.Context(), "tcp", hub.Addr, user, user, "", dial)
}

func TestATrustedProxyGivesTheClientsAddress(t *testing.T) {
	config := hubtest.Config{
		Settings: `<trustedProxies>127.0.0.1</trustedProxies><allowIPs>127.0.0.1, 127.9.0.0/16</allowIPs>`,
		Users:    `<user name="far" password="far" ip="127.9.1.*, 127.8.*"/>`,
	}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	for version := byte(1); version <= 2; version++ {
		conn, err := loginVia(t, hub, version, "127.9.1.5", "far")
		if err != nil {
			t.Fatal(err)
		}
		if got := (&hubtest.Conn{Conn: conn}).Query("SELECT USER()").String(); got != "far@127.9.1.5" {
			t.Error(got)
		}
		for source, user := range map[string]string{"127.9.2.5": "far", "127.8.0.1": "far", "127.9.1.5": "app"} {
			if _, err := loginVia(t, hub, version, source, user); hubtest.Code(err) != mysql.ER_ACCESS_DENIED_ERROR {
				t.Errorf("%s from %s: %v", user, source, err)
			}
		}
	}
	if _, err := loginVia(t, hub, 0, "", "app"); err == nil {
		t.Error("a proxy without a header got in")
	}
	config.Settings = ""
	hub.Restart(t, config)
	if _, err := loginVia(t, hub, 1, "127.9.1.5", "far"); err == nil {
		t.Error("the header of an untrusted peer was believed")
	}
}

func selfSigned(t *testing.T) map[string]string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

func TestRequireTLSAlsoHoldsForAChangeOfUser(t *testing.T) {
	const insecure = 3159
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{
		Settings: `<tlsCert>cert.pem</tlsCert><tlsKey>key.pem</tlsKey>`, Users: `<user name="safe" password="safe" requireTls="true"/>`, Files: selfSigned(t),
	})
	if _, err := hubtest.Dial(t, hub.Addr, "safe", "safe", ""); hubtest.Code(err) != insecure {
		t.Error(err)
	}
	withTLS := func(c *client.Conn) error { c.UseSSL(true); return nil }
	hub.ConnectAs(t, "safe", "", withTLS).Expect("SELECT 1", "1")
	got := fmt.Sprint(packetClient{hub.Connect(t), t}.changeUser("safe", "safe", "", mysql.AUTH_NATIVE_PASSWORD),
		packetClient{hub.Connect(t, withTLS), t}.changeUser("safe", "safe", "", mysql.AUTH_NATIVE_PASSWORD))
	if got != fmt.Sprint(insecure, 0) {
		t.Error("without and with TLS:", got)
	}
}
