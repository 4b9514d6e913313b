package schema

import (
	"context"
	"slices"
	"sync"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
)

// workersPerServer leaves half of a server's reserved connections free for ids and KILL.
const workersPerServer = 4

// A site is what one look at a node database found.
type site struct {
	*node
	// err is why it cannot be used.
	err    error
	exists bool
	// collation is the database's default, or the one that it would get.
	collation string
	tables    map[string]bool // by folded name
	// revisions are those of the records that it keeps.
	revisions map[place]int64
	// own are the records of the tables that are, or were, in it.
	own []record
	// facts are those that it keeps.
	facts map[factKey]fact
}

func (s *site) holds(name string) bool { return s.err == nil && s.tables[s.server.fold(name)] }

func (s *site) readDatabase(conn *backend.Conn) error {
	result, err := conn.Query("SELECT @@collation_server, (SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = " +
		sqltext.QuoteString(s.server.fold(s.Database)) + " LIMIT 1)")
	if err != nil {
		return err
	}
	row := result.Rows[0]
	if s.collation, s.exists = string(row[0]), row[1] != nil; s.exists {
		s.collation = string(row[1])
	}
	return nil
}

func (s *site) readTables(conn *backend.Conn) error {
	s.tables = map[string]bool{}
	result, err := conn.Query("SHOW TABLES FROM " + sqltext.QuoteName(s.Database))
	if s.exists = err == nil; isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	for _, row := range result.Rows {
		s.tables[s.server.fold(string(row[0]))] = true
	}
	return nil
}

func (s *site) keep(records []keptRecord) {
	s.revisions = make(map[place]int64, len(records))
	for _, r := range records {
		if s.revisions[r.place] = r.revision; r.here {
			s.own = append(s.own, r.record)
		}
	}
}

// survey looks at every node. All records are read before any list of tables: another hub records a
// table after making it, so in this order a table that it is making is never taken for lost.
func (p *pass) survey(ctx context.Context) {
	var merging sync.Mutex
	p.visit(ctx, func(s *site, conn *backend.Conn) error {
		records, err := readRecords(conn, s.node, "TRUE")
		s.keep(records)
		merging.Lock()
		defer merging.Unlock()
		for _, r := range records {
			p.ledger.merge(r.record)
		}
		return err
	})
	p.visit(ctx, func(s *site, conn *backend.Conn) error {
		if err := s.readDatabase(conn); err != nil {
			return err
		}
		if err := s.readTables(conn); err != nil {
			return err
		}
		return p.readState(conn, s)
	})
}

// readState learns what a site, whose tables have been listed, keeps of DDL and of rules.
func (c *Catalog) readState(conn *backend.Conn, s *site) (err error) {
	if s.tables[objectsTable] {
		err = c.readObjects(conn, s.node)
	}
	if err == nil && s.tables[factsTable] {
		s.facts, err = c.readFacts(conn, s.node, "TRUE")
	}
	return err
}

// visit runs look on each usable site, and waits for a server that is down only once.
func (p *pass) visit(ctx context.Context, look func(*site, *backend.Conn) error) {
	var servers sync.WaitGroup
	for _, server := range p.servers {
		servers.Go(func() {
			var down error
			for _, n := range server.nodes {
				s := p.sites[n]
				if s == nil {
					continue
				}
				if s.err == nil {
					s.err = down
				}
				if s.err == nil {
					s.err = server.read(ctx, func(conn *backend.Conn) error { return look(s, conn) })
				}
				if isUnreachable(s.err) {
					down = s.err
				}
			}
			if down != nil {
				p.down.Store(server, down)
			}
		})
	}
	servers.Wait()
}

// each runs work on every item, a few at a time.
func each[T any](items []T, work func(T)) {
	queue := make(chan T)
	var workers sync.WaitGroup
	for range min(workersPerServer, len(items)) {
		workers.Go(func() {
			for item := range queue {
				work(item)
			}
		})
	}
	for _, item := range items {
		queue <- item
	}
	close(queue)
	workers.Wait()
}

// eachByServer is each with all servers at work side by side.
func eachByServer[T any](items []T, serverOf func(T) *server, work func(T)) {
	groups := map[*server][]T{}
	for _, item := range items {
		groups[serverOf(item)] = append(groups[serverOf(item)], item)
	}
	var servers sync.WaitGroup
	for _, group := range groups {
		servers.Go(func() { each(group, work) })
	}
	servers.Wait()
}

func (s *site) ownRecord(p place) bool {
	return slices.ContainsFunc(s.own, func(r record) bool { return r.place == p })
}
