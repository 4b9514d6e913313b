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
	return send(conn, "RENAME /* myhub fence */ TABLE "+strings.Join(pairs, ", "))
}

func (c *Catalog) dropCompanions(ctx context.Context, out []renaming) error {
	for _, r := range out {
		if n := c.named[r.Node]; n != nil && r.Keys == "" {
			if err := n.server.write(ctx, func(conn *backend.Conn) error { return conn.Exec("DROP TABLE IF EXISTS " + n.Table(r.To)) }); err != nil {
				return err
			}
		}
	}
	return nil
}
