package faultproxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

const (
	headerSize = 4
	// marker comes back from the server once the statements before it have run.
	marker = "faultproxy marker"
)

// A link is one relayed connection.
type link struct {
	proxy          *Proxy
	client, server net.Conn
	muted          atomic.Bool
	quiet          chan struct{} // closed at the marker, or when the server is gone

	preparing atomic.Pointer[string]
	prepared  sync.Map // statement id to text
}

func statementID(packet []byte) uint32 { return binary.LittleEndian.Uint32(packet[headerSize+1:]) }

// notePrepared looks for the answer to PREPARE, which no OK packet of a statement before it resembles.
func (l *link) notePrepared(packet []byte) {
	const answerSize = 12
	if len(packet) == headerSize+answerSize && packet[3] == 1 && packet[headerSize] == mysql.OK_HEADER {
		if sql := l.preparing.Swap(nil); sql != nil {
			l.prepared.Store(statementID(packet), *sql)
		}
	}
}

func (l *link) cut() {
	l.client.Close()
	l.server.Close()
}

func (l *link) relayRequests() {
	for requests := bufio.NewReader(l.client); ; {
		packet, err := readPacket(requests)
		if err != nil || !l.forward(packet) {
			break
		}
	}
	if !l.proxy.isFrozen() {
		l.cut()
	}
}

// forward reports whether the link goes on.
func (l *link) forward(packet []byte) bool {
	var f fault
	if len(packet) > headerSize && packet[3] == 0 {
		switch packet[headerSize] {
		case mysql.COM_QUERY:
			f = l.proxy.faultFor(string(packet[headerSize+1:]))
		case mysql.COM_STMT_PREPARE:
			l.preparing.Store(new(string(packet[headerSize+1:])))
		case mysql.COM_STMT_EXECUTE:
			if sql, known := l.prepared.Load(statementID(packet)); known {
				f = l.proxy.faultFor(sql.(string))
			}
		}
	}
	time.Sleep(time.Duration(l.proxy.delay.Load()))
	if f.ran {
		l.muted.Store(true)
		const sql = "SELECT '" + marker + "'"
		packet = append(append(packet, byte(1+len(sql)), 0, 0, 0, mysql.COM_QUERY), sql...)
		if _, err := l.server.Write(packet); err == nil {
			<-l.quiet
		}
	}
	if f.then != nil {
		f.then()
	}
	if f.cut || l.proxy.isFrozen() {
		return !f.cut
	}
	_, err := l.server.Write(packet)
	return err == nil
}

func (l *link) relayReplies() {
	defer close(l.quiet)
	for replies := bufio.NewReader(l.server); ; {
		packet, err := readPacket(replies)
		switch {
		case err != nil:
			l.cut()
			return
		case !l.muted.Load():
			l.notePrepared(packet)
			_, _ = l.client.Write(packet) // relayRequests notices a client that is gone
		case bytes.Contains(packet, []byte(marker)):
			return
		}
	}
}

func readPacket(r *bufio.Reader) ([]byte, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	packet := make([]byte, headerSize+(int(header[0])|int(header[1])<<8|int(header[2])<<16))
	_, err = io.ReadFull(r, packet)
	return packet, err
}
