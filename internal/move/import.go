package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/session"
	"myhub/internal/sqltext"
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
	return plan, table, err
}

// findTarget fills in the plan's Parts and Definition.
func findTarget(ctx context.Context, snapshot *session.Snapshot, job Job, plan *Plan) (table *schema.Table, err error) {
	s := snapshot.Engine.Catalog.Schema(job.Schema)
	if s == nil {
		return nil, fmt.Errorf("the configuration has no schema %q", job.Schema)
	}
	if table = s.Table(job.Table); table != nil {
		plan.Parts = table.Parts
		plan.Definition, err = table.Definition(ctx)
		for part := range table.Parts {
			if err == nil {
				err = table.Missing(part)
			}
		}
	} else if plan.Definition, err = s.Unsharded(ctx, job.Table); err == nil {
		plan.Parts = []schema.Part{{Node: s.Home, Name: job.Table, Quoted: s.Home.Table(job.Table)}}
	}
	switch {
	case err != nil && wire.Code(err) == mysql.ER_NO_SUCH_TABLE && (table == nil || table.Dropped()):
		return nil, fmt.Errorf("%s.%s does not exist; add it to the configuration and reload, or run CREATE TABLE through the hub", job.Schema, job.Table)
	case err == nil && plan.Definition.View:
		return nil, fmt.Errorf("%s.%s is a view", job.Schema, job.Table)
	}
	return table, err
}

// checkImportTarget refuses a target that an import would harm, or could not make equal to the source.
func checkImportTarget(ctx context.Context, plan *Plan, job Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conns, err := connectAll(ctx, plan.targetServers())
	if err != nil {
		return err
	}
	source := plan.Sources[0]
	for _, part := range plan.Parts {
		if part.Node.Server.Host().Address == source.Server.Host().Address && part.Node.Database == source.Database && part.Name == source.Table {
			return errors.New("the source is the target itself")
		}
		result, err := conns[part.Node.Server].Query(fmt.Sprintf(
			"SELECT EXISTS (SELECT 1 FROM %s), EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s),"+
				" (SELECT engine FROM information_schema.tables WHERE table_schema = %[2]s AND table_name = %[3]s)",
			part.Quoted, sqltext.QuoteString(part.Node.Database), sqltext.QuoteString(part.Name)))
		if err != nil {
			return err
		}
		switch row := result.Rows[0]; {
		case cellNumber(row[0]) == 1 && job.Options.Start == "":
			return fmt.Errorf("%s.%s already has rows. Empty it with TRUNCATE TABLE, or if they are a copy of the source, say with -from when that was made", job.Schema, job.Table)
		case cellNumber(row[1]) == 1:
			return fmt.Errorf("%s.%s has triggers, which would fire for every row; drop them until the import is finished", job.Schema, job.Table)
		case string(row[2]) != "InnoDB":
			return fmt.Errorf("%s.%s is not an InnoDB table", job.Schema, job.Table)
		}
	}
	return nil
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

// parseSource allows dots in the names of the host and the table.
func parseSource(cluster *backend.Cluster, text string) (detail importDetail, err error) {
	var hosts []string
	for _, server := range cluster.Servers {
		if hosts = append(hosts, server.Name); strings.HasPrefix(text, server.Name+".") && len(server.Name) > len(detail.Host) {
			detail.Host = server.Name
		}
	}
	detail.Database, detail.Table, _ = strings.Cut(strings.TrimPrefix(text, detail.Host+"."), ".")
	if detail.Host == "" || detail.Database == "" || detail.Table == "" {
		return detail, fmt.Errorf("write the source as HOST.DATABASE.TABLE, not %q; HOST is one of the configuration's: %s", text, strings.Join(hosts, ", "))
	}
	return detail, nil
}
