package session

import (
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/plan"
	"myhub/internal/wire"
)

func (s *Session) control(control plan.Control) error {
	switch c := control.(type) {
	case plan.Use:
		return s.use(c.Database)
	case plan.Begin:
		return s.startTransaction(c)
	case plan.End:
		return s.endTransaction(c)
	case plan.Savepoint:
		return s.savepoint(c)
	case plan.NextTransaction:
		return s.setNextTransaction(c.Characteristics)
	case plan.SetAutocommit:
		return s.setAutocommit(c.On)
	case plan.ShowWarnings:
		return s.showWarnings(c)
	case plan.Kill:
		return s.kill(c)
	}
	return nil // plan.Nothing
}

func (s *Session) kill(kill plan.Kill) error {
	text := s.call.Value(kill.ID).Text
	id, _ := strconv.ParseUint(string(text), 10, 32)
	switch victim := s.hub.find(uint32(id)); {
	case victim == nil:
		return wire.Errorf(mysql.ER_NO_SUCH_THREAD, "Unknown thread id: %s", text)
	case victim.User != s.User && !s.Admin:
		return wire.Errorf(mysql.ER_KILL_DENIED_ERROR, "You are not owner of thread %d", id)
	case victim == s && kill.OnlyQuery:
		return wire.ErrInterrupted
	case kill.OnlyQuery:
		victim.Borrower.Interrupt()
	default:
		victim.end()
	}
	return nil
}
