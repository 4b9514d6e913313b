package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"myhub/conf"
	"myhub/internal/preflight"
	"myhub/rules"
	"myhub/schema"
)

// Of a list of sub-tables longer than listedParts, only the two ends of each node's run are printed.
const (
	listedParts = 24
	partsPerEnd = 2
)

var checkCommands = []command{{
	name: "check", summary: "validate the file, and print each table's sub-tables",
	flags: func(f *flag.FlagSet) {
		f.Bool("connect", false, "also check the servers' grants and settings, and show what a reload would do")
	},
	run: func(in invocation) error { return check(os.Stdout, in.path, in.Has("connect")) },
}}

// check validates a configuration and explains it. It touches no server unless it is to connect.
func check(out io.Writer, path string, connect bool) error {
	loaded, err := schema.Load(path, time.Now())
	if err != nil {
		return err
	}
	cfg, compiled := loaded.Config, loaded.Rules
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s is valid. The hub listens on %s.\n", path, cfg.Listen)
	explainUsers(w, cfg.Users)
	explainNodes(w, cfg)
	for _, s := range cfg.Schemas {
		explainSchema(w, s, compiled)
	}
	if err := w.Flush(); err != nil || !connect {
		return err
	}
	return preflight.Run(context.Background(), out, cfg, compiled)
}

func explainUsers(w io.Writer, users []conf.User) {
	fmt.Fprintln(w, "\nUsers")
	for _, user := range users {
		access := "may use " + strings.Join(user.Schemas, ", ")
		if len(user.Schemas) == 0 {
			access = "may use no schema"
		}
		for _, flag := range []struct {
			set  bool
			name string
		}{{user.Admin, "admin"}, {user.ReadOnly, "read-only"}, {user.RequireTLS, "TLS only"}} {
			if flag.set {
				access += "; " + flag.name
			}
		}
		fmt.Fprintf(w, "  %s\t%s\n", user.Name, access)
	}
}

func explainNodes(w io.Writer, cfg *conf.Config) {
	fmt.Fprintln(w, "\nNodes")
	for _, host := range cfg.Hosts {
		fmt.Fprintf(w, "  %s at %s\n", host.Name, host.Address)
		for _, replica := range host.Replicas {
			fmt.Fprintf(w, "    replica %s at %s, weight %d\n", replica.Name, replica.Address, replica.Weight)
		}
		for _, node := range cfg.Nodes {
			if node.Host == host.Name {
				fmt.Fprintf(w, "    %s\tdatabase %s, up to %d connections\n", node.Name, node.Database, node.MaxOpenConns)
			}
		}
	}
}

func explainSchema(w io.Writer, s conf.Schema, compiled map[string]*rules.Rule) {
	fmt.Fprintf(w, "\nSchema %s\n", s.Name)
	if s.ProxyNode != "" {
		fmt.Fprintf(w, "  unsharded tables: in %s\n", s.ProxyNode)
	}
	for _, table := range s.Tables {
		if table.Global {
			fmt.Fprintf(w, "  %s: global, with a copy in %s\n", table.Name, strings.Join(rules.SchemaNodes(s, compiled), ", "))
			continue
		}
		rule := compiled[table.Rule]
		fmt.Fprintf(w, "  %s: by %s, %s rule %s, %s\n", table.Name, table.RuleKey, rule.Type, rule.Name, countParts(len(rule.Parts())))
		explainParts(w, table.Name, rule)
	}
}

func countParts(n int) string {
	if n == 1 {
		return "1 sub-table"
	}
	return fmt.Sprint(n, " sub-tables")
}

func explainParts(w io.Writer, table string, rule *rules.Rule) {
	parts := rule.Parts()
	for start, end := 0, 0; start < len(parts); start = end {
		for end < len(parts) && parts[end].Node == parts[start].Node {
			end++
		}
		for i := start; i < end; i++ {
			if skipped := end - start - 2*partsPerEnd; len(parts) > listedParts && skipped > 1 && i == start+partsPerEnd {
				fmt.Fprintf(w, "    ...\t%d more\n", skipped)
				i += skipped
			}
			fmt.Fprintf(w, "    %s.%s\t%s\n", parts[i].Node, parts[i].TableName(table), rule.PartSpan(i))
		}
	}
}
