package session

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// maxSettingsBytes bounds a session's variables, which travel to each connection that it uses.
const maxSettingsBytes = 8 << 20

// ensureSettings gives a new session its variables, which takes a server to have been reached.
func (s *Session) ensureSettings() error {
	if s.Settings != nil {
		return nil
	}
	engine := s.snapshot.Engine
	for i := 0; engine.Cluster.Info() == nil && i < len(engine.Cluster.Nodes); i++ {
		_ = engine.Catalog.Ready(s.Borrower.Context(), engine.Cluster.Nodes[i]) // any one server will do
	}
	info := engine.Cluster.Info()
	if info == nil {
		return wire.ErrNoServer
	}
	return s.configure(info.Login(s.login.Collation, s.account.Charset))
}

func (s *Session) configure(settings *backend.Settings) error {
	info := s.snapshot.Engine.Cluster.Info()
	if s.account.ReadOnly { // so that a stored function cannot write either
		settings = settings.With(exec.ReadOnlyVariable(info.MariaDB), "1")
	}
	if len(settings.Key()) > maxSettingsBytes {
		return wire.Unsupported("more than 4 MB in a session's variables", "keep large values in a table")
	}
	s.profiler.follow(s.Settings, settings)
	if err := s.Configure(settings, info); err != nil {
		return err
	}
	s.publishTimeouts()
	return nil
}

// adopt takes over the variables that the statement set on a server.
func (s *Session) adopt(p *plan.Plan) error {
	settings, autocommit := s.Settings, s.Autocommit
	for name, literal := range s.call.Assigned {
		switch {
		case name == exec.LastInsertIDVariable:
			s.LastInsertID, _ = strconv.ParseUint(literal, 10, 64)
		case name == exec.FoundRowsVariable:
			s.FoundRows, _ = strconv.ParseUint(literal, 10, 64)
		case name == plan.AutocommitVariable:
			var err error
			if autocommit, err = switchValue(literal); err != nil {
				return err
			}
		case slices.Contains(p.Defaults, name), literal == "NULL" && name[0] == '@':
			settings = settings.With(name, "")
		default:
			settings = settings.With(name, literal)
		}
	}
	if settings != s.Settings {
		if err := s.configure(settings); err != nil {
			return err
		}
	}
	return s.setAutocommit(autocommit)
}

// switchValue reads autocommit from the literal of a user variable.
func switchValue(literal string) (bool, error) {
	value := strings.TrimSuffix(strings.TrimPrefix(literal, "("), "|0)")
	if parts := strings.Split(literal, "'"); len(parts) == 3 {
		text, _ := hex.DecodeString(parts[1])
		value = string(text)
	}
	switch strings.ToUpper(value) {
	case "1", "ON":
		return true, nil
	case "0", "OFF":
		return false, nil
	}
	return false, wire.Errorf(mysql.ER_WRONG_VALUE_FOR_VAR, "Variable 'autocommit' can't be set to the value of '%s'", value)
}
