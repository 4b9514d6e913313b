package control

import (
	"crypto/sha256"
	"fmt"
	"net"
)

// socketName is abstract, so it needs no writable folder and ends with its process.
func socketName(file string) string { return fmt.Sprintf("@myhub-%x", sha256.Sum256([]byte(file))) }

func listen(address string) (net.Listener, error) { return net.Listen("unix", address) }
