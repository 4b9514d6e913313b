package server

import (
	"errors"
	"net"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as too many open files, which passes as clients leave
			s.log.Error("cannot accept a client", "cause", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go s.serve(conn.(*net.TCPConn))
	}
}

func (s *Server) serve(conn *net.TCPConn) {
	defer conn.Close()
	defer s.clients.Add(-1)
	if s.clients.Add(1) > int64(s.hub.Snapshot().Config.MaxConnections) {
		refusal, cause := wire.Replier{Conn: wire.NewConn(conn)}, wire.Errorf(mysql.ER_CON_COUNT_ERROR, "Too many connections")
		s.hub.RefusedLogin("", addressOf(conn.RemoteAddr().(*net.TCPAddr)).String(), cause)
		if refusal.WriteError(cause) == nil {
			_ = refusal.Flush()
		}
		return
	}
	if client, socket := s.logIn(conn); client != nil {
		client.Serve(socket)
	}
}
