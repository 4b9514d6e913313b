package session

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/wire"
)

// A Proof is a client's answer to a challenge.
type Proof struct {
	User, Method   string
	Salt, Scramble []byte
}

// An Authenticator returns the account that a connection's client has proved to be its own.
type Authenticator func(Proof) (*conf.User, error)

// changeUser ends this session and opens its successor on the same connection. As with MySQL, a
// client that fails is left with neither.
func (s *Session) changeUser(body []byte) error {
	login, proof, ok := parseChangeUser(s.login, body)
	if !ok {
		return wire.ErrMalformed
	}
	err := s.challenge(&proof)
	if err == nil {
		login.Account, err = login.Authenticate(proof)
	}
	if err == nil && proof.Method == mysql.AUTH_CACHING_SHA2_PASSWORD && login.Account.Password != "" {
		err = s.reply.Write([]byte{mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
	}
	if s.Close(); err == nil { // first, so that it does not count against the user's maxConnections
		s.successor, err = s.hub.Open(login)
	}
	if err != nil {
		s.hub.RefusedLogin(proof.User, s.Host, err)
		return errors.Join(errQuit, s.reply.WriteError(wire.AsError(err)))
	}
	s.successor.Borrower.InheritWrites(s.Borrower)
	_ = s.successor.ensureSettings() // for the status alone; its first statement tries again
	return errors.Join(errQuit, s.reply.WriteOK(&wire.OK{Status: s.successor.status()}))
}

// parseChangeUser ignores the scramble in the packet, which answers the handshake's old challenge.
func parseChangeUser(login Login, body []byte) (_ Login, proof Proof, ok bool) {
	user, rest, ok := bytes.Cut(body, []byte{0})
	if !ok || len(rest) == 0 || len(rest) <= int(rest[0]) {
		return login, proof, false
	}
	database, rest, ok := bytes.Cut(rest[1+int(rest[0]):], []byte{0})
	login.Database, proof = string(database), Proof{User: string(user), Method: mysql.AUTH_NATIVE_PASSWORD}
	if len(rest) >= 2 {
		login.Collation = binary.LittleEndian.Uint16(rest)
		if method, _, _ := bytes.Cut(rest[2:], []byte{0}); string(method) == mysql.AUTH_CACHING_SHA2_PASSWORD {
			proof.Method = mysql.AUTH_CACHING_SHA2_PASSWORD
		}
	}
	return login, proof, ok
}

// challenge uses a new salt, so that a scramble that was overheard is of no use.
func (s *Session) challenge(proof *Proof) error {
	const saltSize = 20
	proof.Salt = []byte(rand.Text()[:saltSize])
	request := append(append([]byte{mysql.EOF_HEADER}, proof.Method...), 0)
	if err := errors.Join(s.reply.Write(append(append(request, proof.Salt...), 0)), s.reply.Flush()); err != nil {
		return err
	}
	answer, err := s.reply.Read()
	proof.Scramble = bytes.Clone(answer)
	return err
}
