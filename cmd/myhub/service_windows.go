package main

import (
	"github.com/kardianos/service"

	"myhub/packaging"
)

// serviceUser is a virtual account: Windows makes it for the service, without a password or privileges.
const serviceUser = `NT SERVICE\` + serviceName

func serviceOptions(packaging.Layout) (service.KeyValue, error) {
	return service.KeyValue{service.OnFailure: service.OnFailureRestart}, nil
}

// recordRefusal uses the event log, because a service has no standard error.
func recordRefusal(s service.Service, cause error) {
	if log, err := s.SystemLogger(nil); err == nil && !service.Interactive() {
		_ = log.Error(cause) // there is nowhere else to turn
	}
}
