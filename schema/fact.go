package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	factsTable = conf.ReservedPrefix + "rules"
	// factsFormat is the first column of every row, whatever else a later format changes.
	factsFormat  = 1
	factsColumns = ` (
  format INT UNSIGNED NOT NULL,
  logical_schema VARBINARY(256) NOT NULL,
  logical_table VARBINARY(256) NOT NULL,
  subject VARBINARY(256) NOT NULL,
  revision BIGINT NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (logical_schema, logical_table, subject)
) ENGINE=InnoDB`
)

// The subjects of facts. Each has a row of its own, so that hubs never undo each other's.
const (
	// aboutRule has a history for its state.
	aboutRule = "rule"
	// aboutRetain has the value of retain that the operator has agreed to.
	aboutRetain = "retain"
	// aboutFrom and aboutThrough have rules.Bounds for their revisions, which therefore only grow.
	aboutFrom    = "from"
	aboutThrough = "through"
)

type factKey struct {
	logicalName
	subject string
}

// A fact is something stored about a table's rule. It outranks the file.
type fact struct {
	revision int64
	state    string
	history  history
}

// facts holds the latest copy of each.
type facts struct {
	mu    sync.Mutex
	known map[factKey]fact
}

func (f *facts) get(name logicalName, subject string) fact {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known[factKey{name, subject}]
}

func (f *facts) all() map[factKey]fact {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.known)
}

func (f *facts) merge(found map[factKey]fact) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.known == nil {
		f.known = map[factKey]fact{}
	}
	for key, one := range found {
		if one.revision > f.known[key].revision {
			f.known[key] = one
		}
	}
}

// learn also tells the catalog in force, if that is another.
func (c *Catalog) learn(found map[factKey]fact) {
	if c.facts.merge(found); c.successor() != nil {
		c.successor().facts.merge(found)
	}
}

// next is a fact that outranks f.
func (f fact) next(state string) fact {
	return fact{revision: max(f.revision+1, time.Now().UnixMicro()), state: state}
}

func literal(text string) string { return sqltext.QuoteBytes([]byte(text)) }

func (n logicalName) condition() string {
	return "logical_schema = " + literal(n.schema) + " AND logical_table = " + literal(n.table)
}

// readFacts learns those that a node keeps and that meet the condition, and returns them.
func (c *Catalog) readFacts(conn *backend.Conn, n *node, condition string) (map[factKey]fact, error) {
	result, err := conn.Query("SELECT * FROM " + n.Table(factsTable) + " WHERE " + condition)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := make(map[factKey]fact, len(result.Rows))
	for _, row := range result.Rows {
		if format := wire.Number[int](row[0]); format > factsFormat {
			return nil, newerFormatError{table: factsTable, format: format, known: factsFormat}
		} else if len(row) < 6 {
			return nil, fmt.Errorf("its table %s was not made by a hub", factsTable)
		}
		key, one := factKey{logicalName{string(row[1]), string(row[2])}, string(row[3])}, fact{state: string(row[5])}
		one.revision = wire.Number[int64](row[4])
		if key.subject == aboutRule {
			if err := json.Unmarshal(row[5], &one.history); err != nil {
				return nil, fmt.Errorf("its table %s is damaged: %w", factsTable, err)
			}
		}
		found[key] = one
	}
	c.learn(found)
	return found, nil
}

func (c *Catalog) askFacts(ctx context.Context, n *node, condition string) error {
	return n.server.read(ctx, func(conn *backend.Conn) error {
		_, err := c.readFacts(conn, n, condition)
		return err
	})
}

// writeFacts never replaces a fact by an older one, so hubs may write at the same time.
func writeFacts(conn *backend.Conn, n *node, due map[factKey]fact) error {
	table := n.Table(factsTable)
	for key, one := range due {
		insert := fmt.Sprintf("INSERT INTO %s VALUES (%d,%s,%s,%s,%d,%s) ON DUPLICATE KEY UPDATE "+
			"state = IF(VALUES(revision) > revision, VALUES(state), state), revision = GREATEST(VALUES(revision), revision)",
			table, factsFormat, literal(key.schema), literal(key.table), literal(key.subject),
			one.revision, literal(one.state))
		err := conn.Exec(insert)
		if isAbsent(err) {
			err = conn.Exec("CREATE TABLE IF NOT EXISTS "+table+factsColumns, insert)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// factKeepers has a node on each server that the table is on or is moving to, so that a hub finds
// the facts wherever it meets their effects.
func (t *Table) factKeepers() []*node {
	c := t.Schema.catalog
	keepers := []*node{c.nodes[t.Keeper()]}
	for _, keeper := range slices.Concat(t.Schema.Nodes, c.cluster.Nodes[:min(commonKeepers, len(c.cluster.Nodes))]) {
		if n := c.nodes[keeper]; !slices.Contains(keepers, n) {
			keepers = append(keepers, n)
		}
	}
	return keepers
}

// spread gives a fact to the keepers that answer. It fails only if none does.
func (t *Table) spread(ctx context.Context, subject string, one fact) error {
	due := map[factKey]fact{{t.logicalName(), subject}: one}
	keepers := t.factKeepers()
	failures := make([]error, len(keepers))
	var all sync.WaitGroup
	for i, n := range keepers {
		if failures[i] = n.silence(); failures[i] == nil || i == 0 {
			all.Go(func() {
				failures[i] = n.server.read(ctx, func(conn *backend.Conn) error { return writeFacts(conn, n, due) })
			})
		}
	}
	if all.Wait(); !slices.Contains(failures, nil) {
		return failures[0]
	}
	t.Schema.catalog.learn(due)
	return nil
}

// readFacts learns at once what other hubs have stored, from the servers that answer.
func (s *Schema) readFacts(ctx context.Context) {
	var all sync.WaitGroup
	for _, keeper := range s.Nodes {
		if n := s.catalog.nodes[keeper]; n.silence() == nil {
			all.Go(func() { _ = s.catalog.askFacts(ctx, n, "logical_schema = "+literal(s.Name)) })
		}
	}
	all.Wait()
}

// storeFacts gives each keeper the facts that it lacks, and reports whether all took them.
func (p *pass) storeFacts(ctx context.Context, fresh map[factKey]fact) bool {
	p.facts.merge(fresh)
	if len(p.sites) == 0 {
		return true
	}
	due := map[*site]map[factKey]fact{}
	for key, one := range p.facts.all() {
		t := p.table(key.logicalName)
		if t == nil {
			continue
		}
		for _, n := range t.factKeepers() {
			if s := p.sites[n]; s != nil && s.facts[key].revision < one.revision {
				if due[s] == nil {
					due[s] = map[factKey]fact{}
				}
				due[s][key] = one
			}
		}
	}
	return p.storeOnEach(ctx, "the state of the rules", func(s *site) bool { return due[s] != nil },
		func(s *site, conn *backend.Conn) error { return writeFacts(conn, s.node, due[s]) })
}
