// Myhub is a sharding proxy for MySQL and MariaDB.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"myhub/internal/demo"
	"myhub/server"
)

// version is set by the build scripts.
var version = "development"

const usage = `Usage:
  myhub [-cnf FILE]         serve
  myhub check [-cnf FILE]   validate the file and print each table's sub-tables
  myhub demo                run a throwaway cluster with sample data
  myhub version

FILE is conf/myhub.xml, or else ` + installedFile + `.
`

const installedFile = "/usr/local/myhub/conf/myhub.xml"

var errUsage = errors.New("usage")

func main() {
	switch err := run(os.Args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case errors.Is(err, errUsage):
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	command := "serve"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		command, args = args[0], args[1:]
	}
	flags := flag.NewFlagSet("myhub", flag.ContinueOnError)
	flags.Usage = func() {}
	path := flags.String("cnf", defaultFile(), "")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) || command == "help" {
		return flag.ErrHelp
	} else if err != nil || flags.NArg() > 0 {
		return errUsage
	}
	switch command {
	case "serve":
		return serve(*path)
	case "check":
		return check(os.Stdout, *path)
	case "demo":
		return runDemo()
	case "version":
		_, err := fmt.Println("myhub", version)
		return err
	}
	return errUsage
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

func serve(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	hub, err := server.Start(path)
	if err != nil {
		return err
	}
	fmt.Println("myhub is serving on", hub.Addr())
	<-ctx.Done()
	hub.Stop()
	return nil
}

func runDemo() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return demo.Run(ctx, os.Stdout, func(path string) (func(), error) {
		hub, err := server.Start(path)
		if err != nil {
			return nil, err
		}
		return hub.Stop, nil
	})
}
