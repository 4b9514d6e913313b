package idgen

import "time"

// A sequence counts through blocks of numbers that grow and shrink with the rate.
type sequence struct {
	cursor
	reversed bool
	end      uint64    // of the block that is held, or 0
	spare    uint64    // how far a block reaches beyond the statement that claims it
	since    time.Time // when the block was claimed
}

func newSequence(columnMax uint64, reversed bool) *sequence {
	if reversed {
		columnMax = maxReversedCounter
	}
	return &sequence{cursor: cursor{limit: columnMax}, reversed: reversed}
}

func (s *sequence) take(d demand) (IDs, bool) {
	first, last := d.reach(s.last)
	if s.last >= s.end || last > s.end-s.last {
		return IDs{}, false
	}
	ids := IDs{first: s.last + first, increment: d.increment, reversed: s.reversed}
	s.last += last
	return ids, true
}

func (s *sequence) outdated(time.Time) bool { return false }

func (s *sequence) skip(number uint64, _ time.Time) bool {
	s.last = max(s.last, number)
	return number <= s.end
}

func (s *sequence) propose(reserved uint64, d demand, now time.Time) (claim, bool) {
	after := max(reserved, s.last)
	left := s.limit - min(after, s.limit)
	_, needed := d.reach(after)
	if needed > left {
		return claim{}, false
	}
	switch age := now.Sub(s.since); {
	case s.end == 0: // nothing is known of the rate
	case age < claimLife/4:
		s.spare = 2*s.spare + 1
	case age >= claimLife:
		s.spare = (s.spare - min(s.spare, s.end-min(s.last, s.end))) / 2
	}
	// A crash loses the spare ids: keep them few beside both those used and those left.
	s.spare = min(s.spare, (after+needed)/8, (left-needed)/64)
	s.end = 0
	return claim{after: after, through: after + needed + s.spare}, true
}

func (s *sequence) hold(c claim, now time.Time) {
	s.last, s.end, s.since = max(s.last, c.after), min(c.through, s.limit), now
}

func (s *sequence) unused() (above uint64, ok bool) { return s.last, s.last < s.end }
