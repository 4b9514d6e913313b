package exec

import (
	"regexp"
	"strconv"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// Scatter runs an UPDATE or DELETE on each part of a unit, or on each copy of a global table,
// as one statement.
type Scatter struct {
	Unit Unit
	SQL  sqltext.Template
}

func (s *Scatter) targets(c *Call) (targets []target, global bool) {
	if table := &c.scope.Tables[s.Unit.Tables[0]]; table.Placement == nil {
		return everyCopy(table), true
	}
	return c.targets(s.Unit), false
}

// Run implements Operator.
func (s *Scatter) Run(c *Call, _ Sink) error {
	targets, global := s.targets(c)
	w := writing{targets: targets, copies: global, render: func(out *sqltext.Output, server *backend.Server, part int) error {
		return c.renderPart(out, s.Unit, s.SQL, server, part)
	}}
	w.done = func(_ int, ok *wire.OK) { c.OK.Info = addInfo(c.OK.Info, ok.Info) }
	return c.atomically(func() error {
		if err := w.run(c); err != nil || global || c.OK.Warnings == 0 {
			return err
		}
		defer c.recountInfo()
		return c.dropRepeats(0, s.Unit, targets, s.SQL, xa.Lock)
	})
}

// Explain implements Operator.
func (s *Scatter) Explain(c *Call) Step {
	targets, _ := s.targets(c)
	return c.explainFragment("Scatter", s.Unit, targets, s.SQL)
}

// A writing sends one statement to each of several parts, and stops at the first error.
type writing struct {
	targets []target
	render  func(out *sqltext.Output, server *backend.Server, part int) error
	// copies says that the parts are alike, so only the first one's outcome counts.
	copies bool
	// parallel has the servers work at once. Otherwise they go in order, so that two such
	// statements wait for each other as they would on one server, and do not deadlock.
	parallel bool
	// done is told each outcome that counts; renumber, if set, corrects a message's row number.
	done     func(part int, ok *wire.OK)
	renumber func(part int, message string) string

	counted bool
}

func (w *writing) run(c *Call) error {
	conns, err := c.connect(nodesOf(w.targets), xa.Write, nil)
	if err != nil {
		return err
	}
	defer c.release(conns)
	if w.parallel {
		return w.inStep(c, w.targets, conns)
	}
	for i := range conns {
		if err := w.inStep(c, w.targets[i:i+1], conns[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// inStep sends every target its first part, then every target its second, and so on.
func (w *writing) inStep(c *Call, targets []target, conns []*backend.Conn) error {
	outputs := make([]sqltext.Output, len(targets))
	for step, more := 0, true; more; step++ {
		more = false
		for i, t := range targets {
			if step >= len(t.parts) {
				continue
			}
			out := &outputs[i]
			out.SQL, out.Params, more = out.SQL[:0], out.Params[:0], true
			if err := w.render(out, t.node.Server, t.parts[step]); err != nil {
				return err
			}
			if err := conns[i].Send(c.ownRequest(*out)); err != nil {
				return err
			}
		}
		for i, t := range targets {
			if step < len(t.parts) {
				if err := w.receive(c, conns[i], t.parts[step]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (w *writing) receive(c *Call, conn *backend.Conn, part int) error {
	if err := conn.Drain(); err != nil {
		if failure := wire.AsError(err); w.renumber != nil {
			return &wire.Error{Code: failure.Code, State: failure.State, Message: w.renumber(part, failure.Message)}
		}
		return err
	}
	if w.copies && w.counted {
		return nil
	}
	w.counted = true
	c.OK.AffectedRows += conn.OK.AffectedRows
	w.done(part, &conn.OK)
	before := len(c.Warnings)
	err := c.collect(conn)
	for i := before; w.renumber != nil && i < len(c.Warnings); i++ {
		c.Warnings[i].Message = w.renumber(part, c.Warnings[i].Message)
	}
	return err
}

var digitRuns = regexp.MustCompile(`[0-9]+`)

// infoNumbers reads a text such as "Rows matched: 2  Changed: 1  Warnings: 0".
func infoNumbers(info []byte) (numbers []uint64) {
	for _, digits := range digitRuns.FindAll(info, -1) {
		n, _ := strconv.ParseUint(string(digits), 10, 64)
		numbers = append(numbers, n)
	}
	return numbers
}

// addInfo adds up two such texts.
func addInfo(total, info []byte) []byte {
	before, i := infoNumbers(total), -1
	return digitRuns.ReplaceAllFunc(info, func(digits []byte) []byte {
		if i++; i >= len(before) {
			return digits
		}
		return strconv.AppendUint(nil, before[i]+infoNumbers(digits)[0], 10)
	})
}
