//go:build unix

package main

import (
	"fmt"
	"os/user"

	"github.com/kardianos/service"

	"myhub/packaging"
)

var serviceUser = packaging.Installed.User

func serviceOptions(layout packaging.Layout) (service.KeyValue, error) {
	unit, script, err := layout.ServiceFiles()
	if err != nil {
		return nil, err
	}
	if _, err := user.Lookup(layout.User); err != nil {
		return nil, fmt.Errorf("%w; create it (useradd --system %s), or name another with -user", err, layout.User)
	}
	return service.KeyValue{"SystemdScript": unit, "SysvScript": script}, nil
}

// recordRefusal has nothing to do where service managers keep standard error.
func recordRefusal(service.Service, error) {}
