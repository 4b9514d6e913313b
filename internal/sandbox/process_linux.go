package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

// tieToParent makes the child die with this process. A process group of its own shields it from
// the terminal's Ctrl-C, so that its clients can be shut down first.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func killTree(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // fails only if it has ended already
}
