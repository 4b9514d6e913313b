// Myhub is a sharding proxy for MySQL and MariaDB.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"myhub/internal/control"
)

// A command is one way to run the program.
type command struct {
	// name is the words after "myhub". The command that serves has none.
	name string
	// operands and summary are for the usage text.
	operands, summary string
	// fewest and most bound the number of operands.
	fewest, most int
	// flags declares those besides -cnf. It may be nil.
	flags func(*flag.FlagSet)
	run   func(invocation) error
}

// An invocation is a parsed command line.
type invocation struct {
	control.Request
	// path is the configuration's.
	path string
}

func commands() []command {
	return slices.Concat(
		serviceCommands,
		checkCommands,
		[]command{
			reloadCommand,
			{name: "status", summary: "print the running hub's state", run: inHub},
			verifyCommand,
		},
		reshardCommands,
		importCommands,
		[]command{
			{name: "demo", summary: "run a throwaway cluster with sample data", run: runDemo},
			{name: "version", summary: "print the version", run: printVersion},
		},
	)
}

const installedFile = "/usr/local/myhub/conf/myhub.xml"

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func main() {
	err := run(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		printUsage(os.Stdout)
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		if _, ok := errors.AsType[usageError](err); ok {
			fmt.Fprintln(os.Stderr, `Run "myhub help" for the commands.`)
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func run(args []string) error {
	if slices.Equal(args, []string{"help"}) {
		return flag.ErrHelp
	}
	c, in, err := parse(args)
	if err != nil {
		return err
	}
	return c.run(in)
}

// parse takes flags before, between and after the operands.
func parse(args []string) (c command, in invocation, err error) {
	for _, candidate := range commands() {
		words := strings.Fields(candidate.name)
		if len(words) <= len(args) && slices.Equal(words, args[:len(words)]) && len(candidate.name) >= len(c.name) {
			c = candidate
		}
	}
	args, in.Command, in.Options = args[len(strings.Fields(c.name)):], c.name, map[string]string{}
	flags := c.flagSet()
	flags.StringVar(&in.path, "cnf", defaultFile(), "")
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		in.Args = append(in.Args, flags.Arg(0))
	}
	flags.Visit(func(f *flag.Flag) { in.Options[f.Name] = f.Value.String() })
	switch {
	case errors.Is(err, flag.ErrHelp):
	case err != nil:
		err = usageError{err}
	case c.name == "" && len(in.Args) > 0:
		err = usageError{fmt.Errorf("unknown command %q", strings.Join(in.Args, " "))}
	case len(in.Args) < c.fewest || len(in.Args) > c.most:
		err = usageError{fmt.Errorf("usage: %s", c.synopsis())}
	}
	return c, in, err
}

func (c command) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	if flags.SetOutput(io.Discard); c.flags != nil {
		c.flags(flags)
	}
	return flags
}

func (c command) synopsis() string {
	return strings.Join(strings.Fields("myhub "+c.name+" "+c.operands), " ")
}

func printUsage(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range commands() {
		fmt.Fprintf(w, "%s\t%s\n", c.synopsis(), c.summary)
		c.flagSet().VisitAll(func(f *flag.Flag) {
			value, usage := flag.UnquoteUsage(f)
			fmt.Fprintf(w, "    -%s %s\t  %s\n", f.Name, value, usage)
		})
	}
	fmt.Fprintf(w, "\nEach takes -cnf FILE. The default is conf/myhub.xml, or else %s.\n", installedFile)
	_ = w.Flush()
}

func defaultFile() string {
	const local = "conf/myhub.xml"
	if _, err := os.Stat(local); err != nil {
		if _, err := os.Stat(installedFile); err == nil {
			return installedFile
		}
	}
	return local
}
