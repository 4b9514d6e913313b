//go:build !linux

package control

import (
	"net"
	"os"
	"syscall"
)

func socketName(file string) string { return file + ".sock" }

// listen replaces a socket that a killed hub has left.
func listen(address string) (net.Listener, error) {
	if conn, err := net.Dial("unix", address); err == nil {
		_ = conn.Close()
		return nil, syscall.EADDRINUSE
	}
	_ = os.Remove(address) // Listen reports whatever is still in the way
	return net.Listen("unix", address)
}
