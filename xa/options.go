package xa

import (
	"cmp"
	"slices"
	"strings"

	"myhub/internal/backend"
)

// Isolation is a transaction isolation level.
type Isolation uint8

const (
	ReadUncommitted Isolation = iota
	ReadCommitted
	RepeatableRead
	Serializable
)

var isolationNames = []string{"READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE"}

// ParseIsolation reads a level as the system variable or SET TRANSACTION spells it. Anything else
// is RepeatableRead, the servers' default.
func ParseIsolation(name string) Isolation {
	if i := slices.Index(isolationNames, strings.ToUpper(strings.ReplaceAll(name, " ", "-"))); i >= 0 {
		return Isolation(i)
	}
	return RepeatableRead
}

// String spells the level as the system variable does.
func (i Isolation) String() string { return isolationNames[i] }

// forNextTransaction is the statement that sets the level once.
func (i Isolation) forNextTransaction() string {
	return "SET TRANSACTION ISOLATION LEVEL " + strings.ReplaceAll(i.String(), "-", " ")
}

// isolationUnder is the level of a server's session with the given settings.
func isolationUnder(settings *backend.Settings, server *backend.Server) Isolation {
	return ParseIsolation(cmp.Or(settings.Text("transaction_isolation"), settings.Text("tx_isolation"), server.Info().Isolation))
}

// Options are fixed when a transaction begins.
type Options struct {
	// Isolation is the effective level.
	Isolation Isolation
	// Override says that Isolation or ReadOnly differs from the session's variables.
	Override bool
	ReadOnly bool
	Counts   backend.Counts
	// Implicit is one autocommit statement. Any failure rolls it all back, so it needs no savepoints.
	Implicit bool
}

// Access is what a statement does on a server.
type Access uint8

const (
	Read Access = iota
	Lock        // a locking read
	Write
)
