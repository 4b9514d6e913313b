package session

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// BeginResult implements exec.ResultsSink.
func (r *reply) BeginResult(columns []wire.Column, flags uint16) error {
	if r.session.login.Capabilities&(mysql.CLIENT_MULTI_RESULTS|mysql.CLIENT_MULTI_STATEMENTS) == 0 {
		return wire.Errorf(mysql.ER_SP_BADSELECT, "The procedure can't return a result set to a client that does not accept several results")
	}
	r.flags = flags | mysql.SERVER_MORE_RESULTS_EXISTS
	defer func() { r.flags = 0 }()
	return r.Columns(columns)
}

// EndResult implements exec.ResultsSink.
func (r *reply) EndResult(flags, warnings uint16) error {
	r.hasRows = false
	r.broken = r.WriteEndOfRows(r.session.status()|flags|mysql.SERVER_MORE_RESULTS_EXISTS, warnings)
	return r.broken
}
