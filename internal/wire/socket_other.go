//go:build !(linux && (amd64 || arm64))

package wire

import "net"

// portableSocket learns that the other end has gone only by reading or writing.
type portableSocket struct{ net.Conn }

func newSocket(c net.Conn) socket { return portableSocket{c} }

func (portableSocket) peer() PeerState { return PeerQuiet }
