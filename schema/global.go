package schema

import (
	"cmp"
	"context"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	copyTimeout = 10 * time.Minute
	// locking makes a read wait for the transactions that have written the rows, of any hub.
	locking = " LOCK IN SHARE MODE"
)

// Stored values must arrive as they are, whatever the rules under which they were written.
var fillSettings = copySettings.With("sql_mode", "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'")

// copyGlobal gives a new node its copy of a global table. It is filled under another name, so that
// no crash and no other hub finds a copy that lacks rows.
func (j creationJob) copyGlobal(ctx context.Context) error {
	target, final := j.node(j.part).server, j.place(j.part)
	scratch := place{location: final.location, name: scratchName()}
	if err := j.write(ctx, target, func(conn *backend.Conn) error { return j.template.create(conn, scratch) }); err != nil {
		return err
	}
	run := func(statement string) error {
		return j.write(ctx, target, func(conn *backend.Conn) error {
			if err := conn.Meet(backend.Need{Settings: fillSettings}); err != nil {
				return err
			}
			return conn.Exec(statement)
		})
	}
	err := j.live.server.within(ctx, copyTimeout, func(source *backend.Conn) error {
		if err := source.Meet(backend.Need{Settings: backend.OwnSettings.With("innodb_lock_wait_timeout", "10")}); err != nil {
			return err
		}
		return copyRows(source, j.live.definition.Columns, j.live.quoted+locking, scratch, run)
	})
	if err == nil {
		err = run("RENAME TABLE " + scratch.quoted() + " TO " + final.quoted())
	}
	if err != nil {
		_ = run("DROP TABLE " + scratch.quoted()) // if this fails too, its name hides it
	}
	if wire.Code(err) == mysql.ER_TABLE_EXISTS_ERROR { // another hub was quicker
		return nil
	}
	return err
}

// alignCopy makes one copy of a global table equal to another, whose rows it keeps locked meanwhile.
func (t *Table) alignCopy(ctx context.Context, from, to Part) error {
	d, err := t.Definition(ctx)
	if err != nil {
		return err
	}
	borrower := backend.NewBorrower()
	defer context.AfterFunc(ctx, borrower.Interrupt)()
	defer borrower.ReturnAll()
	need := backend.Need{Settings: fillSettings.With("innodb_lock_wait_timeout", "1"), Manual: true}
	source, err := borrower.BorrowSpare(from.Node.Server, need)
	if err != nil {
		return err
	}
	target, err := borrower.BorrowSpare(to.Node.Server, need)
	if err != nil {
		return err
	}
	if err := source.Exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SELECT COUNT(*) FROM "+from.Quoted+locking); err != nil {
		return err
	}
	if err := send(target, "DELETE FROM "+to.Quoted); err != nil {
		return err
	}
	if err := copyRows(source, d.Columns, from.Quoted+locking, t.Schema.catalog.placeOf(to), func(insert string) error { return send(target, insert) }); err != nil {
		return err
	}
	return target.Exec("COMMIT")
}

// gainedCopies lists those that another hub has made, and that this one has so far written past.
// It also gives a copy that it has written to.
func (p *plan) gainedCopies() (gained []Part, complete Part) {
	old := p.previous.table(p.logicalName())
	if old == nil || p.Rule != nil || old.Rule != nil || p.Dropped() {
		return nil, Part{}
	}
	for _, i := range p.partsIn(present) {
		known := false
		for j, part := range old.Parts {
			known = known || part.Node.Name == p.Parts[i].Node.Name || old.place(j) == p.place(i)
		}
		if known {
			complete = cmp.Or(complete, p.Parts[i])
		} else if p.existed[i] {
			gained = append(gained, p.Parts[i])
		}
	}
	if complete.Node == nil {
		return nil, Part{}
	}
	return gained, complete
}

func (p *plan) alignGainedCopies(ctx context.Context) {
	gained, complete := p.gainedCopies()
	for _, part := range gained {
		err := p.alignCopy(ctx, complete, part)
		for try := 0; try < deadlockRetries && isPassing(err); try++ {
			err = p.alignCopy(ctx, complete, part)
		}
		if err != nil {
			p.log.Error("a new copy of a global table may lack this hub's writes; run `myhub verify`", "table", p.String(), "node", part.Node.Name, "cause", err)
		}
	}
}
