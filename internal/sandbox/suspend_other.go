//go:build !linux

package sandbox

import "errors"

// Suspend works only on Linux.
func (s *Server) Suspend() error { return errors.ErrUnsupported }

// Resume ends Suspend.
func (s *Server) Resume() error { return errors.ErrUnsupported }
