package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// renameTries covers other hubs that are doing the same renamings.
const renameTries = 4

// A renaming is one table's change of name within its node database.
type renaming struct {
	Node string `json:"node"`
	From string `json:"from"`
	To   string `json:"to"`
	// Keys is empty for a table that is no sub-table.
	Keys string `json:"keys,omitempty"`
}

func reversed(all []renaming) (back []renaming) {
	for _, r := range all {
		r.From, r.To = r.To, r.From
		back = append(back, r)
	}
	return back
}

// rename sends each server one statement, which is atomic there. It passes over tables that are
// not there, unless they are sub-tables and strict is set.
func (c *Catalog) rename(ctx context.Context, all []renaming, strict bool) error {
	byServer := map[*server][]renaming{}
	var unknown error
	for _, r := range all {
		if n := c.named[r.Node]; n != nil {
			byServer[n.server] = append(byServer[n.server], r)
		} else {
			unknown = fmt.Errorf("the file lacks node database %q", r.Node)
		}
	}
	failures := make([]error, len(c.servers))
	var servers sync.WaitGroup
	for s, some := range byServer {
		i := slices.Index(c.servers, s)
		servers.Go(func() {
			for range renameTries {
				err := c.renameOn(ctx, s, some, strict)
				if failures[i] = err; strict || !isAbsent(err) && wire.Code(err) != mysql.ER_TABLE_EXISTS_ERROR {
					return
				}
			}
		})
	}
	servers.Wait()
	return cmp.Or(cmp.Or(failures...), unknown)
}

func (c *Catalog) renameOn(ctx context.Context, s *server, all []renaming, strict bool) error {
	var pairs []string
	sites := map[string]*site{}
	for _, r := range all {
		if sites[r.Node] == nil {
			sites[r.Node] = &site{node: c.named[r.Node]}
			if err := s.read(ctx, sites[r.Node].readTables); err != nil {
				return err
			}
		}
		if in := sites[r.Node]; in.holds(r.From) || strict && r.Keys != "" {
			pairs = append(pairs, in.Table(r.From)+" TO "+in.Table(r.To))
		}
	}
	if pairs == nil {
		return nil
	}
	// A RENAME that waits blocks everyone behind it, and goes on waiting if its connection is only closed.
	borrower := backend.NewBorrower()
	defer borrower.ReturnAll()
	defer context.AfterFunc(ctx, borrower.Interrupt)()
	conn, err := borrower.BorrowSpare(s.Server, backend.Need{Settings: dropSettings})
	if err != nil {
		return err
	}
	defer borrower.Return(conn)
	patient, cancel := context.WithTimeout(context.Background(), ddlPatience*s.patience)
	defer cancel()
	defer context.AfterFunc(patient, conn.Close)()
	return send(conn, "RENAME TABLE "+strings.Join(pairs, ", "))
}

// retire drops the companions of a switch, and takes their constraints from the old sub-tables. A
// foreign key there would keep rows of a global table from being deleted.
func (c *Catalog) retire(ctx context.Context, out []renaming) error {
	for _, r := range out {
		n := c.named[r.Node]
		if n == nil {
			continue
		}
		err := n.server.write(ctx, func(conn *backend.Conn) error {
			if err := conn.Meet(backend.Need{Settings: dropSettings}); err != nil {
				return err
			} else if r.Keys == "" {
				return conn.Exec("DROP TABLE IF EXISTS " + n.Table(r.To))
			}
			return dropSharedConstraints(conn, n.Table(r.To))
		})
		if err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

// dropSharedConstraints also frees their names, for a reshard back to the same rule.
func dropSharedConstraints(conn *backend.Conn, quoted string) error {
	created, err := creationFrom(conn.Query(showCreate(quoted)))
	if err != nil {
		return err
	}
	statement, err := parseCreate(created.text, "", ownDialect(conn.Server.Info()))
	if err != nil {
		return err
	}
	var drops []string
	for _, token := range statement.sharedNames() {
		if name := sqltext.QuoteName(statement.Name(token)); statement.Is(token+1, "FOREIGN") {
			drops = append(drops, "DROP FOREIGN KEY "+name)
		} else if statement.Is(token+1, "CHECK") {
			drops = append(drops, "DROP CHECK "+name)
		}
	}
	if drops == nil {
		return nil
	}
	return conn.Exec("ALTER TABLE " + quoted + " " + strings.Join(drops, ", "))
}
