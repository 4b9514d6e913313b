package main

import (
	"flag"
	"fmt"
	"strings"

	"myhub/conf"
)

var reshardCommands = []command{
	{
		name: "reshard", operands: "SCHEMA.TABLE RULE", fewest: 2, most: 2, run: reshard,
		summary: "move a live table to another rule",
		flags: func(f *flag.FlagSet) {
			f.Bool("check", false, "only report what would move, and what is lacking")
			f.Int("rate", 0, "copy at most `ROWS` a second")
			f.Int("workers", 0, "copy on `N` connections to each server (default 4)")
		},
	},
	{name: "reshard cancel", operands: "SCHEMA.TABLE", fewest: 1, most: 1, run: inHub, summary: "give up a reshard that has not switched"},
}

// reshard edits the file itself, since the hub's account may not be allowed to.
func reshard(in invocation) error {
	if err := inHub(in); err != nil || in.Has("check") {
		return err
	}
	schema, table, _ := strings.Cut(in.Args[0], ".")
	changed, err := conf.SetRule(in.path, schema, table, in.Args[1])
	if err != nil {
		return fmt.Errorf("the table has its new rule, but the file could not be changed: %w\nWrite rule=%q for %s there", err, in.Args[1], in.Args[0])
	}
	if changed {
		fmt.Printf("%s now says rule=%q. Write the same in the files of any other hubs.\n", in.path, in.Args[1])
	}
	return nil
}
