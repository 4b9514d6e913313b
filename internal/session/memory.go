package session

import (
	"context"
	"errors"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/quota"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// The pools are the process's, like its memory. A command takes from them in this order.
var (
	packetPool   = quota.NewPool("large packets", 256<<20, time.Minute)
	scanPool     = quota.NewPool("scans of large statements", 192<<20, time.Minute)
	workPool     = quota.NewPool("large statements", 384<<20, time.Minute)
	preparedPool = quota.NewPool("prepared statements", 1<<30, 0)
)

// An idle session keeps the scan and the plan of its last statement only within these bounds.
const maxIdleHoles, maxIdleText = 256, 4 << 10

// memory is what a session holds of the pools.
type memory struct {
	packet, scan, work quota.Share
	// large is set while the command is beyond maxIdleText.
	large bool
}

// countMemory makes a session that is about to serve draw on the pools.
func (s *Session) countMemory(conn *wire.Conn) {
	of := func(pool *quota.Pool) quota.Share { return quota.Share{Pool: pool, User: s.User} }
	s.memory = memory{packet: of(packetPool), scan: of(scanPool), work: of(workPool)}
	s.prepared.memory, s.request.Memory = of(preparedPool), &s.memory.work
	conn.Admit = func(bytes int) error { return s.memory.packet.Await(context.Background(), bytes) }
}

// readCommand tells a client why its packet is not read, since the connection then has to end.
func (s *Session) readCommand() ([]byte, error) {
	conn := s.reply.Conn
	conn.MaxPacket = s.snapshot.Config.MaxStatementBytes
	packet, err := conn.Read()
	if err == nil {
		s.memory.packet.Keep(len(packet))
		s.memory.large = len(packet) > maxIdleText
		return packet, nil
	}
	s.memory.packet.Keep(0)
	if errors.Is(err, wire.ErrTooLarge) {
		err = wire.Errorf(mysql.ER_NET_PACKET_TOO_LARGE, "Got a packet bigger than 'max_allowed_packet' bytes; the hub's limit is maxStatementSize")
	}
	if wire.Code(err) != 0 {
		conn.SkipRest()
		_ = s.reply.WriteError(wire.AsError(err))
		_ = conn.Flush()
	}
	return nil, err
}

// freeScan is a text whose scan is too small to be worth counting.
const freeScan = 64 << 10

// scanCounted waits for the most that a large text's scan can take, and then keeps what it took.
func (s *Session) scanCounted(statement *sqltext.Statement, text []byte) (rest []byte, err error) {
	if len(text) <= freeScan { // and too short for ErrTooLong
		return statement.Scan(text, s.Dialect)
	}
	if most := sqltext.MostMemory(text); !s.memory.scan.Raise(most) {
		s.memory.work.Keep(0) // an earlier statement's, for which the holders of scans may be waiting
		if err := s.memory.scan.Await(s.Borrower.Context(), most); err != nil {
			return nil, err
		}
	}
	if rest, err = statement.Scan(text, s.Dialect); errors.Is(err, sqltext.ErrTooLong) {
		err = wire.Errorf(mysql.ER_TOO_BIG_SELECT, "%v", err)
	}
	s.memory.scan.Keep(statement.Memory())
	return rest, err
}

// releaseMemory ends a command, and lets go of all that may point into a large one.
func (s *Session) releaseMemory() {
	if s.memory.large || s.memory.work.Held() > 0 || isLarge(s.call.Statement) || isLarge(s.request.Statement) {
		s.call, s.statement, s.request.Statement = exec.Call{Session: &s.Session}, sqltext.Statement{}, nil
		s.process.plan.Store(nil)
	}
	s.memory.packet.Keep(0)
	s.memory.scan.Keep(0)
	s.memory.work.Keep(0)
}

func isLarge(s *sqltext.Statement) bool {
	return s != nil && (len(s.Holes) > maxIdleHoles || len(s.Text) > maxIdleText)
}
