//go:build unix

package sandbox

import "syscall"

// Suspend is SIGSTOP: connections stay open, new ones are accepted, and nothing is answered.
func (s *Server) Suspend() error { return s.signal(syscall.SIGSTOP) }

// Resume ends Suspend.
func (s *Server) Resume() error { return s.signal(syscall.SIGCONT) }

func (s *Server) signal(signal syscall.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process.cmd.Process.Signal(signal)
}
