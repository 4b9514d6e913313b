package server

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"
	protocol "github.com/go-mysql-org/go-mysql/server"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// maxLoginPacket bounds what a client can send before it has logged in.
const maxLoginPacket = 128 << 10

// unreached stands in for the servers until one has been reached.
var unreached = &backend.Info{Greeting: "8.0.0-MyHub", DefaultCollation: 45}

// The library insists on a key, which scrambleCheck never uses.
var unusedKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 1024) })

// A greeter makes the handshakes, in which the hub presents itself as its servers do.
type greeter struct {
	tls *tls.Config

	mu        sync.Mutex
	info      *backend.Info
	handshake *protocol.Server
}

func newGreeter(cfg *conf.Config) (*greeter, error) {
	if cfg.TLSCert == "" {
		return &greeter{}, nil
	}
	certificate, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
	if err != nil {
		return nil, cfg.At("tlsCert").Errorf("tlsCert and tlsKey: %w", err)
	}
	return &greeter{tls: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}}, nil
}

func (g *greeter) like(info *backend.Info) (*protocol.Server, error) {
	if info == nil {
		info = unreached
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.info == info {
		return g.handshake, nil
	}
	status := mysql.SERVER_STATUS_AUTOCOMMIT
	if sqltext.ParseMode(info.SQLMode).Has(sqltext.NoBackslashEscapes) {
		status |= mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED
	}
	key, err := unusedKey()
	if err != nil {
		return nil, err
	}
	handshake := protocol.NewServerWithAuth(info.Greeting, uint8(info.DefaultCollation), mysql.AUTH_CACHING_SHA2_PASSWORD, key, g.tls, scrambleCheck{})
	handshake.MaxAllowedPacket = maxLoginPacket
	err = errors.Join(handshake.SetInitialStatus(status), handshake.SetCapability(mysql.CLIENT_FOUND_ROWS|mysql.CLIENT_LOCAL_FILES|mysql.CLIENT_MULTI_STATEMENTS))
	if err == nil {
		g.info, g.handshake = info, handshake
	}
	return handshake, err
}
