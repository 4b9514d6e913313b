package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"myhub/internal/control"
)

// ImportCommands are "myhub import" and the commands that manage one.
func (m *Manager) ImportCommands() map[string]control.Handler {
	return map[string]control.Handler{
		"import":         m.importCommand,
		"import status":  m.importStatus,
		"import stop":    m.onImport(m.importStop),
		"import start":   m.onImport(m.importStart),
		"import compare": m.onImport(m.importCompare),
		"import finish":  m.onImport(m.importFinish),
		"import cancel":  m.onImport(m.importCancel),
	}
}

func (m *Manager) importJob(request control.Request) (job Job, err error) {
	if len(request.Args) != 2 {
		return job, errors.New("name the source and the target: HOST.DATABASE.TABLE SCHEMA.TABLE")
	}
	job = Job{Kind: importKind, From: request.Args[0]}
	if job.Schema, job.Table, err = m.parseTable(request.Args[1]); err != nil {
		return job, err
	}
	detail, err := parseSource(m.current().Engine.Cluster, job.From)
	if err != nil {
		return job, err
	}
	detail.Reverse = strings.FieldsFunc(request.Options["reverse-key"], func(r rune) bool { return r == ',' })
	if s := m.current().Engine.Catalog.Schema(job.Schema); s != nil {
		detail.Listed = new(s.Table(job.Table) != nil)
	}
	text, _ := json.Marshal(detail) // its types always can be
	job.To, job.Detail = job.Schema+"."+job.Table, string(text)
	job.Options, err = optionsOf(request)
	if from := strings.TrimSpace(request.Options["from"]); from != "snapshot" {
		job.Options.Start = from
	}
	return job, err
}

func (m *Manager) importCommand(ctx context.Context, request control.Request, reply *control.Reply) error {
	job, err := m.importJob(request)
	if err != nil {
		return err
	}
	if existing, err := m.Find(ctx, job.Schema, job.Table); err != nil {
		return err
	} else if existing != nil {
		return fmt.Errorf("%s already has the %s from %s, which is %s; see \"myhub status\"", job.To, existing.Kind, existing.From, existing.Phase)
	}
	snapshot := m.current()
	plan, table, err := planImport(ctx, snapshot, job)
	if err == nil {
		_, err = snapshot.Engine.UniqueKeys.Keys(ctx, table, plan.Definition)
	}
	if err != nil {
		return err
	}
	survey, err := check(ctx, plan)
	if err == nil {
		err = errors.Join(checkStart(ctx, plan.Sources[0], job.Options.Start), checkImportTarget(ctx, plan, job))
	}
	if err != nil {
		return fmt.Errorf("cannot import %s:\n%w", job.From, err)
	}
	for parent, c := range survey.cascades[plan.Sources[0].Server] {
		fmt.Fprintf(reply, "note: the import pauses if a change to %s.%s cascades through the foreign key %s\n", parent.database, parent.table, c.constraint)
	}
	if request.Has("check") {
		fmt.Fprintf(reply, "%s can be imported into %s\n", job.From, job.To)
		return nil
	}
	if err := m.Start(ctx, plan.Parts[0].Node, job); err != nil {
		return err
	}
	return m.awaitFollowing(ctx, job, reply)
}

func (m *Manager) awaitFollowing(ctx context.Context, job Job, reply *control.Reply) error {
	if err := m.Await(ctx, job.Schema, job.Table, reply, Following); err != nil {
		return withAdvice(err, job)
	}
	status, err := m.Find(ctx, job.Schema, job.Table)
	if status != nil {
		fmt.Fprintf(reply, "%s is following %s, after copying %d rows. Clients can read it, and can write once \"myhub import finish %[1]s\" has run.\n",
			job.To, job.From, status.Copied)
	}
	return err
}

func withAdvice(err error, job Job) error {
	if _, paused := errors.AsType[*pause](err); paused {
		return fmt.Errorf("%w\n\"myhub import start %s\" goes on, and \"myhub import cancel %[2]s\" gives up", err, job.To)
	}
	return err
}

func (m *Manager) onImport(command func(context.Context, Status, control.Request, *control.Reply) error) control.Handler {
	return func(ctx context.Context, request control.Request, reply *control.Reply) error {
		schema, table, err := m.parseTable(strings.Join(request.Args, " "))
		if err != nil {
			return err
		}
		r, err := m.find(ctx, schema, table)
		switch {
		case err != nil:
			return err
		case r == nil || r.Kind != importKind && r.refusal == nil:
			return fmt.Errorf("%s.%s is not being imported", schema, table)
		}
		return command(ctx, r.Status, request, reply)
	}
}

func (m *Manager) importStatus(ctx context.Context, request control.Request, reply *control.Reply) error {
	if len(request.Args) > 0 {
		return m.onImport(func(_ context.Context, status Status, _ control.Request, reply *control.Reply) error {
			printStatus(reply, status)
			return nil
		})(ctx, request, reply)
	}
	for host, err := range m.scan(ctx, scanTimeout) {
		fmt.Fprintf(reply, "cannot read the imports recorded on host %q: %v\n", host, err)
	}
	none := true
	for _, status := range m.Statuses() {
		if status.Kind == importKind {
			printStatus(reply, status)
			none = false
		}
	}
	if none {
		fmt.Fprintln(reply, "no table is being imported")
	}
	return nil
}

