package session

import (
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/plan"
	"myhub/internal/wire"
)

// tablePoll is how often LOCK TABLES looks whether the tables' users have finished. They do not
// report it, which would cost every statement a lock.
const tablePoll = 5 * time.Millisecond

// tableLocks are the LOCK TABLES of a hub's sessions, and the hub's own holds. No server knows of them.
//
// A statement publishes its plan and then reads count; LOCK TABLES raises count and then reads the
// plans. So at least one of them sees the other.
type tableLocks struct {
	count atomic.Int32

	mu       sync.Mutex
	requests []*tableLock // in order of arrival
}

type tableLock struct {
	tables []plan.TableUse
	// schemas are those in which no transaction may start.
	schemas  []string
	granted  bool
	released chan struct{}
}

func newTableLock(tables []plan.TableUse) *tableLock {
	return &tableLock{tables: tables, released: make(chan struct{})}
}

func (l *tableLocks) add(lock *tableLock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, lock)
	l.count.Add(1)
}

// remove may be called again.
func (l *tableLocks) remove(lock *tableLock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.requests, lock); i >= 0 {
		l.requests = slices.Delete(l.requests, i, i+1)
		l.count.Add(-1)
		close(lock.released)
	}
}

func inSchemas(uses []plan.TableUse, schemas []string) bool {
	return slices.ContainsFunc(uses, func(use plan.TableUse) bool { return slices.Contains(schemas, use.Schema) })
}

// tableUses are the tables that a session is using, for other sessions' LOCK TABLES to wait for.
type tableUses struct {
	running atomic.Pointer[plan.Plan]
	// kept has those of the open transaction. Its own session changes it under mu.
	mu   sync.Mutex
	kept []plan.TableUse
	// lock is the session's own, or nil.
	lock *tableLock
	// ended counts the transactions that have let go of tables.
	ended atomic.Uint32
	// viewed is the snapshot under which the transaction's view was opened, once it has left that.
	viewed *Snapshot
}

func conflict(a, b []plan.TableUse) bool {
	return slices.ContainsFunc(a, func(x plan.TableUse) bool {
		return slices.ContainsFunc(b, func(y plan.TableUse) bool { return x.TableID == y.TableID && (x.Write || y.Write) })
	})
}

// enterTables waits until no other session's lock stands against the statement.
func (s *Session) enterTables(p *plan.Plan) error {
	if s.tables.lock != nil {
		return s.tables.lock.covers(p.Tables)
	}
	locks := &s.hub.tableLocks
	if s.tables.running.Store(p); locks.count.Load() == 0 {
		return nil
	}
	timeout := s.lockTimeout()
	for {
		// A transaction passes a request that still waits, since that may be waiting for it.
		blocker := locks.blocker(p.Tables, len(s.tables.kept) > 0, s.Tx != nil || !s.Autocommit)
		if blocker == nil {
			return nil
		}
		s.tables.running.Store(nil)
		if err := await(s, blocker.released, timeout); err != nil {
			return err
		}
		s.tables.running.Store(p)
	}
}

func (l *tableLocks) blocker(tables []plan.TableUse, onlyGranted, transactional bool) *tableLock {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lock := range l.requests {
		if (lock.granted || !onlyGranted) && (conflict(lock.tables, tables) || transactional && inSchemas(tables, lock.schemas)) {
			return lock
		}
	}
	return nil
}

// leaveTables lets an open transaction keep the statement's tables.
func (s *Session) leaveTables(p *plan.Plan) {
	t := &s.tables
	for i := 0; s.Tx != nil && i < len(p.Tables); i++ {
		use := &p.Tables[i]
		if !slices.ContainsFunc(t.kept, func(old plan.TableUse) bool { return old.TableID == use.TableID && (old.Write || !use.Write) }) {
			t.mu.Lock()
			t.kept = append(t.kept, *use)
			t.mu.Unlock()
		}
	}
	t.running.Store(nil)
}

func (t *tableUses) endTransaction() {
	if t.viewed = nil; len(t.kept) > 0 {
		t.mu.Lock()
		t.kept = t.kept[:0]
		t.mu.Unlock()
		t.ended.Add(1)
	}
}

func (t *tableUses) standsAgainst(tables []plan.TableUse) bool {
	if p := t.running.Load(); p != nil && conflict(p.Tables, tables) { // first, since tables pass from there to kept
		return true
	}
	return t.keeps(tables)
}

func (t *tableUses) keeps(tables []plan.TableUse) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return conflict(t.kept, tables)
}

func (t *tableUses) keepsIn(schemas []string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return inSchemas(t.kept, schemas)
}

// covers holds a session to the tables that it has locked, each used once under its alias.
func (l *tableLock) covers(uses []plan.TableUse) error {
	free := slices.Clone(l.tables)
	for _, use := range uses {
		i := slices.IndexFunc(free, func(locked plan.TableUse) bool {
			return locked.TableID == use.TableID && (use.Implied && (locked.Write || !use.Write) || !locked.Implied && locked.Alias == use.Alias)
		})
		switch {
		case i < 0:
			return wire.Errorf(mysql.ER_TABLE_NOT_LOCKED, "Table '%s' was not locked with LOCK TABLES", use.Alias)
		case use.Write && !free[i].Write:
			return wire.Errorf(mysql.ER_TABLE_NOT_LOCKED_FOR_WRITE, "Table '%s' was locked with a READ lock and can't be updated", use.Alias)
		case !use.Implied:
			free = slices.Delete(free, i, i+1)
		}
	}
	return nil
}

func (s *Session) lockTables(tables []plan.TableUse) error {
	err := s.commit()
	if s.releaseTables(); err != nil {
		return err
	}
	lock := newTableLock(tables)
	s.tables.lock = lock
	s.hub.tableLocks.add(lock)
	for timeout := s.lockTimeout(); !s.hub.grant(lock); {
		if err := await(s, time.After(tablePoll), timeout); err != nil {
			s.releaseTables()
			return err
		}
	}
	return nil
}

func (h *Hub) grant(lock *tableLock) bool {
	locks := &h.tableLocks
	locks.mu.Lock()
	defer locks.mu.Unlock()
	earlier := locks.requests[:slices.Index(locks.requests, lock)]
	lock.granted = !slices.ContainsFunc(earlier, func(other *tableLock) bool { return conflict(other.tables, lock.tables) }) &&
		!slices.ContainsFunc(h.all(), func(s *Session) bool { return s.tables.standsAgainst(lock.tables) })
	return lock.granted
}

// unlockTables commits, but only if there was a lock.
func (s *Session) unlockTables() error {
	if s.tables.lock == nil {
		return nil
	}
	defer s.releaseTables()
	return s.commit()
}

func (s *Session) releaseTables() {
	if lock := s.tables.lock; lock != nil {
		s.tables.lock = nil
		s.hub.tableLocks.remove(lock)
	}
}

// lockTimeout is nil, which never fires, unless the session has set lock_wait_timeout.
func (s *Session) lockTimeout() <-chan time.Time {
	seconds, err := strconv.Atoi(s.Settings.Get("lock_wait_timeout"))
	if err != nil {
		return nil
	}
	return time.After(time.Duration(seconds) * time.Second)
}

func await[T any](s *Session, event <-chan T, timeout <-chan time.Time) error {
	select {
	case <-event:
		return nil
	case <-timeout:
		return wire.Errorf(mysql.ER_LOCK_WAIT_TIMEOUT, "Lock wait timeout exceeded; try restarting transaction")
	case <-s.Borrower.Context().Done():
		return wire.ErrInterrupted
	}
}
