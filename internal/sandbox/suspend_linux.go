package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// Suspend is SIGSTOP: connections stay open, new ones are accepted, and nothing is answered.
func (s *Server) Suspend() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	process := s.process.cmd.Process
	if err := process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for { // the threads stop one by one
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", process.Pid))
		if err != nil || !slices.ContainsFunc(threads, isRunning) {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func isRunning(statFile string) bool {
	stat, err := os.ReadFile(statFile)
	return err == nil && !bytes.Contains(stat, []byte(") T "))
}

// Resume ends Suspend.
func (s *Server) Resume() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process.cmd.Process.Signal(syscall.SIGCONT)
}
