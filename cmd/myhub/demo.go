package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"myhub/internal/demo"
	"myhub/server"
)

func runDemo(invocation) error {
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
