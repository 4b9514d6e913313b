// Package preflight asks the servers whether a configuration can be served, and changes nothing on them.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
	"myhub/schema"
)

// Run reports on each server, and on what a start or reload would do. It fails if anything needs mending.
func Run(ctx context.Context, out io.Writer, cfg *conf.Config, compiled map[string]*rules.Rule) error {
	quiet := slog.New(slog.DiscardHandler)
	cluster := backend.NewCluster(cfg, quiet)
	defer cluster.Close()

	var findings []*finding
	var asking sync.WaitGroup
	for _, primary := range cluster.Servers {
		for _, server := range append([]*backend.Server{primary}, primary.Replicas()...) {
			f := &finding{server: server}
			findings = append(findings, f)
			asking.Go(func() { f.examine(ctx, cfg, cluster) })
		}
	}
	preview, refusal := schema.NewCatalog(cfg, compiled, cluster, quiet).Preview(ctx)
	asking.Wait()

	problems := len(preview.Obstacles)
	fmt.Fprintln(out, "\nServers")
	for _, f := range findings {
		f.print(out)
		problems += len(f.problems)
	}
	printPreview(out, preview, refusal)
	switch {
	case problems == 1:
		return errors.Join(refusal, errors.New("found 1 problem"))
	case problems > 1:
		return errors.Join(refusal, fmt.Errorf("found %d problems", problems))
	}
	return refusal
}

func printPreview(out io.Writer, preview schema.Preview, refusal error) {
	fmt.Fprintln(out, "\nA start or reload would")
	switch {
	case refusal != nil:
		fmt.Fprintln(out, "  be refused")
	case len(preview.Steps)+len(preview.Obstacles) == 0:
		fmt.Fprintln(out, "  create and drop nothing")
	}
	for _, step := range preview.Steps {
		fmt.Fprintln(out, " ", step)
	}
	for _, obstacle := range preview.Obstacles {
		fmt.Fprintln(out, "  problem:", obstacle)
	}
}
