package move

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"myhub/internal/backend"
)

const (
	// pendingBytes is how much a feed reads ahead of the target.
	pendingBytes = 4 << 20
	// preparedBytes bounds the rows kept for undecided XA transactions, and storedBytes those in the record.
	// A transaction past either is repaired by comparison.
	preparedBytes, storedBytes = 32 << 20, 256 << 10
)

type tableName struct{ database, table string }

// A feed reads one server's binlog, and collects the changes to its sources.
type feed struct {
	ctx      context.Context
	server   *backend.Server
	info     *backend.Info
	layout   *layout
	tables   map[tableName]int
	cascades map[tableName]*cascade
	// moved is signalled when there is news for one who waits for a position.
	moved chan<- struct{}
	// taken is signalled when there is room again.
	taken chan struct{}

	// These belong to the goroutine that reads.
	transaction  transaction
	checksumSize int
	// undecoded is why the last rows could not be read.
	undecoded error
	// indirect is set if a trigger, routine or view mentions a source.
	indirect bool

	mu sync.Mutex
	// position has the transactions that were read to their end, and seen also the one being read.
	position, seen mysql.GTIDSet
	loggedAt       time.Time
	pending        changeSet
	// prepared has the undecided XA transactions whose rows are known, and committed the relevant ones that were decided.
	prepared  map[xid]*changeSet
	committed []xid
	// unknown says that an XA transaction was committed whose rows are not known.
	unknown bool
	// halt is why nothing more is read: errTruncated or a pause.
	halt error
}

type changeSet struct {
	changes map[change]bool
	size    int
}

func (s *changeSet) add(c change) {
	const overhead = 64
	if s.changes == nil {
		s.changes = map[change]bool{}
	}
	if !s.changes[c] {
		s.changes[c], s.size = true, s.size+len(c.row)+overhead
	}
}

// A batch is what a feed has collected.
type batch struct {
	changes        []change
	position, seen mysql.GTIDSet
	loggedAt       time.Time
	prepared       map[xid]*changeSet
	committed      []xid
	unknown        bool
	halt           error
}

// read returns when the stream ends. That is no error if the feed has halted.
func (f *feed) read(serverID uint32) error {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	config := replication.BinlogSyncerConfig{ServerID: serverID, Flavor: flavorOf(f.info), SynchronousEventHandler: f, RowsEventDecodeFunc: f.decodeRows}
	syncer, stream, err := openBinlog(ctx, f.server, config, f.position)
	if err == nil {
		_, err = stream.GetEvent(ctx) // the handler gets the events, and this only the end
		cancel()
		syncer.Close()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.halt != nil {
		return nil
	}
	return streamError(f.server.Name, err)
}

// HandleEvent is called by the syncer for each event. It waits while the feed is full.
func (f *feed) HandleEvent(e *replication.BinlogEvent) error {
	if payload, ok := e.Event.(*replication.TransactionPayloadEvent); ok {
		for _, inner := range payload.Events {
			if err := f.HandleEvent(inner); err != nil {
				return err
			}
		}
		return nil
	}
	f.mu.Lock()
	f.halt = f.handle(e)
	halt, full := f.halt, f.pending.size >= pendingBytes
	f.mu.Unlock()
	for full {
		signal(f.moved)
		select {
		case <-f.ctx.Done():
			return f.ctx.Err()
		case <-f.taken:
		}
		f.mu.Lock()
		full = f.pending.size >= pendingBytes
		f.mu.Unlock()
	}
	if halt != nil {
		signal(f.moved)
	}
	return halt
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// peek leaves the changes where they are.
func (f *feed) peek() batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.batch()
}

func (f *feed) take() batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.batch()
	f.pending, f.committed, f.unknown = changeSet{}, nil, false
	signal(f.taken)
	return b
}

func (f *feed) batch() batch {
	return batch{
		changes: slices.Collect(maps.Keys(f.pending.changes)), position: f.position.Clone(), seen: f.seen.Clone(), loggedAt: f.loggedAt,
		prepared: maps.Clone(f.prepared), committed: f.committed, unknown: f.unknown, halt: f.halt,
	}
}

// reached reports whether the feed has read up to the goal, and otherwise whether it can read on.
func (f *feed) reached(goal mysql.GTIDSet) (reached, stuck bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.position.Contain(goal), f.halt != nil || f.pending.size >= pendingBytes
}

// awaitCommitted returns once reads see the batch's XA commits, which may follow their place in the binlog.
func (f *feed) awaitCommitted(ctx context.Context, conn *backend.Conn, b batch) error {
	if len(b.committed) == 0 {
		return nil
	}
	return poll(ctx, func() (bool, error) {
		listed, err := preparedXIDs(conn)
		f.mu.Lock()
		defer f.mu.Unlock()
		// A name that is in use again was free in between. So is one that is still listed after the feed has filled.
		return f.pending.size >= pendingBytes || !slices.ContainsFunc(b.committed, func(x xid) bool { return listed[x] && f.prepared[x] == nil }), err
	})
}

// undecided reports whether a prepared transaction of the batch has changed a source.
func (b *batch) undecided() bool {
	for _, set := range b.prepared {
		if set.size > 0 {
			return true
		}
	}
	return false
}