func printStatus(out io.Writer, s Status) {
	fmt.Fprintf(out, "%s.%s from %s\n  state:    %s\n", s.Schema, s.Table, s.From, s.Phase)
	if s.Cause != "" {
		fmt.Fprintf(out, "  cause:    %s\n", strings.ReplaceAll(s.Cause, "\n", "\n            "))
	}
	copied := fmt.Sprintf("%d rows", s.Copied)
	if s.Estimated > s.Copied {
		copied += fmt.Sprintf(" of about %d", s.Estimated)
	}
	fmt.Fprintf(out, "  copied:   %s\n  applied:  %d changed rows\n  position: %s\n  lag:      %v\n", copied, s.Applied, s.Position, s.Lag.Round(time.Second))
}

func (m *Manager) importStop(ctx context.Context, s Status, _ control.Request, reply *control.Reply) error {
	if err := m.Stop(ctx, s.Schema, s.Table); err != nil {
		return err
	}
	fmt.Fprintf(reply, "the import of %s is stopped; the source must keep its binlog until it is started again\n", s.To)
	return nil
}

func (m *Manager) importStart(ctx context.Context, s Status, request control.Request, reply *control.Reply) error {
	if err := m.Resume(ctx, s.Schema, s.Table, request.Has("resync")); err != nil {
		return err
	}
	return m.awaitFollowing(ctx, s.Job, reply)
}

func (m *Manager) importCancel(ctx context.Context, s Status, _ control.Request, reply *control.Reply) error {
	if err := m.operate(ctx, s.Schema, s.Table, func(t *tenure) error { return m.handOver(ctx, t) }); err != nil {
		return err
	}
	fmt.Fprintf(reply, "the import of %s is cancelled; the table keeps the rows that it has, and may differ from the source\n", s.To)
	return nil
}

// onRun runs the import within a command, once its copy is complete, and then does what is left.
func (m *Manager) onRun(ctx context.Context, s Status, reply *control.Reply, drive func(context.Context, *Run) error, then func(*tenure) error) error {
	if s.Phase == Starting || s.Phase == Copying || s.Phase == Repairing {
		if err := m.Await(ctx, s.Schema, s.Table, reply, Following); err != nil {
			return withAdvice(err, s.Job)
		}
	}
	return withAdvice(m.operate(ctx, s.Schema, s.Table, func(t *tenure) error {
		if t.Phase == Paused {
			return Pausef("the import of %s is paused: %s", s.To, t.Cause)
		}
		for {
			err := m.work(ctx, t, drive)
			if err == nil {
				return then(t)
			} else if !errors.Is(err, errRestart) {
				return err
			}
			if err := t.load(); err != nil {
				return err
			}
		}
	}), s.Job)
}

// compareWithProgress returns the number of rows.
func compareWithProgress(ctx context.Context, run *Run, s Status, reply *control.Reply) (int64, error) {
	before := run.compared.Load()
	drawing, stop := context.WithCancel(ctx)
	var drawer sync.WaitGroup
	drawer.Go(func() {
		for nap(drawing, awaitTime) == nil {
			reply.Progress(control.Progress{Stage: "comparing", Done: run.compared.Load() - before, Total: s.Copied})
		}
	})
	err := run.Compare(ctx)
	stop()
	drawer.Wait()
	if _, differs := errors.AsType[*Difference](err); differs {
		err = commandError{fmt.Errorf("%w\nThe import goes on. \"myhub import start -resync %s\" repairs the target", err, s.To)}
	}
	return run.compared.Load() - before, err
}

func (m *Manager) importCompare(ctx context.Context, s Status, _ control.Request, reply *control.Reply) error {
	var rows int64
	return m.onRun(ctx, s, reply, func(ctx context.Context, run *Run) (err error) {
		rows, err = compareWithProgress(ctx, run, s, reply)
		return err
	}, func(*tenure) error {
		fmt.Fprintf(reply, "%s equals %s: %d rows compared\n", s.To, s.From, rows)
		return nil
	})
}

func (m *Manager) importFinish(ctx context.Context, s Status, request control.Request, reply *control.Reply) error {
	var outcome string
	return m.onRun(ctx, s, reply, func(ctx context.Context, run *Run) error {
		before, err := run.drained(ctx)
		if err != nil {
			return err
		}
		outcome = "nothing was compared"
		if !request.Has("no-compare") {
			rows, err := compareWithProgress(ctx, run, s, reply)
			if err != nil {
				return err
			}
			outcome = fmt.Sprintf("its %d rows equal those of %s", rows, s.From)
		}
		after, err := run.drained(ctx)
		if err != nil {
			return err
		} else if after > before {
			outcome += "\nwarning: the source was still being written, and its changes from now on are not imported"
		}
		return carryCounter(ctx, run.plan)
	}, func(t *tenure) error {
		if err := m.handOver(ctx, t); err != nil {
			return err
		}
		fmt.Fprintf(reply, "the import of %s is finished: %s\n", s.To, outcome)
		return nil
	})
}

// drained catches up, and returns how many changes have been applied. It fails while a prepared XA
// transaction has changed the source, since its commit would be lost.
func (r *Run) drained(ctx context.Context) (applied int64, err error) {
	patience := time.Now().Add(xaPatience)
	err = poll(ctx, func() (bool, error) {
		var undecided bool
		err := r.request(ctx, func() error {
			err := r.settle(r.ctx, nil)
			applied, undecided = r.tenure.Applied, r.undecided()
			return err
		})
		if err == nil && undecided && time.Now().After(patience) {
			err = commandError{errors.New("a prepared XA transaction has changed the source; commit it or roll it back (XA RECOVER lists it). The import goes on")}
		}
		return err == nil && !undecided, err
	})
	if err != nil {
		return 0, err
	}
	return applied, nil
}
