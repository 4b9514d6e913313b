package test

import (
	"encoding/binary"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

// A packetClient speaks the commands that the client library has no methods for.
type packetClient struct {
	*hubtest.Conn
	t *testing.T
}

func (c packetClient) send(command byte, body ...byte) {
	c.t.Helper()
	c.ResetSequence()
	c.answer(append([]byte{command}, body...))
}

func (c packetClient) answer(payload []byte) {
	c.t.Helper()
	if err := c.WritePacket(append(make([]byte, 4), payload...)); err != nil {
		c.t.Fatal(err)
	}
}

func (c packetClient) receive() []byte {
	c.t.Helper()
	packet, err := c.ReadPacket()
	if err != nil {
		c.t.Fatal(err)
	}
	return packet
}

// code is the number of the error that comes next, or 0 for any other packet.
func (c packetClient) code() uint16 {
	c.t.Helper()
	if packet := c.receive(); packet[0] == mysql.ERR_HEADER {
		return binary.LittleEndian.Uint16(packet[1:])
	}
	return 0
}

// untilEnd reads the packets before the next EOF, and that one's status.
func (c packetClient) untilEnd() (packets [][]byte, status uint16) {
	c.t.Helper()
	for {
		packet := c.receive()
		switch {
		case packet[0] == mysql.ERR_HEADER:
			c.t.Fatalf("%q", packet)
		case packet[0] == mysql.EOF_HEADER && len(packet) < 9: // in both forms the status is at the same place
			return packets, binary.LittleEndian.Uint16(packet[3:])
		}
		packets = append(packets, packet)
	}
}

// changeUser returns the number of the error, or 0.
func (c packetClient) changeUser(user, password, database, method string) uint16 {
	c.t.Helper()
	const latin1 = "\x08\x00"
	c.send(mysql.COM_CHANGE_USER, []byte(user+"\x00\x00"+database+"\x00"+latin1+method+"\x00")...)
	request := c.receive()
	salt := request[len(method)+2 : len(request)-1]
	if method == mysql.AUTH_NATIVE_PASSWORD {
		c.answer(mysql.CalcNativePassword(salt, []byte(password)))
		return c.code()
	}
	c.answer(mysql.CalcCachingSha2Password(salt, []byte(password)))
	if code := c.code(); code != 0 {
		return code
	}
	return c.code()
}

func littleEndian(numbers ...uint32) (b []byte) {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint32(b, n)
	}
	return b
}
