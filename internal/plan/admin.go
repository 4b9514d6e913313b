package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Admin is "ADMIN subject(columns) VALUES(values)". The session checks the user's right to it.
type Admin struct {
	// Subject and the keys of Values are in lower case.
	Subject string
	Values  map[string]exec.Operand
}

func (Admin) control() {}

// ErrAdminUsage is for an ADMIN statement of no known form.
var ErrAdminUsage = wire.Errorf(mysql.ER_PARSE_ERROR, "The admin statements are: admin server(opt,k,v) values('show','proxy'|'node'|'schema','config'), "+
	"and admin node(opt,node,k,v) values('add'|'del'|'up'|'down','WRITE HOST','master'|'slave','HOST:PORT')")

func (p *planner) admin() (Control, error) {
	if !p.Admin {
		return nil, wire.Denied("SUPER")
	}
	closing := p.Closing(2)
	if !p.IsName(1) || !p.Is(2, "(") || !p.Is(closing+1, "VALUES", "VALUE") || !p.Is(closing+2, "(") || p.Closing(closing+2) != len(p.Tokens)-1 {
		return nil, ErrAdminUsage
	}
	columns, values := p.Split(sqltext.Span{From: 3, To: closing}), p.Split(sqltext.Span{From: closing + 3, To: len(p.Tokens) - 1})
	if len(columns) != len(values) || slices.ContainsFunc(slices.Concat(columns, values), func(s sqltext.Span) bool { return s.To != s.From+1 }) {
		return nil, ErrAdminUsage
	}
	admin := Admin{Subject: strings.ToLower(p.Name(1)), Values: map[string]exec.Operand{}}
	for i, value := range values {
		if kind := p.HoleKind(value.From); kind != sqltext.StringHole && kind != sqltext.ParamHole {
			return nil, ErrAdminUsage
		}
		admin.Values[strings.ToLower(p.Name(columns[i].From))] = exec.Operand{Kind: exec.Hole, Hole: p.Tokens[value.From].Hole}
	}
	if len(admin.Values) != len(values) {
		return nil, ErrAdminUsage
	}
	return admin, nil
}
