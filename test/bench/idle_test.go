package bench

import (
	"crypto/tls"
	"flag"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"myhub/internal/hubtest"
)

var idleClients = flag.Int("idle", 2000, "how many clients BenchmarkIdleClients connects")

// liveBytes is heap and stacks. A stack shrinks by half at each collection.
func liveBytes() float64 {
	var stats runtime.MemStats
	for range 6 {
		runtime.GC()
	}
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// BenchmarkIdleClients runs the hub in this process, where its memory can be counted exactly. Of each
// client only the socket is kept, whose few hundred bytes are counted too.
func BenchmarkIdleClients(b *testing.B) {
	certificate, key := hubtest.Certificate(b)
	hub := hubtest.Start(b, flavor(), hubtest.Config{
		Tables:   hubtest.Table(customers.name, customers.key, "hash4", customers.columns),
		Settings: "<tlsCert>cert</tlsCert><tlsKey>key</tlsKey><maxConnections>20000</maxConnections>",
		Files:    map[string]string{"cert": certificate, "key": key},
	})
	small := []string{"SELECT name FROM customers WHERE id = 1", "SELECT city, COUNT(*) FROM customers GROUP BY city"}
	large := []string{
		"SELECT name FROM customers WHERE id IN (" + strings.Repeat("1,", 12_000) + "2)",
		"SELECT '" + strings.Repeat("x", 300_000) + "' AS text", "SELECT * FROM customers WHERE " + strings.Repeat("id = 1 OR ", 200) + "id = 2",
	}
	for _, secure := range []bool{false, true} {
		for i, statements := range [][]string{small, large} {
			b.Run(fmt.Sprintf("tls=%t/after=%s", secure, []string{"small", "large"}[i]), func(b *testing.B) {
				sockets := []net.Conn{idleClient(b, hub, secure, statements)}
				before := liveBytes()
				for range *idleClients {
					sockets = append(sockets, idleClient(b, hub, secure, statements))
				}
				b.ReportMetric((liveBytes()-before)/float64(*idleClients)/1024, "KB/client")
				b.ReportMetric(0, "ns/op")
				for _, socket := range sockets {
					socket.Close()
				}
				hubtest.Await(b, "the clients have left", func() bool { return runtime.NumGoroutine() < 100 })
			})
		}
	}
}

func idleClient(b *testing.B, hub *hubtest.Hub, secure bool, statements []string) net.Conn {
	conn, err := client.Connect(hub.Addr, "app", "app", hub.Schema, func(c *client.Conn) error {
		if secure {
			c.SetTLSConfig(&tls.Config{InsecureSkipVerify: true})
		}
		return nil
	})
	for i := 0; err == nil && i < len(statements); i++ {
		_, err = conn.Execute(statements[i])
	}
	if err != nil {
		b.Fatal(err)
	}
	if secured, ok := conn.Conn.Conn.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return conn.Conn.Conn
}
