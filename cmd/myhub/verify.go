package main

import "flag"

var verifyCommand = command{
	name: "verify", operands: "[SCHEMA.TABLE]", most: 1, run: inHub,
	summary: "check that rows, keys and definitions are as the rules say",
	flags: func(f *flag.FlagSet) {
		f.Bool("repair", false, "move rows to their sub-tables, and set claims right")
	},
}
