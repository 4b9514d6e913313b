//go:build linux && (amd64 || arm64)

package wire

import (
	"crypto/tls"
	"io"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// rawSocket reads and writes without telling the Go scheduler about each system call. The
// descriptor never blocks, and the scheduler's hand-over costs more than the call itself.
type rawSocket struct {
	conn          syscall.RawConn
	buffer        []byte
	done          int
	errno         syscall.Errno
	receive, send func(fd uintptr) bool
}

// wrappedSocket is a connection, such as TLS, that does its own reading and writing.
type wrappedSocket struct {
	net.Conn
	beneath syscall.RawConn
}

func newSocket(c net.Conn) socket {
	if secure, ok := c.(*tls.Conn); ok {
		return wrappedSocket{c, descriptor(secure.NetConn())}
	}
	s := &rawSocket{conn: descriptor(c)}
	if s.conn == nil {
		return wrappedSocket{Conn: c}
	}
	s.receive, s.send = s.receiveOnce, s.sendAll
	return s
}

func descriptor(c net.Conn) syscall.RawConn {
	if system, ok := c.(syscall.Conn); ok {
		if raw, err := system.SyscallConn(); err == nil {
			return raw
		}
	}
	return nil
}

func (s *rawSocket) Read(p []byte) (int, error) {
	n, err := s.transfer(p, s.conn.Read, s.receive)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s *rawSocket) Write(p []byte) (int, error) { return s.transfer(p, s.conn.Write, s.send) }

func (s *rawSocket) transfer(p []byte, await func(func(uintptr) bool) error, step func(uintptr) bool) (int, error) {
	s.buffer, s.done, s.errno = p, 0, 0
	err := await(step)
	if s.buffer = nil; err == nil && s.errno != 0 {
		err = s.errno
	}
	return s.done, err
}

func (s *rawSocket) receiveOnce(fd uintptr) bool {
	attempt := func() bool {
		s.call(syscall.SYS_RECVFROM, fd, 0)
		return s.errno != syscall.EAGAIN
	}
	return attempt() || poll(attempt)
}

func (s *rawSocket) sendAll(fd uintptr) bool {
	for s.errno = 0; s.done < len(s.buffer) && s.errno == 0; {
		s.call(syscall.SYS_SENDTO, fd, syscall.MSG_NOSIGNAL)
	}
	return s.errno != syscall.EAGAIN
}

func (s *rawSocket) call(trap, fd, flags uintptr) {
	rest := s.buffer[s.done:]
	for {
		n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(rest))), uintptr(len(rest)), flags, 0, 0)
		if s.errno = errno; errno == 0 {
			s.done += int(n)
		}
		if errno != syscall.EINTR {
			return
		}
	}
}

func (s *rawSocket) peer() PeerState { return pollPeer(s.conn) }

func (s wrappedSocket) peer() PeerState { return pollPeer(s.beneath) }

func pollPeer(conn syscall.RawConn) PeerState {
	if conn == nil {
		return PeerQuiet
	}
	polled := []unix.PollFd{{Events: unix.POLLIN | unix.POLLRDHUP}}
	err := conn.Control(func(fd uintptr) {
		polled[0].Fd = int32(fd)
		_, _ = unix.Poll(polled, 0) // a failed poll reports no events
	})
	switch events := polled[0].Revents; {
	case err != nil || events&^unix.POLLIN != 0:
		return PeerGone
	case events != 0:
		return PeerSent
	}
	return PeerQuiet
}
