package move

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/session"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// refuseSelf fails if the source is a part of the target. Two addresses may lead to one server, so
// it asks whether they share their named locks.
func refuseSelf(ctx context.Context, plan *Plan) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	source, lock := plan.Sources[0], sqltext.QuoteString("myhub self "+rand.Text())
	for _, part := range plan.Parts {
		if !strings.EqualFold(part.Node.Database, source.Database) || !strings.EqualFold(part.Name, source.Table) {
			continue
		}
		if _, err := connect(ctx, source.Server, "DO GET_LOCK("+lock+", 0)"); err != nil {
			return err
		}
		conn, err := connect(ctx, part.Node.Server)
		if err != nil {
			return err
		}
		result, err := conn.Query("SELECT IS_FREE_LOCK(" + lock + ")")
		if err != nil {
			return err
		}
		sameName := conn.Server.Info().FoldsNames || part.Node.Database == source.Database && part.Name == source.Table
		if sameName && wire.Number[int64](result.Rows[0][0]) == 0 {
			return fmt.Errorf("the source %s is the target itself", source)
		}
	}
	return nil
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
	for _, part := range plan.Parts {
		result, err := conns[part.Node.Server].Query(fmt.Sprintf(
			"SELECT EXISTS (SELECT 1 FROM %s), EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s),"+
				" (SELECT engine FROM information_schema.tables WHERE table_schema = %[2]s AND table_name = %[3]s)",
			part.Quoted, sqltext.QuoteString(part.Node.Database), sqltext.QuoteString(part.Name)))
		if err != nil {
			return err
		}
		switch row := result.Rows[0]; {
		case wire.Number[int64](row[0]) == 1 && job.Options.Start == "":
			return fmt.Errorf("%s.%s already has rows. Empty it with TRUNCATE TABLE, or if they are a copy of the source, say with -from when that was made", job.Schema, job.Table)
		case wire.Number[int64](row[1]) == 1:
			return fmt.Errorf("%s.%s has triggers, which would fire for every row; drop them until the import is finished", job.Schema, job.Table)
		case string(row[2]) != "InnoDB":
			return fmt.Errorf("%s.%s is not an InnoDB table", job.Schema, job.Table)
		}
	}
	return nil
}
