package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/kardianos/service"

	"myhub/server"
)

const serviceName = "myhub"

var serviceCommands = []command{
	{summary: "serve", run: serve, flags: func(f *flag.FlagSet) {
		f.String("dir", "", "work in this `FOLDER`, where a relative logPath starts")
	}},
	{name: "service install", summary: "have the system run this program and file, from this folder", run: installService, flags: func(f *flag.FlagSet) {
		f.String("user", "", "run as the user `NAME`, not "+serviceUser)
	}},
	{name: "service uninstall", summary: "stop the service and remove it", run: controlService(uninstallService)},
	{name: "service start", summary: "start the service", run: controlService(service.Service.Start)},
	{name: "service stop", summary: "stop the service", run: controlService(service.Service.Stop)},
	{name: "service restart", summary: "stop the service and start it", run: controlService(service.Service.Restart)},
}

// serve runs in the foreground and under a service manager alike.
func serve(in invocation) (err error) {
	if folder := in.Options["dir"]; folder != "" {
		if in.path, err = filepath.Abs(in.path); err != nil {
			return err
		}
		if err := os.Chdir(folder); err != nil {
			return err
		}
	}
	// The library would listen for signals only once the hub has said that it serves.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := service.New(&hubProgram{path: in.path}, &service.Config{Name: serviceName, Option: service.KeyValue{"RunWait": func() { <-ctx.Done() }}})
	if err != nil {
		return err
	}
	return s.Run()
}

// A hubProgram is the hub as a service manager sees it.
type hubProgram struct {
	path string
	hub  *server.Server
}

func (p *hubProgram) Start(s service.Service) (err error) {
	if p.hub, err = server.Start(p.path); err != nil {
		recordRefusal(s, err)
		return err
	}
	fmt.Println("myhub is serving on", p.hub.Addr())    // the init script waits for this line
	_, _ = daemon.SdNotify(false, daemon.SdNotifyReady) // no reason to turn clients away
	return nil
}

func (p *hubProgram) Stop(service.Service) error {
	p.hub.Stop()
	return nil
}
