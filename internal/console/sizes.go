package console

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	// A tenant's sizes are kept for freshFor, or for restFactor times as long as they took to read.
	freshFor   = time.Minute
	restFactor = 50
	// forgetAfter frees the sizes that nobody looks at.
	forgetAfter = 15 * time.Minute

	namesPerQuery = 256
	queryTimeout  = 20 * time.Second
	// patience is how long a request waits for a first reading before it goes without.
	patience = time.Second
)

type size struct{ rows, bytes int64 }

type partName struct{ node, table string }

// A survey is one reading of a tenant's sub-tables. It does not change.
type survey struct {
	at, staleAt time.Time
	sizes       map[partName]size
	problems    []string
}

func nameOf(node *backend.Node, table string) partName {
	if info := node.Server.Info(); info != nil && info.FoldsNames {
		table = strings.ToLower(table)
	}
	return partName{node.Name, table}
}

// sizes asks the servers only about a tenant that somebody is looking at, and about one at a time.
type sizes struct {
	mu       sync.Mutex
	byTenant map[string]*survey
	// cancel and done belong to the reading that is under way, if there is one.
	cancel  context.CancelFunc
	done    chan struct{}
	stopped bool
}

// of returns the latest survey, or nil before the first.
func (s *sizes) of(ctx context.Context, tenant *schema.Schema) *survey {
	latest, done := s.latest(tenant)
	if latest == nil && done != nil {
		select {
		case <-done:
			latest, _ = s.latest(tenant)
		case <-ctx.Done():
		case <-time.After(patience):
		}
	}
	return latest
}

func (s *sizes) latest(tenant *schema.Schema) (*survey, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.byTenant[tenant.Name]
	if s.done == nil && !s.stopped && (latest == nil || time.Now().After(latest.staleAt)) {
		var ctx context.Context
		ctx, s.cancel = context.WithCancel(context.Background())
		s.done = make(chan struct{})
		go func() { s.keep(tenant.Name, readSizes(ctx, tenant)) }()
	}
	return latest, s.done
}

func (s *sizes) keep(tenant string, fresh *survey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[string]*survey{}
	for name, other := range s.byTenant {
		if time.Since(other.staleAt) < forgetAfter {
			kept[name] = other
		}
	}
	kept[tenant], s.byTenant = fresh, kept
	s.cancel()
	close(s.done)
	s.done = nil
}

func (s *sizes) stop() {
	s.mu.Lock()
	done := s.done
	if s.stopped = true; done != nil {
		s.cancel()
	}
	if s.mu.Unlock(); done != nil {
		<-done
	}
}

func readSizes(ctx context.Context, tenant *schema.Schema) *survey {
	names := map[*backend.Node][]string{}
	for _, table := range tenant.Tables {
		for _, part := range table.Parts {
			names[part.Node] = append(names[part.Node], sqltext.QuoteString(part.Name))
		}
	}
	result, failed := &survey{at: time.Now(), sizes: map[partName]size{}}, map[*backend.Server]bool{}
	var busy time.Duration
	for node, all := range names {
		for some := range slices.Chunk(all, namesPerQuery) {
			if failed[node.Server] {
				break
			}
			began := time.Now()
			if err := result.read(ctx, node, some); err != nil {
				failed[node.Server], result.problems = true, append(result.problems, fmt.Sprintf("%s: %s", node.Server.Name, wire.AsError(err).Message))
			} else {
				busy += time.Since(began)
			}
		}
	}
	slices.Sort(result.problems)
	result.staleAt = time.Now().Add(max(freshFor, restFactor*busy))
	return result
}

func (s *survey) read(ctx context.Context, node *backend.Node, quotedNames []string) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return node.Server.Control(ctx, func(conn *backend.Conn) error {
		if !conn.Server.Info().MariaDB { // MySQL would answer with figures up to a day old
			if err := conn.Meet(backend.Need{Settings: backend.OwnSettings.With("information_schema_stats_expiry", "0")}); err != nil {
				return err
			}
		}
		result, err := conn.Query("SELECT TABLE_NAME, TABLE_ROWS, DATA_LENGTH + INDEX_LENGTH FROM information_schema.TABLES WHERE TABLE_SCHEMA = " +
			sqltext.QuoteString(node.Database) + " AND TABLE_NAME IN (" + strings.Join(quotedNames, ",") + ")")
		if err != nil {
			return err
		}
		for _, row := range result.Rows {
			s.sizes[nameOf(node, string(row[0]))] = size{wire.Number[int64](row[1]), wire.Number[int64](row[2])}
		}
		return nil
	})
}
