package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"myhub/internal/control"
	"myhub/schema"
)

// Commands are "myhub reshard" and "myhub reshard cancel".
func (r *Resharder) Commands() map[string]control.Handler {
	return map[string]control.Handler{"reshard": r.reshardCommand, "reshard cancel": r.cancelCommand}
}

// subject finds the table that a command names, and its job if it has one.
func (r *Resharder) subject(ctx context.Context, request control.Request, operands int) (*schema.Table, *Status, error) {
	if len(request.Args) != operands {
		return nil, nil, fmt.Errorf("%s takes %d operands", request.Command, operands)
	}
	schemaName, name, err := r.moves.parseTable(request.Args[0])
	if err != nil {
		return nil, nil, err
	}
	t, err := r.current(ctx, schemaName, name)
	if err != nil {
		return nil, nil, err
	}
	status, err := r.moves.Find(ctx, schemaName, name)
	if status != nil && status.Kind != reshardKind {
		return nil, nil, fmt.Errorf("%s has an unfinished %s from %s; end that first", t, status.Kind, status.From)
	}
	return t, status, err
}

// reshardCommand starts a move, or joins the one that is under way. That goes on if the caller leaves.
func (r *Resharder) reshardCommand(ctx context.Context, request control.Request, reply *control.Reply) error {
	t, status, err := r.subject(ctx, request, 2)
	if err != nil {
		return err
	}
	rule := request.Args[1]
	var job Job
	switch {
	case status == nil:
		job, err = r.start(ctx, t, request, reply)
		if errors.Is(err, schema.ErrInPlace) {
			fmt.Fprintf(reply, "%s already lies as rule %q says.\n", t, rule)
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot reshard %s: %w", t, err)
		}
	case status.To != rule:
		return fmt.Errorf("%s is being resharded to rule %q; wait for that, or run \"myhub reshard cancel %[1]s\"", t, status.To)
	default:
		job = status.Job
		fmt.Fprintf(reply, "%s is being resharded to rule %q already, and is %s.\n", t, rule, status.Phase)
		if status.Phase == Paused && !request.Has("check") {
			err = r.moves.Resume(ctx, job.Schema, job.Table, true)
		}
	}
	if err != nil || request.Has("check") {
		return err
	}
	return r.await(ctx, job, reply)
}

func (r *Resharder) start(ctx context.Context, t *schema.Table, request control.Request, reply *control.Reply) (job Job, err error) {
	job = Job{Kind: reshardKind, Schema: t.Schema.Name, Table: t.Name, To: request.Args[1], Detail: schema.NewMigrationID()}
	if job.Options, err = optionsOf(request); err == nil {
		err = t.Conclude(ctx)
	}
	if err != nil {
		return job, err
	} else if t.Phase().Move != "" {
		return job, fmt.Errorf("an earlier reshard has lost its job; run \"myhub reshard cancel %s\"", t)
	}
	m, err := t.Prospect(ctx, job.Detail, job.To)
	if err != nil {
		return job, err
	}
	if err := checkIDs(m); err != nil {
		return job, err
	}
	if _, err := check(ctx, reshardPlan(m)); err != nil {
		return job, err
	}
	job.From = t.Rule.Name
	fmt.Fprintf(reply, "From rule %q to %q: the rows of %d sub-tables go to %d new ones, and %d sub-tables stay as they are.\n",
		job.From, job.To, len(m.Leaving), len(m.Staged()), len(t.Parts)-len(m.Leaving))
	if request.Has("check") {
		return job, nil
	}
	return job, r.moves.Start(ctx, t.Keeper(), job)
}

func (r *Resharder) await(ctx context.Context, job Job, reply *control.Reply) error {
	telling, stop := context.WithCancel(ctx)
	var teller sync.WaitGroup
	teller.Go(func() {
		for told := ""; nap(telling, awaitTime) == nil; {
			if doing := r.note(job.Schema, job.Table, nil).doing; doing != "" && doing != told {
				told = doing
				fmt.Fprintln(reply, doing)
			}
		}
	})
	err := r.moves.Await(ctx, job.Schema, job.Table, reply, Ended)
	stop()
	teller.Wait()
	if _, paused := errors.AsType[*pause](err); paused {
		return fmt.Errorf("%w\nThe table still has its old rule. The same command goes on, and \"myhub reshard cancel %s.%s\" gives up", err, job.Schema, job.Table)
	} else if err != nil {
		return err
	}
	t, err := r.current(ctx, job.Schema, job.Table)
	if err != nil {
		return err
	} else if t.Phase().Switched != job.Detail {
		return fmt.Errorf("the reshard of %s was cancelled", t)
	}
	fmt.Fprintf(reply, "%s now follows rule %q.\n", t, job.To)
	r.printLeftovers(ctx, t, reply)
	return nil
}

func (r *Resharder) printLeftovers(ctx context.Context, t *schema.Table, out io.Writer) {
	var hosts []string
	names := map[string][]string{}
	for _, left := range r.hub.Snapshot().Engine.Catalog.Leftovers(ctx) {
		if left.Table == t.String() {
			if names[left.Host] = append(names[left.Host], left.Quoted); len(names[left.Host]) == 1 {
				hosts = append(hosts, left.Host)
			}
		}
	}
	if hosts != nil {
		fmt.Fprintln(out, "Its old sub-tables are kept, hidden, until you drop them:")
	}
	for _, host := range hosts {
		fmt.Fprintf(out, "  on host %s: DROP TABLE %s;\n", host, strings.Join(names[host], ", "))
	}
}

func (r *Resharder) cancelCommand(ctx context.Context, request control.Request, reply *control.Reply) error {
	t, status, err := r.subject(ctx, request, 1)
	if err != nil {
		return err
	}
	id := t.Phase().Move
	if status != nil {
		id = status.Detail
	} else if id == "" {
		return fmt.Errorf("%s is not being resharded", t)
	}
	// First, so that no switch can count from here on; and again, since the job may only just have begun.
	if err := t.Cancel(ctx); err != nil {
		return err
	}
	if err := r.moves.Cancel(ctx, t.Schema.Name, t.Name); err != nil {
		if status, unknown := r.moves.Find(ctx, t.Schema.Name, t.Name); status != nil || unknown != nil {
			return err
		}
	}
	if t, err = r.current(ctx, t.Schema.Name, t.Name); err == nil {
		err = t.Cancel(ctx)
	}
	if err == nil {
		err = cmp.Or(t.Conclude(ctx), r.hub.CatchUp(ctx))
	}
	if err != nil {
		return err
	} else if t.Phase().Switched == id {
		return fmt.Errorf("%s has switched to rule %q already; to go back, reshard it again", t, t.Rule.Name)
	}
	fmt.Fprintf(reply, "The reshard of %s is cancelled, and its copy is dropped. It still follows rule %q.\n", t, t.Rule.Name)
	r.printLeftovers(ctx, t, reply)
	return nil
}
