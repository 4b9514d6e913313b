// Package move copies live tables into sub-tables, for an import or a reshard.
//
// A move takes from the binlog only which rows have changed. It reads those rows from the source again
// and rewrites them, so every step can be repeated, and a value travels one way whether it is copied
// or followed. Once the binlog is applied up to a moment, the target equals the source of that moment.
package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"myhub/internal/backend"
	"myhub/internal/clock"
	"myhub/internal/session"
	"myhub/internal/sqltext"
	"myhub/schema"
)

// A Source is a physical table that a move reads.
type Source struct {
	Server          *backend.Server
	Database, Table string
}

func (s Source) String() string { return s.Server.Name + "." + s.Database + "." + s.Table }

func (s Source) quoted() string {
	return sqltext.QuoteName(s.Database) + "." + sqltext.QuoteName(s.Table)
}

// A Plan says where the rows come from and go to, under one configuration.
type Plan struct {
	// Sources all have the same columns.
	Sources []Source
	// Parts take the rows. One without a Node must get none.
	Parts []schema.Part
	// Definition is that of the Parts. Without a Placement, each of them gets every row.
	Definition *schema.Definition
	// Reverse names the columns whose bits are mirrored on the way.
	Reverse []string
}

// A Job is what an operator asked for. It is stored, and does not change.
type Job struct {
	Kind   string `json:"kind"`
	Schema string `json:"schema"`
	Table  string `json:"table"`
	// From and To are for people to read.
	From string `json:"from"`
	To   string `json:"to"`
	// Detail belongs to the Driver.
	Detail  string  `json:"detail"`
	Options Options `json:"options"`
}

// Options tune a Job. The zero value is the default.
type Options struct {
	// Rate limits the copy, in rows a second.
	Rate    int `json:"rate"`
	Workers int `json:"workers"`
	// Start is "" to copy first, "latest" to follow from now, or the GTID set to follow from.
	Start string `json:"start"`
}

const (
	startLatest    = "latest"
	defaultWorkers = 4
	maxWorkers     = 16
)

// A Driver is one kind of move.
type Driver interface {
	// Plan is called whenever a hub takes the move up, once no other can write, and again when the
	// configuration changes. It returns ErrDone if only the move's record is left.
	Plan(context.Context, *session.Snapshot, Job) (*Plan, error)
	// Drive is called once the copy is complete. The move ends when it returns nil.
	Drive(context.Context, *Run) error
}

var (
	// ErrDone ends a move without touching its tables.
	ErrDone = errors.New("the move is complete")
	// ErrExists refuses a second move of a table.
	ErrExists = errors.New("the table is being moved already")

	// errRestart ends a run so that the next can begin at once.
	errRestart = errors.New("the move had to start again; repeat the command")
)

// A Phase is what a move is doing.
type Phase string

// The phases. Ended is only awaited: a move that has ended has no status.
const (
	Starting  Phase = "starting"
	Copying   Phase = "copying"
	Repairing Phase = "repairing"
	Following Phase = "following"
	Retrying  Phase = "retrying"
	Paused    Phase = "paused"
	Stopped   Phase = "stopped"
	Ended     Phase = "ended"
)

// A Status is what the hub that runs a move last stored of it.
type Status struct {
	Job   `json:"-"`
	Phase Phase `json:"phase"`
	// Cause says why it is paused or retrying.
	Cause     string `json:"cause"`
	Copied    int64  `json:"copied"`
	Estimated int64  `json:"estimated"`
	// Applied counts the rows that were rewritten or removed because the binlog named them.
	Applied  int64         `json:"applied"`
	Position string        `json:"position"`
	Lag      time.Duration `json:"lag"`
	Updated  time.Time     `json:"-"`
}

// A pause stops a move until an operator resumes it. Any other error is retried.
type pause struct {
	cause string
	// stale says that the binlog does not tell which rows differ.
	stale bool
	// gone says that whatever has the source's name is another table.
	gone bool
}

func (p *pause) Error() string { return p.cause }

// Pausef is an error that stops a move until an operator resumes it.
func Pausef(format string, args ...any) error { return &pause{cause: fmt.Sprintf(format, args...)} }

func stalef(format string, args ...any) *pause {
	return &pause{cause: fmt.Sprintf(format, args...), stale: true}
}

func gonef(format string, args ...any) *pause {
	return &pause{cause: fmt.Sprintf(format, args...), stale: true, gone: true}
}

// nap waits, unless ctx ends first.
func nap(ctx context.Context, d time.Duration) error {
	if clock.Sleep(ctx, d) {
		return nil
	}
	return context.Cause(ctx)
}
