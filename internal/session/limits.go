package session

import (
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/time/rate"

	"myhub/conf"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// limits are the means by which a session keeps to its user's maxQps and maxQueryTime.
type limits struct {
	// rate is shared by the user's sessions. It is nil without a limit.
	rate    *rate.Limiter
	timer   *time.Timer
	expired chan struct{}
}

// rateOf allows a second's statements at once. It outlives the user's sessions, so that connecting
// again gains nothing.
func (h *Hub) rateOf(user *conf.User) *rate.Limiter {
	if user.MaxQPS == 0 {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if known := h.rates[user.Name]; known == nil || known.Burst() != user.MaxQPS {
		h.rates[user.Name] = rate.NewLimiter(rate.Limit(user.MaxQPS), user.MaxQPS)
	}
	return h.rates[user.Name]
}

// limited executes a statement that needs a server. COMMIT and ROLLBACK do not come this way, so a
// transaction can always end.
func (s *Session) limited(p *plan.Plan, out exec.Sink) error {
	if s.limits.rate != nil && !s.limits.rate.Allow() {
		return wire.Errorf(mysql.ER_USER_LIMIT_REACHED, "User '%s' has exceeded the 'maxQps' resource (current value: %d)", s.User, s.account.MaxQPS)
	}
	return s.timed(p, out)
}

func (s *Session) timed(p *plan.Plan, out exec.Sink) error {
	if s.account.MaxQueryTime == 0 || p.Defines { // DDL that is cut short leaves more work than it saves
		return s.execute(p, out)
	}
	s.startTimer()
	err := s.execute(p, out)
	if s.limits.timer.Stop() {
		return err
	}
	<-s.limits.expired
	s.Borrower.Resume()
	// A write that got through must say so. A read may have been cut short without an error, as SLEEP is.
	if wire.Code(err) == mysql.ER_QUERY_INTERRUPTED || err == nil && s.reply.hasRows && !p.Writes {
		return s.errTimeout()
	}
	return err
}

func (s *Session) startTimer() {
	if s.limits.timer != nil {
		s.limits.timer.Reset(s.account.MaxQueryTime)
		return
	}
	s.limits.expired = make(chan struct{}, 1)
	s.limits.timer = time.AfterFunc(s.account.MaxQueryTime, func() {
		s.Borrower.Interrupt()
		s.limits.expired <- struct{}{}
	})
}

func (s *Session) errTimeout() error {
	const onMySQL, onMariaDB = 3024, 1969
	code := uint16(onMySQL)
	if s.Dialect.MariaDB {
		code = onMariaDB
	}
	return wire.Errorf(code, "Query execution was interrupted, maxQueryTime of %v exceeded", s.account.MaxQueryTime)
}
