package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"myhub/server"
)

var serviceCommands = []command{{summary: "serve", run: serve}}

func serve(in invocation) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	hub, err := server.Start(in.path)
	if err != nil {
		return err
	}
	fmt.Println("myhub is serving on", hub.Addr())
	<-ctx.Done()
	hub.Stop()
	return nil
}
