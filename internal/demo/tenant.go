package demo

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	_ "github.com/go-sql-driver/mysql" // the demo is an ordinary client of the hub
)

// loaders is how many INSERTs run at once. On a disk they share flushes, which are most of their time.
const loaders = 8

// A tenant's name is also its user, password and schema in myhub.xml.
type tenant struct {
	name            string
	unshardedTables []string // CREATE TABLE statements; the hub creates the sharded tables
	inserts         []string // independent of each other
}

func (t *tenant) load(ctx context.Context, hubAddr string) error {
	db, err := sql.Open("mysql", fmt.Sprintf("%[1]s:%[1]s@tcp(%[2]s)/%[1]s", t.name, hubAddr))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxIdleConns(loaders)
	if err := execAll(ctx, db, t.unshardedTables); err != nil {
		return err
	}
	return execAll(ctx, db, t.inserts)
}

// execAll runs the statements in no particular order, and stops at the first error.
func execAll(ctx context.Context, db *sql.DB, statements []string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	for first := range loaders {
		running.Go(func() {
			for i := first; i < len(statements) && ctx.Err() == nil; i += loaders {
				if _, err := db.ExecContext(ctx, statements[i]); err != nil {
					cancel(fmt.Errorf("%.100s: %w", statements[i], err))
				}
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}
