package test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

// trusting connects with TLS.
func trusting(certificate string) client.Option {
	return func(c *client.Conn) error {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(certificate)) {
			return errors.New("the certificate is not PEM")
		}
		c.SetTLSConfig(&tls.Config{RootCAs: roots, ServerName: "127.0.0.1"})
		return nil
	}
}

// commandLineClient runs a flavor's own client against a hub, and returns all that it prints.
func commandLineClient(t *testing.T, flavor sandbox.Flavor, addr string, args ...string) string {
	t.Helper()
	program, err := sandbox.Tool(flavor, strings.ToLower(string(flavor)))
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(addr)
	output, _ := exec.CommandContext(t.Context(), program, append([]string{"--no-defaults", "-h" + host, "-P" + port, "-N"}, args...)...).CombinedOutput()
	return string(output)
}

func expectLogin(t *testing.T, hub *hubtest.Hub, want uint16, user, password, database string, options ...client.Option) {
	t.Helper()
	c, err := hubtest.Dial(t, hub.Addr, user, password, database, options...)
	if hubtest.Code(err) != want {
		t.Errorf("%s with password %q on %q: got %v, want code %d", user, password, database, err, want)
	}
	if c != nil {
		c.Close()
	}
}

func TestLogins(t *testing.T) {
	certificate, key := hubtest.Certificate(t)
	config := hubtest.Config{
		Fixture:  []string{"users"},
		Settings: "<tlsCert>cert.pem</tlsCert><tlsKey>key.pem</tlsKey>",
		Files:    map[string]string{"cert.pem": certificate, "key.pem": key},
		Users: `<user name="open" password=""/>
			<user name="accented" password="pässwörd, and longer than a scramble is"/>
			<user name="secure" password="secure" requireTls="true"/>
			<user name="near" password="near" ip="127.0.0.0/8"/>
			<user name="far" password="far" ip="127.0.9.*"/>
			<user name="nowhere" password="nowhere" ip=""/>
			<user name="homeless" password="homeless" db=""/>`,
	}
	withTLS := trusting(certificate)
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		const denied, insecure = mysql.ER_ACCESS_DENIED_ERROR, 3159
		for _, options := range [][]client.Option{nil, {withTLS}} {
			expectLogin(t, hub, 0, "app", "app", hub.Schema, options...)
			expectLogin(t, hub, 0, "app", "app", "", options...)
			expectLogin(t, hub, 0, "open", "", hub.Schema, options...)
			expectLogin(t, hub, 0, "accented", "pässwörd, and longer than a scramble is", hub.Schema, options...)
			expectLogin(t, hub, 0, "near", "near", hub.Schema, options...)
			expectLogin(t, hub, denied, "app", "wrong", hub.Schema, options...)
			expectLogin(t, hub, denied, "app", "", hub.Schema, options...)
			expectLogin(t, hub, denied, "App", "app", hub.Schema, options...)
			expectLogin(t, hub, denied, "open", "any", hub.Schema, options...)
			expectLogin(t, hub, denied, "stranger", "", "", options...)
			expectLogin(t, hub, denied, "far", "far", "", options...)
			expectLogin(t, hub, denied, "nowhere", "nowhere", "", options...)
			expectLogin(t, hub, denied, "neighbor", "wrong", hub.Schema, options...)
			expectLogin(t, hub, mysql.ER_DBACCESS_DENIED_ERROR, "neighbor", "neighbor", hub.Schema, options...)
			expectLogin(t, hub, mysql.ER_DBACCESS_DENIED_ERROR, "homeless", "homeless", hub.Schema, options...)
			expectLogin(t, hub, mysql.ER_DBACCESS_DENIED_ERROR, "app", "app", hub.Schema+"_n1", options...)
			expectLogin(t, hub, mysql.ER_BAD_DB_ERROR, "root", "root", hub.Schema+"_n1", options...)
		}
		expectLogin(t, hub, 0, "secure", "secure", hub.Schema, withTLS)
		expectLogin(t, hub, insecure, "secure", "secure", hub.Schema)

		var name string
		if err := hub.Open(t, "tls=skip-verify").QueryRow("SELECT name FROM users WHERE id = ?", 2).Scan(&name); err != nil || name != "Bob" {
			t.Errorf("go-sql-driver read %q: %v", name, err)
		}

		authority := "--ssl-ca=" + filepath.Join(hub.Folder, "cert.pem")
		for flavor, transports := range map[sandbox.Flavor][][]string{
			sandbox.MySQL:   {{"--ssl-mode=DISABLED"}, {"--ssl-mode=VERIFY_IDENTITY", authority}},
			sandbox.MariaDB: {{"--skip-ssl"}, {"--ssl-verify-server-cert", authority}},
		} {
			methods := []string{"caching_sha2_password"}
			if flavor == sandbox.MariaDB {
				methods = append(methods, "mysql_native_password")
			}
			for _, transport := range transports {
				for _, method := range methods {
					for _, login := range []struct{ user, password, want string }{
						{"app", "app", "Bob\n"}, {"open", "", "Bob\n"}, {"app", "wrong", "ERROR 1045"},
					} {
						args := append([]string{"--default-auth=" + method, "-u" + login.user, "--password=" + login.password,
							"-D" + hub.Schema, "-eSELECT name FROM users WHERE id = 2"}, transport...)
						if got := commandLineClient(t, flavor, hub.Addr, args...); !strings.Contains(got, login.want) {
							t.Errorf("the %s client with %q printed %q, want %q", flavor, args, got, login.want)
						}
					}
				}
			}
		}
	})
}

func TestLoginsAreCounted(t *testing.T) {
	config := hubtest.Config{Settings: "<maxConnections>3</maxConnections>", Users: `<user name="single" password="single" maxConnections="1"/>`}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	awaitPlace := func(user string) (c *hubtest.Conn) { // a place comes free a moment after its client leaves
		hubtest.Await(t, user+" can log in", func() bool {
			var err error
			c, err = hubtest.Dial(t, hub.Addr, user, user, "")
			return err == nil
		})
		return c
	}
	single := awaitPlace("single")
	expectLogin(t, hub, mysql.ER_USER_LIMIT_REACHED, "single", "single", "")
	awaitPlace("app")
	awaitPlace("app")
	expectLogin(t, hub, mysql.ER_CON_COUNT_ERROR, "root", "root", "")
	single.Close()
	awaitPlace("single")
}

func TestAllowIPsAppliesToEveryUser(t *testing.T) {
	hub := hubtest.Start(t, sandbox.MariaDB, hubtest.Config{Settings: "<allowIPs>127.0.9.1</allowIPs>"})
	expectLogin(t, hub, mysql.ER_ACCESS_DENIED_ERROR, "root", "root", "")
}
