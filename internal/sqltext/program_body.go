package sqltext

func (r *programReader) labelled() bool {
	return r.IsName(r.at) && r.Is(r.at+1, ":") && !r.Is(r.at+2, "=")
}

func (r *programReader) statement() bool {
	outer := r.locals
	if r.depth++; r.depth > maxNesting {
		return false
	}
	defer func() { r.depth-- }()
	if r.labelled() {
		r.at += 2
	}
	var ok bool
	switch {
	case r.take("BEGIN"):
		r.take("NOT", "ATOMIC")
		ok = r.list("END") && r.take("END")
	case r.take("IF"):
		return r.branches("ELSEIF") && r.take("END", "IF")
	case r.take("CASE"):
		return r.expression("WHEN") && r.branches("WHEN") && r.take("END", "CASE")
	case r.take("LOOP"):
		ok = r.list("END") && r.take("END", "LOOP")
	case r.take("WHILE"):
		ok = r.loop() && r.take("END", "WHILE")
	case r.Is(r.at, "FOR") && r.Is(r.at+2, "IN"):
		r.declare(r.at + 1)
		r.at += 3
		ok = r.loop() && r.take("END", "FOR")
	case r.take("REPEAT"):
		ok = r.list("UNTIL") && r.take("UNTIL") && r.expression("END", "REPEAT")
	case r.Is(r.at, "DECLARE") && r.Is(r.at+1, "CONTINUE", "EXIT", "UNDO") && r.Is(r.at+2, "HANDLER"):
		r.at += 3
		return r.take("FOR") && r.handler()
	default:
		return r.simple()
	}
	if r.locals = outer; r.IsName(r.at) { // the label again
		r.at++
	}
	return ok
}

func (r *programReader) list(enders ...string) bool {
	for !r.Is(r.at, enders...) || r.labelled() {
		if !r.statement() || !r.take(";") {
			return false
		}
	}
	return true
}

func (r *programReader) branches(next string) bool {
	for more := true; more; more = r.take(next) {
		if !r.expression("THEN") || !r.list(next, "ELSE", "END") {
			return false
		}
	}
	return !r.take("ELSE") || r.list("END")
}

// loop fails at a second DO, since the first may then have been a name.
func (r *programReader) loop() bool { return r.expression("DO") && !r.Is(r.at, "DO") && r.list("END") }

func (r *programReader) handler() bool {
	for more := true; more; more = r.take(",") {
		if !r.take("NOT", "FOUND") {
			_ = r.take("SQLSTATE", "VALUE") || r.take("SQLSTATE")
			r.at++
		}
	}
	return r.statement()
}

// expression reads up to the given words, and passes them.
func (r *programReader) expression(ender ...string) bool {
	from := r.at
	to, ok := r.until(func(i int) bool { return r.IsKeyword(i, ender[0]) && (len(ender) == 1 || r.Is(i+1, ender[1])) })
	r.Pieces, r.at = append(r.Pieces, Piece{Span{from, to}, true, r.locals}), to
	return ok && r.take(ender...)
}

func (r *programReader) simple() bool {
	from := r.at
	if r.Is(from, "DO") {
		r.at++
	}
	to, ok := r.until(func(int) bool { return false })
	r.Pieces, r.at = append(r.Pieces, Piece{Span{from, to}, false, r.locals}), to
	if r.Is(from, "DECLARE") && !r.Is(from+2, "CONDITION", "CURSOR") {
		for name := from + 1; name == from+1 || r.Is(name-1, ","); name += 2 {
			r.declare(name)
		}
	}
	return ok && from < to
}

// until finds the first token outside CASE expressions that ends a piece. END and DO can also be
// names, so a piece may seem to end early; the next then holds a THEN or DO, for which it fails.
func (r *programReader) until(ends func(token int) bool) (to int, ok bool) {
	rest, cases := r.rest(), 0
	for i := rest.From; i < rest.To; i++ {
		switch {
		case cases == 0 && ends(i):
			return i, true
		case r.IsKeyword(i, "CASE"):
			cases++
		case r.IsKeyword(i, "END"):
			cases = max(cases-1, 0)
		case r.IsKeyword(i, "DO"), r.IsKeyword(i, "THEN") && cases == 0:
			return i, false
		}
	}
	return rest.To, true
}
