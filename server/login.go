package server

import (
	"bytes"
	"crypto/tls"
	"net"
	"reflect"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	protocol "github.com/go-mysql-org/go-mysql/server"

	"myhub/conf"
	"myhub/internal/session"
)

// loginTimeout is the servers' default for connect_timeout.
const loginTimeout = 10 * time.Second

// A login is one handshake, which the library conducts. It is also the connection that the library
// is given, because only by listening can it learn the client's choice of method.
type login struct {
	*net.TCPConn
	protocol.EmptyHandler
	server  *Server
	offered uint32
	door

	heard []byte
	// records is nil until the client has asked for TLS.
	records *recordReader
	// account is nil until the password has been checked.
	account  *conf.User
	database string
	session  *session.Session
}

// logIn returns the client's session and the connection to go on with, or nil.
func (s *Server) logIn(conn *net.TCPConn) (client *session.Session, socket net.Conn) {
	l := &login{TCPConn: conn, server: s, door: door{hub: s.hub}}
	snapshot := s.hub.Snapshot()
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Warn("a handshake failed", "address", l.Address, "cause", cause)
		}
		if client == nil && l.session != nil {
			l.session.Close()
		}
	}()
	handshake, err := s.greeter.Load().like(snapshot.Engine.Cluster.Info())
	if err != nil || conn.SetDeadline(time.Now().Add(loginTimeout)) != nil {
		return nil, nil
	}
	if l.Address, err = clientAddress(conn, snapshot.Config.TrustedProxies); err != nil {
		s.log.Warn("a trusted proxy sent no valid header", "address", l.Address, "cause", err)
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
	if l.records != nil {
		return l.records.Read(p)
	}
	n, err := l.TCPConn.Read(p)
	if l.session == nil && len(l.heard) < 1024 {
		l.heard = append(l.heard, p[:n]...)
	}
	const sslRequestSize = 4 + 32
	if len(l.heard) == sslRequestSize && l.wantsTLS() {
		l.records = &recordReader{from: l.TCPConn}
	}
	return n, err
}

func (l *login) wantsTLS() bool {
	const sslFlagByte, sslFlag = 5, byte(mysql.CLIENT_SSL >> 8)
	return l.heard[sslFlagByte]&sslFlag != 0
}

// GetCredential keeps the client's own method where it can be heard. An unknown user goes through
// the same steps as a known one.
func (l *login) GetCredential(string) (protocol.Credential, bool, error) {
	method := mysql.AUTH_NATIVE_PASSWORD
	if l.wantsTLS() || bytes.Contains(l.heard, []byte(mysql.AUTH_CACHING_SHA2_PASSWORD)) {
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
	l.session, err = l.server.hub.Open(session.Login{
		Account: l.account, ConnectionID: c.ConnectionID(), Origin: l.Origin, Database: l.database,
		Capabilities: c.Capability() & l.offered, Collation: c.CollationID(), Authenticate: l.authenticate,
	})
	if err != nil { // the library does not report this one
		l.OnAuthFailure(c, err)
	}
	return err
}

func (l *login) OnAuthFailure(c *protocol.Conn, err error) {
	if c.GetUser() != "" {
		l.server.hub.RefusedLogin(c.GetUser(), l.Address.String(), err)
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
	secure, isSecure := conn.(*tls.Conn)
	if isSecure {
		conn = secure.NetConn()
	}
	l := conn.(*login)
	l.Secure = isSecure
	salt := reflect.ValueOf(c).Elem().FieldByName("salt").Bytes() // the library has no other way to give it
	if len(scramble) == 0 && l.awaitsSalt(method) {
		var err error
		if scramble, err = askAgain(c, method, salt); err != nil {
			return err
		}
	}
	account, err := l.authenticate(session.Proof{User: c.GetUser(), Method: method, Salt: salt, Scramble: scramble})
	if l.account = account; err != nil || method == mysql.AUTH_NATIVE_PASSWORD || account.Password == "" {
		return err
	}
	return c.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
}

// awaitsSalt is true of a client that chose mysql_native_password itself. The C libraries take the
// greeting's salt to be for the greeting's method only, and send no scramble until they get another.
func (l *login) awaitsSalt(method string) bool {
	return method == mysql.AUTH_NATIVE_PASSWORD && bytes.Contains(l.heard, []byte(method))
}

// askAgain sends an auth switch request, and returns the client's scramble.
func askAgain(c *protocol.Conn, method string, salt []byte) ([]byte, error) {
	if err := c.WritePacket(slices.Concat([]byte{0, 0, 0, 0, mysql.EOF_HEADER}, []byte(method), []byte{0}, salt, []byte{0})); err != nil {
		return nil, err
	}
	return c.ReadPacket()
}
