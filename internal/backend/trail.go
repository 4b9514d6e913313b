package backend

import "slices"

// A Trail is where a borrower's current statement has been. Only its own goroutine may use it.
type Trail struct {
	// Servers lists each server that was sent anything, once.
	Servers []*Server
	// Record asks for Sent. Reset leaves it as it is.
	Record bool
	Sent   []Sent
}

// Sent is a statement as a server received it. A prepared one has markers for its parameters.
type Sent struct {
	Server *Server
	SQL    string
}

// Reset readies the trail for the next statement.
func (t *Trail) Reset() { t.Servers, t.Sent = t.Servers[:0], nil }

// Note adds a statement that was sent on the borrower's behalf.
func (t *Trail) Note(server *Server, sql []byte) {
	if !slices.Contains(t.Servers, server) {
		t.Servers = append(t.Servers, server)
	}
	if t.Record {
		t.Sent = append(t.Sent, Sent{server, string(sql)})
	}
}
