package idgen

import "math/bits"

// IDs are the ids of one statement.
type IDs struct {
	first, increment uint64
	reversed         bool
}

// At is the id of the statement's i-th generated row, counting from 0.
func (ids IDs) At(i int) uint64 {
	id := ids.first + uint64(i)*ids.increment
	if ids.reversed {
		return Reverse(id)
	}
	return id
}

// Reverse mirrors the low 63 bits, so the result fits a signed BIGINT.
func Reverse(n uint64) uint64 { return bits.Reverse64(n) >> 1 }

// Step is a session's auto_increment_increment and auto_increment_offset. Zero means 1.
type Step struct{ Increment, Offset uint64 }

// A demand is what one statement needs. The zero demand takes no ids: it only has the ledger
// record how far an explicit id has moved the column.
type demand struct{ count, increment, offset uint64 }

// maxRoom is more than any statement needs, and keeps sums of ids from overflowing.
const maxRoom = 1 << 46

// room is the length of a run of numbers that holds the ids wherever it starts.
func (d demand) room() uint64 { return d.count * d.increment }

// reach gives the distances from a number to the first and last of the ids that follow it.
func (d demand) reach(after uint64) (first, last uint64) {
	if d.count == 0 {
		return 0, 0
	}
	first = (d.offset+d.increment-1-after%d.increment)%d.increment + 1
	return first, first + d.room() - d.increment
}
