package move

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/session"
	"myhub/internal/wire"
	"myhub/schema"
)

const importKind = "import"

// importDetail is the Detail of an import's Job.
type importDetail struct {
	Host     string   `json:"host"`
	Database string   `json:"database"`
	Table    string   `json:"table"`
	Reverse  []string `json:"reverse"`
	// Listed says whether the target was a table of the configuration, and not an unsharded one. It may be absent.
	Listed *bool `json:"listed,omitempty"`
}

// An importer follows an outside table until a command ends that.
type importer struct{}

func (importer) Plan(ctx context.Context, snapshot *session.Snapshot, job Job) (*Plan, error) {
	plan, table, err := planImport(ctx, snapshot, job)
	if err != nil {
		return nil, err
	}
	return plan, snapshot.Engine.UniqueKeys.Suspend(ctx, table, plan.Definition)
}

func (importer) Drive(ctx context.Context, _ *Run) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

// Importing reports whether clients must not write to the table, since an import would overwrite their rows.
func (m *Manager) Importing(schema, table string) bool {
	for _, r := range *m.records.Load() {
		if (r.Kind == importKind || r.refusal != nil) && r.Schema == schema && foldName(m.current().Engine.Cluster.Info(), r.Table) == table {
			return true
		}
	}
	return false
}

// planImport also returns the target, unless that is unsharded.
func planImport(ctx context.Context, snapshot *session.Snapshot, job Job) (*Plan, *schema.Table, error) {
	var detail importDetail
	if err := json.Unmarshal([]byte(job.Detail), &detail); err != nil {
		return nil, nil, err
	}
	servers := snapshot.Engine.Cluster.Servers
	i := slices.IndexFunc(servers, func(s *backend.Server) bool { return s.Name == detail.Host })
	if i < 0 {
		return nil, nil, fmt.Errorf("the configuration has no host %q", detail.Host)
	}
	plan := &Plan{Sources: []Source{{servers[i], detail.Database, detail.Table}}, Reverse: detail.Reverse}
	table, err := findTarget(ctx, snapshot, job, plan)
	// Neither is a pause, since another hub may have the right file.
	if err == nil && detail.Listed != nil && *detail.Listed != (table != nil) {
		err = fmt.Errorf("in this hub's configuration %s is not the table that the import began to fill; correct that and reload, or run \"myhub import cancel %[1]s\"", job.To)
	} else if err == nil {
		err = refuseSelf(ctx, plan)
	}
	return plan, table, err
}

// checkStart refuses a GTID set that the source cannot follow from.
func checkStart(ctx context.Context, source Source, start string) error {
	if start == "" || start == startLatest {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := connect(ctx, source.Server)
	if err != nil {
		return err
	}
	now, _, err := horizon(conn)
	if err != nil {
		return err
	}
	if position, err := parsePosition(conn.Server.Info(), start); err != nil {
		return fmt.Errorf("-from takes snapshot, latest, or a GTID set such as the source's %q: %w", now, err)
	} else if !now.Contain(position) {
		return fmt.Errorf("-from names transactions that the source has not run; it is at %q", now)
	}
	return nil
}

// handOver readies the target for clients' writes, and ends the import.
func (m *Manager) handOver(ctx context.Context, t *tenure) error {
	snapshot, plan := m.current(), &Plan{}
	table, err := findTarget(ctx, snapshot, t.Job, plan)
	if wire.Code(err) == mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE {
		return err
	}
	// If the target is gone or takes no writes, its claims stay suspended, which is safe.
	if table != nil && err == nil {
		if err := snapshot.Engine.UniqueKeys.Resume(ctx, table, plan.Definition); err != nil && wire.Code(err) != mysql.ER_NOT_SUPPORTED_YET {
			return err
		}
	}
	return t.end()
}

var counterOption = regexp.MustCompile(`(?m)^\) ENGINE=\w+ AUTO_INCREMENT=(\d+)`)

// carryCounter keeps the target from giving out again the ids of rows that the source has deleted.
func carryCounter(ctx context.Context, plan *Plan) error {
	d, source := plan.Definition, plan.Sources[0]
	if d.AutoIncrement < 0 || slices.ContainsFunc(plan.Reverse, func(name string) bool { return d.Column(name) == d.AutoIncrement }) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conns, err := connectAll(ctx, append(plan.targetServers(), source.Server))
	if err != nil {
		return err
	}
	created, err := conns[source.Server].Query("SHOW CREATE TABLE " + source.quoted())
	if err != nil {
		return err
	}
	counter, parts := counterOption.FindSubmatch(created.Rows[0][1]), plan.Parts
	if d.Placement != nil { // generated ids follow the furthest sub-table
		parts = parts[:1]
	}
	for _, part := range parts {
		if counter != nil && err == nil {
			err = conns[part.Node.Server].Exec("ALTER TABLE " + part.Quoted + " AUTO_INCREMENT = " + string(counter[1]))
		}
	}
	return err
}
