package idgen

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/bwmarrin/snowflake"
)

// An id is milliseconds, then a node number, then a step: the library's default layout. Time is
// cut into windows, and the ledger counts leases: lease n is node n%nodeCount in window n/nodeCount.
const (
	nodeCount    = 1 << 10
	idsPerNode   = 1 << 12 // in one millisecond
	idsPerMilli  = nodeCount * idsPerNode
	idsPerWindow = idsPerMilli << 12

	// stride is how far the step moves when the clock does. Were it reset, a slow stream of ids
	// would all fall on one sub-table. This is 1 modulo 8, so small rules are served in turn, and
	// the golden section modulo 1024, so rules that group adjacent slots are served evenly too.
	stride = 1657

	// maxSnowflake leaves room to add any demand without overflow.
	maxSnowflake = math.MaxUint64 - 4*maxRoom
)

// A lease is the same run of ids, its lane, in each millisecond of a window. Adjacent node numbers
// make a wider lane, and all of them make one unbroken block, which may cover several windows.
type lease struct {
	start, end uint64 // of the windows; end is excluded, and 0 for no lease
	lane, size uint64 // the lane's place within a millisecond
}

func leaseOf(c claim) lease {
	return lease{
		start: (c.after + 1) / nodeCount * idsPerWindow,
		end:   (c.through/nodeCount + 1) * idsPerWindow,
		lane:  (c.after + 1) % nodeCount * idsPerNode,
		size:  min(c.through-c.after, nodeCount) * idsPerNode,
	}
}

func (l lease) contains(id uint64) bool {
	return l.start <= id && id < l.end && id%idsPerMilli-l.lane < l.size
}

// fit finds room consecutive ids, at from or else in the next lane, where it keeps from's step.
func (l lease) fit(from, room uint64) (start uint64, ok bool) {
	if l.size < idsPerMilli {
		if room > l.size {
			return 0, false
		}
		lane := from - from%idsPerMilli + l.lane
		if from+room > lane+l.size {
			lane += idsPerMilli
		}
		if from < lane {
			from = lane + from%idsPerNode%(l.size-room+1)
		}
	}
	return from, from+room <= l.end
}

// snowflakes makes ids that follow the clock, or run ahead of it when they must in order to grow.
type snowflakes struct {
	cursor
	clock   clock
	lease   lease
	stamper stamper
	stamp   uint64 // the time and node bits at the last statement
	jump    uint64 // the next stride
}

func newSnowflakes(columnMax uint64, clock clock) *snowflakes {
	// The first stride is random, for a hub that is restarted after each insert.
	return &snowflakes{cursor: cursor{limit: min(columnMax, maxSnowflake)}, clock: clock, jump: 1 + rand.Uint64N(idsPerNode)}
}

// firstIDAt is the smallest id of a millisecond.
func firstIDAt(t time.Time) uint64 {
	return uint64(min(max(t.UnixMilli()-snowflake.Epoch, 0), math.MaxInt64/idsPerMilli)) * idsPerMilli
}

func (s *snowflakes) take(d demand) (IDs, bool) {
	l := s.lease
	if l.end == 0 {
		return IDs{}, false
	}
	stamp := uint64(max(s.stamper.Generate(), 0)) &^ (idsPerNode - 1)
	from := s.last + 1
	if stamp != s.stamp {
		from = s.last + s.jump
	}
	// The upper bound lets a lease serve even if it took the rest of its window to arrive.
	if earliest := min(max(stamp, l.start+l.lane), l.end-2*idsPerMilli+l.lane); from < earliest {
		from = earliest + from%idsPerNode
	}
	from, ok := l.fit(from, d.room())
	first, last := d.reach(from - 1)
	if !ok || from-1+last > s.limit {
		return IDs{}, false
	}
	s.last, s.stamp, s.jump = from-1+last, stamp, stride
	return IDs{first: from - 1 + first, increment: d.increment}, true
}

func (s *snowflakes) outdated(now time.Time) bool { return firstIDAt(now) >= s.lease.end }

// skip needs the ledger only for an id that another hub may yet come to.
func (s *snowflakes) skip(id uint64, now time.Time) bool {
	id = min(id, s.limit)
	s.last = max(s.last, id)
	return id < firstIDAt(now) || id < s.lease.start || s.lease.contains(id)
}

func (s *snowflakes) propose(reserved uint64, d demand, now time.Time) (claim, bool) {
	from := max(firstIDAt(now), s.last-s.last%idsPerMilli+idsPerMilli)
	window := from / idsPerWindow
	nodes := max(1, (d.room()+idsPerNode-1)/idsPerNode)
	switch {
	case d.count == 0: // close the window of the explicit id to every later lease
		window = max(window, s.last/idsPerWindow+1)
	case nodes >= nodeCount: // whole windows that have not begun, with room for a stride
		window++
		nodes = ((d.room()+idsPerNode)/idsPerWindow + 1) * nodeCount
	}
	first := max(reserved+1, window*nodeCount)
	if node := first % nodeCount; node > 0 && node+nodes > nodeCount {
		first += nodeCount - node
	}
	c := claim{after: first - 1, through: first - 1 + nodes}
	if d.count > 0 && max(from, leaseOf(c).start)+2*idsPerMilli+d.room() > s.limit {
		return claim{}, false
	}
	s.lease = lease{}
	return c, true
}

func (s *snowflakes) hold(c claim, _ time.Time) {
	s.lease = leaseOf(c)
	s.stamper = s.clock.stamper(s.lease.lane / idsPerNode)
}

// A lease is not worth giving back: the next window has as many again.
func (s *snowflakes) unused() (above uint64, ok bool) { return 0, false }
