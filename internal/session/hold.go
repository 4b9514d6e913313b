package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"myhub/internal/clock"
	"myhub/internal/plan"
	"myhub/schema"
)

const (
	// A hold makes statements wait this long for the transactions before them: at first, and once
	// that has proved too short.
	drainTime, longDrainTime = 300 * time.Millisecond, 700 * time.Millisecond
	// courtesyTime is the part of that in which it also waits for transactions on other tables,
	// whose snapshots would be too old for the new layout.
	courtesyTime = 100 * time.Millisecond
	holdPoll     = time.Millisecond
	// holdPatience is how long a reload tries to get a hold.
	holdPatience = 10 * time.Second
)

// A PinnedError names a session whose statement or transaction keeps a table from being held.
type PinnedError struct {
	Connection uint32
	User       string
}

func (e PinnedError) Error() string {
	return fmt.Sprintf("connection %d of user %q has a statement or transaction open on the table", e.Connection, e.User)
}

// usesOf describes a hold as LOCK TABLES: READ keeps out writers, and WRITE everyone.
func (h *Hub) usesOf(tables []*schema.Table, everyone bool) (uses []plan.TableUse) {
	info := h.Snapshot().Engine.Cluster.Info()
	for _, t := range tables {
		use := plan.TableUse{TableID: plan.TableID{Schema: t.Schema.Name, Name: t.Name}, Write: everyone}
		if info != nil && info.FoldsNames {
			use.Name = strings.ToLower(use.Name)
		}
		uses = append(uses, use)
	}
	return uses
}

func (h *Hub) pinner(uses []plan.TableUse) error {
	for _, s := range h.all() {
		if s.tables.standsAgainst(uses) {
			return PinnedError{Connection: s.login.ConnectionID, User: s.login.Account.Name}
		}
	}
	return nil
}

// AwaitQuiet returns once the statements and transactions that use the table now have ended. It
// holds up nobody, so a long one delays only the caller.
func (h *Hub) AwaitQuiet(ctx context.Context, table *schema.Table) error {
	return h.awaitQuiet(ctx, h.usesOf([]*schema.Table{table}, true))
}

func (h *Hub) awaitQuiet(ctx context.Context, uses []plan.TableUse) error {
	type user struct {
		*Session
		commands, ended uint32
	}
	var users []user
	for _, s := range h.all() {
		users = append(users, user{s, s.activity.commands.Load(), s.tables.ended.Load()})
	}
	for {
		users = slices.DeleteFunc(users, func(u user) bool {
			return !u.tables.standsAgainst(uses) || u.tables.ended.Load() != u.ended || u.activity.commands.Load() != u.commands && !u.tables.keeps(uses)
		})
		if len(users) == 0 {
			return nil
		}
		if !clock.Sleep(ctx, tablePoll) {
			return PinnedError{Connection: users[0].login.ConnectionID, User: users[0].login.Account.Name}
		}
	}
}

// hold makes one attempt to get the tables free of their writers, or of everyone, and lets go if
// that takes too long.
//
// An open transaction must pass a hold that is still waiting, since it may have a row that one of
// those waited for needs. So that they come to an end, no new transaction starts in the schema meanwhile.
func (h *Hub) hold(ctx context.Context, uses []plan.TableUse, everyone, again bool) (release func(), err error) {
	locks, lock, gate := &h.tableLocks, newTableLock(uses), newTableLock(nil)
	for _, use := range uses {
		gate.schemas = append(gate.schemas, use.Schema)
	}
	locks.add(gate)
	locks.add(lock)
	release = func() {
		locks.remove(lock)
		locks.remove(gate)
	}
	began, patience := time.Now(), drainTime
	if again {
		patience = longDrainTime
	}
	for everyone && time.Since(began) < courtesyTime && slices.ContainsFunc(h.all(), func(s *Session) bool { return s.tables.keepsIn(gate.schemas) }) {
		time.Sleep(holdPoll)
	}
	for !h.grant(lock) {
		if time.Since(began) > patience || !clock.Sleep(ctx, holdPoll) {
			if err = h.pinner(uses); err == nil {
				err = errBusy
			}
			release()
			return nil, err
		}
	}
	if everyone { // a snapshot that opened now would be too old
		h.grant(gate)
	} else {
		locks.remove(gate)
	}
	return release, nil
}

var errBusy = errors.New("the table stayed busy")

func (h *Hub) holdWrites(ctx context.Context, tables []*schema.Table) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, holdPatience)
	defer cancel()
	for uses, again := h.usesOf(tables, false), false; ; again = true {
		if err = h.awaitQuiet(ctx, uses); err == nil {
			release, err = h.hold(ctx, uses, false, again)
		}
		if err == nil || !clock.Sleep(ctx, drainTime) {
			return release, err
		}
	}
}

// Pause runs work while no statement or transaction of this hub uses the table. It then follows any
// change of layout, which the statements that waited are planned on. It fails without running work
// if the table does not come free at once; with again, it waits somewhat longer for that.
func (h *Hub) Pause(ctx context.Context, table *schema.Table, again bool, work func() error) error {
	return h.inTurn(ctx, func() error {
		release, err := h.hold(ctx, h.usesOf([]*schema.Table{table}, true), true, again)
		if err != nil {
			return err
		}
		defer release()
		return errors.Join(work(), h.catchUp(context.WithoutCancel(ctx)))
	})
}
