package schema

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// A trial is one statement on one server. Tenants that share a createSql share its trial.
type trial struct {
	server *server
	sql    string
}

const scratchPrefix = conf.ReservedPrefix + "scratch_"

func scratchName() string {
	return scratchPrefix + strings.ToLower(rand.Text()[:12])
}

// try makes a table from the template and drops it again, so that a statement that the server
// refuses, or whose key does not suit the rule, leaves nothing behind. A temporary table would not
// do: it cannot have FULLTEXT or foreign keys, or partitions.
func (p *pass) try(ctx context.Context, s *site, t *template) (*Definition, error) {
	run := sync.OnceValues(func() (d *Definition, err error) {
		err = p.reach(s.server, func() error {
			return s.server.write(ctx, func(conn *backend.Conn) error {
				d, err = tryTemplate(conn, s, t)
				return err
			})
		})
		return d, err
	})
	shared, _ := p.trials.LoadOrStore(trial{server: s.server, sql: t.sql(place{}, "")}, run)
	return shared.(func() (*Definition, error))()
}

func tryTemplate(conn *backend.Conn, s *site, t *template) (*Definition, error) {
	at := place{location: s.location, name: scratchName()}
	if !s.exists {
		if scratch := sqltext.QuoteName(at.name); conn.Exec("CREATE DATABASE "+scratch) == nil {
			at.database = at.name
			defer dropScratch(conn, "DROP DATABASE "+scratch)
		} else if err := s.createDatabase(conn); err != nil { // the account may make only its own
			return nil, err
		}
	}
	if err := t.create(conn, at); err != nil {
		return nil, err
	}
	defer dropScratch(conn, "DROP TABLE "+at.quoted())
	d, _, err := readDefinition(conn, at.quoted())
	return d, err
}

// dropScratch ignores failure: what is left is unused, and hidden by its name.
func dropScratch(conn *backend.Conn, statement string) { _ = conn.Exec(statement) }

func (n *node) createDatabase(conn *backend.Conn) error {
	return conn.Exec("CREATE DATABASE IF NOT EXISTS " + sqltext.QuoteName(n.Database))
}
