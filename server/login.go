package server

import (
	"bytes"
	"crypto/subtle"
	"crypto/tls"
	"net"
	"net/netip"
	"reflect"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	protocol "github.com/go-mysql-org/go-mysql/server"

	"myhub/conf"
	"myhub/internal/session"
	"myhub/internal/wire"
)

// loginTimeout is the servers' default for connect_timeout.
const loginTimeout = 10 * time.Second

// A login is one handshake, which the library conducts. It is also the connection that the library
// is given, because only by listening can it learn the client's choice of method.
type login struct {
	*net.TCPConn
	protocol.EmptyHandler
	server   *Server
	snapshot *session.Snapshot
	offered  uint32
	address  netip.Addr

	heard []byte
	// account stays nil for a user that is unknown, or not allowed from this address.
	account  *conf.User
	database string
	session  *session.Session
}

// logIn returns the client's session and the connection to go on with, or nil.
func (s *Server) logIn(conn *net.TCPConn) (client *session.Session, socket net.Conn) {
	l := &login{TCPConn: conn, server: s, snapshot: s.hub.Snapshot()}
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Warn("a handshake failed", "address", l.address, "cause", cause)
		}
		if client == nil && l.session != nil {
			l.session.Close()
		}
	}()
	handshake, err := s.greeter.like(l.snapshot.Engine.Cluster.Info())
	if err != nil || conn.SetDeadline(time.Now().Add(loginTimeout)) != nil {
		return nil, nil
	}
	if l.address, err = clientAddress(conn, l.snapshot.Config.TrustedProxies); err != nil {
		s.log.Warn("a trusted proxy sent no valid header", "address", l.address, "cause", err)
		return nil, nil
	}
	l.offered = handshake.Capability()
	done, err := handshake.NewCustomizedConn(l, l, l)
	if err != nil || conn.SetDeadline(time.Time{}) != nil {
		return nil, nil
	}
	if secure, ok := done.Conn.Conn.(*tls.Conn); ok {
		l.heard = nil
		return l.session, secure
	}
	return l.session, conn
}

func (l *login) Read(p []byte) (int, error) {
	n, err := l.TCPConn.Read(p)
	if l.session == nil && len(l.heard) < 1024 {
		l.heard = append(l.heard, p[:n]...)
	}
	return n, err
}

// GetCredential keeps the client's own method where it can be heard. An unknown user goes through
// the same steps as a known one.
func (l *login) GetCredential(name string) (protocol.Credential, bool, error) {
	if user := l.snapshot.User(name); user != nil && user.IPs.Contains(l.address) && l.snapshot.Config.AllowIPs.Contains(l.address) {
		l.account = user
	}
	const sslFlagByte, sslFlag = 5, byte(mysql.CLIENT_SSL >> 8)
	method := mysql.AUTH_NATIVE_PASSWORD
	if l.heard[sslFlagByte]&sslFlag != 0 || bytes.Contains(l.heard, []byte(mysql.AUTH_CACHING_SHA2_PASSWORD)) {
		method = mysql.AUTH_CACHING_SHA2_PASSWORD
	}
	return protocol.Credential{Passwords: []string{"checked by scrambleCheck"}, AuthPluginName: method}, true, nil
}

// UseDB comes before OnAuthSuccess, which decides.
func (l *login) UseDB(name string) error {
	l.database = name
	return nil
}

func (l *login) OnAuthSuccess(c *protocol.Conn) (err error) {
	if _, secure := c.Conn.Conn.(*tls.Conn); l.account.RequireTLS && !secure {
		const secureTransportRequired = 3159
		return wire.Errorf(secureTransportRequired, "Connections using insecure transport are prohibited for user '%s'", l.account.Name)
	}
	l.session, err = l.server.hub.Open(session.Login{
		Account: l.account, ConnectionID: c.ConnectionID(), Host: l.address.String(), Database: l.database,
		Capabilities: c.Capability() & l.offered, Collation: c.CollationID(),
	})
	return err
}

func (l *login) OnAuthFailure(c *protocol.Conn, err error) {
	if c.GetUser() != "" {
		l.server.log.Warn("refused a login", "user", c.GetUser(), "address", l.address, "cause", err)
	}
}

// scrambleCheck checks a password by its scramble alone. The hub has the passwords themselves, so
// caching_sha2_password needs neither a cache nor the RSA exchange that fills one.
type scrambleCheck struct{}

func (scrambleCheck) Validate(method string) bool {
	return method == mysql.AUTH_CACHING_SHA2_PASSWORD || method == mysql.AUTH_NATIVE_PASSWORD
}

func (scrambleCheck) Authenticate(c *protocol.Conn, method string, scramble []byte) error {
	conn := c.Conn.Conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	l := conn.(*login)
	salt := reflect.ValueOf(c).Elem().FieldByName("salt").Bytes() // the library has no other way to give it
	if len(scramble) == 1 && scramble[0] == 0 {                   // how some clients send no password
		scramble = nil
	}
	if l.account == nil || subtle.ConstantTimeCompare(scramble, scrambleOf(l.account.Password, method, salt)) == 0 {
		using := map[bool]string{true: "YES", false: "NO"}[len(scramble) > 0]
		return wire.Errorf(mysql.ER_ACCESS_DENIED_ERROR, "Access denied for user '%s'@'%s' (using password: %s)", c.GetUser(), l.address, using)
	}
	if method == mysql.AUTH_NATIVE_PASSWORD || len(scramble) == 0 {
		return nil
	}
	return c.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
}

func scrambleOf(password, method string, salt []byte) []byte {
	if method == mysql.AUTH_NATIVE_PASSWORD {
		return mysql.CalcNativePassword(salt, []byte(password))
	}
	return mysql.CalcCachingSha2Password(salt, []byte(password))
}
