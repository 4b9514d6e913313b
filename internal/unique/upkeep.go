package unique

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// noticeTime is how long hubs take to see a new key, and so to start claiming its values.
	noticeTime = 5 * time.Second
	roundTime  = 2 * time.Second
	// workTime bounds a round of sweeping.
	workTime = 200 * time.Millisecond
	pageRows = 500
)

// progress is how far the upkeep of a key has come. After a restart it begins again.
type progress struct {
	part         int
	filled       Value
	swept        Value
	stale, pause int // claims removed in this sweep; rounds until the next
}

// Maintain blocks until ctx ends. It gives claims to the rows that were there before their key was
// kept, and removes the claims of rows that are gone.
func (r *Registry) Maintain(ctx context.Context, catalog *schema.Catalog) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(roundTime):
		}
		for name, e := range r.known() {
			if s := catalog.Schema(name.schema); s == nil || s.Table(name.table) == nil || s.Table(name.table).Dropped() {
				continue
			} else if err := r.tend(ctx, s.Table(name.table), e); err != nil && ctx.Err() == nil {
				r.log.Warn("cannot tend the claims of a unique key", "table", s.Table(name.table).String(), "cause", err)
			}
		}
	}
}

// Tend is Keys for the live definition. Maintain then looks after the table, written to or not.
func (r *Registry) Tend(ctx context.Context, table *schema.Table) ([]*Key, error) {
	d, err := table.Definition(ctx)
	if err != nil {
		return nil, err
	}
	return r.Keys(ctx, table, d)
}

// start begins anew if the table's claims or rows are elsewhere than they were. Claims that other
// nodes once kept are marked as unfilled, since they would be out of date if they came back into use.
func (e *entry) start(ctx context.Context, table *schema.Table) error {
	where := fmt.Sprint(ownerOf(table), table.Keeper().Name, table.Parts[0].Name)
	if e.tended == where {
		return nil
	}
	seen := map[*backend.Node]bool{table.Keeper(): true}
	for _, part := range table.Parts {
		if node := part.Node; !seen[node] {
			seen[node] = true
			_, err := query(ctx, node, "UPDATE "+node.Table(listTable)+" SET filled = 0 WHERE filled = 1 AND logical_table = "+sqltext.QuoteBytes([]byte(ownerOf(table))))
			if err != nil && wire.Code(err) != mysql.ER_NO_SUCH_TABLE {
				return err
			}
		}
	}
	e.tended, e.progress = where, nil
	return nil
}

// reconcile does nothing for a table that a later catalog has asked about.
func (e *entry) reconcile(ctx context.Context, table *schema.Table, keys []*Key) ([]*Key, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.table != table || !slices.Equal(e.keys, keys) {
		return nil, nil
	}
	return reconcile(ctx, table, keys)
}

func (r *Registry) tend(ctx context.Context, table *schema.Table, e *entry) error {
	keys, err := r.Tend(ctx, table)
	if keys == nil {
		e.tended = ""
		return nil // writes report what is wrong with the table
	}
	if err != nil {
		return err
	}
	if err := e.start(ctx, table); err != nil {
		return err
	}
	noticed, err := e.reconcile(ctx, table, keys)
	if err != nil {
		return err
	}
	next := map[string]*progress{} // the other keys start from the beginning when their time comes
	for _, k := range noticed {
		next[k.claims] = cmp.Or(e.progress[k.claims], &progress{})
	}
	e.progress = next
	for _, k := range noticed {
		step, limit := k.sweepPage, workTime
		if !k.Filled() {
			step, limit = k.fillPage, roundTime
		}
		for more, start := true, time.Now(); more && err == nil && time.Since(start) < limit; {
			more, err = step(ctx, next[k.claims])
		}
	}
	return err
}

func query(ctx context.Context, node *backend.Node, sql string) (rows [][]wire.Cell, err error) {
	err = node.Server.Control(ctx, func(conn *backend.Conn) error {
		if err := conn.Meet(backend.Need{Settings: upkeepSettings}); err != nil {
			return err
		}
		result, err := conn.Query(sql)
		if err == nil {
			rows = result.Rows
		}
		return err
	})
	return rows, err
}

// upkeepSettings give way to clients.
var upkeepSettings = schema.LoadSettings.With("innodb_lock_wait_timeout", "1")

