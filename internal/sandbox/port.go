package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// These ports lie below the range that kernels give to outgoing connections, one of which could
// otherwise occupy a killed server's port before it restarts.
const (
	lowestPort = 15000
	portCount  = 17000
)

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	for range 100 {
		if port := lowestPort + rand.IntN(portCount); PortIsFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("found no free port on %s from %d to %d", loopback, lowestPort, lowestPort+portCount-1)
}

// PortIsFree reports whether the loopback port can be listened on.
func PortIsFree(port int) bool {
	listener, err := net.Listen("tcp", loopbackAddr(port))
	return err == nil && listener.Close() == nil
}
