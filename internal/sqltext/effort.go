package sqltext

// An Effort bounds the work that is done on sources, whichever algorithm does it. Once it is spent,
// their methods panic with it; Within turns that into a result.
type Effort struct {
	// steps are visits of tokens, and pieces those of templates.
	steps, pieces int64
	over          bool
}

const (
	maxSteps     = 500_000_000
	stepsPerCall = 25
	// basePieces serve any statement, and piecesPerToken more come with its size.
	basePieces, piecesPerToken = 200_000, 12
)

// Within runs work, and reports whether the effort sufficed. Afterwards it bounds nothing, so its
// sources may be shared.
func (e *Effort) Within(work func()) (sufficed bool) {
	e.steps, e.pieces = maxSteps, basePieces
	defer func() {
		if e.over = true; e.steps < 0 || e.pieces < 0 {
			_ = recover()
		}
	}()
	work()
	return true
}

// Bound makes the work on a source count.
func (e *Effort) Bound(s *Source) {
	s.effort, e.pieces = e, e.pieces+piecesPerToken*int64(len(s.Tokens))
}

// Spend counts work that does not go through the source's methods.
func (s *Source) Spend(steps int) { s.effort.spend(steps, 0) }

func (e *Effort) spend(steps, pieces int) {
	if e == nil || e.over {
		return
	}
	if e.steps, e.pieces = e.steps-int64(steps+stepsPerCall), e.pieces-int64(pieces); e.steps < 0 || e.pieces < 0 {
		panic(e)
	}
}
