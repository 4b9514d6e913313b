package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kardianos/service"

	"myhub/packaging"
)

// causes says where each service manager keeps the cause of a failure, which the library drops.
var causes = map[string]string{
	"linux-systemd":   "; see: systemctl status myhub",
	"unix-systemv":    "; see: service myhub status, and /var/log/myhub.out",
	"windows-service": "; see the Application log in Event Viewer",
}

func installService(in invocation) error {
	if err := check(io.Discard, in.path, false); err != nil {
		return err
	}
	program, programErr := os.Executable()
	file, fileErr := filepath.Abs(in.path)
	folder, folderErr := os.Getwd()
	if err := errors.Join(programErr, fileErr, folderErr); err != nil {
		return err
	}
	layout := packaging.Layout{Program: program, File: file, Folder: folder, User: cmp.Or(in.Options["user"], serviceUser)}
	options, err := serviceOptions(layout)
	if err != nil {
		return err
	}
	s, err := service.New(nil, &service.Config{
		Name: serviceName, DisplayName: "MyHub", Description: "Sharding proxy for MySQL",
		UserName: layout.User, Arguments: []string{"-cnf", file, "-dir", folder}, Option: options,
	})
	if err != nil {
		return err
	}
	if err := s.Install(); err != nil {
		return fmt.Errorf("cannot install the service: %w", err)
	}
	_, err = fmt.Printf("The service will run as %s, with %s. Start it with: myhub service start\n", layout.User, file)
	return err
}

func uninstallService(s service.Service) error {
	_ = s.Stop() // some managers fail if it is not running
	if err := s.Uninstall(); err != nil {
		return err
	}
	// The library makes SysV's links, and leaves them.
	links, err := filepath.Glob("/etc/rc?.d/[SK]??" + serviceName)
	for _, link := range links {
		if _, dangling := os.Stat(link); dangling != nil {
			err = errors.Join(err, os.Remove(link))
		}
	}
	return err
}

func controlService(action func(service.Service) error) func(invocation) error {
	return func(in invocation) error {
		s, err := service.New(nil, &service.Config{Name: serviceName})
		if err != nil {
			return err
		}
		if err := action(s); err != nil {
			return fmt.Errorf("%s: %w%s", in.Command, err, causes[s.Platform()])
		}
		return nil
	}
}
