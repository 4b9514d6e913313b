package server

import (
	"bufio"
	"errors"
	"net"
	"net/netip"

	"github.com/pires/go-proxyproto"

	"myhub/conf"
)

var errEarlyBytes = errors.New("bytes came between its PROXY header and the hub's greeting")

// clientAddress is the peer's address or, if the peer is a trusted proxy, the one in its header.
// Such a peer must send a header: the hub speaks first, so it cannot wait to see whether one comes.
func clientAddress(conn *net.TCPConn, trusted conf.AddressList) (netip.Addr, error) {
	peer := addressOf(conn.RemoteAddr().(*net.TCPAddr))
	if !trusted.Contains(peer) {
		return peer, nil
	}
	reader := bufio.NewReader(conn)
	header, err := proxyproto.Read(reader)
	switch {
	case err != nil:
		return peer, err
	case reader.Buffered() > 0:
		return peer, errEarlyBytes
	}
	if source, _, ok := header.TCPAddrs(); ok && header.Command.IsProxy() {
		return addressOf(source), nil
	}
	return peer, nil // the proxy's own connection, such as a health check
}

func addressOf(address *net.TCPAddr) netip.Addr { return address.AddrPort().Addr().Unmap() }
