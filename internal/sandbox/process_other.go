//go:build !linux

package sandbox

import (
	"os"
	"os/exec"
)

// tieToParent has no parent-death signal to use here. The child stays in our process group, so
// that Ctrl-C at least reaches it.
func tieToParent(*exec.Cmd) {}

func killTree(p *os.Process) {
	_ = p.Kill() // fails only if it has ended already
}
