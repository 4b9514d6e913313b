// Package verify checks that tables are stored as their rules say, while clients use them.
//
// Scans take no locks, so what they find across tables is only suspect. A suspect is read again in
// one snapshot, and is reported if it still stands once all its rows are locked together.
package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"myhub/internal/backend"
	"myhub/internal/control"
	"myhub/internal/move"
	"myhub/internal/session"
	"myhub/internal/unique"
	"myhub/schema"
)

// Command is "myhub verify". Current gives the configuration in force.
func Command(current func() *session.Snapshot, moves *move.Manager) control.Handler {
	return func(ctx context.Context, request control.Request, reply *control.Reply) error {
		names, err := chosen(current().Engine.Catalog, request.Args)
		if err != nil {
			return err
		}
		unclean := 0
		for _, name := range names {
			a := &audit{Snapshot: current(), ctx: ctx, moves: moves, repair: request.Has("repair"), reply: reply, triggered: map[string]bool{}}
			if a.table = find(a.Engine.Catalog, name); a.table == nil || a.table.Dropped() {
				fmt.Fprintf(reply, "%s: dropped\n", name)
				continue
			}
			if a.run(); ctx.Err() != nil {
				return ctx.Err()
			}
			if a.print(reply); !a.clean() {
				unclean++
			}
		}
		if unclean > 0 {
			return fmt.Errorf("not clean: %d of %s", unclean, count(int64(len(names)), "table"))
		}
		_, err = fmt.Fprintf(reply, "clean: %s\n", count(int64(len(names)), "table"))
		return err
	}
}

func chosen(catalog *schema.Catalog, args []string) (names []string, err error) {
	for _, name := range args {
		if find(catalog, name) == nil {
			return nil, fmt.Errorf("the hub has no sharded or global table %q; name one as SCHEMA.TABLE", name)
		}
	}
	if len(args) > 0 {
		return args, nil
	}
	for _, s := range catalog.Schemas {
		for _, t := range s.Tables {
			names = append(names, t.String())
		}
	}
	return names, nil
}

// find allows for dots in either name.
func find(catalog *schema.Catalog, name string) *schema.Table {
	for _, s := range catalog.Schemas {
		if rest, ok := strings.CutPrefix(name, s.Name+"."); ok && s.Table(rest) != nil {
			return s.Table(rest)
		}
	}
	return nil
}

// An audit is the verification of one table.
type audit struct {
	*session.Snapshot
	*schema.Inspection
	report
	ctx    context.Context
	moves  *move.Manager
	reply  *control.Reply
	repair bool
	table  *schema.Table

	keys []*unique.Key
	// identity is a key that every row has a value of, or nil.
	identity *unique.Key
	// triggered says which tables have triggers, as far as a repair has asked.
	triggered map[string]bool
	// blockedSince is when a lock began to be in the way.
	blockedSince time.Time
	shown        control.Progress
}

func (a *audit) run() {
	err := a.refuseMove()
	if err == nil {
		borrower, release := a.borrower()
		defer release()
		err = a.table.Inspect(borrower, func(in *schema.Inspection) error {
			a.Inspection = in
			return a.check()
		})
	}
	if err != nil {
		a.add(unchecked, 1, err.Error())
	}
}

func (a *audit) refuseMove() error {
	status, err := a.moves.Find(a.ctx, a.table.Schema.Name, a.table.Name)
	if status != nil {
		return fmt.Errorf("its %s has not finished", status.Kind)
	}
	return err
}

// borrower returns one that stops with the command.
func (a *audit) borrower() (b *backend.Borrower, release func()) {
	b = backend.NewBorrower()
	stop := context.AfterFunc(a.ctx, b.Interrupt)
	return b, func() {
		stop()
		b.ReturnAll()
	}
}

func (a *audit) check() (err error) {
	for _, difference := range a.Differences {
		a.add(unlikeDefinitions, 1, difference)
	}
	if a.Definition == nil {
		return errors.New("its rows cannot be compared while the columns or unique keys differ")
	}
	if a.keys, err = unique.Auditable(a.table, a.Definition); err != nil {
		a.add(unkeptKey, 1, err.Error())
	}
	a.identity = a.findIdentity()
	if a.table.Rule == nil {
		return a.compareCopies()
	}
	if err := a.checkPlaces(); err != nil {
		return err
	}
	if a.table.Dispute() != "" && a.rowsInPlace() {
		if a.table.Vouch(a.ctx); a.table.Dispute() == "" {
			a.add(backInService, 1, "")
		}
	}
	if cause := a.table.Dispute(); cause != "" {
		a.add(outOfService, 1, cause)
	}
	return a.checkKeys()
}

func (a *audit) findIdentity() *unique.Key {
keys:
	for _, k := range a.keys {
		for _, column := range k.Columns {
			if a.Definition.Columns[column].Nullable {
				continue keys
			}
		}
		return k
	}
	return nil
}

func (a *audit) progress(stage string, rows int) {
	if stage = a.table.String() + ": " + stage; stage != a.shown.Stage {
		a.shown = control.Progress{Stage: stage}
	}
	a.shown.Done += int64(rows)
	a.reply.Progress(a.shown)
}
