package plan

import (
	"myhub/internal/exec"
	"myhub/internal/syntax"
)

// show passes on the statements that describe the server and not its data.
func (p *planner) show() (exec.Statement, error) {
	c := cursor{planner: p, at: 1}
	_ = c.take("SESSION") || c.take("GLOBAL")
	if !p.Is(0, "SHOW") || !c.take("VARIABLES") && !c.take("COLLATION") && !c.take("ENGINES") && !c.take("CHARACTER", "SET") {
		return nil, syntax.ErrRejected
	}
	if c.take("LIKE") {
		c.at++
	}
	if c.at != len(p.Tokens) {
		return nil, syntax.ErrRejected
	}
	sql := p.Template(p.All())
	return &exec.Route{Scope: p.newScope(nil), Direct: sql, Sample: sql}, nil
}
