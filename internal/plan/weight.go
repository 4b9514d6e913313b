package plan

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// What a statement takes in memory, as measured on the costliest kinds.
const (
	bytesPerHole  = 160
	bytesPerToken = 24
	// bytesPerParsed is for the tree, and for the stack that walks it.
	bytesPerParsed = 1000
	// The rows of an INSERT that the parser is not shown count by these, and not by their holes.
	bytesPerRow, bytesPerRowShape = 250, 1000
	// freeWork is too little to be worth counting.
	freeWork = 512 << 10
)

var errTooComplex = wire.Errorf(mysql.ER_TOO_BIG_SELECT,
	"The statement has more than %d tokens outside lists of plain values and repeated rows, or nests them too deeply; divide it", syntax.MaxTokens)

// Weight estimates what a statement's plan takes, and its execution.
func Weight(s *sqltext.Statement) int {
	return bytesPerHole*len(s.Holes) + bytesPerToken*s.Tokens + 4*len(s.Shape)
}

// tokenize waits for the memory that planning takes, and refuses what is past the limits.
func (r *Request) tokenize() (*sqltext.Source, error) {
	s := r.Statement
	if err := r.await(bytesPerToken*s.Tokens + 2*len(s.Shape)); err != nil {
		return nil, err
	}
	source := s.Tokenize()
	size, ok := syntax.Measure(source)
	if !ok {
		return nil, errTooComplex
	}
	rows := size.Omitted
	need := Weight(s) + bytesPerParsed*size.Parsed - bytesPerHole*rows.Holes + bytesPerRow*rows.Count + bytesPerRowShape*min(rows.Shapes, maxRowShapes)
	if r.counts(need) && !r.Memory.Raise(need) {
		if err := r.await(need); err != nil { // the tokens do not outlive a wait, during which nothing counts them
			return nil, err
		}
		source = s.Tokenize()
	}
	if r.effort != nil {
		r.effort.Bound(source)
	}
	return source, nil
}

func (r *Request) counts(bytes int) bool { return bytes > freeWork && r.Memory != nil }

func (r *Request) await(bytes int) error {
	if !r.counts(bytes) {
		return nil
	}
	return r.Memory.Await(r.Context, bytes)
}

// make builds a plan, and keeps of the memory for that only what the plan needs.
func (r *Request) make() (plan *Plan, err error) {
	r.effort = new(sqltext.Effort)
	if !r.effort.Within(func() { plan, err = build(r) }) {
		err = wire.Errorf(mysql.ER_TOO_BIG_SELECT, "The statement takes too much work to plan; divide it")
	}
	if r.Memory != nil {
		r.Memory.Keep(Weight(r.Statement))
	}
	return plan, err
}
