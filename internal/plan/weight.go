package plan

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

// What a statement takes in memory, as measured on the costliest kinds.
const (
	bytesPerHole  = 320
	bytesPerToken = 24
	// bytesPerParsed is for the tree, and for the stack that walks it.
	bytesPerParsed = 1000
	// freeWork is too little to be worth counting.
	freeWork = 512 << 10
)

var errTooComplex = wire.Errorf(mysql.ER_TOO_BIG_SELECT,
	"The statement has more than %d tokens outside lists of plain values, or nests them too deeply; divide it", syntax.MaxTokens)

// Weight estimates what a statement's plan takes, and its execution.
func Weight(s *sqltext.Statement) int {
	return bytesPerHole*len(s.Holes) + bytesPerToken*s.Tokens + 4*len(s.Shape)
}

// tokenize waits for the memory that planning takes, and refuses what is past the limits.
func (r *Request) tokenize() (*sqltext.Source, error) {
	if need := Weight(r.Statement) + bytesPerParsed*min(r.Statement.Tokens, syntax.MaxTokens); need > freeWork && r.Memory != nil {
		if err := r.Memory.Await(r.Context, need); err != nil {
			return nil, err
		}
	}
	source := r.Statement.Tokenize()
	if syntax.TooComplex(source) {
		return nil, errTooComplex
	}
	if r.effort != nil {
		r.effort.Bound(source)
	}
	return source, nil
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
