package main

import "flag"

const importTarget = "SCHEMA.TABLE"

var importCommands = []command{
	{
		name: "import", operands: "HOST.DATABASE.TABLE " + importTarget, fewest: 2, most: 2, run: inHub,
		summary: "copy an outside table, and follow its binlog",
		flags: func(f *flag.FlagSet) {
			f.Bool("check", false, "only report what is lacking")
			f.String("from", "snapshot", "begin at a snapshot (the default), at latest, or at a `GTIDSET`")
			f.Int("rate", 0, "copy at most `ROWS` a second")
			f.Int("workers", 0, "copy on `N` connections to each server (default 4)")
			f.String("reverse-key", "", "mirror the bits of these `COLUMNS`, separated by commas")
		},
	},
	{name: "import status", operands: "[" + importTarget + "]", most: 1, run: inHub, summary: "show the state, position and lag of imports"},
	{name: "import stop", operands: importTarget, fewest: 1, most: 1, run: inHub, summary: "stop an import, keeping its place"},
	{
		name: "import start", operands: importTarget, fewest: 1, most: 1, run: inHub, summary: "go on with a stopped or paused import",
		flags: func(f *flag.FlagSet) { f.Bool("resync", false, "compare with the source, and rewrite what differs") },
	},
	{name: "import compare", operands: importTarget, fewest: 1, most: 1, run: inHub, summary: "compare with the source, and go on following"},
	{
		name: "import finish", operands: importTarget, fewest: 1, most: 1, run: inHub, summary: "catch up, compare, and end an import",
		flags: func(f *flag.FlagSet) { f.Bool("no-compare", false, "only catch up and end it") },
	},
	{name: "import cancel", operands: importTarget, fewest: 1, most: 1, run: inHub, summary: "end an import as it stands"},
}
