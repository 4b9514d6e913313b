package backend

import (
	"slices"

	"myhub/internal/wire"
)

// A Trail is where a borrower's current statement has been. Only its own goroutine may use it.
type Trail struct {
	// Servers lists each server that was sent anything, once.
	Servers []*Server
	// Record, unless it is nil, is told of each statement. What it is passed is valid only during the call.
	Record func(server *Server, sql []byte, params []wire.Param)
}

// Reset readies the trail for the next statement.
func (t *Trail) Reset() { t.Servers, t.Record = t.Servers[:0], nil }

// Note adds a statement that was sent on the borrower's behalf.
func (t *Trail) Note(server *Server, sql []byte, params []wire.Param) {
	if !slices.Contains(t.Servers, server) {
		t.Servers = append(t.Servers, server)
	}
	if t.Record != nil {
		t.Record(server, sql, params)
	}
}
