package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"myhub/internal/backend"
	"myhub/internal/control"
)

const awaitTime = 100 * time.Millisecond

// Start records a job in a node database, from where some hub takes it up.
func (m *Manager) Start(ctx context.Context, home *backend.Node, job Job) error {
	if existing, err := m.find(ctx, job.Schema, job.Table); err != nil {
		return err
	} else if existing != nil {
		return ErrExists
	}
	if _, err := insertRecord(ctx, home, job); err != nil {
		return err
	}
	m.log.Info("a move begins", "table", job.Schema+"."+job.Table, "kind", job.Kind, "from", job.From)
	m.scan(ctx, scanTimeout)
	m.nudge()
	return nil
}

// Await draws a move's progress until it is Following or has Ended. It fails if the move is paused or stopped.
func (m *Manager) Await(ctx context.Context, schema, table string, reply *control.Reply, until Phase) error {
	found, err := m.find(ctx, schema, table)
	if err != nil {
		return err
	}
	for told := ""; ; {
		if found, err = m.reread(ctx, found); ctx.Err() != nil {
			return ctx.Err()
		}
		cause := ""
		switch {
		case err != nil:
			cause = err.Error()
		case found == nil && until == Ended:
			m.scan(ctx, scanTimeout)
			return nil
		case found == nil:
			return fmt.Errorf("the move of %s.%s was ended by another command", schema, table)
		case found.Phase == Paused:
			return Pausef("the %s of %s is paused: %s", found.Kind, found.name(), found.Cause)
		case found.stopped:
			return fmt.Errorf("the %s of %s was stopped", found.Kind, found.name())
		case found.Phase == until:
			return nil
		case found.Phase == Retrying:
			cause = found.Cause
		case found.Phase == Copying:
			reply.Progress(control.Progress{Stage: "copying", Done: found.Copied, Total: found.Estimated})
		case found.Phase == Repairing:
			reply.Progress(control.Progress{Stage: "repairing", Done: found.Applied})
		}
		if cause != "" && cause != told {
			told = cause
			fmt.Fprintln(reply, "retrying:", cause)
		}
		if err := nap(ctx, awaitTime); err != nil {
			return err
		}
	}
}

// reread returns nil once the move has ended, and the old record with an error.
func (m *Manager) reread(ctx context.Context, old *record) (fresh *record, err error) {
	if old == nil {
		return nil, nil
	}
	r := *old
	if err := m.rehome(&r); err != nil {
		return old, err
	}
	var records []*record
	err = r.home.Server.Control(ctx, func(conn *backend.Conn) error {
		records, err = readRecords(conn, r.home, r.where())
		return err
	})
	if err != nil {
		return old, err
	} else if len(records) == 0 {
		return nil, nil
	}
	return records[0], nil
}

// operate takes a move from whichever hub runs it, for the length of a command.
func (m *Manager) operate(ctx context.Context, schema, table string, command func(*tenure) error) error {
	r, err := m.find(ctx, schema, table)
	if err != nil {
		return err
	}
	var t *tenure
	if r != nil {
		t, err = acquire(ctx, r, true)
	}
	if r == nil || errors.Is(err, ErrDone) {
		return fmt.Errorf("%s.%s is not being moved", schema, table)
	} else if err != nil {
		return err
	}
	err = command(t)
	t.release()
	m.scan(ctx, scanTimeout)
	m.nudge()
	return err
}

// Stop returns once no hub works on the move. It keeps its place.
func (m *Manager) Stop(ctx context.Context, schema, table string) error {
	return m.operate(ctx, schema, table, func(t *tenure) error {
		if t.stopped {
			return nil
		}
		t.stopped, t.Phase, t.Cause = true, Stopped, ""
		return t.save()
	})
}

// Resume lets a stopped or paused move go on. With resync, or if the binlog no longer tells what has
// changed, the target is compared with the source and repaired.
func (m *Manager) Resume(ctx context.Context, schema, table string, resync bool) error {
	return m.operate(ctx, schema, table, func(t *tenure) error {
		if t.progress.Gone && !resync {
			return fmt.Errorf("%s. Add -resync to make %s equal to the table that has the source's name now", t.Cause, t.name())
		}
		t.stopped, t.Phase, t.Cause = false, Starting, ""
		t.progress.Stale, t.progress.Gone = t.progress.Stale || resync, false
		return t.save()
	})
}

// Cancel forgets a move once no hub works on it. The target keeps the rows that it has.
func (m *Manager) Cancel(ctx context.Context, schema, table string) error {
	return m.operate(ctx, schema, table, (*tenure).end)
}
