package server

import (
	"crypto/subtle"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/session"
	"myhub/internal/wire"
)

// A door is the way by which one client came. It decides who the client may be, at login and at
// COM_CHANGE_USER alike.
type door struct {
	hub *session.Hub
	session.Origin
}

// authenticate gives one error for an unknown user, a wrong address and a wrong password.
func (d door) authenticate(proof session.Proof) (*conf.User, error) {
	scramble := proof.Scramble
	if len(scramble) == 1 && scramble[0] == 0 { // how some clients send no password
		scramble = nil
	}
	user := d.hub.Snapshot().Config.UserFrom(proof.User, d.Address)
	if user == nil || subtle.ConstantTimeCompare(scramble, scrambleOf(user.Password, proof.Method, proof.Salt)) == 0 {
		using := map[bool]string{true: "YES", false: "NO"}[len(scramble) > 0]
		return nil, wire.Errorf(mysql.ER_ACCESS_DENIED_ERROR, "Access denied for user '%s'@'%s' (using password: %s)", proof.User, d.Address, using)
	}
	if user.RequireTLS && !d.Secure {
		const secureTransportRequired = 3159
		return nil, wire.Errorf(secureTransportRequired, "Connections using insecure transport are prohibited for user '%s'", user.Name)
	}
	return user, nil
}

func scrambleOf(password, method string, salt []byte) []byte {
	if method == mysql.AUTH_NATIVE_PASSWORD {
		return mysql.CalcNativePassword(salt, []byte(password))
	}
	return mysql.CalcCachingSha2Password(salt, []byte(password))
}
