package session

import (
	"strings"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// A setting is the value of one of the hub's own variables, plus one. Zero leaves it to the next
// level: a session follows the global value, and that follows the file.
type setting uint32

// globalSettings are what SET GLOBAL has assigned.
type globalSettings [exec.HubVariables]atomic.Uint32

// adoptSettings lets a file whose readPolicy has changed outrank an earlier SET GLOBAL.
func (h *Hub) adoptSettings(next *Snapshot) {
	if h.Snapshot().Config.ReadPolicy != next.Config.ReadPolicy {
		h.globals[exec.PolicyVariable].Store(0)
	}
}

func (s *Session) hubValue(v exec.HubVariable, global bool) uint32 {
	if own := s.splitting.settings[v]; own != 0 && !global {
		return uint32(own) - 1
	}
	if shared := s.hub.globals[v].Load(); shared != 0 {
		return shared - 1
	}
	if v == exec.PolicyVariable {
		return uint32(s.snapshot.Config.ReadPolicy)
	}
	return 0
}

func (s *Session) policy() conf.ReadPolicy {
	return conf.ReadPolicy(s.hubValue(exec.PolicyVariable, false))
}

func (s *Session) enabled(v exec.HubVariable) bool { return s.hubValue(v, false) != 0 }

// HubVariable gives a policy's name, or ON or OFF.
func (v viewer) HubVariable(variable exec.HubVariable, global bool) string {
	switch value := v.session.hubValue(variable, global); {
	case variable == exec.PolicyVariable:
		return conf.ReadPolicy(value).String()
	case value != 0:
		return "ON"
	}
	return "OFF"
}

// setHubVariables assigns all the variables, or none.
func (s *Session) setHubVariables(set plan.SetHubVariables) error {
	queries, others := make([]derived, len(set.Items)), s.derive("SET %s", set.Others)
	for i, item := range set.Items {
		if item.Global && (!s.Admin || s.account.ReadOnly) {
			return wire.Denied("SUPER")
		}
		queries[i] = s.selecting(item.Value)
	}
	settings := make([]setting, len(set.Items))
	for i, item := range set.Items {
		var err error
		if settings[i], err = s.settingOf(item, queries[i]); err != nil {
			return err
		}
	}
	if set.Others != nil {
		if err := s.runDerived(others); err != nil {
			return err
		}
	}
	for i, item := range set.Items {
		if !item.Global {
			s.splitting.settings[item.Variable] = settings[i]
			continue
		}
		s.hub.globals[item.Variable].Store(uint32(settings[i]))
		s.hub.Log.Warn("an admin set a global variable", "user", s.User, "name", item.Variable.String(), "value", viewer{s}.HubVariable(item.Variable, true))
		s.call.OK.Info = append(s.call.OK.Info[:0], "This outlives a reload, unless that changes readPolicy, but not a restart"...)
	}
	return nil
}

// runDerived is quietly for a statement that may be a Control.
func (s *Session) runDerived(d derived) error {
	p, err := s.ready(d, s.Database)
	switch {
	case err != nil:
		return err
	case p.Control != nil:
		return s.control(p.Control)
	}
	return s.quietly(d, exec.Discard{})
}

func (s *Session) settingOf(item plan.HubAssignment, query derived) (setting, error) {
	text := item.Word
	if text == "default" {
		return 0, nil
	}
	if item.Value != nil {
		value, err := s.valueOf(query)
		if err != nil {
			return 0, err
		}
		if text = string(value); value == nil {
			text = "NULL"
		}
	}
	if item.Variable == exec.PolicyVariable {
		if policy, known := conf.ParseReadPolicy(text); known {
			return setting(policy) + 1, nil
		}
	} else {
		switch strings.ToLower(text) {
		case "0", "off", "false":
			return 1, nil
		case "1", "on", "true":
			return 2, nil
		}
	}
	return 0, wire.Errorf(mysql.ER_WRONG_VALUE_FOR_VAR, "Variable '%s' can't be set to the value of '%.200s'", item.Variable, text)
}
