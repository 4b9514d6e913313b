package backend

import (
	"encoding/binary"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// Prepared statements stay open for reuse, within these bounds. The one per server is half of the
// default max_prepared_stmt_count.
const (
	statementsPerConn     = 256
	statementBytesPerConn = 1 << 20
	statementsPerServer   = 8000
)

// statementCache maps a statement, with the state it was prepared under, to its id.
type statementCache struct {
	byKey map[string]*cachedStatement
	bytes int
	clock uint64 // counts sends
	key   []byte
}

type cachedStatement struct {
	id   uint32
	used uint64
	// types has the family of each parameter's values so far, or 0 while all were NULL.
	types []uint16
}

// admit reports whether the parameters are of the types that the statement has had, and notes them.
// MySQL remembers types: once given a number, a statement turns later strings into numbers too. So
// one client's types would change another's answer.
func (s *cachedStatement) admit(params []wire.Param) bool {
	for i := range params {
		if family := params[i].Family(); family != 0 && s.types[i] != 0 && family != s.types[i] {
			return false
		}
	}
	for i := range params {
		s.types[i] = max(s.types[i], params[i].Family())
	}
	return true
}

func (c *Conn) prepareAll(requests []Request) error {
	c.ids = c.ids[:0]
	for i := range requests {
		var id uint32
		if requests[i].Format == wire.Binary {
			var err error
			if id, err = c.statementID(requests[i].SQL, requests[i].Params); err != nil {
				return err
			}
		}
		c.ids = append(c.ids, id)
	}
	return nil
}

func (c *Conn) statementID(sql []byte, params []wire.Param) (uint32, error) {
	if id, known := c.knownStatement(sql, params); known {
		return id, nil
	}
	for c.tooManyStatements() {
		if !c.evictStatement(c.statements.clock) {
			break
		}
	}
	for {
		id, err := c.addStatement(sql, params)
		if wire.Code(err) != mysql.ER_MAX_PREPARED_STMT_COUNT_REACHED || !c.evictStatement(c.statements.clock) {
			return id, err
		}
	}
}

// knownStatement leaves the key of a statement that it does not find, for addStatement.
func (c *Conn) knownStatement(sql []byte, params []wire.Param) (id uint32, known bool) {
	cache := &c.statements
	cache.key = append(append(append(append(cache.key[:0], c.settings.key...), 0), c.database...), 0)
	cache.key = append(cache.key, sql...)
	for variant, end := uint32(0), len(cache.key); ; variant++ {
		cache.key = binary.LittleEndian.AppendUint32(cache.key[:end], variant)
		s := cache.byKey[string(cache.key)]
		if s == nil {
			return 0, false
		}
		if len(s.types) == len(params) && s.admit(params) {
			s.used = cache.clock
			return s.id, true
		}
	}
}

func (c *Conn) addStatement(sql []byte, params []wire.Param) (uint32, error) {
	cache := &c.statements
	prepared, err := c.prepare(sql)
	if err != nil {
		return 0, err
	}
	if cache.byKey == nil {
		cache.byKey = map[string]*cachedStatement{}
	}
	s := &cachedStatement{id: prepared.ID, used: cache.clock, types: make([]uint16, len(params))}
	s.admit(params)
	cache.byKey[string(cache.key)] = s
	cache.bytes += len(cache.key)
	c.Server.prepared.Add(1)
	return prepared.ID, nil
}

func (c *Conn) tooManyStatements() bool {
	return len(c.statements.byKey) >= statementsPerConn || c.statements.bytes > statementBytesPerConn ||
		c.Server.prepared.Load() >= statementsPerServer
}

// evictStatement closes the least recently used statement, if it was last used before a time on the cache's clock.
func (c *Conn) evictStatement(before uint64) bool {
	cache := &c.statements
	oldest, victim := before, ""
	for key, s := range cache.byKey {
		if s.used < oldest {
			oldest, victim = s.used, key
		}
	}
	if victim == "" {
		return false
	}
	err := c.closeStatement(cache.byKey[victim].id)
	delete(cache.byKey, victim)
	cache.bytes -= len(victim)
	c.Server.prepared.Add(-1)
	return err == nil
}

func (c *Conn) forgetStatements() {
	c.Server.prepared.Add(-int32(len(c.statements.byKey)))
	c.statements, c.promotion.sightings = statementCache{}, nil
}

// closeStatement only queues the command, which has no reply.
func (c *Conn) closeStatement(id uint32) error {
	return c.write(mysql.COM_STMT_CLOSE, binary.LittleEndian.AppendUint32(nil, id))
}

// prepare leaves the statement's result columns in c.columns.
func (c *Conn) prepare(sql []byte) (wire.Prepared, error) {
	if err := c.write(mysql.COM_STMT_PREPARE, sql); err != nil {
		return wire.Prepared{}, err
	}
	packet, err := c.ask()
	if err != nil {
		return wire.Prepared{}, err
	}
	prepared, err := wire.ParsePrepared(packet)
	if err != nil {
		return prepared, c.lost(err)
	}
	if err := c.readColumns(int(prepared.Params)); err != nil {
		return prepared, err
	}
	return prepared, c.readColumns(int(prepared.Columns))
}

// Describe has the server check a statement without running it, and returns its result columns,
// which are valid until the next reply.
func (c *Conn) Describe(sql []byte) ([]wire.Column, error) {
	prepared, err := c.prepare(sql)
	if err != nil {
		return nil, err
	}
	if err := c.closeStatement(prepared.ID); err != nil {
		return nil, err
	}
	return c.columns, c.flush()
}
