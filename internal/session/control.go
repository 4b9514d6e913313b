package session

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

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
		return s.killBy(c)
	case plan.LockTables:
		return s.lockTables(c.Tables)
	case plan.UnlockTables:
		return s.unlockTables()
	case plan.Prepare:
		return s.prepareNamed(c)
	case plan.Deallocate:
		return s.deallocate(c.Name)
	case plan.SetHubVariables:
		return s.setHubVariables(c)
	case plan.Admin:
		return s.admin(c)
	case plan.GetDiagnostics:
		return s.getDiagnostics(c)
	}
	return nil // plan.Nothing
}

func (s *Session) killBy(kill plan.Kill) error {
	text, err := s.valueOf(s.selecting(kill.ID))
	if err != nil {
		return err
	}
	return s.kill(wire.Number[uint64](text), kill.OnlyQuery) // no connection has the number 0
}

func (s *Session) kill(id uint64, onlyQuery bool) error {
	switch victim := s.hub.find(uint32(id)); {
	case victim == nil || id > math.MaxUint32:
		return wire.Errorf(mysql.ER_NO_SUCH_THREAD, "Unknown thread id: %d", id)
	case victim.User != s.User && !s.Admin:
		return wire.Errorf(mysql.ER_KILL_DENIED_ERROR, "You are not owner of thread %d", id)
	case victim == s && onlyQuery:
		return wire.ErrInterrupted
	case onlyQuery:
		victim.Borrower.Interrupt()
	default:
		victim.end()
	}
	return nil
}

func (s *Session) setOption(body []byte) error {
	if len(body) < 2 || binary.LittleEndian.Uint16(body) > mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF {
		return wire.Errorf(mysql.ER_UNKNOWN_COM_ERROR, "Unknown command")
	}
	s.multiStatements = body[0] == mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON
	return s.reply.WriteEndOfRows(s.status(), 0)
}

// statistics answers COM_STATISTICS. Questions are the commands of the sessions that are open.
func (h *Hub) statistics() []byte {
	var questions uint64
	sessions, uptime := h.all(), time.Since(h.started).Seconds()
	for _, s := range sessions {
		questions += uint64(s.activity.commands.Load()+1) / 2
	}
	return fmt.Appendf(nil, "Uptime: %.0f  Threads: %d  Questions: %d  Queries per second avg: %.3f", uptime, len(sessions), questions, float64(questions)/max(uptime, 1))
}
