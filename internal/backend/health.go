package backend

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/clock"
	"myhub/internal/wire"
)

// beatInterval is the most time between pings. A ping and then a new connection each get two fifths
// of downAfter, so a silent server is known within it.
const beatInterval = 400 * time.Millisecond

// A condition is one bit of what is wrong with a server.
type condition = uint32

const (
	// failing is a server that the last attempt could not log in to. Clients of a primary still try
	// it, which is quick, and finds it as soon as it is back.
	failing  condition = 1 << iota
	silent             // it does not answer at all
	disabled           // by an admin
	replaced           // its name now stands for another server
	retired
)

type health struct {
	conditions atomic.Uint32
	// cause is why the server is failing.
	cause atomic.Pointer[string]
	// responseTime is a moving average of pings, in nanoseconds. It is 0 until the first.
	responseTime atomic.Int64
	// dials ends when the connections are cut, and with it the attempts to open more.
	dials         atomic.Pointer[era]
	outages, lost atomic.Uint64
	// stop ends the watch, if there is one. The lineage's lock guards changes.
	stop atomic.Pointer[context.CancelFunc]
}

type era struct {
	ctx context.Context
	end context.CancelFunc
}

func (h *health) has(c condition) bool { return h.conditions.Load()&c != 0 }

// set reports whether it changed anything.
func (h *health) set(c condition, on bool) bool {
	if on {
		return h.conditions.Or(c)&c != c
	}
	return h.conditions.And(^c)&c != 0
}

func (h *health) renew() {
	next := &era{}
	next.ctx, next.end = context.WithCancel(context.Background())
	if last := h.dials.Swap(next); last != nil {
		last.end()
	}
}

// refusal is why a pool lends nothing just now, or nil. A primary that an admin took down still
// serves the hub's own work, such as recovery and KILL.
func (s *Server) refusal(p *pool) error {
	switch conditions := s.health.conditions.Load(); {
	case conditions&replaced != 0:
		return s.unreachable("its address has changed; try again")
	case conditions&silent != 0:
		return s.unreachable("it does not answer")
	case conditions&disabled != 0 && p != s.control:
		return s.unreachable("an administrator has taken it down")
	}
	return nil
}

// Available is false for a server that is known to be down, or that an admin has taken down.
func (s *Server) Available() bool { return !s.health.has(failing | silent | disabled) }

func (s *Server) unreachable(cause string) error { return wire.Unreachable(s.Label(), cause) }

// Label is the name that tenants may see. A replica without a name goes by its address otherwise.
func (s *Server) Label() string {
	if s.IsReplica() && s.Name == s.Host().Address {
		return s.Primary().Name + " (replica)"
	}
	return s.Name
}

// IsUnreachable reports whether an error is that of a server that is down, or of a lost connection.
func IsUnreachable(err error) bool { return wire.Code(err) == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE }

func describe(err error) string {
	if wire.Code(err) != 0 {
		return wire.AsError(err).Message
	}
	return err.Error()
}

func (s *Server) startWatch() {
	if s.health.stop.Load() != nil {
		return
	}
	ctx, stop := context.WithCancel(s.lineage.life)
	s.health.stop.Store(&stop)
	s.lineage.watchers.Go(func() {
		defer stop()
		(&heartbeat{Server: s}).run(ctx)
	})
	s.lineage.watchers.Go(func() {
		if s.IsReplica() {
			(&follower{Server: s}).run(ctx)
		} else {
			s.keepSampling(ctx)
		}
	})
}

func (s *Server) stopWatch() {
	if stop := s.health.stop.Swap(nil); stop != nil {
		(*stop)()
		s.health.set(failing|silent, false)
	}
}

// A heartbeat watches one server over a connection of its own.
type heartbeat struct {
	*Server
	conn *Conn
	// strikes counts the attempts in a row that got no answer.
	strikes int
}

func (h *heartbeat) run(ctx context.Context) {
	for ctx.Err() == nil && (!h.health.has(retired) || len(h.openConns()) > 0) {
		downAfter := h.Host().DownAfter
		interval, patience := min(beatInterval, downAfter/10), downAfter*2/5
		if h.conn == nil && !h.connect(ctx, patience) {
			clock.Sleep(ctx, interval)
		} else if !h.beat(ctx, patience, interval) {
			h.conn.quit()
			h.conn = nil
			h.distrust()
		}
	}
	if h.conn != nil {
		h.conn.quit()
	}
}

// beat reports whether the connection can serve for another.
func (h *heartbeat) beat(ctx context.Context, patience, interval time.Duration) bool {
	socket := h.conn.socket
	defer context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) })()
	return h.ping(patience) && h.listen(interval) && sameLogin(h.conn.host, h.Host())
}

// distrust brackets the time without a connection, in which a restart would go unnoticed. That ends
// the pooled connections, and can cost a replica its last transactions.
func (h *heartbeat) distrust() {
	for _, p := range h.allPools() {
		p.suspectIdle()
	}
	if h.IsReplica() {
		h.copy.reached.Store(0)
		nudge(h.copy.sampled)
	} else {
		h.noteAnswers()
	}
}

func (h *heartbeat) ping(patience time.Duration) bool {
	began, timeout := time.Now(), time.AfterFunc(patience, h.conn.Close)
	err := h.conn.command(mysql.COM_PING, "")
	if !timeout.Stop() {
		h.strikes++
		return false
	}
	if err == nil {
		took, average := int64(max(1, time.Since(began))), h.health.responseTime.Load()
		if average > 0 {
			took = (2*average + took) / 3
		}
		h.health.responseTime.Store(took)
	}
	return err == nil
}

// listen waits for the next ping, and returns false at once if the server ends the connection. So a
// restart is noticed before it is over.
func (h *heartbeat) listen(interval time.Duration) bool {
	socket := h.conn.socket
	_ = socket.SetReadDeadline(time.Now().Add(interval))
	_, err := socket.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded) && socket.SetReadDeadline(time.Time{}) == nil
}

func (h *heartbeat) connect(ctx context.Context, patience time.Duration) bool {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	before := h.usage().answered
	conn, err := h.open(bounded, h.Host(), "", false)
	switch timedOut := bounded.Err() != nil; {
	case err == nil:
		h.conn, h.strikes = conn, 0
		h.distrust()
		if h.health.set(failing|silent, false) {
			h.log.Warn("a server is back", "host", h.Name)
		}
	case ctx.Err() != nil:
	case isRefusal(err) || h.usage().answered != before: // it is alive, if busy
		h.strikes = 0
		h.health.set(silent, false)
		h.fail(describe(err))
	case timedOut:
		if h.strikes++; h.strikes > 1 {
			h.fail("it does not answer")
			h.health.set(silent, true)
			h.cutConnections()
		}
	default:
		h.health.set(silent, false)
		h.fail(describe(err))
		if h.strikes++; h.strikes == 2 {
			h.cutConnections()
		}
	}
	return err == nil
}

func (h *heartbeat) fail(cause string) {
	if h.health.cause.Store(&cause); h.health.set(failing, true) {
		h.health.outages.Add(1)
		h.log.Error("a server is down", "host", h.Name, "address", h.Host().Address, "cause", cause)
	}
}
