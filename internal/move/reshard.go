package move

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"myhub/idgen"
	"myhub/internal/session"
	"myhub/schema"
)

const reshardKind = "reshard"

// A Resharder moves tables to other rules, and takes this hub through the moves of others. A job's
// Detail is the id of its schema.Migration, and To is the rule.
type Resharder struct {
	moves *Manager
	hub   *session.Hub

	mu     sync.Mutex
	tables map[string]*resharding
}

// resharding is what only this hub knows of a table's move.
type resharding struct {
	// met is when this hub first worked on the move with that id.
	id  string
	met time.Time
	// driving is set while it is this hub that tries to switch, and doing says how far it is.
	driving bool
	doing   string
}

// NewResharder registers with the manager, and so comes before its Serve. Run Serve beside that.
func NewResharder(moves *Manager, hub *session.Hub) *Resharder {
	r := &Resharder{moves: moves, hub: hub, tables: map[string]*resharding{}}
	moves.Register(reshardKind, r)
	return r
}

// note changes what is known of a table's move, unless change is nil, and returns that.
func (r *Resharder) note(schema, table string, change func(*resharding)) resharding {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := schema + "." + table
	if r.tables[name] == nil {
		r.tables[name] = &resharding{}
	}
	if change != nil {
		change(r.tables[name])
	}
	return *r.tables[name]
}

// self names this hub to others, the same after a restart.
func (r *Resharder) self() string {
	host, _ := os.Hostname() // without it, hubs may only fail to wait for each other
	return host + " (" + r.hub.Snapshot().Config.Listen + ")"
}

// table finds one in the catalog in force.
func (r *Resharder) table(schemaName, name string) (*schema.Table, error) {
	if s := r.hub.Snapshot().Engine.Catalog.Schema(schemaName); s != nil && s.Table(name) != nil {
		return s.Table(name), nil
	}
	return nil, fmt.Errorf("the configuration has no sharded table %s.%s", schemaName, name)
}

// current is table, once the hub follows what the servers have stored.
func (r *Resharder) current(ctx context.Context, schemaName, name string) (*schema.Table, error) {
	t, err := r.table(schemaName, name)
	if err == nil {
		_, err = t.ReadPhase(ctx)
	}
	if err == nil {
		err = r.hub.CatchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.table(schemaName, name)
}

// Plan implements Driver. It takes the move up wherever a crash has left it.
func (r *Resharder) Plan(ctx context.Context, _ *session.Snapshot, job Job) (*Plan, error) {
	t, err := r.table(job.Schema, job.Table)
	if err != nil {
		return nil, err
	}
	if _, err := t.ReadPhase(ctx); err != nil {
		return nil, err
	}
	if err := t.Undo(ctx, ""); err != nil {
		return nil, err
	}
	if t, err = r.current(ctx, job.Schema, job.Table); err != nil {
		return nil, err
	}
	switch phase := t.Phase(); {
	case phase.Switched == job.Detail || phase.Cancelled == job.Detail:
		if err := t.Conclude(ctx); err != nil {
			return nil, err
		}
		return nil, ErrDone
	case phase.Move == "":
		if err := r.begin(ctx, t, job); err != nil {
			return nil, err
		}
	}
	r.note(job.Schema, job.Table, func(known *resharding) {
		if known.id != job.Detail {
			known.id, known.met = job.Detail, time.Now()
		}
	})
	m, err := r.migration(ctx, job)
	if err != nil {
		return nil, err
	}
	if err := m.Stage(ctx); err != nil {
		return nil, err
	}
	return reshardPlan(m), nil
}

func (r *Resharder) begin(ctx context.Context, t *schema.Table, job Job) error {
	m, err := t.Prospect(ctx, job.Detail, job.To)
	if err != nil { // which need not pause the move: another hub may have the rule
		return err
	}
	return m.Begin(ctx)
}

func (r *Resharder) migration(ctx context.Context, job Job) (*schema.Migration, error) {
	t, err := r.current(ctx, job.Schema, job.Table)
	if err != nil {
		return nil, err
	}
	m, err := t.Migration(ctx)
	if err == nil && (m == nil || m.ID != job.Detail) {
		return nil, errors.New("the table's stored state is not that of this reshard")
	}
	return m, err
}

func reshardPlan(m *schema.Migration) *Plan {
	return &Plan{Sources: reshardSources(m.Leaving), Parts: m.Staging, Definition: m.Definition}
}

func reshardSources(parts []schema.Part) (sources []Source) {
	for _, part := range parts {
		sources = append(sources, Source{Server: part.Node.Server, Database: part.Node.Database, Table: part.Name})
	}
	return sources
}

func idParts(parts []schema.Part) (converted []idgen.Part) {
	for _, part := range parts {
		converted = append(converted, idgen.Part{Node: part.Node, Quoted: part.Quoted})
	}
	return converted
}

// checkIDs is for a sub-table that stays, to which a hub that missed the switch can still write.
func checkIDs(m *schema.Migration) error {
	stays := slices.ContainsFunc(m.Staging, func(part schema.Part) bool { return part.Node == nil })
	if stays && m.Definition.AutoIncrement >= 0 && !idgen.ShareKeeper(idParts(m.Table.Parts), idParts(m.Parts)) {
		return fmt.Errorf("rule %q keeps some sub-tables but moves both the first and the last, whose nodes record the table's ids; move those in two steps", m.Rule.Name)
	}
	return nil
}
