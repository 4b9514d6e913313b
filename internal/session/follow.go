package session

import (
	"net/netip"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/exec"
	"myhub/internal/wire"
)

// An Origin is the way by which a client came.
type Origin struct {
	Address netip.Addr
	Secure  bool
}

// Publish puts a snapshot in force, and ends the sessions that it would not let in. The others
// follow at their next command. As with MySQL, a new password does not end a session.
func (h *Hub) Publish(next *Snapshot) {
	h.adoptSettings(next)
	h.install(next)
	for _, s := range h.all() {
		if s.login.accountIn(next.Config) == nil {
			h.Log.Warn("ended a session that the configuration no longer admits", "connection", s.login.ConnectionID, "user", s.login.Account.Name, "address", s.login.Origin.Address)
			go s.end()
		}
	}
}

func (l *Login) accountIn(cfg *conf.Config) *conf.User {
	if user := cfg.UserFrom(l.Account.Name, l.Origin.Address); user != nil && (l.Origin.Secure || !user.RequireTLS) {
		return user
	}
	return nil
}

// follow moves the session to a snapshot, with the rights and limits that its user has there.
func (s *Session) follow(snapshot *Snapshot) error {
	account := s.login.accountIn(snapshot.Config)
	if account == nil {
		return wire.Errorf(mysql.ER_ACCESS_DENIED_ERROR, "Access denied for user '%s'@'%s'", s.User, s.Host)
	}
	s.noteView()
	last := s.account
	s.snapshot, s.account, s.limits.rate = snapshot, account, s.hub.rateOf(account)
	s.Admin, s.request.Admin = account.Admin, account.Admin
	if s.Settings != nil && account.ReadOnly != last.ReadOnly { // configure sets the variable again if it must
		return s.configure(s.Settings.With(exec.ReadOnlyVariable(s.Dialect.MariaDB), ""))
	}
	return nil
}