// fillPage reads with locks, so that it waits for rows whose transaction began before claims were
// kept. A value that two parts have is marked as held by several.
func (k *Key) fillPage(ctx context.Context, p *progress) (more bool, err error) {
	if p.part >= len(k.table.Parts) {
		_, err := query(ctx, k.Node, "UPDATE "+k.Node.Table(listTable)+" SET filled = 1 WHERE claims = "+sqltext.QuoteBytes([]byte(k.claims)))
		k.filled.Store(err == nil)
		*p = progress{}
		return false, err
	}
	part := &k.table.Parts[p.part]
	rows, err := query(ctx, part.Node, k.pageSQL(part.Quoted, k.columnName, "", p.filled)+" LOCK IN SHARE MODE")
	if err != nil || len(rows) == 0 {
		if err == nil {
			p.part, p.filled = p.part+1, nil
		}
		return true, err
	}
	claims := make([]Claim, len(rows))
	for i, row := range rows {
		claims[i] = Claim{row, p.part}
	}
	if _, err = query(ctx, k.Node, k.insertSQL(claims, "part = IF(part = "+k.partName(p.part)+", part, '')")); err == nil {
		p.filled = rows[len(rows)-1]
	}
	return true, err
}

// sweepPage looks at the next claims. After a sweep that found nothing, the next waits a while.
func (k *Key) sweepPage(ctx context.Context, p *progress) (more bool, err error) {
	const idleRounds = 30
	if p.pause > 0 {
		p.pause--
		return false, nil
	}
	rows, err := query(ctx, k.Node, k.pageSQL(k.quoted(), claimColumn, ", part", p.swept))
	if err != nil {
		return false, err
	}
	byPart, expired := map[int][]Value{}, map[string][]Value{}
	for _, row := range rows {
		if name := string(row[len(k.Columns)]); k.table.WasDropped(name) {
			expired[name] = append(expired[name], row[:len(k.Columns)])
		}
		part := k.PartNamed(row[len(k.Columns)])
		byPart[part], p.swept = append(byPart[part], row[:len(k.Columns)]), row[:len(k.Columns)]
	}
	delete(byPart, Several)
	found := 0
	for name, values := range expired {
		found += len(values)
		if _, err := query(ctx, k.Node, "DELETE FROM "+k.quoted()+" WHERE part = "+sqltext.QuoteBytes([]byte(name))+" AND "+k.among(claimColumn, values...)); err != nil {
			return false, err
		}
	}
	for part, values := range byPart {
		if values, err = k.suspects(ctx, part, values); err == nil && len(values) > 0 {
			found, err = found+len(values), k.remove(ctx, part, values)
		}
		if err != nil && wire.Code(err) != mysql.ER_LOCK_WAIT_TIMEOUT {
			return false, err
		}
	}
	if p.stale += found; len(rows) < pageRows {
		if p.stale == 0 {
			p.pause = idleRounds
		}
		p.swept, p.stale = nil, 0
	}
	return found > 0 && p.swept != nil, nil // it hurries only where there is something to remove
}

// present reads those of the values that a part has, in its own spelling of them.
func (k *Key) present(ctx context.Context, part int, values []Value, lock string) ([]Value, error) {
	table := &k.table.Parts[part]
	reads := k.list(func(i int) string { return k.transfers[i].ReadOf(k.columnName(i)) })
	rows, err := query(ctx, table.Node, "SELECT "+reads+" FROM "+table.Quoted+" WHERE "+k.Matching(values...)+lock)
	found := make([]Value, len(rows))
	for i, row := range rows {
		found[i] = row
	}
	return found, err
}

// suspects lists the values that a part seems not to have, without locking anything.
func (k *Key) suspects(ctx context.Context, part int, values []Value) ([]Value, error) {
	found, err := k.present(ctx, part, values, "")
	if err != nil || len(found) == len(values) {
		return nil, err
	}
	has := map[string]bool{}
	for _, v := range found {
		has[k.literals(v)] = true
	}
	return slices.DeleteFunc(values, func(v Value) bool { return has[k.literals(v)] }), nil
}

// remove holds the claims' locks while it makes sure which values the part lacks. A
// writer takes the same locks before it inserts.
func (k *Key) remove(ctx context.Context, part int, values []Value) error {
	borrower := backend.NewBorrower()
	defer context.AfterFunc(ctx, borrower.Interrupt)()
	defer borrower.ReturnAll()
	conn, err := borrower.BorrowSpare(k.Node.Server, backend.Need{Settings: upkeepSettings, Manual: true})
	if err != nil {
		return err
	}
	mine := " FROM " + k.quoted() + " WHERE part = " + k.partName(part) + " AND "
	if _, err := conn.Query("SELECT 1" + mine + k.among(claimColumn, values...) + " FOR UPDATE"); err != nil {
		return err
	}
	kept, err := k.present(ctx, part, values, " LOCK IN SHARE MODE")
	if err != nil {
		return err
	}
	sql := "DELETE" + mine + k.among(claimColumn, values...)
	if len(kept) > 0 {
		sql += " AND NOT " + k.among(claimColumn, kept...)
	}
	if err := conn.Exec(sql); err != nil {
		return err
	}
	if err := conn.Exec("COMMIT"); err != nil {
		return err
	}
	borrower.Return(conn)
	return nil
}
