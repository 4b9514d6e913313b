// Package faultproxy is a loopback relay for tests. It stands between a hub and a MySQL server,
// records the statements, and breaks the link at a chosen one. It does not speak TLS.
package faultproxy

import (
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Proxy relays to one server.
type Proxy struct {
	target   string
	listener net.Listener

	delay atomic.Int64 // a time.Duration

	mu         sync.Mutex
	links      []*link
	faults     []fault
	statements []string
	severed    bool
	frozen     bool
}

type fault struct {
	prefix string
	ran    bool // the statement runs first
	cut    bool
	then   func()
}

// Start returns a relay that lasts until the test ends.
func Start(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{target: target, listener: listener}
	t.Cleanup(func() {
		listener.Close()
		p.Sever()
	})
	go p.accept()
	return p
}

// Addr is the relay's host:port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Hold keeps back the next statement that starts with prefix, until then returns.
func (p *Proxy) Hold(prefix string, then func()) { p.add(fault{prefix: prefix, then: then}) }

// DropRequest calls then at the next such statement, and cuts its connection without running it.
func (p *Proxy) DropRequest(prefix string, then func()) {
	p.add(fault{prefix: prefix, cut: true, then: then})
}

// DropReply lets the next such statement run, calls then, and cuts its connection without the reply.
func (p *Proxy) DropReply(prefix string, then func()) {
	p.add(fault{prefix: prefix, ran: true, cut: true, then: then})
}

// Sever cuts every connection and refuses new ones, as when the client is killed.
func (p *Proxy) Sever() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.severed = true
	for _, l := range p.links {
		l.cut()
	}
	p.links = nil
}

// Freeze drops all further statements but keeps connections open, as when the client loses power.
func (p *Proxy) Freeze() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen = true
}

// Restore accepts connections again after Sever, and relays again after Freeze.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.severed, p.frozen = false, false
}

// TakeStatements returns those run since the last call. A prepared one has its markers.
func (p *Proxy) TakeStatements() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	statements := p.statements
	p.statements = nil
	return statements
}

// Delay makes every request that much later, as on a long link.
func (p *Proxy) Delay(delay time.Duration) { p.delay.Store(int64(delay)) }

func (p *Proxy) add(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
}

// faultFor records a statement and uses up its fault, if it has one.
func (p *Proxy) faultFor(statement string) (f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.statements = append(p.statements, statement)
	if i := slices.IndexFunc(p.faults, func(f fault) bool { return strings.HasPrefix(statement, f.prefix) }); i >= 0 {
		f = p.faults[i]
		p.faults = slices.Delete(p.faults, i, i+1)
	}
	return f
}

func (p *Proxy) isFrozen() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frozen
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			client.Close()
			continue
		}
		l := &link{proxy: p, client: client, server: server, quiet: make(chan struct{})}
		p.mu.Lock()
		if p.links = append(p.links, l); p.severed {
			l.cut()
		}
		p.mu.Unlock()
		go l.relayRequests()
		go l.relayReplies()
	}
}
