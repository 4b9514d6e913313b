package main

import "flag"

var reloadCommand = command{
	name: "reload", summary: "make the running hub load its file again", run: inHub,
	flags: func(flags *flag.FlagSet) {
		flags.Bool("force", false, "accept a new or shorter retain, which drops sub-tables")
	},
}
