package engine

import (
	"os/exec"
	"syscall"
)

// Tie makes a child end with this process, even if that is killed.
func Tie(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
