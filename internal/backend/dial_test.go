package backend

import (
	"net"
	"strings"
	"testing"
	"time"

	"myhub/conf"
)

func TestAFailedLoginShowsTenantsNoAddress(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() { // it resets each connection while the client waits for a greeting
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			_ = conn.SetLinger(0)
			time.AfterFunc(20*time.Millisecond, func() { conn.Close() })
		}
	}()
	cluster := startCluster(t, &conf.Config{
		Hosts: []conf.Host{{Name: "h", Address: listener.Addr().String(), DownAfter: time.Minute}},
		Nodes: []conf.Node{{Name: "n", Host: "h", MaxOpenConns: 1}},
	})
	if _, err = NewBorrower().Borrow(cluster.Nodes[0], plainNeed); !IsUnreachable(err) || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("a tenant is told: %v", err)
	}
}
